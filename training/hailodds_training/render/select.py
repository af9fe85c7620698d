"""What `select` shows."""

import math
from dataclasses import replace

from hailodds.plots.style import draw_diagonal, plain, unit_square
from hailodds.render.html import Picture, Section, TextTable
from hailodds_training.outputs import Printout
from hailodds_training.render import as_document, colours_of, panels
from hailodds_training.render.fit import fit_document, fit_sections
from hailodds_training.selection import Candidate, Part, Selection

_SCORE_NAMES = {"cross_entropy": "Cross-entropy", "rps": "RPS"}


def printout(selection: Selection, *, draw: bool) -> Printout:
    sections, document = _sections(selection, draw), as_document(replace(selection, bundle=None))
    if fit := selection.bundle:
        fit = fit.with_importance() if draw else fit
        # The table's notes are shown once, with the choice.
        sections += fit_sections(replace(fit, cases=replace(fit.cases, notes=())), draw)
        document["bundle"] = fit_document(fit)
    return Printout(sections, document)


def _sections(selection: Selection, draw: bool) -> list[Section]:
    best, chosen = selection.settings[selection.best], selection.settings[selection.chosen]
    scores = list(chosen.validation.scores)
    unconverged = [
        f"{_name(each)} did not converge in {each.unconverged_trials} of {selection.trials} "
        "trials; raise --iterations or --decay"
        for each in selection.settings
        if each.unconverged_trials
    ]
    return [
        Section(
            "Choice",
            f"Use {_name(chosen)}: the smallest network whose validation cross-entropy is within "
            f"one standard error of the lowest, that of {_name(best)}.",
            [*selection.notes, *unconverged],
            pictures=[_roc(chosen)] if draw else [],
        ),
        Section(
            "Trials",
            f"Single networks, over {selection.trials} bootstrap trials × {selection.seeds} seeds: "
            "the mean ± its standard error, then the validation score's standard deviation between "
            "seeds and between trials. Lower is better.",
            tables=[_table(selection, score) for score in scores],
            pictures=[_curves(selection, score) for score in scores if draw],
        ),
    ]


def _shape(setting: Candidate) -> str:
    return "x".join(map(str, setting.hidden))


def _name(setting: Candidate) -> str:
    return f"--hidden {','.join(map(str, setting.hidden))} --decay {setting.decay:g}"


def _parts(setting: Candidate) -> dict[str, Part]:
    return {"training": setting.training, "validation": setting.validation}


def _table(selection: Selection, score: str) -> TextTable:
    rows = []
    for place, setting in enumerate(selection.settings):
        training, validation = (part.scores[score] for part in _parts(setting).values())
        marks = {"best": selection.best, "chosen": selection.chosen}
        rows.append(
            [
                _shape(setting),
                f"{setting.decay:g}",
                *(
                    f"{each.mean:.4f} ± {each.standard_error:.4f}"
                    for each in (training, validation)
                ),
                "–" if math.isnan(validation.seed_spread) else f"{validation.seed_spread:.4f}",
                f"{validation.trial_spread:.4f}",
                ", ".join(mark for mark, marked in marks.items() if marked == place),
            ]
        )
    header = ["hidden", "decay", "training", "validation", "between seeds", "between trials", ""]
    return TextTable(_SCORE_NAMES[score], header, rows)


def _curves(selection: Selection, score: str) -> Picture:
    figure, (axes,) = panels()
    decays = list(dict.fromkeys(str(each.decay) for each in selection.settings))
    for decay, colour in colours_of(decays).items():
        settings = [each for each in selection.settings if str(each.decay) == decay]
        for part, style in (("training", "s--"), ("validation", "o-")):
            summaries = [_parts(each)[part].scores[score] for each in settings]
            axes.errorbar(
                list(map(_shape, settings)),
                [each.mean for each in summaries],
                [each.standard_error for each in summaries],
                fmt=style,
                color=colour,
                markersize=4,
                capsize=3,
                label=f"{part}, decay {float(decay):g}",
            )
    chosen = selection.settings[selection.chosen]
    place = (_shape(chosen), chosen.validation.scores[score].mean)
    axes.plot(*place, "ko", markersize=13, fillstyle="none", label="chosen")
    axes.set(xlabel="Hidden units", ylabel=_SCORE_NAMES[score])
    axes.legend(fontsize=8, frameon=False, labelspacing=0.8)
    return Picture(_SCORE_NAMES[score], figure, "Bars are one standard error of the mean.")


def _roc(setting: Candidate) -> Picture:
    figure, row = panels(2)
    for axes, (title, part) in zip(row, _parts(setting).items(), strict=True):
        unit_square(axes)
        draw_diagonal(axes, "no skill")
        for name, colour in colours_of(list(part.roc)).items():
            roc = part.roc[name]
            label = f"{plain(name, 24)}: AUC {roc.auc:.3f} ± {roc.auc_spread:.3f}"
            axes.errorbar(
                roc.false_alarm_rate, roc.pod, roc.pod_spread, color=colour, capsize=2, label=label
            )
        axes.set(title=title.capitalize(), xlabel="False alarm rate")
        axes.legend(fontsize=8, frameon=False, loc="lower right")
    row[0].set_ylabel("Probability of detection")
    caption = "The average of the seeds' networks. Bars and ± are one standard deviation of trials."
    return Picture("ROC of the chosen network", figure, caption)
