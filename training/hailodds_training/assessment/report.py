"""What `evaluate` and `calibrate` show, in the terminal and on a page."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hailodds import verify
from hailodds.reports.diagrams import DIAGRAMS, diagrams_for, render_diagram
from hailodds.reports.page import Picture, Section, TextTable
from hailodds.reports.wording import estimate
from hailodds.verification.results import Report, Scores
from hailodds_training.assessment.measures import verify_significant
from hailodds_training.assessment.results import Assessed, Calibrated, Evaluated
from hailodds_training.assessment.trial import Trial
from hailodds_training.scoring import Guidance, verify_classes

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
