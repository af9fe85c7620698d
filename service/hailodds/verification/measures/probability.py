"""The scores and curves that rest on the order of an event's probabilities."""

from functools import partial

import numpy as np

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler, shifted
from hailodds.verification.measures.contingency import Cells, economic_value
from hailodds.verification.measures.isotonic import IsotonicFit
from hailodds.verification.measures.ranking import EventHistogram, Ranking, bins_for
from hailodds.verification.sums import Matrix, sum_columns

# Past this, resamples tell apart only the few hundred places that the curves are drawn at.
_MOST_RESAMPLED_RUNS = 1000
_RESTING_ON_ALL_RUNS = ("auc", "_calibrated_brier", "_isotonic", "_potential_value")


class EventProbabilities:
    """Fixes the bins and the curves' points on the sample, so that every resample shares them."""

    def __init__(
        self, histogram: EventHistogram, *, bins: int | list[float] | None, cost_loss_ratios: Floats
    ) -> None:
        self.ranking = ranking = Ranking(histogram)
        self._matrix, self.ratios = histogram.matrix, cost_loss_ratios
        self.bins = bins_for(bins, histogram.few_distinct())
        self._bin_places = np.append(ranking.first_reaching(self.bins.low), len(ranking))
        self._roc_places = ranking.spread_along_roc()[::-1]
        self._isotonic_places = ranking.spread_along_forecasts()
        self._face_places = ranking.first_reaching(cost_loss_ratios)
        self.roc_cutoffs = ranking.cutoff_at(self._roc_places)
        self.isotonic_forecasts = ranking.cutoff_at(self._isotonic_places)

    def measure(self, resampler: Resampler) -> Draws:
        """Scores, and the points of curves, whose names start with an underscore."""
        places = (self._bin_places, self._roc_places, self._isotonic_places, self._face_places)
        needed = np.unique(np.concatenate([[0], *places]))
        bounds = self.ranking.run_bounds(needed)
        of_runs = partial(self._of_runs, bounds, self.ranking.is_tie(bounds))
        if resampler.resamples and len(bounds) <= _MOST_RESAMPLED_RUNS:
            return resampler.measure(of_runs, *self._sums(bounds, self._matrix))
        exact = of_runs(*self._sums(bounds, self.ranking.weights[np.newaxis]))
        if not resampler.resamples:
            return exact
        as_ties = partial(self._of_runs, needed, np.ones(len(needed) - 1, dtype=bool))
        draws = resampler.measure(as_ties, *self._sums(needed, self._matrix))
        for name, values in exact.items():
            if name in _RESTING_ON_ALL_RUNS:
                draws[name] = shifted(draws[name], values[0]).clip(0, 1)
            draws[name][0] = values[0]
        return draws

    def _sums(self, bounds: Integers, matrix: Matrix) -> tuple[Matrix, Matrix]:
        """The weight of each run's non-events and events; and the total forecast in each bin."""
        runs, bins = len(bounds) - 1, len(self.bins.low)
        cells = np.repeat(np.arange(0, 2 * runs, 2), np.diff(bounds))
        cells += self.ranking.occurred
        if isinstance(matrix, np.ndarray):
            forecasts = _sum_between(matrix * self.ranking.probabilities, self._bin_places)
        else:
            bin_of = np.repeat(np.arange(bins), np.diff(self._bin_places))
            forecasts = sum_columns(matrix, bin_of, bins, self.ranking.probabilities)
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

        binned = _sum_between(cells, bounds.searchsorted(self._bin_places))
        bin_weight = binned.sum(axis=1)
        frequency = binned[:, 1] / bin_weight
        mean_forecast = forecast_totals / bin_weight
        if self.bins.low is self.bins.high:
            mean_forecast = np.where(bin_weight > 0, self.bins.low, np.nan)
        reliability = np.nansum(bin_weight * (mean_forecast - frequency) ** 2, axis=1) / total
        resolution = np.nansum(bin_weight * (frequency - base_rate[:, None]) ** 2, axis=1) / total

        fit = IsotonicFit(cells[:, 0], cells[:, 1])
        # Acting pays exactly where the fitted frequency reaches the cost ÷ loss ratio.
        best_runs = fit.first_runs_reaching(self.ratios)
        at_face_value = _acting_from(below, bounds.searchsorted(self._face_places)[np.newaxis])
        above = 1 - below[:, :, bounds.searchsorted(self._roc_places)] / below[:, :, -1:]
        losses = self.ratios * at_face_value.false_alarms + (1 - self.ratios) * at_face_value.misses
        return {
            "brier_reliability": reliability,
            "brier_resolution": resolution,
            "brier_uncertainty": base_rate * (non_events / total),
            "auc": np.minimum(outranked / (events * non_events), 1),
            "_calibrated_brier": fit.squared_errors / total,
            "_false_alarm_rate": above[:, 0],
            "_pod": above[:, 1],
            "_bin_weight": bin_weight,
            "_mean_forecast": mean_forecast,
            "_observed_frequency": frequency,
            "_isotonic": fit.at(bounds.searchsorted(self._isotonic_places)),
            "_face_value": economic_value(at_face_value, self.ratios),
            "_potential_value": economic_value(_acting_from(below, best_runs), self.ratios),
            "_best_cutoff": self.ranking.cutoff_at(bounds[best_runs]),
            "_murphy": 2 * losses / total[:, np.newaxis],
        }


def _acting_from(below: Floats, first_runs: Integers) -> Cells:
    """For each cost ÷ loss ratio, the table of acting from that ratio's run upward."""
    ignored = np.take_along_axis(below, first_runs[:, np.newaxis], axis=2)
    acted = below[:, :, -1:] - ignored
    return Cells(acted[:, 1], acted[:, 0], ignored[:, 1], ignored[:, 0])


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
