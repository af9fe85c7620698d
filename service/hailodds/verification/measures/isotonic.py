"""Observed frequency as a rising step function of the forecast (CORP), for many resamples."""

import numpy as np

from hailodds.core.arrays import Floats, Integers


class IsotonicFit:
    """Takes the weights of non-events and of events: a row per resample, a column per run.

    The rows are laid end to end, each lifted clear of the one before. No step then spans two
    rows, and one call fits them all.
    """

    def __init__(self, non_events: Floats, events: Floats) -> None:
        from scipy.optimize import isotonic_regression

        rows = np.arange(len(events))[:, np.newaxis]
        self._lifts, self._row_starts = 2.0 * rows, events.shape[1] * rows
        weights = non_events + events
        filled = np.flatnonzero(weights > 0)
        lifted = events / weights
        lifted += self._lifts
        fit = isotonic_regression(lifted.take(filled), weights=weights.take(filled))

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
