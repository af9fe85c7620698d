"""Scores and curves of a forecast of values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.verification.bootstrap import Resampler
from hailodds.verification.cases import Pairs
from hailodds.verification.results import JointDistribution, Murphy, Result, series
from hailodds.verification.scores.base import (
    CONSTANT_OBSERVATIONS,
    Family,
    Measure,
    Measured,
    NamedSums,
    Reason,
    ScoreDefinition,
    higher_to_one,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.sums import SLICE_CASES, Matrix, Points, Sums, equal_bins

_JOINT_BINS = 24
_MURPHY_STEPS = 96


def _joint_curves(points: Points) -> dict[str, Result]:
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


VALUES = Family(
    "Values",
    "In the top-level `scores`. y is the observation and f the forecast: `expected_size_mm` for "
    "kind `prediction`, the mean of an ensemble, the median of quantiles, or a cell of a field.",
    (
        ScoreDefinition(
            "bias",
            "Mean forecast − observed",
            "Above 0, the forecasts run high.",
            "mean (f − y)",
            "−∞ to ∞",
            perfect="0",
            synonyms="mean error, additive bias",
        ),
        lower_to_zero(
            "mae",
            "Mean absolute error",
            "The typical size of an error.",
            "mean |f − y|",
            "0 to ∞",
            synonyms="L1 loss",
        ),
        lower_to_zero(
            "mse",
            "Mean squared error",
            "A loss that weighs large errors most.",
            "mean (f − y)²",
            "0 to ∞",
            synonyms="L2 loss",
        ),
        lower_to_zero(
            "rmse",
            "Root mean squared error",
            "The same loss, in the unit of the values.",
            "√MSE",
            "0 to ∞",
            synonyms="RMSD",
            tested_as="mse",
            precedence=2,
        ),
        higher_to_one(
            "correlation",
            "Pearson correlation",
            "How closely forecasts follow observations, whatever their bias.",
            "cov(f, y) / √(var f · var y)",
            "−1 to 1",
            synonyms="Pearson's r",
            undefined=(Reason("the forecasts or the observations are constant"),),
        ),
        higher_to_one(
            "mse_skill",
            "Squared error skill",
            "The share of the reference's MSE that is saved.",
            "1 − MSE / MSE of the reference, which is var y by default",
            "−∞ to 1",
            synonyms="R², Nash–Sutcliffe efficiency, reduction of variance",
            undefined=(CONSTANT_OBSERVATIONS,),
            skill_of="mse",
        ),
        ScoreDefinition(
            "interval_coverage",
            "Share within the 10–90 % range",
            "It should be 0.8, or more where sizes tie with the ends.",
            "prediction only: the share of sizes from size_low_mm to size_high_mm, ends included",
            "0 to 1",
            synonyms="prediction interval coverage",
        ),
    ),
)

_CANCELLATION = 1e-12
_SAMPLED_FOR_ORIGIN = 1000


@dataclass(frozen=True)
class Moments(Sums):
    """Of forecast and observation about typical values, lest the variances cancel to noise."""

    origin: tuple[float, float] = (0, 0)

    @classmethod
    def merged(cls, parts: Sequence[Self], grouping: Matrix) -> Self:
        return super().merged([part._about(parts[0].origin) for part in parts], grouping)

    def _about(self, origin: tuple[float, float]) -> Self:
        a, b = np.subtract(self.origin, origin)
        weight, f, o, ff, oo, fo = self.matrix.T
        first = [weight, f + a * weight, o + b * weight]
        second = [ff + a * (f + first[1]), oo + b * (o + first[2]), fo + b * f + a * first[2]]
        return replace(self, matrix=np.column_stack(first + second), origin=origin)


class Values(Measure):
    families = (VALUES,)

    def accumulate(self, pairs: Pairs) -> NamedSums:
        forecast, observed, grouping = pairs.forecast.values, pairs.observed.values, pairs.grouping
        if forecast is None or observed is None:
            return {}
        step = max(len(observed) // _SAMPLED_FOR_ORIGIN, 1)
        origin = float(np.median(forecast[::step])), float(np.median(observed[::step]))
        totals = np.zeros((grouping.matrix.shape[0], 9))
        for rows, matrix in grouping.slices(4):
            error = forecast[rows] - observed[rows]
            f, o = forecast[rows] - origin[0], observed[rows] - origin[1]
            terms = (np.ones(len(f)), f, o, f * f, o * o, f * o, error, np.abs(error), error**2)
            totals += np.column_stack([matrix @ term for term in terms])
        sums = {
            "moments": Moments(totals[:, :6], ("weight", "f", "o", "ff", "oo", "fo"), origin),
            "errors": Sums(totals[:, [0, 6, 7, 8]], ("weight", "bias", "mae", "mse")),
            "points": Points(forecast, observed, grouping.weights),
        }
        if (low := pairs.forecast.low) is not None and (high := pairs.forecast.high) is not None:
            slack = 1e-9 * np.abs(observed)
            within = (low - slack <= observed) & (observed <= high + slack)
            sums["range"] = grouping.sums(interval_coverage=within)
        return sums

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        f, o, ff, oo, fo = resampler.means(sums["moments"]).values()
        forecast_variance, observed_variance = _variance(f, ff), _variance(o, oo)
        spread = np.sqrt(forecast_variance) * np.sqrt(observed_variance)
        draws = resampler.means(sums["errors"])
        draws |= {
            "rmse": np.sqrt(draws["mse"]),
            "correlation": np.clip((fo - f * o) / spread, -1, 1),
            "mse_skill": 1 - draws["mse"] / observed_variance,
        }
        if "range" in sums:
            draws |= resampler.means(sums["range"])
        binned = "joint and murphy were merged in cells of 1/256 of the range; no score was"
        return Measured(
            draws,
            lambda _: _joint_curves(sums["points"]),
            losses_of(sums["errors"], "mae", "mse"),
            [binned] if sums["points"].is_binned else [],
        )


def _variance(mean: Floats, mean_square: Floats) -> Floats:
    """NaN where the values are constant, because nothing can be divided by that."""
    variance = mean_square - mean**2
    return np.where(variance > _CANCELLATION * mean_square, variance, np.nan)
