"""The scores and curves of an event's probabilities, which rest on one sort of them."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler, Summariser, shifted
from hailodds.verification.results import (
    IsotonicCurve,
    Murphy,
    Refinement,
    Reliability,
    Result,
    Roc,
    series,
)
from hailodds.verification.scores.base import (
    LOG_SCORE,
    Family,
    Reason,
    ScoreDefinition,
    TwoByTwo,
    economic_value,
    higher_to_one,
    log_score,
    lower_to_zero,
)
from hailodds.verification.sums import Grouping, Histogram, Matrix, column_totals, sum_columns

# The table is hits, false alarms, misses and correct negatives.
NEVER_OBSERVED = Reason(
    "the event was never observed", lambda draws: not draws["_table"][0, ::2].any()
)
ALWAYS_OBSERVED = Reason(
    "the event was observed in every case", lambda draws: not draws["_table"][0, 1::2].any()
)
ONE_OUTCOME = (NEVER_OBSERVED, ALWAYS_OBSERVED)

PROBABILITY = Family(
    "An event's probability",
    "In each event's `scores`. p is the forecast, o is 1 if the event occurred and otherwise 0, "
    "and s is the sample's base rate. Bin k holds a share wₖ of the cases, with mean forecast pₖ "
    "and observed frequency oₖ. BSᵢₛₒ is the Brier score of the isotonic fit of p to "
    "o. Both decompositions add up: BS = REL − RES + UNC + `brier_within_bin` = MCB − DSC + UNC. "
    "The within-bin term is 0 where each distinct forecast has its own bin.",
    (
        lower_to_zero(
            "brier",
            "Brier score",
            "The mean squared error of the probability.",
            "BS = mean (p − o)²",
            "0 to 1",
            synonyms="half of Brier's original two-class score",
            precedence=3,
        ),
        higher_to_one(
            "brier_skill",
            "Brier skill score",
            "The share of the reference's Brier score that is saved.",
            "1 − BS / BS of the reference, which is UNC by default",
            "−∞ to 1",
            synonyms="BSS, D² Brier",
            undefined=ONE_OUTCOME,
            skill_of="brier",
        ),
        lower_to_zero(
            "brier_reliability",
            "Brier term: unreliability",
            "How far frequencies lie from the probabilities.",
            "REL = Σ wₖ (pₖ − oₖ)²",
            "0 to 1",
            synonyms="calibration term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_resolution",
            "Brier term: resolution",
            "How far frequencies lie from climatology.",
            "RES = Σ wₖ (oₖ − s)²",
            "0 to UNC",
            better="higher",
            synonyms="resolution term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_uncertainty",
            "Brier term: uncertainty",
            "How much the observations vary.",
            "UNC = s (1 − s)",
            "0 to 0.25",
            synonyms="Brier score of climatology",
        ),
        ScoreDefinition(
            "brier_within_bin",
            "Brier term: left by binning",
            "What the three binned terms leave out.",
            "BS − (REL − RES + UNC)",
            "either sign",
            synonyms="within-bin variance minus within-bin covariance",
        ),
        lower_to_zero(
            "corp_miscalibration",
            "CORP miscalibration",
            "What recalibration would save.",
            "MCB = BS − BSᵢₛₒ",
            "0 to 1",
            synonyms="reliability without bins",
            recentred=True,
        ),
        ScoreDefinition(
            "corp_discrimination",
            "CORP discrimination",
            "What the recalibrated forecast saves over climatology.",
            "DSC = UNC − BSᵢₛₒ",
            "0 to UNC",
            better="higher",
            synonyms="resolution without bins",
            recentred=True,
        ),
        higher_to_one(
            "auc",
            "Area under the ROC curve",
            "How well the probabilities rank the cases; 0.5 is guessing.",
            "the share of (event, non-event) pairs in which the event has the higher p; "
            "a tie counts half",
            "0 to 1",
            synonyms="c-statistic",
            undefined=ONE_OUTCOME,
        ),
        LOG_SCORE,
    ),
)


def probability_scores(means: Draws, ranked: Draws) -> Draws:
    brier, uncertainty = means["brier"], ranked["brier_uncertainty"]
    reliability, resolution = ranked["brier_reliability"], ranked["brier_resolution"]
    return {
        "brier": brier,
        "brier_skill": 1 - brier / uncertainty,
        "brier_reliability": reliability,
        "brier_resolution": resolution,
        "brier_uncertainty": uncertainty,
        "brier_within_bin": brier - (reliability - resolution + uncertainty),
        "corp_miscalibration": np.maximum(brier - ranked["_calibrated_brier"], 0),
        "corp_discrimination": np.maximum(uncertainty - ranked["_calibrated_brier"], 0),
        "auc": ranked["auc"],
        "log_score": log_score(means),
    } | ranked


MERGED_STEP = 0.001
MAX_DISTINCT_BINS = 21
DEFAULT_BINS = 10
_LOW_EDGES = np.array([0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05])
_HIGH_EDGES = (0.1, 0.2, 0.3, 0.5, 1)
_CROWDED_SHARE = 2 / 3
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


def bins_for(
    asked: int | list[float] | None, distinct: Floats | None, cases: "SortedCases | None" = None
) -> Bins:
    """`distinct` has the forecasts that occur, if they are few enough for a bin each.

    A chunk has not all the `cases`, and gets bins that nest within any that they could call for.
    """
    if asked is None and distinct is not None:
        return Bins(distinct, distinct)
    if isinstance(asked, list):
        edges = np.array(asked)
    else:
        edges = np.arange((asked or DEFAULT_BINS) + 1) / (asked or DEFAULT_BINS)
    if asked is None and cases is None:
        edges = np.union1d(edges, _LOW_EDGES)
    elif asked is None and cases is not None:
        ends = cases.first_reaching(np.array([0, np.nextafter(0, 1), *_LOW_EDGES, 0.1, 2]))
        zeros, *below, first_bin, total = _sum_between(cases.weights, ends).cumsum()
        if first_bin > _CROWDED_SHARE * total:  # then the lowest bin takes about a tenth
            is_needed = np.subtract(below, zeros) >= 0.1 * (total - zeros)
            edges = np.array([0, *_LOW_EDGES[is_needed], *_HIGH_EDGES])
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
        position = 0
        while position < len(self.keys) and len(found) <= MAX_DISTINCT_BINS:
            found.append(self.keys[position] >> 1)
            position = int(self.keys.searchsorted(self.keys[position] | 1, "right"))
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


class SortedCases:
    """Cases in order of probability. A position is an index into that order, or its length."""

    def __init__(self, histogram: EventHistogram) -> None:
        self.probabilities, self.occurred = histogram.unpacked()
        self.weights = column_totals(histogram.matrix)
        self._rises = np.concatenate(([True], self.probabilities[1:] > self.probabilities[:-1]))
        self._distinct_count = np.count_nonzero(self._rises)

    def __len__(self) -> int:
        return len(self.probabilities)

    def first_reaching(self, cutoffs: Floats) -> Integers:
        return np.searchsorted(self.probabilities, cutoffs)

    def cutoff_at(self, positions: Integers) -> Floats:
        """The probability at each position; NaN past the last case, where no forecast is a yes."""
        return np.where(
            positions < len(self), self.probabilities.take(positions, mode="clip"), np.nan
        )

    def spread_along_roc(self) -> Integers:
        """Positions evenly spaced along the ROC curve, with both of its ends."""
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
        """Positions evenly spaced in probability."""
        if self._distinct_count <= _ISOTONIC_POINTS:
            return np.flatnonzero(self._rises)
        lowest, highest = self.probabilities[[0, -1]]
        return np.unique(self.first_reaching(np.linspace(lowest, highest, _ISOTONIC_POINTS)))

    def run_bounds(self, needed: Integers) -> Integers:
        """The positions between runs. A run is one tie, or some events and then some non-events.

        Under any weights the isotonic fit is level along a run, and AUC needs only its totals.
        There are far fewer runs than cases. Runs also break at the `needed` positions.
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


class IsotonicFit:
    """Takes the weights of non-events and of events: a row per resample, a column per run.

    The rows are laid end to end, each lifted clear of the one before. No step then spans two
    rows, and one call fits them all.
    """

    def __init__(self, non_events: Floats, events: Floats) -> None:
        rows = np.arange(len(events))[:, np.newaxis]
        self._lifts, self._row_starts = 2.0 * rows, events.shape[1] * rows
        weights = non_events + events
        weights[~weights.any(axis=1), 0] = 1  # a resample may hold no case that is scored
        filled = np.flatnonzero(weights > 0)
        lifted = events / weights
        lifted += self._lifts
        fit = scipy.optimize.isotonic_regression(lifted.take(filled), weights=weights.take(filled))

        steps = fit.blocks[:-1]
        row_of_step = filled[steps] // events.shape[1]
        self._levels = fit.x[steps]
        self._frequencies = (self._levels - self._lifts[row_of_step, 0]).clip(0, 1)
        self._starts = np.append(filled[steps], events.size)
        # A row's first step reaches back over any runs that its resample left empty.
        self._starts[row_of_step.searchsorted(rows)] = self._row_starts
        errors = fit.weights * self._frequencies * (1 - self._frequencies)
        self.squared_errors = np.bincount(row_of_step, errors)

    def at(self, runs: Integers) -> Floats:
        steps = self._starts.searchsorted(self._row_starts + runs, "right") - 1
        frequencies: Floats = self._frequencies[steps]
        return frequencies

    def first_runs_reaching(self, frequencies: Floats) -> Integers:
        """The number of runs, where no run reaches that frequency."""
        steps = self._levels.searchsorted(self._lifts + frequencies)
        runs: Integers = self._starts[steps] - self._row_starts
        return runs


# Past this, resamples tell apart only the few hundred positions that the curves are drawn at.
_MOST_RESAMPLED_RUNS = 1000
_RESTING_ON_ALL_RUNS = ("auc", "_calibrated_brier", "_isotonic", "_potential_value")


class EventProbabilities:
    """Fixes the bins and the curves' points on the sample, so that every resample shares them."""

    def __init__(
        self, histogram: EventHistogram, *, bins: int | list[float] | None, ratios: Floats
    ) -> None:
        self.cases = cases = SortedCases(histogram)
        self._matrix, self.ratios = histogram.matrix, ratios
        self.bins = bins_for(bins, histogram.few_distinct(), cases)
        self.base_rate = float(round(cases.weights @ cases.occurred / cases.weights.sum(), 14))
        self._base_position = cases.first_reaching(np.array([self.base_rate]))
        self._bin_positions = np.append(cases.first_reaching(self.bins.low), len(cases))
        self._roc_positions = cases.spread_along_roc()[::-1]
        self._isotonic_positions = cases.spread_along_forecasts()
        self._face_positions = cases.first_reaching(ratios)

    def measure(self, resampler: Resampler) -> Draws:
        """Scores, and the points of curves, whose names start with an underscore."""
        positions = (
            self._bin_positions,
            self._roc_positions,
            self._isotonic_positions,
            self._face_positions,
            self._base_position,
        )
        needed = np.unique(np.concatenate([[0], *positions]))
        bounds = self.cases.run_bounds(needed)
        of_runs = partial(self._of_runs, bounds, self.cases.is_tie(bounds))
        if resampler.resamples and len(bounds) <= _MOST_RESAMPLED_RUNS:
            return resampler.measure(of_runs, *self._sums(bounds, self._matrix))
        exact = of_runs(*self._sums(bounds, self.cases.weights[np.newaxis]))
        if not resampler.resamples:
            return exact
        as_ties = partial(self._of_runs, needed, np.ones(len(needed) - 1, dtype=bool))
        draws = resampler.measure(as_ties, *self._sums(needed, self._matrix))
        for name, values in exact.items():
            if name in _RESTING_ON_ALL_RUNS:
                draws[name] = shifted(draws[name], values[0]).clip(0, 1)
            draws[name][0] = values[0]
        return draws

    def curves(self, draws: Draws, summariser: Summariser) -> dict[str, Result]:
        hits, _, misses, _ = table = draws["_table"][0]
        climatology = (hits + misses) / table.sum()
        forecast, frequency = draws["_mean_forecast"][0], draws["_observed_frequency"][0]
        gain = (frequency - climatology) ** 2 - (forecast - frequency) ** 2
        counts = draws["_bin_weight"][0]
        return {
            "roc": Roc(
                cutoff=series(self.cases.cutoff_at(self._roc_positions)),
                false_alarm_rate=summariser.band(draws["_false_alarm_rate"]),
                pod=summariser.band(draws["_pod"]),
            ),
            "reliability": Reliability(
                mean_forecast=series(forecast),
                observed_frequency=summariser.band(draws["_observed_frequency"]),
                climatology=climatology,
                no_skill=series((forecast + climatology) / 2),
                adds_skill=[None if value is None else value > 1e-12 for value in series(gain)],
                isotonic=IsotonicCurve(
                    forecast=self.cases.cutoff_at(self._isotonic_positions).tolist(),
                    observed_frequency=summariser.band(draws["_isotonic"]),
                ),
            ),
            "refinement": Refinement(
                bin_low=self.bins.low.tolist(),
                bin_high=self.bins.high.tolist(),
                count=counts.tolist(),
                frequency=(counts / counts.sum()).tolist(),
            ),
            "murphy": Murphy(threshold=self.ratios.tolist(), score=series(draws["_murphy"][0])),
        }

    def _sums(self, bounds: Integers, matrix: Matrix) -> tuple[Matrix, Matrix]:
        """The weight of each run's non-events and events; and the total forecast in each bin."""
        runs, bins = len(bounds) - 1, len(self.bins.low)
        cells = np.repeat(np.arange(0, 2 * runs, 2), np.diff(bounds))
        cells += self.cases.occurred
        if isinstance(matrix, np.ndarray):
            forecasts = _sum_between(matrix * self.cases.probabilities, self._bin_positions)
        else:
            bin_of = np.repeat(np.arange(bins), np.diff(self._bin_positions))
            forecasts = sum_columns(matrix, bin_of, bins, self.cases.probabilities)
        return sum_columns(matrix, cells, 2 * runs), forecasts

    def _of_runs(
        self, bounds: Integers, tied: Flags, weights: Floats, forecast_totals: Floats
    ) -> Draws:
        # The axes are the resample, the outcome (non-event, then event) and the run.
        cells = weights.reshape(len(weights), -1, 2).mT
        below = _running_total(cells)
        non_events, events = below[:, 0, -1], below[:, 1, -1]
        total = non_events + events
        base_rate = events / total
        # An event outranks the non-events of earlier runs, and half of those that it ties with.
        outranked = np.vecdot(cells[:, 1], below[:, 0, :-1] + 0.5 * tied * cells[:, 0])

        binned = _sum_between(cells, bounds.searchsorted(self._bin_positions))
        bin_weight = binned.sum(axis=1)
        frequency = binned[:, 1] / bin_weight
        mean_forecast = forecast_totals / bin_weight
        if self.bins.low is self.bins.high:
            mean_forecast = np.where(bin_weight > 0, self.bins.low, np.nan)
        reliability = np.nansum(bin_weight * (mean_forecast - frequency) ** 2, axis=1) / total
        resolution = np.nansum(bin_weight * (frequency - base_rate[:, None]) ** 2, axis=1) / total

        fit = IsotonicFit(cells[:, 0], cells[:, 1])
        isotonic = fit.at(bounds.searchsorted(self._isotonic_positions))
        # Acting pays exactly where the fitted frequency reaches the cost ÷ loss ratio.
        best_runs = fit.first_runs_reaching(self.ratios)
        at_face_value = _acting_from(below, bounds.searchsorted(self._face_positions)[np.newaxis])
        above = 1 - below[:, :, bounds.searchsorted(self._roc_positions)] / below[:, :, -1:]
        losses = self.ratios * at_face_value.false_alarms + (1 - self.ratios) * at_face_value.misses
        return {
            "brier_reliability": reliability,
            "brier_resolution": resolution,
            "brier_uncertainty": base_rate * (non_events / total),
            "auc": np.minimum(outranked / (events * non_events), 1),
            "_calibrated_brier": fit.squared_errors / total,
            "_table_at_base_rate": np.hstack(
                _acting_from(below, bounds.searchsorted(self._base_position)[np.newaxis])
            ),
            "_false_alarm_rate": above[:, 0],
            "_pod": above[:, 1],
            "_bin_weight": bin_weight,
            "_mean_forecast": mean_forecast,
            "_observed_frequency": frequency,
            "_isotonic": np.where(total[:, np.newaxis] > 0, isotonic, np.nan),
            "_face_value": economic_value(at_face_value, self.ratios),
            "_potential_value": economic_value(_acting_from(below, best_runs), self.ratios),
            "_best_cutoff": self.cases.cutoff_at(bounds[best_runs]),
            "_murphy": 2 * losses / total[:, np.newaxis],
        }


def _acting_from(below: Floats, first_runs: Integers) -> TwoByTwo:
    """For each cost ÷ loss ratio, the table of acting from that ratio's run upward."""
    ignored = np.take_along_axis(below, first_runs[:, np.newaxis], axis=2)
    acted = below[:, :, -1:] - ignored
    return TwoByTwo(acted[:, 1], acted[:, 0], ignored[:, 1], ignored[:, 0])


def _running_total(values: Floats) -> Floats:
    """Cumulative sums along the last axis, starting from 0."""
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=totals[..., 1:])
    return totals


def _sum_between(values: Floats, bounds: Integers) -> Floats:
    """Sums along the last axis between consecutive bounds, which may coincide."""
    filled = bounds[1:] > bounds[:-1]
    totals = np.zeros((*values.shape[:-1], len(filled)))
    totals[..., filled] = np.add.reduceat(values, bounds[:-1][filled], axis=-1)
    return totals
