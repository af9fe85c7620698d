"""An event's probabilities, sorted once and grouped so that any weights are quick to add up."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.verification.sums import Grouping, Histogram, column_totals

MERGED_STEP = 0.001
MAX_DISTINCT_BINS = 21
DEFAULT_BINS = 10
_ROC_POINTS = 200
_ISOTONIC_POINTS = 100


class Bins(NamedTuple):
    """Each bin holds its lower edge, and the last holds 1 too."""

    low: Floats
    high: Floats

    def index_of(self, probabilities: Floats) -> Integers:
        # For so few edges, counting those passed is quicker than a binary search.
        passed = np.zeros(len(probabilities), dtype=np.min_scalar_type(len(self.low)))
        for edge in self.low[1:]:
            passed += probabilities >= edge
        return passed.astype(np.intp)


def bins_for(asked: int | list[float] | None, distinct: Floats | None) -> Bins:
    """`distinct` has the forecasts that occur, if they are few enough for a bin each."""
    if asked is None and distinct is not None:
        return Bins(distinct, distinct)
    asked = asked or DEFAULT_BINS
    edges = np.arange(asked + 1) / asked if isinstance(asked, int) else np.array(asked)
    return Bins(edges[:-1].round(14), edges[1:].round(14))


class EventHistogram(Histogram):
    """A key is a probability's bits, which sort as the number does, and then the outcome's bit.

    One sort of such keys is several times quicker than sorting two columns together.
    """

    @classmethod
    def of(cls, probabilities: Floats, occurred: Flags, grouping: Grouping) -> Self:
        return cls(*grouping.sorted_by(_packed(probabilities, occurred)))

    def unpacked(self) -> tuple[Floats, Flags]:
        return (self.keys >> 1).view(np.float64), (self.keys.astype(np.uint8) & 1).view(np.bool_)

    def few_distinct(self) -> Floats | None:
        """The probabilities that occur, unless they are too many for a bin each."""
        found: list[np.uint64] = []
        place = 0
        while place < len(self.keys) and len(found) <= MAX_DISTINCT_BINS:
            found.append(self.keys[place] >> 1)
            place = int(self.keys.searchsorted(self.keys[place] | 1, "right"))
        return np.array(found).view(np.float64) if len(found) <= MAX_DISTINCT_BINS else None

    def _bins(self) -> tuple[NDArray[np.uint64], float]:
        """Steps of 0.001, and of two significant digits below 0.01. 0 and 1 stay as they are."""
        probabilities, occurred = self.unpacked()
        step = np.clip(10 ** np.floor(np.log10(probabilities + 1e-16) - 1), 1e-9, MERGED_STEP)
        middles = (np.floor(probabilities / step + 1e-9) + 0.5) * step
        binned = np.where(probabilities % 1 == 0, probabilities, middles.round(14).clip(0, 1))
        return _packed(binned, occurred), MERGED_STEP


def _packed(probabilities: Floats, occurred: Flags) -> NDArray[np.uint64]:
    keys = probabilities.view(np.uint64) << np.uint64(1)
    keys |= occurred
    return keys


class Ranking:
    """Cases in order of probability. A *place* is an index into that order, or its length."""

    def __init__(self, histogram: EventHistogram) -> None:
        self.probabilities, self.occurred = histogram.unpacked()
        self.weights = column_totals(histogram.matrix)
        self._rises = np.concatenate(([True], self.probabilities[1:] > self.probabilities[:-1]))
        self._distinct_count = np.count_nonzero(self._rises)

    def __len__(self) -> int:
        return len(self.probabilities)

    def first_reaching(self, cutoffs: Floats) -> Integers:
        return np.searchsorted(self.probabilities, cutoffs)

    def cutoff_at(self, places: Integers) -> Floats:
        """The probability at each place; NaN past the last case, where no forecast is a yes."""
        return np.where(places < len(self), self.probabilities.take(places, mode="clip"), np.nan)

    def spread_along_roc(self) -> Integers:
        """Places evenly spaced along the ROC curve, with both of its ends."""
        if self._distinct_count < _ROC_POINTS:
            return np.append(np.flatnonzero(self._rises), len(self))
        weights = self.weights
        # Each case moves the curve by its share of the events, or of the non-events.
        events = weights @ self.occurred
        non_events = max(weights.sum() - events, 0)
        length = self.occurred * (non_events - events)
        length += events
        length *= weights
        length.cumsum(out=length)
        # Irrational steps cannot land on a point, where rounding would decide the side.
        marks = (np.arange(_ROC_POINTS - 2) + np.sqrt(0.5)) / (_ROC_POINTS - 2) * length[-1]
        reached = self.probabilities[np.searchsorted(length, marks)]
        return np.union1d([0, len(self)], np.searchsorted(self.probabilities, reached, "right"))

    def spread_along_forecasts(self) -> Integers:
        """Places evenly spaced in probability."""
        if self._distinct_count <= _ISOTONIC_POINTS:
            return np.flatnonzero(self._rises)
        lowest, highest = self.probabilities[[0, -1]]
        return np.unique(self.first_reaching(np.linspace(lowest, highest, _ISOTONIC_POINTS)))

    def run_bounds(self, needed: Integers) -> Integers:
        """The places between runs. A run is one tie, or some events and then some non-events.

        Under any weights the isotonic fit is level along a run, and AUC needs only its totals.
        There are far fewer runs than cases. Runs also break at the `needed` places.
        """
        turns_to_event = np.concatenate(([False], self.occurred[1:] > self.occurred[:-1]))
        breaks = np.append(turns_to_event & self._rises, True)
        mixed_ties = self.probabilities[turns_to_event & ~self._rises]
        breaks[self.first_reaching(mixed_ties)] = True
        breaks[np.searchsorted(self.probabilities, mixed_ties, "right")] = True
        breaks[needed] = True
        return np.flatnonzero(breaks)

    def is_tie(self, run_bounds: Integers) -> Flags:
        ties: Flags = self.probabilities[run_bounds[:-1]] == self.probabilities[run_bounds[1:] - 1]
        return ties

    def share_of_pairs_tied(self) -> float:
        """Of the pairs of an event and a non-event."""
        ties = self._rises.cumsum()
        events, others = (
            np.bincount(ties, self.weights * flags) for flags in (self.occurred, ~self.occurred)
        )
        return float(np.nan_to_num(events @ others / events.sum() / others.sum()))
