"""Bayes' rule along one predictor: each class's likelihood, and the posteriors that follow."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hailodds.core.arrays import Floats
from hailodds_training.cleaning import bin_edges
from hailodds_training.dataset import Dataset
from hailodds_training.features import spreads
from hailodds_training.fitting import corrected

_BINS = 120
_TAIL = 0.005  # left out at each end, so that an outlier does not crush the axis
_FEWEST_NEARBY = 8


@dataclass(frozen=True)
class Likelihoods:
    """Each array has a row per class, and a column for each of `points`."""

    points: Floats  # values of the predictor, or the numbers of its categories
    densities: Floats  # per unit of the predictor, or each category's share
    shares: Floats  # of the cases near each point; NaN where there are too few
    data: Dataset

    def posteriors(self, priors: Floats) -> Floats:
        return corrected(self.shares.T, priors, self.data.frequencies, self.data.task)


def likelihoods(data: Dataset, name: str) -> Likelihoods:
    """A Gaussian kernel of Silverman's width, reflected at the ends. Categories are counted."""
    data = data.with_predictors([name])
    data = data.take(~np.isnan(data.values[:, 0]))
    values = data.values[:, 0]
    if name in data.categories:
        edges = np.arange(len(data.categories[name]) + 1) - 0.5
    else:
        edges = plotted_edges(values, _BINS)
    parts = [values, *(values[rows] for rows in data.members.T)]
    counts = np.array([np.histogram(part, edges)[0] for part in parts], dtype=np.float64)
    step, reach = (edges[-1] - edges[0]) / (len(edges) - 1), 1.0
    if name not in data.categories:
        inside = values[(values >= edges[0]) & (values <= edges[-1]), np.newaxis]
        width = np.clip(1.06 * spreads(inside)[0] / step * len(values) ** -0.2, 1, _BINS)
        counts, reach = gaussian_filter1d(counts, width, mode="reflect"), 4 * width
    everyone, by_class = counts[0], counts[1:]
    return Likelihoods(
        points=(edges[:-1] + edges[1:]) / 2,
        densities=by_class / data.counts.clip(1)[:, np.newaxis] / step,
        shares=by_class / np.where(everyone * reach >= _FEWEST_NEARBY, everyone, np.nan),
        data=data,
    )


def plotted_edges(values: Floats, bins: int) -> Floats:
    low, high = np.nanquantile(values, [_TAIL, 1 - _TAIL])
    if low == high:
        low, high = np.nanmin(values), np.nanmax(values)
    return bin_edges(low, high, bins)
