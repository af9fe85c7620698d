"""A whole verification: the sums of a request become scores, pooled and by stratum."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from hailodds.arrays import loose_spelling
from hailodds.errors import InputError, count_of, listing
from hailodds.limits import Limits
from hailodds.verification.bootstrap import EVENT_OVERHEAD_CASES, Draws, Resampler, resamples_within
from hailodds.verification.cases import FORECASTS, REFERENCE, system_field
from hailodds.verification.compare import Entry, compare, contender, ranking_score
from hailodds.verification.conventions import describe
from hailodds.verification.inputs import MAX_TOTAL_WEIGHT, Data, natural_order
from hailodds.verification.kinds import KINDS
from hailodds.verification.options import VerifyOptions
from hailodds.verification.results import Event, Performance, Report, Sample
from hailodds.verification.scores.base import (
    Definitions,
    Measure,
    Measured,
    Place,
    Summariser,
    rebase,
)
from hailodds.verification.statistics import Plan, Statistics, Tally, accumulate, check_size
from hailodds.verification.sums import MOST_CASE_UNITS

_FEW_UNITS = 30
_NO_SCORES: dict[str, Any] = {"scores": {}, "reference_scores": None, "differences": None}


class Samples(NamedTuple):
    forecasts: dict[str, Sample]  # by field
    together: Sample  # the ranking of systems, and no scores
    ranked_by: str | None


class _Builder:
    """Gathers the fields of one forecast's `Sample`."""

    def __init__(self, tally: Tally, resampler: Resampler, confidence: float) -> None:
        self.summariser, self._units = Summariser(confidence, resampler.units), resampler.units
        self.entries: list[Entry] = []
        self._warnings: list[str] = []
        self._fields: dict[str, Any] = {"n": tally.n, "n_dropped": tally.n_dropped, "events": {}}
        self._fields |= {"table": None, "significant": None, "joint": None, **_NO_SCORES}

    def add(
        self, place: Place | None, own: Sequence[Measured], other: Draws | None, scores: Definitions
    ) -> None:
        draws = _draws(own)
        fields = self.summariser.scored(draws, other, scores, f"{place.label} " if place else "")
        for measured in own:
            fields |= measured.details(self.summariser)
            self._warnings += measured.warnings
        losses = {name: loss for measured in own for name, loss in measured.losses.items()}
        rebased = rebase(draws, other or {}, scores)[0]
        self.entries.append(Entry(place is None, scores, rebased, fields["scores"], losses))
        if place is None:
            self._fields |= fields
        elif place.within == "mapping":
            self._fields[place.field][place.label] = fields
        elif place.within == "list":
            self._fields.setdefault(place.field, []).append(fields)
        else:
            self._fields[place.field] = fields

    def build(self, **more: Any) -> Sample:
        return Sample(**self._fields, **more, warnings=[*self._warnings, *self._interval_notes()])

    def _interval_notes(self) -> Iterator[str]:
        if self._units == 1:
            yield "there are no intervals, because there is only one case or block to resample"
        elif 1 < self._units < _FEW_UNITS:
            yield f"only {self._units} cases or blocks were resampled, so intervals are rough"
        if patchy := self.summariser.patchy:
            yield (
                "undefined in over 2.5 % of resamples, so the interval rests on the others (or is "
                f"null, if they are under half): {listing(patchy)}"
            )


def _draws(parts: Sequence[Measured]) -> Draws:
    return {name: values for part in parts for name, values in part.draws.items()}


# Dividing by 0 is how a score turns out to be undefined; `Summariser` puts that into words.
@np.errstate(all="ignore")
def score_tally(
    tally: Tally, plan: Plan, resamples: int, *, with_reference: bool = False
) -> Samples:
    options = plan.options
    copies = tally.units.copies if tally.units else np.ones(1)
    resampler = Resampler(copies, resamples=resamples, seed=options.seed)
    builders = {
        field: _Builder(tally, resampler, options.confidence)
        for field in tally.sums
        if with_reference or field != REFERENCE
    }

    def measure(field: str, measures: list[tuple[int, Measure]]) -> list[Measured]:
        sums = tally.sums.get(field)
        return [each.finish(sums[at], resampler) for at, each in measures if sums and sums[at]]

    for place, group in groupby(enumerate(plan.measures()), key=lambda item: item[1].place):
        measures = list(group)
        scores = {s.name: s for _, each in measures for f in each.families for s in f.scores}
        reference = measure(REFERENCE, measures)
        for field, builder in builders.items():
            if field == REFERENCE and reference:
                builder.add(place, reference, None, scores)
            elif own := measure(field, measures):
                builder.add(place, own, _draws(reference) or None, scores)

    together, ranked_by, fields = _Builder(tally, resampler, options.confidence), None, {}
    if plan.systems:
        entries = {name: builders[system_field(name)].entries for name in plan.systems}
        score = ranking_score(
            list(entries.values()), options.rank_by or KINDS[options.kind].ranked_by
        )
        contenders = [contender(name, own, score) for name, own in entries.items()]
        fields = compare(contenders, score, copies, together.summariser, options.confidence)
        ranked_by = score.name
    samples = {field: builder.build() for field, builder in builders.items()}
    return Samples(samples, together.build(**fields), ranked_by)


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
