"""How well a bundle does on other cases, why, and what would mend it."""

import shlex
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, Literal

import numpy as np

from hailodds.arrays import Floats
from hailodds.models.manifest import Manifest
from hailodds.verification.results import Scores
from hailodds_training.assessment import Assessed, Assessment, open_assessment
from hailodds_training.calibration import Recalibrator
from hailodds_training.options import EvaluateOptions
from hailodds_training.scoring import mean_by_blocks

# A fault must be both larger than these and beyond chance.
_SHARE_TOLERANCE = 0.05
_SLOPE_TOLERANCE = 0.2
_AUC_TOLERANCE = 0.05


@dataclass(frozen=True)
class Finding:
    topic: Literal["priors", "sharpness", "discrimination"]
    trouble: bool
    text: str
    remedy: str | None = None


@dataclass(frozen=True)
class Evaluated(Assessed):
    priors: dict[str, float]
    priors_source: str
    with_own_priors: Scores | None
    recalibrated: Scores | None
    diagnosis: list[Finding]


def evaluate_bundle(bundle: str | PathLike[str], table: Any, options: EvaluateOptions) -> Evaluated:
    assessment = open_assessment(bundle, table, options, options.priors)
    model = assessment.model
    priors = model.priors(options.priors)
    issued = assessment.forecast(priors)
    scores, own, recalibrated, findings = assessment.scores(issued), None, None, []
    if issued.probabilities is not None and assessment.data.task == "classes":
        own = assessment.scores(assessment.forecast(model.priors(own_shares(assessment))))
        recalibrator = Recalibrator(assessment, by_place=model.manifest.local_by_default)
        recalibrated = assessment.scores(recalibrator.cross_validated())
        if not assessment.data.too_few_days:  # each finding rests on an interval
            skills = list(map(assessment.skill, (scores, own, recalibrated)))
            commands = _commands(bundle, table, assessment)
            findings = [
                on_priors(assessment, issued.probabilities, skills, commands),
                on_sharpness(scores, f"{assessment.skill_name} of {skills[-1]:.2f}", commands),
                on_discrimination(scores, model.manifest),
            ]
    return Evaluated(
        assessment,
        issued,
        model=model.name,
        scores=scores | assessment.occurrence_scores(),
        ship=assessment.against_ship(issued),
        priors=priors.shares,
        priors_source=priors.source,
        with_own_priors=own,
        recalibrated=recalibrated,
        diagnosis=findings,
    )


@dataclass(frozen=True)
class Commands:
    """The two remedies, spelled as the user would type them."""

    bundle: str
    table: str
    flags: list[str]

    def with_priors(self, priors: str) -> str:
        return shlex.join(
            ["hailodds", "predict", "FILE", "--model", self.bundle, "--priors", priors]
        )

    @property
    def calibrate(self) -> str:
        words = ["hailodds-train", "calibrate", self.bundle, self.table, *self.flags]
        return shlex.join([*words, "--output", "calibrated"])


def _commands(bundle: str | PathLike[str], table: Any, assessment: Assessment) -> Commands:
    flags = []
    given = assessment.options.model_dump(include={"target", "group", "units", "missing", "sheet"})
    for name, value in given.items():
        items = [f"{k}:{v}" for k, v in value.items()] if isinstance(value, dict) else value
        if items is not None:
            flags += [f"--{name}", items if isinstance(items, str) else ",".join(map(str, items))]
    path = fspath(table) if isinstance(table, str | PathLike) else "TABLE"
    return Commands(fspath(bundle), path, flags)


def own_shares(assessment: Assessment) -> dict[str, float]:
    """The table's class shares, as a user would type them. No class is ruled out."""
    counts = assessment.data.counts.clip(0.5)
    shares = (counts / counts.sum()).round(3).clip(0.001)
    shares[shares.argmax()] += 1 - shares.sum()
    return assessment.data.by_class(shares.round(3))


def on_priors(
    assessment: Assessment, probabilities: Floats, skills: list[float], commands: Commands
) -> Finding:
    """`skills` are as issued, under the table's own shares, and recalibrated."""
    data = assessment.data
    gaps = [mean_by_blocks(errors, data.blocks) for errors in (probabilities - data.members).T]
    clear = [max(gap.low or 0, -(gap.high or 0)) for gap in gaps]
    worst = int(np.argmax(clear))
    text = (
        f"{data.classes[worst]} was given {_percent(probabilities[:, worst].mean())} on average, "
        f"and occurred in {_percent(data.frequencies[worst])} of the cases."
    )
    if clear[worst] <= 0 or abs(gaps[worst].value or 0) <= _SHARE_TOLERANCE:
        return Finding("priors", False, f"The priors are not shown to be wrong: {text}")
    issued, own, recalibrated = skills
    text = f"The priors do not fit these cases: {text}"
    if own - issued < (recalibrated - issued) / 2:
        text += (
            f" The table's own shares take the {assessment.skill_name} to {own:.2f}; "
            f"recalibration, to {recalibrated:.2f}."
        )
        return Finding("priors", True, text, commands.calibrate)
    text += (
        f" The table's own shares raise the {assessment.skill_name} from {issued:.2f} to {own:.2f}."
    )
    pairs = ",".join(f"{name}:{share:g}" for name, share in own_shares(assessment).items())
    return Finding("priors", True, text, commands.with_priors(pairs))


def on_sharpness(scores: Scores, recalibrated_skill: str, commands: Commands) -> Finding:
    slope = scores["calibration_slope"]
    if slope.value is None or slope.low is None or slope.high is None:
        return Finding("sharpness", False, f"The sharpness cannot be judged: {slope.undefined}.")
    text = f"the calibration slope is {slope.value:.2f} ({slope.low:.2f} to {slope.high:.2f})"
    if slope.low <= 1 <= slope.high or abs(slope.value - 1) <= _SLOPE_TOLERANCE:
        text = f"The sharpness is not shown to be wrong: {text}, where 1 is right."
        return Finding("sharpness", False, text)
    fault = "too sharp, or overconfident" if slope.value < 1 else "too cautious"
    text = (
        f"The probabilities are {fault}: {text}, where 1 is right. Recalibration mends this and "
        f"the priors together, for a cross-validated {recalibrated_skill}."
    )
    return Finding("sharpness", True, text, commands.calibrate)


def on_discrimination(scores: Scores, manifest: Manifest) -> Finding:
    """Judged by the class that the bundle tells best from the rest, by its own account."""

    def stated(name: str) -> float:
        estimate = manifest.scores.get(f"auc_{name}")
        return (estimate and estimate.value) or 0

    judged = [name for name in manifest.classes if scores[f"auc_{name}"].value is not None]
    name = max(judged, key=stated)
    auc = scores[f"auc_{name}"]
    value, low, high = auc.value or 0, auc.low or 0, auc.high or 1
    text = f"the AUC for {name} is {value:.2f} ({low:.2f} to {high:.2f}), where 0.5 is guessing"
    text += f" and the bundle states {stated(name):.2f}." if stated(name) else "."
    if low <= 0.5:
        fault = "The bundle is not shown to tell these cases apart"
    elif high < stated(name) and value < stated(name) - _AUC_TOLERANCE:
        fault = "The bundle tells these cases apart less well than its own"
    else:
        return Finding("discrimination", False, f"The discrimination holds up: {text}")
    advice = "Neither priors nor recalibration can mend that. Other predictors, or a new fit, may."
    return Finding("discrimination", True, f"{fault}: {text} {advice}")


def _percent(share: float) -> str:
    return f"{100 * share:.0f} %"
