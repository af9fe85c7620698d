"""What a reply says in words: its conventions, and the warnings that its scores call for."""

import math
from collections import Counter
from collections.abc import Container, Iterator

from hailodds.arrays import loose_spelling
from hailodds.errors import count_of, listing
from hailodds.verification.bootstrap import FEWEST_DAYS, GROUPS, Blocks, Summariser
from hailodds.verification.cases import ABOVE, REFERENCE
from hailodds.verification.kinds import Plan
from hailodds.verification.options import ScoringOptions
from hailodds.verification.results import Conventions, Event, Sample
from hailodds.verification.scores.probability import DEFAULT_BINS, MAX_DISTINCT_BINS, PROBABILITY

_SIGNS = {">=": "≥", ">": ">", "<": "<", "<=": "≤"}
_WEIGHTS = {
    None: "none",
    "counts": "counts: a weight of 3 is three cases, in scores and in resampling",
    "importance": "importance: each row is resampled as one case, with its weight",
    "cells": "of cells, such as their areas; each time is resampled as one case",
}


def conventions(
    plan: Plan, resamples: int, blocks: Blocks | None, ranked_by: str | None, conversions: list[str]
) -> Conventions:
    options, kind = plan.options, plan.kind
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
        units=plan.unit or ("probabilities as fractions" if options.units else "as given"),
        conversions="; ".join(dict.fromkeys(conversions)) or None,
        bootstrap=_bootstrap(plan, blocks) if resamples else "none",
        resamples=resamples,
        confidence=options.confidence,
        seed=options.seed,
        events=_events(options, plan.unit),
        method=kind.method(options),
        comparisons=_comparisons(ranked_by, _drawn(plan, blocks)) if ranked_by else None,
    )


def _bins(bins: int | list[float] | None) -> str:
    if bins is None:
        chosen = f"one per distinct forecast up to {MAX_DISTINCT_BINS}, else {DEFAULT_BINS} equal"
        chosen += " (finer towards 0 where two thirds of the forecasts would share the first)"
    else:
        chosen = f"{bins} equal" if isinstance(bins, int) else "as given"
    return f"{chosen}; each holds its lower edge, and the last holds 1"


def _events(options: ScoringOptions, unit: str | None) -> str | None:
    numbers = ", ".join(f"{value:.15g}" for value in options.edges or options.thresholds)
    if not numbers:
        return None
    numbers += f" {unit}" if unit else ""
    if options.edges:
        return f"classes start at values {_SIGNS[ABOVE[options.operator]]} {numbers}"
    return f"value {_SIGNS[options.operator]} {numbers}"


def _skill_reference(plan: Plan) -> str:
    if REFERENCE not in plan.shapes:
        return "the sample climatology (each stratum's own, within strata)"
    given = "the stated climatology" if plan.reference_is_fixed else "the reference forecast"
    if plan.forecasts_have("values") and "values" not in plan.shapes[REFERENCE]:
        return f"{given} for classes; the sample climatology for sizes"
    return given


def _drawn(plan: Plan, blocks: Blocks | None) -> str:
    if blocks and plan.blocks == "days":
        return f"{count_of(len(blocks.copies), 'whole day')} (blocks=none takes single cases)"
    if blocks and blocks.is_pooled:
        return f"{GROUPS:,} random groups of cases"
    return "whole blocks" if blocks and blocks.of == "labels" else "cases"


def _bootstrap(plan: Plan, blocks: Blocks | None) -> str:
    families = [PROBABILITY, *(f for measure in plan.measures() for f in measure.families)]
    recentred = dict.fromkeys(s.name for family in families for s in family.scores if s.recentred)
    return (
        f"expanded percentile intervals from {_drawn(plan, blocks)} drawn with replacement, the "
        f"same for forecast and reference; the intervals of {', '.join(recentred)} are "
        "centred on the value"
    )


def _comparisons(ranked_by: str, drawn: str) -> str:
    return (
        f"ranked by {ranked_by} (its mean, where several events or windows have one) on the cases "
        f"that every system forecast; tests are two-sided t tests that take {drawn} as "
        "independent, and p_adjusted allows for all the pairs of one sample by Holm's method"
    )


_FEW_BLOCKS = 30
_STEADY_RESAMPLES = 200


def resampling_warnings(
    plan: Plan, resamples: int, total_weight: float, largest_weight: float
) -> Iterator[str]:
    options = plan.options
    if options.resamples is None and resamples < _STEADY_RESAMPLES:
        effect = "the ends of intervals are rough" if resamples else "there are no intervals"
        yield f"HAILODDS_RESAMPLE_BUDGET allows {resamples} resamples, so {effect}"
    could_be_told = "weighting" in plan.kind.options
    guessed_counts = plan.weighting == "counts" and not options.weighting and could_be_told
    if resamples and guessed_counts and not plan.blocks and largest_weight > 1:
        yield (
            f"the weights were resampled as counts of {total_weight:,.0f} cases; if "
            "they are not counts, the intervals are too narrow: pass weighting=importance"
        )


def too_few_days(days: int) -> str:
    return (
        f"there are no intervals: days are resampled whole, and {days} is too few ({FEWEST_DAYS} "
        "are needed); if the cases of one day are independent, pass blocks=none"
    )


def interval_warnings(summariser: Summariser) -> Iterator[str]:
    if summariser.blocks == 1:
        yield "there are no intervals, because there is only one case or block to resample"
    elif 1 < summariser.blocks < _FEW_BLOCKS:
        yield f"only {summariser.blocks} cases or blocks were resampled, so intervals are rough"
    if summariser.patchy:
        yield (
            "undefined in over 2.5 % of resamples, so the interval rests on the others (or is "
            f"null, if they are under half): {listing(summariser.patchy)}"
        )


def strata_warnings(strata: dict[str, list[str]], scored: Container[str]) -> Iterator[str]:
    if empty := [name for name in strata if name not in scored]:
        yield f"strata with nothing to score are left out: {listing(empty)}"
    # As 6 and 6.0 do, when two programs wrote a season's lead times.
    loose = {name: tuple(map(loose_spelling, parts)) for name, parts in strata.items()}
    counts = Counter(loose.values())
    if alike := [name for name in sorted(loose, key=loose.__getitem__) if counts[loose[name]] > 1]:
        yield f"strata that differ only in spelling are scored apart: {listing(alike)}"


# Both must hold, so that neither a small sample nor a slight lack of skill raises the alarm.
_STANDARD_ERRORS = 2.33
_AUC_BELOW, _CORRELATION_BELOW = 0.4, -0.3
_FEWEST_CASES, _HOPELESS_SKILL = 30, -1


def signs_of_reversal(sample: Sample) -> Iterator[str]:
    signs = [
        sign for name, event in sample.events.items() for sign in _of_event(name, event, sample.n)
    ]
    correlation = sample.scores["correlation"].value if "correlation" in sample.scores else None
    if correlation and correlation < min(_CORRELATION_BELOW, -_STANDARD_ERRORS / sample.n**0.5):
        signs.append(f"correlation {correlation:.2f}")
    if signs:
        yield (
            f"the forecasts look reversed, being clearly worse than guessing ({listing(signs)}): "
            "check the order of the classes and columns, the operator, and which outcome is 1"
        )
    elif "rpss" in sample.scores and not sample.reference_scores and sample.n >= _FEWEST_CASES:
        skill = sample.scores["rpss"].value
        if skill is not None and skill < _HOPELESS_SKILL:
            yield (
                f"the forecasts are far worse than climatology (rpss {skill:.2f}): check that the "
                "classes and columns are not reversed, and that the edges and units are right"
            )


def _of_event(name: str, event: Event, cases: int) -> Iterator[str]:
    score = "auc" if "auc" in event.scores else "peirce"
    if (value := event.scores[score].value) is None:
        return
    auc = value if score == "auc" else (1 + value) / 2
    rate = (event.table.hits + event.table.misses) / sum(count for _, count in event.table)
    # Mann and Whitney's standard error of the AUC of guessing.
    error = math.sqrt((cases + 1) / max(12 * cases**2 * rate * (1 - rate), 1))
    if auc < min(_AUC_BELOW, 0.5 - _STANDARD_ERRORS * error):
        yield f"{score} {value:.2f} for {name}"
