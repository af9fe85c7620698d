"""Reducing a request, or one chunk of it, to sums; and merging the sums of chunks."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from hailodds.arrays import Flags, Floats
from hailodds.errors import InputError
from hailodds.limits import Limits
from hailodds.verification import sums as units_of
from hailodds.verification.cases import REFERENCE, Cases
from hailodds.verification.inputs import ColumnReader, Data, Notes, Request, causes_of
from hailodds.verification.kinds import KINDS
from hailodds.verification.options import VerifyOptions
from hailodds.verification.results import Sources
from hailodds.verification.scores.base import Measure, Parts
from hailodds.verification.sums import Grouping, Units, sparse


@dataclass(frozen=True)
class Tally:
    """`sums` has, for each forecast's field, the statistics of each of the kind's measures."""

    n: int = 0
    n_dropped: int = 0
    units: Units | None = None  # None where nothing is resampled or tested: all is in one row
    sums: dict[str, list[Parts]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls,
        cases: Cases,
        measures: Sequence[Measure],
        options: VerifyOptions,
        *,
        blocks: Sequence[str],
        weights_count: bool,
        needs_units: bool,
    ) -> "Tally":
        weights = cases.design.weights
        units, matrix = None, weights[np.newaxis]
        if needs_units:
            if cases.design.blocks is not None:
                units, shares = units_of.of_blocks(cases.design.blocks, blocks)
            else:
                columns = cases.key_columns() + ([] if weights_count else [weights])
                copies = weights if weights_count else np.ones(len(cases))
                units, shares = units_of.of_cases(columns, copies, options.seed)
            if len(units.copies) > 1:
                matrix = sparse(shares * weights)
        grouping, sums = Grouping(matrix, weights), {}
        for name, forecast in cases.forecasts.items():
            pairs = KINDS[options.kind].pairs(forecast, cases.observed, grouping, options)
            sums[name] = [measure.accumulate(pairs) for measure in measures]
        return cls(units=units, sums=sums)

    @classmethod
    def merged(cls, parts: Sequence["Tally"], seed: int) -> "Tally":
        n, n_dropped = sum(part.n for part in parts), sum(part.n_dropped for part in parts)
        filled = [part for part in parts if part.sums]
        if len(filled) < 2:
            return replace(filled[0] if filled else cls(), n=n, n_dropped=n_dropped)
        units, grouping = None, sparse(np.ones((1, len(filled))))
        if each := [part.units for part in filled if part.units]:
            units, grouping = units_of.merged(each, seed)
        sums = {
            forecast: [
                {
                    name: first.merged([one[name] for one in same], grouping)
                    for name, first in same[0].items()
                }
                for same in zip(*(part.sums[forecast] for part in filled), strict=True)
            ]
            for forecast in filled[0].sums
        }
        return cls(n, n_dropped, units, sums)

    def binned(self) -> "Tally":
        sums = {
            forecast: [{name: part.binned() for name, part in own.items()} for own in measures]
            for forecast, measures in self.sums.items()
        }
        return replace(self, sums=sums)


EXACT_UP_TO_CASES = 250_000
_ADVICE = {"classes": "name them with classes", "weighting": "say which with weighting"}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What was asked and what reading the data settled. Chunks must agree on all of it."""

    classes: list[str] | None
    options: VerifyOptions
    systems: list[str] | None
    shapes: dict[str, dict[str, tuple[int, ...]]]  # of each part of each forecast
    reference_is_fixed: bool
    has_strata: bool
    has_blocks: bool
    weighting: str | None
    unit: str | None

    def measures(self) -> list[Measure]:
        return KINDS[self.options.kind].measures(self.options, self.classes or [])

    @property
    def values_per_case(self) -> int:
        """1, or the cells of a grid."""
        shapes = (shape for parts in self.shapes.values() for shape in parts.values())
        return max((math.prod(shape) for shape in shapes if len(shape) > 1), default=1)

    def forecasts_have(self, part: str) -> bool:
        return any(part in parts for field, parts in self.shapes.items() if field != REFERENCE)


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """`tallies` has one for each stratum, and under None that of the cases which are in none."""

    plan: Plan
    tallies: dict[str | None, Tally]
    total_weight: float
    largest_weight: float
    notes: Notes
    causes_of_drops: Notes
    sources: Sources


def accumulate(data: Data, options: VerifyOptions, limits: Limits) -> Statistics:
    bins = len(options.bins) - 1 if isinstance(options.bins, list) else options.bins or 0
    limits.check("max_bins", bins, "bins")
    if options.rank_by and data.systems is None:
        raise InputError("applies only with systems", "rank_by")
    kind, reader = KINDS[options.kind], ColumnReader(options)
    request = kind.read(data, reader, limits)
    unit, cases = reader.common_unit(kind.unit), request.cases
    if options.ordered and not request.classes.order_is_known:
        options = options.model_copy(update={"ordered": False})
        reader.notes.say("no gerrity score: name the classes to give their order")
    gaps, sources = cases.gaps(), _sources(data, request)
    complete = ~np.logical_or.reduce([np.zeros(len(cases), dtype=bool), *gaps.values()])
    weights = cases.design.weights[complete]
    plan = Plan(
        options=options,
        classes=request.classes.names,
        systems=None if data.systems is None else list(data.systems),
        shapes={
            field: {part: array.shape[1:] for part, array in forecast.arrays().items()}
            for field, forecast in cases.forecasts.items()
        },
        reference_is_fixed=request.reference_is_fixed,
        has_strata=request.strata is not None,
        has_blocks=cases.design.blocks is not None,
        weighting=_weighting(request, weights, options),
        unit=unit,
    )
    check_size(plan, len(request.strata or ()), limits)
    return Statistics(
        plan=plan,
        tallies=_tallies(request, complete, plan),
        total_weight=float(weights.sum()),
        largest_weight=float(weights.max(initial=0)),
        notes=reader.notes,
        causes_of_drops=causes_of(gaps, reader, sources),
        sources=sources,
    )


def check_size(plan: Plan, strata: int, limits: Limits) -> None:
    limits.check("max_strata", strata, "strata")
    events = max(sum(measure.place is not None for measure in plan.measures()), 1)
    what = "events over all strata" + (" and systems" if plan.systems else "")
    limits.check("max_events", events * (strata + 1) * len(plan.systems or [None]), what)


def _sources(data: Data, request: Request) -> Sources:
    columns = dict(data.sources.columns)
    for field, raw in (("by", data.by), ("blocks", data.blocks)):
        if isinstance(raw, Mapping):
            columns.setdefault(field, list(map(str, raw)))
    return Sources(files=data.sources.files, columns=columns, strata=dict(request.strata or {}))


def _weighting(request: Request, weights: Floats, options: VerifyOptions) -> str | None:
    if request.weights_of != "cases":
        return request.weights_of
    return options.weighting or ("counts" if (weights == weights.round()).all() else "importance")


# Dividing by 0 is how a score turns out to be undefined; `Summariser` puts that into words.
@np.errstate(all="ignore")
def _tallies(request: Request, complete: Flags, plan: Plan) -> dict[str | None, Tally]:
    cases, options, measures = request.cases, plan.options, plan.measures()
    scored = complete & (cases.design.weights > 0)
    codes = np.full(len(cases), -1) if cases.design.strata is None else cases.design.strata
    tallies: dict[str | None, Tally] = {}
    for code, name in enumerate([None, *(request.strata or ())], -1):
        members, tally = codes == code, Tally()
        if (chosen := members & scored).any():
            tally = Tally.of(
                cases if chosen.all() else cases.take(np.flatnonzero(chosen)),
                measures,
                options,
                blocks=request.blocks,
                weights_count=plan.weighting != "importance",
                needs_units=options.resamples != 0 or plan.systems is not None,
            )
        counted = KINDS[options.kind].size(cases.design.weights[members & complete])
        dropped = int(np.count_nonzero(members & ~complete))
        tallies[name] = replace(tally, n=counted, n_dropped=dropped)
    return tallies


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
        columns=parts[0].sources.columns,
        strata={name: own for part in parts for name, own in part.sources.strata.items()},
    )
    return Statistics(
        plan=plans[0],
        tallies=tallies,
        total_weight=sum(part.total_weight for part in parts),
        largest_weight=max(part.largest_weight for part in parts),
        notes=Notes.merged(part.notes for part in parts),
        causes_of_drops=Notes.merged(part.causes_of_drops for part in parts),
        sources=sources,
    )


def _check_alike(first: Plan, other: Plan) -> None:
    for name in (field.name for field in fields(Plan)):
        if getattr(first, name) != getattr(other, name):
            what = "number of members, columns or cells" if name == "shapes" else name
            advice = f"; {_ADVICE[name]}" if name in _ADVICE else ""
            raise InputError(f"the files differ in their {what.replace('_', ' ')}{advice}")
