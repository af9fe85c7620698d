"""Putting every choice that a verification made into words."""

from hailodds.verification.cases import REFERENCE
from hailodds.verification.kinds import KINDS
from hailodds.verification.pairs import in_words
from hailodds.verification.results import Conventions
from hailodds.verification.scores.event import PROBABILITY
from hailodds.verification.scores.ranking import DEFAULT_BINS, MAX_DISTINCT_BINS
from hailodds.verification.statistics import Plan
from hailodds.verification.sums import GROUPS, Units

_WEIGHTS = {
    None: "none",
    "counts": "counts: a weight of 3 is three cases, in scores and in resampling",
    "importance": "importance: each row is resampled as one case, with its weight",
    "cells": "of cells, such as their areas; each time is resampled as one case",
}


def describe(plan: Plan, resamples: int, units: Units | None, ranked_by: str | None) -> Conventions:
    options = plan.options
    kind = KINDS[options.kind]
    has_probabilities = plan.forecasts_have("probabilities")
    return Conventions(
        table="rows are observed and columns are forecast, in the order of classes",
        operator=options.operator,
        yes_no=kind.yes_no(options) if has_probabilities else "yes for the class that was forecast",
        rps="divided by K − 1" if options.ordered else "none: the classes have no order",
        log_score="the mean of −ln p, never clipped",
        macro_averages="over the classes for which the score is defined",
        bins=_bins(options.bins),
        ties="probabilities that agree to 14 decimals tie, and a tie counts half in AUC",
        skill_reference=_skill_reference(plan),
        weights=_WEIGHTS[plan.weighting],
        units=plan.unit or "as given",
        bootstrap=_bootstrap(plan, units) if resamples else "none",
        resamples=resamples,
        confidence=options.confidence,
        seed=options.seed,
        events=in_words(options, plan.unit),
        method=kind.method(options),
        comparisons=_comparisons(ranked_by, units) if ranked_by else None,
    )


def _bins(bins: int | list[float] | None) -> str:
    if bins is None:
        chosen = f"one per distinct forecast up to {MAX_DISTINCT_BINS}, else {DEFAULT_BINS} equal"
    else:
        chosen = f"{bins} equal" if isinstance(bins, int) else "as given"
    return f"{chosen}; each holds its lower edge, and the last holds 1"


def _skill_reference(plan: Plan) -> str:
    if REFERENCE not in plan.shapes:
        return "the sample climatology (each stratum's own, within strata)"
    given = "the stated climatology" if plan.reference_is_fixed else "the reference forecast"
    if plan.forecasts_have("values") and "values" not in plan.shapes[REFERENCE]:
        return f"{given} for classes; the sample climatology for sizes"
    return given


def _drawn(units: Units | None) -> str:
    if units and units.is_pooled:
        return f"{GROUPS:,} random groups of cases"
    return "whole blocks" if units and units.of == "blocks" else "cases"


def _bootstrap(plan: Plan, units: Units | None) -> str:
    families = [PROBABILITY, *(f for measure in plan.measures() for f in measure.families)]
    recentred = dict.fromkeys(s.name for family in families for s in family.scores if s.recentred)
    return (
        f"expanded percentile intervals from {_drawn(units)} drawn with replacement, the same for "
        f"forecast and reference; the intervals of {', '.join(recentred)} are centred on the value"
    )


def _comparisons(ranked_by: str, units: Units | None) -> str:
    return (
        f"ranked by {ranked_by} (its mean, where several events or windows have one) on the cases "
        f"that every system forecast; tests are two-sided t tests that take {_drawn(units)} as "
        "independent, and p_adjusted allows for all the pairs of one sample by Holm's method"
    )
