"""A whole verification: the sums of a request become scores, pooled and by stratum."""

from collections import Counter
from typing import Any

from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.limits import Limits
from hailodds.verification.bootstrap import EVENT_OVERHEAD_CASES, resamples_within
from hailodds.verification.cases import FORECASTS, REFERENCE, system_field
from hailodds.verification.cautions import signs_of_reversal
from hailodds.verification.columns import MAX_TOTAL_WEIGHT
from hailodds.verification.conventions import describe
from hailodds.verification.kinds import KINDS
from hailodds.verification.labels import loose_spelling, natural_order
from hailodds.verification.options import VerifyOptions
from hailodds.verification.request import Data
from hailodds.verification.results import Performance, Report, Sample
from hailodds.verification.sample import Samples, score_tally
from hailodds.verification.statistics import Statistics, accumulate, check_size
from hailodds.verification.tally import Tally
from hailodds.verification.units import MOST_CASE_UNITS

_STEADY_RESAMPLES = 200


def build_report(data: Data, options: VerifyOptions, limits: Limits) -> Report:
    statistics = accumulate(data, options, limits)
    del data  # as Python objects it is several times the size of its sums
    return finish(statistics, limits)


def finish(statistics: Statistics, limits: Limits) -> Report:
    plan, parts = statistics.plan, statistics.sources.strata
    check_size(plan, len(parts), limits)
    pooled = Tally.merged(list(statistics.tallies.values()), plan.options.seed)
    _check_scorable(statistics, pooled)
    names = sorted(parts, key=lambda name: natural_order(parts[name]))
    tallies = {name: tally for name in names if (tally := statistics.tallies[name]).sums}
    resamples = _plan_resamples(statistics, [pooled, *tallies.values()], limits)
    warnings = [*statistics.notes.texts(), *_resampling_notes(statistics, resamples)]
    if empty := [name for name in parts if name not in tallies]:
        warnings.append(f"strata with nothing to score are left out: {listing(empty)}")
    if alike := _spelled_alike(parts):
        warnings.append(f"strata that differ only in spelling are scored apart: {listing(alike)}")
    if pooled.n_dropped:
        total = count_of(pooled.n + pooled.n_dropped, "case")
        causes = "; ".join(statistics.causes_of_drops.texts())
        warnings.append(f"dropped {pooled.n_dropped:,} of {total}: {causes}")

    whole = score_tally(pooled, plan, resamples, with_reference=True)
    strata = {name: score_tally(tally, plan, resamples) for name, tally in tallies.items()}
    shared: dict[str, Any] = {
        "kind": plan.options.kind,
        "classes": plan.classes,
        "conventions": describe(plan, resamples, pooled.units, whole.ranked_by),
        "sources": statistics.sources,
    }

    def report(field: str | None, notes: list[str], **more: Any) -> Report:
        sample = _part(whole, field)
        notes = [*notes, *sample.warnings, *signs_of_reversal(sample)]
        own = {name: _part(each, field) for name, each in strata.items()}
        fields = dict(sample) | {"warnings": notes, "strata": own if plan.has_strata else None}
        return Report(**fields, **shared, **more)

    alone = whole.forecasts.get(REFERENCE)
    reference = Performance(**dict(alone)) if alone else None
    if plan.systems is None:
        return report(FORECASTS, warnings, reference=reference)
    systems = {name: report(system_field(name), []) for name in plan.systems}
    for name, own in systems.items():
        warnings += [f"{name}: {sign}" for sign in signs_of_reversal(own)]
    return report(None, warnings, reference=reference, systems=systems, ranked_by=whole.ranked_by)


def _part(samples: Samples, field: str | None) -> Sample:
    return samples.together if field is None else samples.forecasts[field]


def _spelled_alike(strata: dict[str, list[str]]) -> list[str]:
    """As 6 and 6.0 are, when two programs wrote a season's lead times."""
    loose = {name: tuple(map(loose_spelling, parts)) for name, parts in strata.items()}
    counts = Counter(loose.values())
    return [name for name in sorted(loose, key=loose.__getitem__) if counts[loose[name]] > 1]


def _check_scorable(statistics: Statistics, pooled: Tally) -> None:
    if not pooled.n:
        causes = "; ".join(statistics.causes_of_drops.texts())
        raise InputError(f"there is nothing to score: every case has a missing value ({causes})")
    if not pooled.sums:
        raise InputError("there is nothing to score: every case has weight 0")
    if not 1 / MAX_TOTAL_WEIGHT <= statistics.total_weight <= MAX_TOTAL_WEIGHT:
        limits = f"{1 / MAX_TOTAL_WEIGHT:g} to {MAX_TOTAL_WEIGHT:g}"
        raise InputError(f"the total must be from {limits}", "weights")


def _plan_resamples(statistics: Statistics, tallies: list[Tally], limits: Limits) -> int:
    plan = statistics.plan
    size = EVENT_OVERHEAD_CASES * len(tallies)
    for tally in tallies:
        rows = len(tally.units.copies) if tally.units else 1
        size += min(tally.n, max(rows, MOST_CASE_UNITS))
    # The whole forecast's scores cost about as much as one event's.
    passes = 1 + sum(measure.has_curves for measure in plan.measures())
    cost = size * passes * len(plan.shapes)
    return resamples_within(limits.resample_budget, cost=cost, asked=plan.options.resamples)


def _resampling_notes(statistics: Statistics, resamples: int) -> list[str]:
    plan, options, notes = statistics.plan, statistics.plan.options, []
    if options.resamples is None and resamples < _STEADY_RESAMPLES:
        effect = "the ends of intervals are rough" if resamples else "there are no intervals"
        notes.append(f"HAILODDS_RESAMPLE_BUDGET allows {resamples} resamples, so {effect}")
    could_be_told = "weighting" in KINDS[options.kind].options
    guessed_counts = plan.weighting == "counts" and not options.weighting and could_be_told
    if resamples and guessed_counts and not plan.has_blocks and statistics.largest_weight > 1:
        notes.append(
            f"the weights were resampled as counts of {statistics.total_weight:,.0f} cases; if "
            "they are not counts, the intervals are too narrow: pass weighting=importance"
        )
    return notes
