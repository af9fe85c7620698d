"""The fractions skill score (Roberts and Lean, 2008), from summed-area tables."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats
from hailodds.verification.bootstrap import Resampler
from hailodds.verification.cases import Pairs, meets
from hailodds.verification.results import Neighbourhood
from hailodds.verification.scores.base import (
    Family,
    Measure,
    Measured,
    NamedSums,
    Reason,
    ScoreDefinition,
    Slot,
    higher_to_one,
)
from hailodds.verification.sums import Matrix, Sums

_NO_WINDOW = Reason("no window fits within the grid", lambda draws: not draws["_fits"][0])

FIELDS = Family(
    "Fields",
    "In the `scores` of each of `neighbourhoods`. F and O are the shares of cells that meet the "
    "threshold in the window around one cell, as forecast and as observed. Sums run over all "
    "cells and all times.",
    (
        higher_to_one(
            "fss",
            "Fractions skill score",
            "How alike the fields are when seen through the window.",
            "1 − Σ (F − O)² / Σ (F² + O²)",
            "0 to 1",
            synonyms="FSS",
            undefined=(_NO_WINDOW, Reason("the event was neither forecast nor observed")),
            precedence=5,
        ),
        ScoreDefinition(
            "fss_useful",
            "Useful FSS",
            "The FSS above which a scale is commonly called useful.",
            "0.5 + half the share of cells in which the event was observed",
            "0.5 to 1",
            synonyms="uniform FSS",
        ),
    ),
)

_STRIP_CELLS = 2**14  # small enough to stay in the processor's cache


@dataclass
class FieldPairs(Pairs):
    """Pairs of cells, which also know the fields that they came from."""

    forecast_fields: Floats
    observed_fields: Floats
    cell_weights: Floats
    times: Matrix  # the weight of each time in each block
    sums: dict[float, dict[int, Floats]] = field(default_factory=dict)  # by threshold and window


@dataclass
class Fractions(Measure):
    threshold: float
    window: int
    families = (FIELDS,)

    def __post_init__(self) -> None:
        label = f"threshold {self.threshold:g} window {self.window}"
        self.slot = Slot("neighbourhoods", Neighbourhood, label, "list")

    def accumulate(self, pairs: Pairs) -> NamedSums:
        assert isinstance(pairs, FieldPairs)
        if self.threshold not in pairs.sums:
            pairs.sums[self.threshold] = _sums_of_times(pairs, self.threshold)
        return {"sums": Sums(pairs.times @ pairs.sums[self.threshold][self.window])}

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        products, squares, fits, events, cells = resampler.totals(sums["sums"].matrix).T
        draws = {
            "fss": np.minimum(2 * products / squares, 1),
            "fss_useful": 0.5 + events / cells / 2,
            "_fits": fits,
        }
        return Measured(draws, lambda _: {"threshold": self.threshold, "window": self.window})


def _sums_of_times(pairs: FieldPairs, threshold: float) -> dict[int, Floats]:
    """For each window, a row for each time. All windows share one table of running totals."""
    options, weights = pairs.options, pairs.cell_weights
    windows, is_inner = options.windows or [], options.border == "inner"
    sums = {window: np.empty((len(weights), 5)) for window in windows}
    batch = max(_STRIP_CELLS // weights[0].size, 1)
    for start in range(0, len(weights), batch):
        times = slice(start, start + batch)
        own, fields = weights[times], (pairs.forecast_fields, pairs.observed_fields)
        events = np.array([meets(f[times], threshold, options.operator) for f in fields])
        events &= own > 0
        margins = [min(max(windows) // 2, size - 1) for size in own.shape[1:]]
        table = _running_totals(events, margins)
        base = [np.einsum("tij,tij->t", own, events[1]), own.sum(axis=(1, 2))]
        is_weighted = not (own == 1).all()
        for window in windows:
            windowed = _window_sums(
                table, own, window // 2, margins, is_inner=is_inner, is_weighted=is_weighted
            )
            sums[window][times] = np.column_stack([*windowed, *base])
    return sums


def _running_totals(events: Flags, margins: list[int]) -> NDArray[np.int32]:
    """The events above and to the left of each corner, with a margin in which nothing happens."""
    padded = np.pad(events, [(0, 0), (0, 0), *((margin + 1, margin) for margin in margins)])
    table = padded.cumsum(axis=3, dtype=np.int32)
    for row in range(1, table.shape[2]):  # several times quicker than cumsum along this axis
        table[:, :, row] += table[:, :, row - 1]
    return table


def _window_sums(
    table: NDArray[np.int32],
    weights: Floats,
    half: int,
    margins: list[int],
    *,
    is_inner: bool,
    is_weighted: bool,
) -> Floats:
    """For each time: Σ F·O, Σ (F² + O²), and 1 if a window fits. The window's area cancels."""
    _, height, width = weights.shape
    inset = half if is_inner else 0
    totals = np.zeros((3, len(weights)))
    if 2 * inset >= min(height, width):
        return totals
    up, across = (min(half, margin) for margin in margins)
    left = margins[1] + inset - across
    columns, span = width - 2 * inset, 2 * across + 1
    step = max(_STRIP_CELLS // (width * len(weights)), 1)
    for top in range(inset, height - inset, step):
        rows, first = min(step, height - inset - top), margins[0] + top - up
        reach = table[..., left : left + columns + span]
        bands = reach[:, :, first + 2 * up + 1 :][:, :, :rows] - reach[:, :, first : first + rows]
        counts = (
            (bands[..., span:] - bands[..., :columns])
            .astype(np.float64)
            .reshape(2, len(weights), -1)
        )
        weighted = counts
        if is_weighted:
            centres = weights[:, top : top + rows, inset : width - inset]
            weighted = counts * centres.reshape(len(weights), -1)
        totals[0] += np.vecdot(weighted[0], counts[1])
        totals[1] += np.vecdot(weighted, counts).sum(axis=0)
    totals[2] = 1
    return totals
