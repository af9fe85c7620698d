"""The curves of forecast against observed values."""

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.verification.curves import JointDistribution, Murphy, Result, series
from hailodds.verification.sums import SLICE_CASES, Points, equal_bins

_JOINT_BINS = 24
_MURPHY_STEPS = 96


def joint_curves(points: Points) -> dict[str, Result]:
    lowest = min(points.x.min(), points.y.min())
    span = max(points.x.max(), points.y.max()) - lowest or 1.0
    size = _MURPHY_STEPS
    # Weight, forecast and observation, totalled by the steps of observation (rows) and forecast.
    totals = np.zeros((3, size * size))
    for start in range(0, len(points.x), SLICE_CASES):
        x, y, weights = (
            a[start : start + SLICE_CASES] for a in (points.x, points.y, points.weights)
        )
        cells = _steps(y, lowest, span) * size + _steps(x, lowest, span)
        for total, values in zip(totals, (weights, weights * x, weights * y), strict=True):
            total += np.bincount(cells, values, size * size)
    fine = totals.reshape(3, size, size)
    counts, forecasts, observed = fine.reshape(
        3, _JOINT_BINS, -1, _JOINT_BINS, size // _JOINT_BINS
    ).sum((2, 4))
    joint = JointDistribution(
        edges=np.linspace(lowest, lowest + span, _JOINT_BINS + 1).tolist(),
        counts=counts.tolist(),
        mean_forecast=series(forecasts.sum(axis=0) / counts.sum(axis=0)),
        mean_observed=series(observed.sum(axis=0) / counts.sum(axis=0)),
    )
    thresholds = np.linspace(lowest, lowest + span, size + 1)
    return {"joint": joint, "murphy": _murphy(thresholds, fine[0], fine[2])}


def _steps(values: Floats, lowest: float, span: float) -> Integers:
    return equal_bins(values, lowest, span, _MURPHY_STEPS)


def _murphy(thresholds: Floats, weights: Floats, observed: Floats) -> Murphy:
    """A case costs 2 |observation − threshold| wherever its forecast is on the other side."""
    scores = np.zeros(len(thresholds))
    for step, threshold in enumerate(thresholds[1:-1], 1):
        missed, false = np.s_[step:, :step], np.s_[:step, step:]
        above, below = (observed[c].sum() - threshold * weights[c].sum() for c in (missed, false))
        scores[step] = 2 * max(above - below, 0) / weights.sum()
    return Murphy(threshold=thresholds.tolist(), score=series(scores))
