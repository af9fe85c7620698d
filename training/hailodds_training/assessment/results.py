"""What `evaluate` and `calibrate` find."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from hailodds.verification.results import Scores
from hailodds_training.assessment.diagnosis import Finding
from hailodds_training.assessment.measures import calibrated_ship, measure, verify_significant
from hailodds_training.assessment.trial import Trial
from hailodds_training.scoring import Guidance, differences


@dataclass(frozen=True)
class Versus:
    scores: Scores
    differences: Scores  # the bundle's less these, on the same resamples


@dataclass(frozen=True)
class Assessed:
    model: str
    n: int
    n_groups: int
    class_shares: dict[str, float]
    notes: list[str]
    scores: Scores
    ship: Versus | None


@dataclass(frozen=True)
class Evaluated(Assessed):
    priors: dict[str, float]
    priors_source: str
    with_own_priors: Scores | None
    recalibrated: Scores | None
    diagnosis: list[Finding]


@dataclass(frozen=True)
class Calibrated(Assessed):
    """`model` is the new bundle, whose `scores` are cross-validated."""

    original: str
    before: Versus
    slope: float
    size_slope: float | None


def summary(trial: Trial) -> dict[str, Any]:
    data = trial.data
    return {
        "n": len(data),
        "n_groups": len(np.unique(trial.blocks)),
        "class_shares": dict(zip(data.classes, data.frequencies.tolist(), strict=True)),
        "notes": list(data.notes),
    }


def against(trial: Trial, guidance: Guidance, other: Guidance) -> Versus:
    return Versus(
        measure(other, trial.data, **trial.resampling),
        differences(guidance, other, trial.data, **trial.resampling),
    )


def against_ship(trial: Trial, guidance: Guidance) -> Versus | None:
    if trial.ship is None:
        return None
    versus = against(trial, guidance, calibrated_ship(trial.ship, trial.data, trial.folds))
    if guidance.p_significant is not None:
        # SHIP ranks cases without any fit, and folds that are fitted apart would blur its order.
        rank = trial.ship / (1 + trial.ship)
        paired = {"reference": rank, **trial.resampling}
        event = verify_significant(guidance.p_significant, trial.data, **paired).events["event"]
        assert event.reference_scores
        assert event.differences
        versus.scores["significant_auc"] = event.reference_scores["auc"]
        versus.differences["significant_auc"] = event.differences["auc"]
    return versus


def as_document(found: Assessed) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.to_builtins(found, enc_hook=BaseModel.model_dump)
    return document
