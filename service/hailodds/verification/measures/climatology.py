"""The score of always forecasting the sample's own distribution of observations."""

from collections.abc import Callable

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.verification.bootstrap import Draws, Resampler, shifted
from hailodds.verification.sums import Histogram, column_totals, sum_columns

_RESAMPLED_CELLS = 300

# From increasing values and their shares, with a row for each resample.
OfDistribution = Callable[[Floats, Floats], Floats]


def climatological(observed: Histogram, resampler: Resampler, score: OfDistribution) -> Floats:
    """Resamples see the observations in a few hundred cells, each at its mean."""
    weights = column_totals(observed.matrix)
    values = observed.keys - observed.keys[len(weights) // 2]  # constant ones become exactly 0
    exact = score(values[np.newaxis], weights[np.newaxis] / weights.sum())
    if not resampler.resamples:
        return exact
    cells = np.append(0, values[1:] > values[:-1]).cumsum()
    cells = cells * min(_RESAMPLED_CELLS, cells[-1] + 1) // (cells[-1] + 1)

    def of_cells(weights: Floats, totals: Floats) -> Draws:
        means = np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0)
        scores = score(means, weights / weights.sum(axis=1, keepdims=True))
        return {"": np.where(np.count_nonzero(weights, axis=1) > 1, scores, 0)}

    sums = (sum_columns(observed.matrix, cells, cells[-1] + 1, times) for times in (None, values))
    draws = resampler.measure(of_cells, *sums)[""]
    return np.where(draws > 0, shifted(draws, exact[0]), 0)


def binning_notes(observed: Histogram, score: str) -> list[str]:
    if not observed.step:
        return []
    return [
        f"the observations were merged in steps of {observed.step:.2g}, so the {score} of "
        "climatology is within that of the exact one"
    ]
