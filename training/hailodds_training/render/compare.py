"""What `compare` shows."""

import numpy as np

from hailodds.plots.style import COLOURS, GUIDE
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import estimate
from hailodds_training.comparison import Comparison
from hailodds_training.outputs import Printout
from hailodds_training.render import as_document, panels

_HEADLINES = {
    "rpss": "RPSS",
    "log_score": "Log score",
    "size_rmse_mm": "Size RMSE, mm",
    "significant_brier": "Brier, ≥ 2 in",
}
_PER_CASE = {"misclassification_rate": "Misclassified", "size_bias_mm": "Size bias, mm"}


def printout(comparison: Comparison, *, draw: bool) -> Printout:
    best = comparison.methods[comparison.best]
    unused = "log_score" if comparison.ranked_by == "rps" else "rpss"
    headlines = {k: v for k, v in _HEADLINES.items() if k in best.scores and k != unused}
    areas = {f"auc_{name}": f"AUC {name}" for name in comparison.classes}
    averages = [
        _table(
            comparison,
            f"{over.capitalize()} averages of the most likely class",
            {f"{score.lower()}_{over}": score for score in ("Precision", "Recall", "F1")},
        )
        for over in ("macro", "micro")
    ]
    every = areas | _PER_CASE | {"f1_macro": "F1 macro"}
    sections = [
        Section(
            "Skill",
            f"{comparison.cases:,} cases, by {comparison.validation}, with 95 % intervals. "
            f"The best is {comparison.best}. A paired interval that holds 0 shows no difference.",
            comparison.notes,
            [
                _table(comparison, "Scores", headlines),
                _table(comparison, f"Paired: minus {comparison.best}", headlines, paired=True),
            ],
            [_dots(comparison, *each) for each in headlines.items() if draw],
        ),
        Section(
            "Detail",
            tables=[
                _table(comparison, "Each class against the rest", areas),
                _table(comparison, "Errors", _PER_CASE),
                *averages,
                _table(
                    comparison, f"Paired: minus {comparison.best}", every, paired=True, fold=True
                ),
            ],
        ),
    ]
    return Printout(sections, as_document(comparison))


def _table(
    comparison: Comparison,
    title: str,
    columns: dict[str, str],
    *,
    paired: bool = False,
    fold: bool = False,
) -> TextTable:
    names = [name for name in columns if name in comparison.methods[comparison.best].scores]
    rows = []
    for method, skill in comparison.methods.items():
        scores = skill.differences if paired else skill.scores
        if scores.keys() & set(names):
            cells = (
                estimate(scores.get(n), 1 if n.endswith("_mm") else 3, fixed=True) for n in names
            )
            rows.append([method, *cells])
    return TextTable(title, ["Method", *(columns[name] for name in names)], rows, fold)


def _dots(comparison: Comparison, name: str, label: str) -> Picture:
    scores = {m: each.scores[name] for m, each in comparison.methods.items() if name in each.scores}
    value, low, high = np.array([(s.value, s.low, s.high) for s in scores.values()], dtype=float).T
    figure, (axes,) = panels()
    axes.axvline(value[0], color=GUIDE, linewidth=0.8)
    axes.hlines(range(len(scores)), low, high, color=COLOURS[0])
    axes.plot(value, range(len(scores)), "o", color=COLOURS[0])
    axes.set_yticks(range(len(scores)), list(scores))
    axes.invert_yaxis()
    axes.set_xlabel(label)
    return Picture(label, figure, "95 % intervals. Judge differences by the paired table.")
