"""The scores of guidance on a trial's cases, and SHIP as guidance to compare with."""

from typing import Any

import numpy as np
from scipy.stats import t as student
from sklearn.isotonic import IsotonicRegression

from hailodds import verify
from hailodds.core.arrays import Flags, Floats, Integers, exceeds
from hailodds.core.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.results import Report, Score, Scores
from hailodds_training.dataset import Dataset
from hailodds_training.logits import fit_logits, log_term, standard_errors
from hailodds_training.scoring import Guidance, score

SHIP_FLOOR = 0.05  # SPC rounds it to 0.1, so it is sometimes 0
_SLOPE_PENALTY = 1e-3  # only so that a perfect forecast's slope is finite


def measure(guidance: Guidance, data: Dataset, **options: Any) -> Scores:
    """Those that `fit` gives, the area under the ROC curve for 2 in, and the calibration slope."""
    scores = score(guidance, data, **options)
    if guidance.p_significant is not None:
        event = verify_significant(guidance.p_significant, data, **options).events["event"]
        scores["significant_auc"] = event.scores["auc"]
    if data.task != "multilabel":
        scores["calibration_slope"] = calibration_slope(guidance, data)
    return scores


def verify_significant(chances: Floats, data: Dataset, **options: Any) -> Report:
    return verify(
        kind="binary",
        forecasts=chances,
        observations=data.sizes_mm,
        threshold=SIGNIFICANT_SIZE_MM,
        blocks=data.groups,
        **options,
    )


def calibration_slope(guidance: Guidance, data: Dataset) -> Score:
    """The factor on the log odds that fits best: 1 is right, and under 1 is too sharp.

    It is that of the chance of 2 in or more, where both outcomes occur; otherwise of the classes.
    """
    probabilities, labels = guidance.probabilities, data.labels
    if guidance.p_significant is not None and data.sizes_mm is not None:
        significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
        if np.ptp(significant) and np.ptp(guidance.p_significant):
            probabilities = np.column_stack([1 - guidance.p_significant, guidance.p_significant])
            labels = significant
    if probabilities is None or not np.ptp(probabilities, axis=0).any():
        reason = "the forecasts or the outcomes never vary"
        return Score(value=None, standard_error=None, low=None, high=None, undefined=reason)
    terms = log_term(probabilities)
    fit = fit_logits(terms, labels, penalty=_SLOPE_PENALTY)
    blocks = np.arange(len(data)) if data.groups is None else data.groups
    return with_interval(fit.weights[0], standard_errors(fit, terms, labels, blocks)[0], blocks)


def mean_by_blocks(values: Floats, blocks: Integers) -> Score:
    """A mean, whose error allows for the cases of a block erring together."""
    totals = np.bincount(np.unique(blocks, return_inverse=True)[1], values - values.mean())
    return with_interval(
        values.mean(), totals.std(ddof=1) * len(totals) ** 0.5 / len(values), blocks
    )


def with_interval(value: float, error: float, blocks: Integers) -> Score:
    reach = error * student.ppf(0.975, len(np.unique(blocks)) - 1)
    return Score(
        value=value, standard_error=error, low=value - reach, high=value + reach, undefined=None
    )


def calibrated_ship(ship: Floats, data: Dataset, folds: list[Flags]) -> Guidance:
    """Logistic regressions on log SHIP and, for size, an isotonic one, fitted inside the folds."""
    log_ship = np.log(ship.clip(SHIP_FLOOR))[:, np.newaxis, np.newaxis]

    def regressed(labels: Integers, pattern: Floats) -> Floats:
        terms, chances = log_ship * pattern, np.empty((len(data), len(pattern)))
        for rows in folds:
            fit = fit_logits(terms[~rows], labels[~rows], penalty=1)
            chances[rows] = fit.probabilities(terms[rows])
        return chances

    of_classes = regressed(data.labels, np.eye(len(data.classes))) if data.classes else None
    if data.sizes_mm is None:
        return Guidance(of_classes)
    size_mm = np.empty(len(data))
    for rows in folds:
        of_size = IsotonicRegression(out_of_bounds="clip").fit(ship[~rows], data.sizes_mm[~rows])
        size_mm[rows] = of_size.predict(ship[rows])
    significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
    return Guidance(of_classes, size_mm, regressed(significant, np.array([[0.0], [1.0]]))[:, 1])
