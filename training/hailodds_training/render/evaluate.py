"""What `evaluate` and `calibrate` show."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from hailodds.plots.diagrams import diagrams_for, picture_of
from hailodds.render.html import Section, TextTable
from hailodds.render.numbers import estimate
from hailodds.units import SEVERE_SIZE_MM
from hailodds.verification.results import Report, Scores
from hailodds_training.assessment import Assessed, Assessment
from hailodds_training.calibration import Calibrated
from hailodds_training.evaluation import Evaluated
from hailodds_training.outputs import Printout
from hailodds_training.render import as_document
from hailodds_training.scoring import Predictions, verify_classes, verify_significant, verify_sizes

_NOT_IN_JSON = ("assessment", "predictions", "manifest", "graph")
_LEADING = {
    "rpss": ("RPSS", 3),
    "significant_auc": ("AUC, ≥ 2 in", 3),
    "calibration_slope": ("calibration slope", 2),
    "size_bias_mm": ("size bias, mm", 1),
    "size_rmse_mm": ("size RMSE, mm", 1),
    "severe_hail_auc": ("AUC, severe hail", 3),
    "severe_hail_brier_skill": ("Brier skill, severe hail", 3),
}
_DRAWN = ("roc", "attributes", "corp", "discrimination", "contingency", "scatter")
_SHIP = "calibrated SHIP"


def printout(found: Evaluated | Calibrated, *, draw: bool) -> Printout:
    sections = _evaluation(found) if isinstance(found, Evaluated) else _calibration(found)
    if draw:
        sections += _diagrams(found.predictions, found.assessment)
    data = found.assessment.data
    document = {
        "model": found.model,
        "n": len(data),
        "n_groups": len(np.unique(data.blocks)),
        "class_shares": data.by_class(data.frequencies),
        "notes": list(data.notes),
    }
    document |= {name: part for name, part in vars(found).items() if name not in _NOT_IN_JSON}
    return Printout(sections, as_document(document))


def _evaluation(found: Evaluated) -> list[Section]:
    rows = {
        found.model: found.scores,
        "with the table's shares as priors": found.with_own_priors,
        "recalibrated, cross-validated": found.recalibrated,
    }
    text = _cases(found) + (f" Priors: {found.priors_source}." if found.priors else "")
    verdicts = (
        Section(
            f"{each.topic.capitalize()}: {'trouble' if each.trouble else 'no trouble found'}",
            each.text,
            tables=[TextTable("", ["To mend it"], [[each.remedy]])] if each.remedy else [],
        )
        for each in found.diagnosis
    )
    return [
        Section(f"Evaluation of {found.model}", text, found.assessment.data.notes),
        *verdicts,
        _scores(found, rows),
    ]


def _calibration(found: Calibrated) -> list[Section]:
    text = f"{_cases(found)} The log odds of {found.original} were multiplied by "
    text += f"{found.slope:.2f} and shifted to fit them."
    assessment = found.assessment
    notes = [*assessment.data.notes]
    if not found.slope:
        notes.append(f"{found.original} has no skill here: the new bundle gives the class shares")
    elif assessment.skill(found.scores) <= assessment.skill(found.before.scores):
        name = assessment.skill_name
        notes.append(f"recalibration did not raise the {name}; {found.original} serves as well")
    if found.manifest.occurrence:
        notes.append("p_severe_hail is kept as it was; fit learns it anew")
    rows = {
        f"{found.model}, cross-validated": found.scores,
        f"{found.original}, as it was": found.before.scores,
        "new less old, paired": found.before.differences,
    }
    return [Section(f"Bundle {found.model}", text, notes), _scores(found, rows)]


def _cases(found: Assessed) -> str:
    data, unit = found.assessment.data, found.assessment.unit
    text = f"{len(data):,} cases"
    text += "" if unit == "case" else f" in {len(np.unique(data.blocks)):,} groups by {unit}"
    shares = ", ".join(f"{n} {share:.3f}" for n, share in data.by_class(data.frequencies).items())
    return f"{text}, with the shares {shares}." if shares else f"{text}."


def _scores(found: Assessed, rows: Mapping[str, Scores | None]) -> Section:
    unit = found.assessment.unit
    text = "" if found.assessment.data.too_few_days else f"Brackets are 95 % intervals by {unit}. "
    text += "Skill is against the table's own shares."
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
    if name in _LEADING:
        return estimate(scores.get(name), _LEADING[name][1], fixed=True)
    return estimate(scores.get(name))


def _diagrams(predictions: Predictions, assessment: Assessment) -> Iterator[Section]:
    data, options = assessment.data, assessment.resampling
    if predictions.probabilities is not None:
        report = verify_classes(predictions.probabilities, data, **options)
        yield _drawn("Classes", report, _DRAWN)
    if predictions.p_significant is not None:
        report = verify_significant(predictions.p_significant, data, **options)
        yield _drawn("Hail of 2 in or more", report, ("roc", "attributes", "economic-value"))
    if (chances := assessment.p_severe_hail) is not None:
        report = verify_significant(chances, assessment.cases, SEVERE_SIZE_MM, **options)
        yield _drawn("Hail of 1 in or more", report, ("roc", "attributes", "economic-value"))
    if predictions.size_mm is not None:
        report = verify_sizes(predictions.size_mm, data, resamples=0)
        yield _drawn("Expected size, mm", report, _DRAWN)


def _drawn(title: str, report: Report, wanted: tuple[str, ...]) -> Section:
    pictures = [picture_of(name, report) for name in diagrams_for(report) if name in wanted]
    return Section(title, pictures=pictures)
