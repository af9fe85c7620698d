"""What is wrong with a set of cases: `audit` reports it and `fit` acts on it."""

from itertools import combinations

import numpy as np

from hailodds.core.arrays import Flags, Floats
from hailodds_training.dataset import Dataset

FENCE_INTERQUARTILE_RANGES = 3


def constant_predictors(data: Dataset) -> list[str]:
    spreads = np.ptp(data.values, axis=0)
    return [name for name, spread in zip(data.predictors, spreads, strict=True) if not spread]


def class_correlations(data: Dataset) -> Floats:
    """A correlation matrix for each class; NaN where a predictor does not vary in that class."""
    size = len(data.predictors)
    matrices = np.full((len(data.classes) if data.task == "classes" else 1, size, size), np.nan)
    for label in np.unique(data.strata):
        matrices[label] = correlations(data.take(data.strata == label))
    return matrices


def correlations(data: Dataset) -> Floats:
    """NaN for a predictor that does not vary, or whose values are categories."""
    ranges = np.ptp(data.values, axis=0)
    varies = (ranges > 0) & _are_numbers(data)
    matrix = np.full((len(ranges), len(ranges)), np.nan)
    if varies.any():
        # On a scale of 0 to 1, no square underflows and no offset swamps the differences.
        scaled = (data.values - data.values.min(axis=0))[:, varies] / ranges[varies]
        matrix[np.ix_(varies, varies)] = np.corrcoef(scaled.T)
    return matrix


def _are_numbers(data: Dataset) -> Flags:
    return np.array([name not in data.categories for name in data.predictors])


def collinear_pairs(data: Dataset, threshold: float) -> list[tuple[str, str]]:
    """Pairs correlated alike in every class. Where classes differ, the pair tells them apart."""
    matrices = class_correlations(data).round(12)
    alike = (matrices.min(axis=0) >= threshold) | (matrices.max(axis=0) <= -threshold)
    names = data.predictors
    return [(names[i], names[j]) for i, j in combinations(range(len(names)), 2) if alike[i, j]]


def redundant_predictors(data: Dataset, threshold: float) -> dict[str, str]:
    """Each predictor to drop, with the earlier one that stays in its place."""
    dropped: dict[str, str] = {}
    for earlier, later in collinear_pairs(data, threshold):
        if earlier not in dropped:
            dropped.setdefault(later, earlier)
    return dropped


def outlying(data: Dataset) -> Flags:
    """For each value, whether it lies beyond Tukey's outer fences for its own class."""
    flags = np.zeros(data.values.shape, dtype=bool)
    for label in np.unique(data.strata):
        members = data.strata == label
        values = data.values[members]
        lower, upper = np.quantile(values, [0.25, 0.75], axis=0)
        # A predictor that is mostly one value has no fences: its other values are the signal.
        reach = np.where(upper > lower, FENCE_INTERQUARTILE_RANGES * (upper - lower), np.inf)
        flags[members] = (values < lower - reach) | (values > upper + reach)
    return flags & _are_numbers(data)


def bin_edges(low: float, high: float, bins: int) -> Floats:
    """Equal bins. Values that differ only in their last digits, if at all, get a margin."""
    if not (np.diff(np.linspace(low, high, 4 * bins)) > 0).all():
        margin = max(0.5, abs(low) * 1e-9)
        low, high = low - margin, high + margin
    return np.linspace(low, high, bins + 1)
