"""Scoring forecasts of a data set, with the verification that the service runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hailodds import verify
from hailodds.core.arrays import Floats
from hailodds.core.units import SIGNIFICANT_SIZE_MM
from hailodds.forecasting.sizes import SIZE_FIELDS
from hailodds.verification.results import Report, Score, Scored, Scores
from hailodds_training.dataset import Dataset

_AVERAGED = [f"{s}_{over}" for over in ("micro", "macro") for s in ("precision", "recall", "f1")]
_CLASS_SCORES = ["rpss", "rps", "log_score", "misclassification_rate", *_AVERAGED]


@dataclass(frozen=True)
class Guidance:
    """What a method forecasts for each case. Not every method gives every part."""

    probabilities: Floats | None = None
    size_mm: Floats | None = None
    p_significant: Floats | None = None

    @classmethod
    def from_forecast(cls, figures: Floats, data: Dataset) -> Self:
        classes = len(data.classes)
        fields = dict(zip(SIZE_FIELDS, figures.T[classes:], strict=False))
        return cls(
            figures[:, :classes] if classes else None,
            fields.get("expected_size_mm"),
            fields.get("p_significant"),
        )


def verify_classes(probabilities: Floats, data: Dataset, **options: Any) -> Report:
    exclusive = data.task == "classes"
    return verify(
        kind="multiclass" if exclusive else "multilabel",
        forecasts=probabilities,
        observations=[data.classes[label] for label in data.labels] if exclusive else data.labels,
        classes=data.classes,
        **options,
    )


def score(guidance: Guidance, data: Dataset, **options: Any) -> Scores:
    """Score each part of `guidance`, resampling whole groups. `options` are those of `verify`."""
    return {
        ours: scored.scores[theirs]
        for scored, names in _verifications(guidance, Guidance(), data, options)
        for ours, theirs in names.items()
        if theirs in scored.scores
    }


def differences(guidance: Guidance, other: Guidance, data: Dataset, **options: Any) -> Scores:
    """The scores of `guidance` minus those of `other`, with both on the same resamples."""
    found = {
        ours: scored.differences[theirs]
        for scored, names in _verifications(guidance, other, data, options)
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
    guidance: Guidance, reference: Guidance, data: Dataset, options: dict[str, Any]
) -> Iterator[tuple[Scored, dict[str, str]]]:
    """A verification of each part, with our names for the scores to take from it."""
    options = options | {"blocks": data.groups}
    if guidance.probabilities is not None:
        report = verify_classes(
            guidance.probabilities, data, reference=reference.probabilities, **options
        )
        yield report, {name: name for name in _CLASS_SCORES}
        each = ("auc",) if data.task == "classes" else ("auc", "brier_skill")
        for name, event in report.events.items():
            yield event, {f"{score}_{name}": score for score in each}
    options.pop("ordered", None)
    options["observations"] = data.sizes_mm
    if guidance.size_mm is not None:
        report = verify(
            kind="continuous", forecasts=guidance.size_mm, reference=reference.size_mm, **options
        )
        yield report, {f"size_{name}_mm": name for name in ("rmse", "mae", "bias")}
    if guidance.p_significant is not None:
        report = verify(
            kind="binary",
            forecasts=guidance.p_significant,
            reference=reference.p_significant,
            threshold=SIGNIFICANT_SIZE_MM,
            **options,
        )
        yield report.events["event"], {"significant_brier": "brier"}
