"""The sums of one set of cases: a stratum, a chunk's part of one, or all cases pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hailodds.verification import units as units_of
from hailodds.verification.cases import Cases
from hailodds.verification.kinds import KINDS
from hailodds.verification.measures.base import Measure, Parts
from hailodds.verification.options import VerifyOptions
from hailodds.verification.sums import Grouping, sparse
from hailodds.verification.units import Units


@dataclass(frozen=True)
class Tally:
    """`sums` has, for each forecast's field, the statistics of each of the kind's measures."""

    n: int = 0
    n_dropped: int = 0
    units: Units | None = None  # None where nothing is resampled or tested: all is in one row
    sums: dict[str, list[Parts]] = field(default_factory=dict)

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
