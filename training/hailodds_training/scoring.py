"""The scores that training reports, with intervals that resample whole groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import t as student

from hailodds import verify
from hailodds.arrays import Floats, Integers, exceeds
from hailodds.models.manifest import Estimate
from hailodds.models.sizes import SIZE_FIELDS
from hailodds.units import SEVERE_SIZE_MM, SIGNIFICANT_SIZE_MM
from hailodds.verification.results import Report, Score, Scored, Scores
from hailodds_training.dataset import Dataset
from hailodds_training.logits import fit_logits, log_term, standard_errors

_AVERAGED = [f"{s}_{over}" for over in ("micro", "macro") for s in ("precision", "recall", "f1")]
_CLASS_SCORES = ["rpss", "rps", "log_score", "misclassification_rate", *_AVERAGED]
_SLOPE_PENALTY = 1e-3  # only so that a perfect forecast's slope is finite


@dataclass(frozen=True)
class Predictions:
    """What a method forecasts for each case. Not every method gives every part."""

    probabilities: Floats | None = None
    size_mm: Floats | None = None
    p_significant: Floats | None = None

    @classmethod
    def from_forecast(cls, forecasts: Floats, data: Dataset) -> Self:
        """From a row per case. Sizes are left out where none was observed."""
        classes = len(data.classes)
        names = () if data.sizes_mm is None else SIZE_FIELDS
        fields = dict(zip(names, forecasts.T[classes:], strict=False))
        return cls(
            forecasts[:, :classes] if classes else None,
            fields.get("expected_size_mm"),
            fields.get("p_significant"),
        )


def verify_cases(forecasts: Floats, observations: Any, data: Dataset, **options: Any) -> Report:
    """Sentinels were taken out when the table was read, so none is looked for again."""
    return verify(
        forecasts=forecasts, observations=observations, blocks=data.resampled, missing=[], **options
    )


def verify_classes(probabilities: Floats, data: Dataset, **options: Any) -> Report:
    exclusive = data.task == "classes"
    observed = [data.classes[label] for label in data.labels] if exclusive else data.labels
    kind = "multiclass" if exclusive else "multilabel"
    return verify_cases(probabilities, observed, data, kind=kind, classes=data.classes, **options)


def verify_significant(
    chances: Floats, data: Dataset, size_mm: float = SIGNIFICANT_SIZE_MM, **options: Any
) -> Report:
    return verify_cases(chances, data.sizes_mm, data, kind="binary", threshold=size_mm, **options)


def verify_sizes(sizes_mm: Floats, data: Dataset, **options: Any) -> Report:
    return verify_cases(sizes_mm, data.sizes_mm, data, kind="continuous", **options)


def score(predictions: Predictions, data: Dataset, **options: Any) -> Scores:
    """Score each part of `predictions`. `options` are those of `verify`."""
    return {
        ours: scored.scores[theirs]
        for scored, names in _verifications(predictions, Predictions(), data, options)
        for ours, theirs in names.items()
        if theirs in scored.scores
    }


def score_occurrence(chances: Floats, cases: Dataset, **options: Any) -> Scores:
    """Of `p_severe_hail`, on cases with and without hail."""
    scores = verify_significant(chances, cases, SEVERE_SIZE_MM, **options).events["event"].scores
    return {f"severe_hail_{name}": scores[name] for name in ("auc", "brier", "brier_skill")}


def differences(
    predictions: Predictions, other: Predictions, data: Dataset, **options: Any
) -> Scores:
    """The scores of `predictions` minus those of `other`, with both on the same resamples."""
    found = {
        ours: scored.differences[theirs]
        for scored, names in _verifications(predictions, other, data, options)
        for ours, theirs in names.items()
        if scored.differences and theirs in scored.differences
    }
    if "rps" in found:
        # Given a reference, `verify` measures skill against it. Ours stays against climatology.
        constant = np.tile(data.frequencies, (len(data), 1))
        climatology = verify_classes(constant, data, resamples=0).scores["rps"].value
        assert climatology
        found["rpss"] = _as_skill(found["rps"], climatology)
    return found


def _as_skill(rps: Score, climatology: float) -> Score:
    def scaled(value: float | None, sign: int = -1) -> float | None:
        return None if value is None else sign * value / climatology

    return Score(
        value=scaled(rps.value),
        standard_error=scaled(rps.standard_error, sign=1),
        low=scaled(rps.high),
        high=scaled(rps.low),
        undefined=rps.undefined,
    )


def _verifications(
    predictions: Predictions, reference: Predictions, data: Dataset, options: dict[str, Any]
) -> Iterator[tuple[Scored, dict[str, str]]]:
    """A verification of each part, with our names for the scores to take from it."""
    if predictions.probabilities is not None:
        report = verify_classes(
            predictions.probabilities, data, reference=reference.probabilities, **options
        )
        yield report, {name: name for name in _CLASS_SCORES}
        each = ("auc",) if data.task == "classes" else ("auc", "brier_skill")
        for name, event in report.events.items():
            yield event, {f"{score}_{name}": score for score in each}
    options = {name: value for name, value in options.items() if name != "ordered"}
    if predictions.size_mm is not None:
        report = verify_sizes(predictions.size_mm, data, reference=reference.size_mm, **options)
        yield report, {f"size_{name}_mm": name for name in ("rmse", "mae", "bias")}
    if predictions.p_significant is not None:
        report = verify_significant(
            predictions.p_significant, data, reference=reference.p_significant, **options
        )
        yield report.events["event"], {"significant_brier": "brier"}


def measure(predictions: Predictions, data: Dataset, **options: Any) -> Scores:
    """Those of `score`, the area under the ROC curve for 2 in, and the calibration slope."""
    scores = score(predictions, data, **options)
    options.pop("ordered", None)
    if predictions.p_significant is not None:
        event = verify_significant(predictions.p_significant, data, **options).events["event"]
        scores["significant_auc"] = event.scores["auc"]
    if data.task != "multilabel":
        scores["calibration_slope"] = calibration_slope(predictions, data)
    return scores


def calibration_slope(predictions: Predictions, data: Dataset) -> Score:
    """The factor on the log odds that fits best: 1 is right, and under 1 is too sharp.

    It is that of the chance of 2 in or more, where both outcomes occur; otherwise of the classes.
    """
    probabilities, labels = predictions.probabilities, data.labels
    if predictions.p_significant is not None and data.sizes_mm is not None:
        significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
        if np.ptp(significant) and np.ptp(predictions.p_significant):
            probabilities = np.column_stack(
                [1 - predictions.p_significant, predictions.p_significant]
            )
            labels = significant
    if probabilities is None or not np.ptp(probabilities, axis=0).any():
        reason = "the forecasts or the outcomes never vary"
        return Score(value=None, standard_error=None, low=None, high=None, undefined=reason)
    terms = log_term(probabilities)
    fit = fit_logits(terms, labels, penalty=_SLOPE_PENALTY)
    if data.too_few_days:
        return Score(value=fit.weights[0], standard_error=None, low=None, high=None, undefined=None)
    error = standard_errors(fit, terms, labels, data.blocks)[0]
    return with_interval(fit.weights[0], error, data.blocks)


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


def estimates(scores: Scores) -> dict[str, Estimate]:
    def short(value: float | None) -> float | None:
        return None if value is None else round(value, 4)

    return {
        name: Estimate(value=short(each.value), low=short(each.low), high=short(each.high))
        for name, each in scores.items()
    }
