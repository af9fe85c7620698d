"""What `evaluate` and `calibrate` find, and what it means."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import numpy as np
from pydantic import BaseModel

from hailodds import verify
from hailodds.arrays import Floats
from hailodds.models.manifest import Manifest
from hailodds.plots.diagrams import DIAGRAMS, diagrams_for, render_diagram
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import estimate
from hailodds.verification.results import Report, Scores
from hailodds_training.assessment.trial import (
    Trial,
    calibrated_ship,
    mean_by_blocks,
    measure,
    verify_significant,
)
from hailodds_training.crossval import Guidance, differences, verify_classes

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


def own_shares(trial: Trial) -> dict[str, float]:
    """The table's class shares, as a user would type them. No class is ruled out."""
    counts = trial.data.counts.clip(0.5)
    shares = (counts / counts.sum()).round(3).clip(0.001)
    shares[shares.argmax()] += 1 - shares.sum()
    return dict(zip(trial.data.classes, shares.round(3).tolist(), strict=True))


def on_priors(
    trial: Trial, probabilities: Floats, rpss: tuple[float, float, float], commands: Commands
) -> Finding:
    """`rpss` is as issued, under the table's own shares, and recalibrated."""
    data = trial.data
    gaps = [mean_by_blocks(errors, trial.blocks) for errors in (probabilities - data.members).T]
    clear = [max(gap.low or 0, -(gap.high or 0)) for gap in gaps]
    worst = int(np.argmax(clear))
    text = (
        f"{data.classes[worst]} was given {_percent(probabilities[:, worst].mean())} on average, "
        f"and occurred in {_percent(data.frequencies[worst])} of the cases."
    )
    if clear[worst] <= 0 or abs(gaps[worst].value or 0) <= _SHARE_TOLERANCE:
        return Finding("priors", False, f"The priors are not shown to be wrong: {text}")
    issued, own, recalibrated = rpss
    text = f"The priors do not fit these cases: {text}"
    if own - issued < (recalibrated - issued) / 2:
        text += (
            f" The table's own shares give an RPSS of {own:.2f}; recalibration, {recalibrated:.2f}."
        )
        return Finding("priors", True, text, commands.calibrate)
    text += f" The table's own shares raise the RPSS from {issued:.2f} to {own:.2f}."
    pairs = ",".join(f"{name}:{share:g}" for name, share in own_shares(trial).items())
    return Finding("priors", True, text, commands.with_priors(pairs))


def on_sharpness(scores: Scores, recalibrated_rpss: float, commands: Commands) -> Finding:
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
        f"the priors together, for a cross-validated RPSS of {recalibrated_rpss:.2f}."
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


_LEADING = {
    "rpss": ("RPSS", 3),
    "significant_auc": ("AUC, ≥ 2 in", 3),
    "calibration_slope": ("calibration slope", 2),
    "size_bias_mm": ("size bias, mm", 1),
    "size_rmse_mm": ("size RMSE, mm", 1),
}
_DRAWN = ("roc", "attributes", "corp", "discrimination", "contingency", "scatter")
_SHIP = "calibrated SHIP"


def evaluation_sections(found: Evaluated, unit: str) -> list[Section]:
    rows = {
        found.model: found.scores,
        "with the table's shares as priors": found.with_own_priors,
        "recalibrated, cross-validated": found.recalibrated,
    }
    text = (
        f"{_cases(found, unit)} Priors: {found.priors_source}."
        if found.priors
        else _cases(found, unit)
    )
    verdicts = (
        Section(
            f"{each.topic.capitalize()}: {'trouble' if each.trouble else 'no trouble found'}",
            each.text,
            tables=[TextTable("", ["To mend it"], [[each.remedy]])] if each.remedy else [],
        )
        for each in found.diagnosis
    )
    return [
        Section(f"Evaluation of {found.model}", text, found.notes),
        *verdicts,
        _scores(found, rows, unit),
    ]


def calibration_sections(found: Calibrated, unit: str) -> list[Section]:
    text = f"{_cases(found, unit)} The log odds of {found.original} were multiplied by "
    text += f"{found.slope:.2f} and shifted to fit them."
    notes = [*found.notes]
    if not found.slope:
        notes.append(f"{found.original} has no skill here: the new bundle gives the class shares")
    elif (found.before.differences["rpss"].value or 0) <= 0:
        notes.append(f"recalibration did not raise the RPSS; {found.original} serves as well")
    rows = {
        f"{found.model}, cross-validated": found.scores,
        f"{found.original}, as it was": found.before.scores,
        "new less old, paired": found.before.differences,
    }
    return [Section(f"Bundle {found.model}", text, notes), _scores(found, rows, unit)]


def _cases(found: Assessed, unit: str) -> str:
    text = f"{found.n:,} cases"
    text += "" if unit == "case" else f" in {found.n_groups:,} groups by {unit}"
    shares = ", ".join(f"{name} {share:.3f}" for name, share in found.class_shares.items())
    return f"{text}, with the shares {shares}." if shares else f"{text}."


def _scores(found: Assessed, rows: Mapping[str, Scores | None], unit: str) -> Section:
    text = f"Brackets are 95 % intervals by {unit}. Skill is against the table's own shares."
    methods = {name: scores for name, scores in rows.items() if scores}
    if found.ship:
        text += " SHIP was calibrated on the table, inside the folds."
        methods |= {
            _SHIP: found.ship.scores,
            f"{found.model} less SHIP, paired": found.ship.differences,
        }
    every = [[name, *(_cell(each, name) for each in methods.values())] for name in found.scores]
    whole = TextTable("Every score", ["score", *methods], every)
    if not _LEADING.keys() & found.scores.keys():
        return Section("Scores", text, tables=[whole])
    return Section("Scores", text, tables=[leading_table(methods), replace(whole, folded=True)])


def leading_table(methods: Mapping[str, Scores]) -> TextTable:
    names = [name for name in _LEADING if any(name in each for each in methods.values())]
    rows = [[method, *(_cell(each, name) for name in names)] for method, each in methods.items()]
    return TextTable("", ["", *(_LEADING[name][0] for name in names)], rows)


def _cell(scores: Scores, name: str) -> str:
    if name not in scores:
        return "–"
    score = scores[name]
    if name not in _LEADING or None in (score.value, score.low, score.high):
        return estimate(score)
    value, low, high = (
        f"{end:z.{_LEADING[name][1]}f}" for end in (score.value, score.low, score.high)
    )
    return f"{value} ({low} to {high})"


def diagram_sections(guidance: Guidance, trial: Trial) -> Iterator[Section]:
    data, options = trial.data, trial.resampling
    if guidance.probabilities is not None:
        report = verify_classes(guidance.probabilities, data, blocks=data.groups, **options)
        yield _drawn("Classes", report, _DRAWN)
    if guidance.p_significant is not None:
        report = verify_significant(guidance.p_significant, data, **options)
        yield _drawn("Hail of 2 in or more", report, ("roc", "attributes", "economic-value"))
    if guidance.size_mm is not None:
        report = verify(
            kind="continuous", forecasts=guidance.size_mm, observations=data.sizes_mm, resamples=0
        )
        yield _drawn("Expected size, mm", report, _DRAWN)


def _drawn(title: str, report: Report, wanted: tuple[str, ...]) -> Section:
    pictures = [
        Picture(DIAGRAMS[name].title, render_diagram(name, report), DIAGRAMS[name].reading)
        for name in diagrams_for(report)
        if name in wanted
    ]
    return Section(title, pictures=pictures)
