"""The three steps of a verification: `accumulate` a chunk's sums, `merge` them, and `finish`."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import scipy

from hailodds.arrays import Flags, Floats
from hailodds.errors import InputError, count_of
from hailodds.limits import Limits
from hailodds.verification import bootstrap, wording
from hailodds.verification.bootstrap import Blocks, Draws, Resampler, Summariser
from hailodds.verification.cases import FORECASTS, REFERENCE, Cases, system_field
from hailodds.verification.compare import ScoredPart, compare, ranking_score
from hailodds.verification.findings import Findings
from hailodds.verification.inputs import MAX_TOTAL_WEIGHT, ColumnReader, Data, natural_order
from hailodds.verification.kinds import KINDS, Plan, check_inputs
from hailodds.verification.kinds.base import Reading
from hailodds.verification.options import ScoringOptions
from hailodds.verification.results import (
    Performance,
    Report,
    Result,
    Sample,
    Scored,
    Scores,
    Sources,
)
from hailodds.verification.scores.base import Definitions, Measure, Measured, NamedSums, Slot
from hailodds.verification.sums import Grouping, Matrix

EXACT_UP_TO_CASES = 250_000
_ADVICE = {
    "classes": "name them with classes",
    "weighting": "say which with weighting",
    "blocks": "give each a column of dates, or pass blocks=none",
    "unit": "convert them to one",
}


@dataclass(frozen=True)
class Tally:
    """`sums` has, for each forecast's field, those of each of the kind's measures."""

    n: int = 0
    n_dropped: int = 0
    blocks: Blocks | None = None  # None where nothing is resampled or tested: all is in one row
    sums: dict[str, list[NamedSums]] = dataclasses.field(default_factory=dict)

    @property
    def has_sums(self) -> bool:
        return any(map(any, self.sums.values()))

    @classmethod
    def merged(cls, parts: Sequence["Tally"], seed: int) -> "Tally":
        n, n_dropped = sum(part.n for part in parts), sum(part.n_dropped for part in parts)
        filled = [part for part in parts if part.sums]
        if len(filled) < 2:
            return replace(filled[0] if filled else cls(), n=n, n_dropped=n_dropped)
        blocks, grouping = None, scipy.sparse.csc_array(np.ones((1, len(filled))))
        if each := [part.blocks for part in filled if part.blocks]:
            blocks, grouping = bootstrap.merged_blocks(each, seed)
        rows = [len(part.blocks.copies) if part.blocks else 1 for part in filled]

        def merged(same: Sequence[NamedSums]) -> NamedSums:
            """A part may have had no case that a measure takes."""
            having = list(filter(None, same))
            own = grouping[:, np.flatnonzero(np.repeat(list(map(bool, same)), rows))]
            return {
                name: first.merged([one[name] for one in having], own)
                for name, first in (having[0] if having else {}).items()
            }

        sums = {
            forecast: list(map(merged, zip(*(part.sums[forecast] for part in filled), strict=True)))
            for forecast in filled[0].sums
        }
        return cls(n, n_dropped, blocks, sums)

    def binned(self) -> "Tally":
        sums = {
            forecast: [{name: part.binned() for name, part in own.items()} for own in measures]
            for forecast, measures in self.sums.items()
        }
        return replace(self, sums=sums)


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """`tallies` has one for each stratum, and under None that of the cases which are in none."""

    plan: Plan
    tallies: dict[str | None, Tally]
    total_weight: float
    largest_weight: float
    findings: Findings
    sources: Sources


def accumulate(data: Data, options: ScoringOptions, limits: Limits) -> Statistics:
    bins = len(options.bins) - 1 if isinstance(options.bins, list) else options.bins or 0
    limits.check("max_bins", bins, "bins")
    if options.rank_by and data.systems is None:
        raise InputError("applies only with systems", "rank_by")
    kind = KINDS[options.kind]
    reader = ColumnReader(options, data, kind.unit)
    check_inputs(kind, data)
    reading = kind.read(data, reader, limits)
    unit, cases = reader.common_unit(), reading.cases
    if options.ordered and not reading.classes.order_is_known:
        options = options.model_copy(update={"ordered": False})
        reader.notes.say("no gerrity score: name the classes to give their order")
    gaps, sources = cases.gaps(), _sources(data, reading)
    complete = ~np.logical_or.reduce([np.zeros(len(cases), dtype=bool), *gaps.values()])
    weights = cases.design.weights[complete]
    plan = Plan(
        options=options,
        classes=reading.classes.names,
        systems=None if data.systems is None else list(data.systems),
        shapes={
            field: {part: array.shape[1:] for part, array in forecast.arrays().items()}
            for field, forecast in cases.forecasts.items()
        },
        reference_is_fixed=reading.reference_is_fixed,
        has_strata=reading.strata is not None,
        blocks=reading.blocks_are,
        weighting=_weighting(reading, weights, options),
        unit=unit,
    )
    _check_size(plan, len(reading.strata or ()), limits)
    reader.explain_gaps(gaps, sources)
    causes, unexplained = reader.findings.causes_of_drops, complete
    for cause, rows in reading.aside.items():
        causes.count(f"{cause} in ", np.count_nonzero(rows & unexplained))
        unexplained = unexplained & ~rows
    return Statistics(
        plan=plan,
        tallies=_tallies(reading, complete, plan),
        total_weight=float(weights.sum()),
        largest_weight=float(weights.max(initial=0)),
        findings=reader.findings,
        sources=sources,
    )


def _check_size(plan: Plan, strata: int, limits: Limits) -> None:
    limits.check("max_strata", strata, "strata")
    events = max(sum(measure.slot is not None for measure in plan.measures()), 1)
    what = "events over all strata" + (" and systems" if plan.systems else "")
    limits.check("max_events", events * (strata + 1) * len(plan.systems or [None]), what)


def _sources(data: Data, reading: Reading) -> Sources:
    columns = dict(data.sources.columns)
    for field, raw in (("by", data.by), ("blocks", data.blocks)):
        if isinstance(raw, Mapping):
            columns.setdefault(field, list(map(str, raw)))
    return Sources(files=data.sources.files, columns=columns, strata=dict(reading.strata or {}))


def _weighting(reading: Reading, weights: Floats, options: ScoringOptions) -> str | None:
    if reading.weights_of != "cases":
        return reading.weights_of
    return options.weighting or ("counts" if (weights == weights.round()).all() else "importance")


# Dividing by 0 is how a score turns out to be undefined; `Summariser` puts that into words.
@np.errstate(all="ignore")
def _tallies(reading: Reading, complete: Flags, plan: Plan) -> dict[str | None, Tally]:
    cases = reading.cases
    scored = complete & (cases.design.weights > 0)
    codes = np.full(len(cases), -1) if cases.design.strata is None else cases.design.strata
    if cases.observed.is_aside is not None:
        complete = complete & ~cases.observed.is_aside
    tallies: dict[str | None, Tally] = {}
    for code, name in enumerate([None, *(reading.strata or ())], -1):
        members, tally = codes == code, Tally()
        if (chosen := members & scored).any():
            own = cases if chosen.all() else cases.take(np.flatnonzero(chosen))
            tally = _tally(own, reading.blocks, plan)
        counted = plan.kind.size(cases.design.weights[members & complete])
        dropped = int(np.count_nonzero(members & ~complete))
        tallies[name] = replace(tally, n=counted, n_dropped=dropped)
    return tallies


def _tally(cases: Cases, block_labels: Sequence[str], plan: Plan) -> Tally:
    options, weights = plan.options, cases.design.weights
    blocks = None
    matrix: Matrix = weights[np.newaxis]
    if options.resamples != 0 or plan.systems is not None:
        if cases.design.blocks is not None:
            blocks, shares = bootstrap.blocks_of_labels(cases.design.blocks, block_labels)
        elif plan.weighting == "importance":
            columns = [*cases.key_columns(), weights]
            blocks, shares = bootstrap.blocks_of_cases(columns, np.ones(len(cases)), options.seed)
        else:
            blocks, shares = bootstrap.blocks_of_cases(cases.key_columns(), weights, options.seed)
        if len(blocks.copies) > 1:
            matrix = scipy.sparse.csc_array(shares * weights)
    grouping, measures, sums = Grouping(matrix, weights), plan.measures(), {}
    for field, forecast in cases.forecasts.items():
        pairs = plan.kind.pairs(forecast, cases.observed, grouping, options)
        sums[field] = plan.kind.accumulate(measures, pairs)
    return Tally(blocks=blocks, sums=sums)


def merge(*parts: Statistics) -> Statistics:
    """The statistics of all the parts' cases. Past `EXACT_UP_TO_CASES`, histograms are binned."""
    plans = [part.plan for part in parts if part.total_weight] or [parts[0].plan]
    for plan in plans[1:]:
        _check_alike(plans[0], plan)
    names = dict.fromkeys(name for part in parts for name in part.tallies)
    seed = plans[0].options.seed
    tallies = {
        name: Tally.merged([part.tallies[name] for part in parts if name in part.tallies], seed)
        for name in names
    }
    size = sum(tally.n for tally in tallies.values()) * plans[0].values_per_case
    if size > EXACT_UP_TO_CASES:
        tallies = {name: tally.binned() for name, tally in tallies.items()}
    sources = Sources(
        files=list(dict.fromkeys(file for part in parts for file in part.sources.files)),
        columns={
            field: list(dict.fromkeys(n for p in parts for n in p.sources.columns.get(field, ())))
            for field in parts[0].sources.columns
        },
        strata={name: own for part in parts for name, own in part.sources.strata.items()},
    )
    return Statistics(
        plan=plans[0],
        tallies=tallies,
        total_weight=sum(part.total_weight for part in parts),
        largest_weight=max(part.largest_weight for part in parts),
        findings=Findings.merged([part.findings for part in parts]),
        sources=sources,
    )


def _check_alike(first: Plan, other: Plan) -> None:
    for name in (field.name for field in fields(Plan)):
        if getattr(first, name) != getattr(other, name):
            what = "number of members, columns or cells" if name == "shapes" else name
            advice = f"; {_ADVICE[name]}" if name in _ADVICE else ""
            raise InputError(f"the files differ in their {what.replace('_', ' ')}{advice}")


def finish(statistics: Statistics, limits: Limits) -> Report:
    plan, parts = statistics.plan, statistics.sources.strata
    _check_size(plan, len(parts), limits)
    pooled = Tally.merged(list(statistics.tallies.values()), plan.options.seed)
    statistics.findings.check_units(of_hail=plan.kind.unit == "mm")
    _check_scorable(statistics, pooled)
    names = sorted(parts, key=lambda name: natural_order(parts[name]))
    tallies = {name: tally for name in names if (tally := statistics.tallies[name]).has_sums}
    resamples = _plan_resamples(statistics, [pooled, *tallies.values()], limits)
    weights = statistics.total_weight, statistics.largest_weight
    warnings = [
        *statistics.findings.notes.texts(),
        *wording.resampling_warnings(plan, resamples, *weights),
        *wording.strata_warnings(parts, tallies),
    ]
    if pooled.n_dropped:
        total = count_of(pooled.n + pooled.n_dropped, "case")
        causes = "; ".join(statistics.findings.causes_of_drops.texts())
        warnings.append(f"dropped {pooled.n_dropped:,} of {total}: {causes}")

    whole, ranked_by = _score(pooled, plan, resamples, with_reference=True)
    strata = {name: _score(tally, plan, resamples)[0] for name, tally in tallies.items()}
    drawn = 0 if _too_few_days(pooled, plan) else resamples
    shared: dict[str, Any] = {
        "kind": plan.options.kind,
        "classes": plan.classes,
        "conventions": wording.conventions(
            plan, drawn, pooled.blocks, ranked_by, statistics.findings.conversions
        ),
        "sources": statistics.sources,
    }

    def report(field: str | None, notes: list[str], **more: Any) -> Report:
        sample = whole[field]
        notes = [*notes, *sample.warnings, *wording.signs_of_reversal(sample)]
        own = {name: each[field] for name, each in strata.items()}
        fields = dict(sample) | {"warnings": notes, "strata": own if plan.has_strata else None}
        return _filled(Report, fields | shared | more)

    alone = whole.get(REFERENCE)
    reference = Performance(**dict(alone)) if alone else None
    if plan.systems is None:
        return report(FORECASTS, warnings, reference=reference)
    systems = {name: report(system_field(name), []) for name in plan.systems}
    for name, own in systems.items():
        warnings += [f"{name}: {sign}" for sign in wording.signs_of_reversal(own)]
    return report(None, warnings, reference=reference, systems=systems, ranked_by=ranked_by)


def _check_scorable(statistics: Statistics, pooled: Tally) -> None:
    if not (pooled.n or (pooled.has_sums and not statistics.plan.systems)):
        causes = "; ".join(statistics.findings.causes_of_drops.texts())
        fault = "is left out" if pooled.sums else "has a missing value"
        raise InputError(f"there is nothing to score: every case {fault} ({causes})")
    if not pooled.has_sums:
        raise InputError("there is nothing to score: every case has weight 0")
    if not 1 / MAX_TOTAL_WEIGHT <= statistics.total_weight <= MAX_TOTAL_WEIGHT:
        limits = f"{1 / MAX_TOTAL_WEIGHT:g} to {MAX_TOTAL_WEIGHT:g}"
        raise InputError(f"the total must be from {limits}", "weights")


def _plan_resamples(statistics: Statistics, tallies: list[Tally], limits: Limits) -> int:
    plan = statistics.plan
    size = bootstrap.EVENT_OVERHEAD_CASES * len(tallies)
    for tally in tallies:
        rows = len(tally.blocks.copies) if tally.blocks else 1
        size += max(rows, min(tally.n, bootstrap.MOST_CASE_BLOCKS))
    # The whole forecast's scores cost about as much as one event's.
    measured = zip(plan.measures(), *tallies[0].sums.values(), strict=True)
    passes = 1 + sum(measure.has_curves and any(sums) for measure, *sums in measured)
    cost = size * passes * len(plan.shapes)
    return bootstrap.resamples_within(
        limits.resample_budget, cost=cost, asked=plan.options.resamples
    )


def _too_few_days(tally: Tally, plan: Plan) -> int:
    """The days that have scored cases, if they are too few to resample; otherwise 0."""
    if plan.blocks != "days" or tally.blocks is None:
        return 0
    means = next(iter(tally.sums.values()))[0].get("means")  # only of cases that are not aside
    days = np.count_nonzero(means["weight"]) if means else len(tally.blocks.copies)
    return int(days) if days < bootstrap.FEWEST_DAYS else 0


@np.errstate(all="ignore")
def _score(
    tally: Tally, plan: Plan, resamples: int, *, with_reference: bool = False
) -> tuple[dict[str | None, Sample], str | None]:
    """The sample of each forecast's field, and under None the systems' ranking; and its score."""
    options = plan.options
    copies = tally.blocks.copies if tally.blocks else np.ones(1)
    few_days = resamples and _too_few_days(tally, plan)
    resampler = Resampler(copies, resamples=0 if few_days else resamples, seed=options.seed)
    builders = {
        field: _SampleBuilder(tally, Summariser(options.confidence, resampler.blocks))
        for field in (*tally.sums, None)
        if with_reference or field != REFERENCE
    }

    def measure(field: str | None, measures: list[tuple[int, Measure]]) -> list[Measured]:
        sums = tally.sums.get(field) if field else None
        return [each.finish(sums[at], resampler) for at, each in measures if sums and sums[at]]

    for slot, group in groupby(enumerate(plan.measures()), key=lambda item: item[1].slot):
        measures = list(group)
        scores = {s.name: s for _, each in measures for f in each.families for s in f.scores}
        reference = measure(REFERENCE, measures)
        for field, builder in builders.items():
            if field == REFERENCE and reference:
                builder.add(slot, reference, None, scores)
            elif own := measure(field, measures):
                builder.add(slot, own, _draws(reference) or None, scores)

    for builder in builders.values():
        builder.lift(plan.kind.scores_of_event)
        builder.fields["warnings"] += [wording.too_few_days(few_days)] if few_days else []

    ranked_by = None
    if plan.systems and tally.n:
        parts = {name: builders[system_field(name)].parts for name in plan.systems}
        score = ranking_score(list(parts.values()), options.rank_by or plan.kind.ranked_by)
        together, ranked_by = builders[None], score.name
        together.fields |= compare(parts, score, copies, together.summariser, options.confidence)
    return {field: builder.build() for field, builder in builders.items()}, ranked_by


class _SampleBuilder:
    """Gathers the fields of one forecast's `Sample`."""

    def __init__(self, tally: Tally, summariser: Summariser) -> None:
        self.summariser = summariser
        self.parts: list[ScoredPart] = []
        self.fields: dict[str, Any] = {"n": tally.n, "n_dropped": tally.n_dropped}
        self.fields |= {"scores": {}, "events": {}, "warnings": []}

    def add(
        self, slot: Slot | None, own: Sequence[Measured], other: Draws | None, scores: Definitions
    ) -> None:
        self.fields["warnings"] += [warning for measured in own for warning in measured.warnings]
        if not _draws(own):
            return
        draws, fields = self._scored(_draws(own), other, scores, f"{slot.label} " if slot else "")
        for measured in own:
            fields |= measured.details(self.summariser)
        losses = {name: loss for measured in own for name, loss in measured.losses.items()}
        self.parts.append(ScoredPart(slot is None, scores, draws, fields["scores"], losses))
        if slot is None:
            self.fields |= fields
        elif slot.within == "mapping":
            self.fields[slot.field][slot.label] = _filled(slot.model, fields)
        elif slot.within == "list":
            self.fields.setdefault(slot.field, []).append(_filled(slot.model, fields))
        else:
            self.fields[slot.field] = _filled(slot.model, fields)

    def _scored(
        self, draws: Draws, reference: Draws | None, definitions: Definitions, prefix: str
    ) -> tuple[Draws, dict[str, Any]]:
        """The scores' draws, and the fields of `Scored`. Skill is against any reference."""
        own, other = _scores_only(draws, definitions), _scores_only(reference or {}, definitions)
        rebased = [name for name in own if definitions[name].skill_of in other]
        for name in rebased:
            loss = str(definitions[name].skill_of)
            own[name], other[name] = 1 - own[loss] / other[loss], 0 / other[loss]

        def why(source: Draws | None, name: str) -> str:
            if source is None:
                return "undefined for the forecast or for the reference"
            if name in rebased:
                return "the reference is perfect"
            return definitions[name].why_undefined(source)

        def summarise(scores: Draws, source: Draws | None, lead: str) -> Scores:
            return {
                name: self.summariser.score(values, partial(why, source, name), label=lead + name)
                for name, values in scores.items()
            }

        fields = {"scores": summarise(own, draws, prefix)}
        if reference is not None:
            differences = {name: own[name] - other[name] for name in own if name in other}
            fields["reference_scores"] = summarise(other, reference, f"reference {prefix}")
            fields["differences"] = summarise(differences, None, f"difference in {prefix}")
        return own, fields

    def lift(self, names: Sequence[str]) -> None:
        """Put these scores of an only event first among those of the whole forecast."""
        event = self.fields["events"].get("event")
        for field in Scored.model_fields if names and event else ():
            if scores := getattr(event, field):
                self.fields[field] = {name: scores[name] for name in names} | self.fields[field]

    def build(self) -> Sample:
        self.fields["warnings"] += wording.interval_warnings(self.summariser)
        return _filled(Sample, self.fields)


def _draws(parts: Sequence[Measured]) -> Draws:
    return {name: values for part in parts for name, values in part.draws.items()}


def _scores_only(draws: Draws, definitions: Definitions) -> Draws:
    scores = {name: values for name, values in draws.items() if not name.startswith("_")}
    for name, values in scores.items():
        if definitions[name].recentred and len(values) > 1:
            value, resampled = values[:1], values[1:]
            centred = np.maximum(resampled - np.median(resampled) + value, 0)
            scores[name] = np.concatenate([value, centred])
    return scores


ResultT = TypeVar("ResultT", bound=Result)


def _filled(model: type[ResultT], given: dict[str, Any]) -> ResultT:
    """A reply has every field. Those that this kind of forecast lacks are null."""
    return model(**dict.fromkeys(model.model_fields) | given)
