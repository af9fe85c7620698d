"""The diagrams that show each class against the rest."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hailodds.plots import curves, systems
from hailodds.plots.curves import (
    SUCCESS_RATIO,
    csi_label,
    draw_performance,
    draw_performance_guides,
    performance_place,
)
from hailodds.plots.layout import event_panels, figure_of, finish, single_panel, subtitle
from hailodds.plots.style import COLOURS, FAINT, GUIDE, MARKERS, unit_square
from hailodds.render.numbers import (
    UNNAMED,
    NamedEvents,
    estimate,
    forecasts_of,
    named_events,
    number,
)
from hailodds.verification.results import Report

_PROBABILITY = "Forecast probability"


def roc(report: Report) -> Figure:
    if len(forecasts_of(report)) > 1:
        return systems.roc(report)
    named, others = _stand_out(_labelled_events(report), "auc")
    axes = single_panel(
        "ROC", "False alarm rate", "Probability of detection", legend_rows=len(named) + 2
    )
    unit_square(axes)
    for (name, event), colour in zip(named, COLOURS, strict=False):
        curves.draw_roc(axes, event, name, colour)
    for _, event in others:
        assert event.roc is not None
        x, y = curves.floats(event.roc.false_alarm_rate.value), curves.floats(event.roc.pod.value)
        axes.plot(x, y, color=FAINT, linewidth=0.7, zorder=1, label=_rest_label(others, "AUC"))
    curves.draw_diagonal(axes, "No discrimination: AUC 0.5")
    return finish(figure_of(axes), report, columns=1, intervals=True)


def _labelled_events(report: Report) -> NamedEvents:
    """One event alone is labelled with its forecast's name too."""
    events, name = named_events(report, report), forecasts_of(report)[0].name
    is_named = len(events) == 1 and name != UNNAMED
    return [(f"{name} for {label}" if is_named else label, event) for label, event in events]


def _stand_out(events: NamedEvents, score: str) -> tuple[NamedEvents, NamedEvents]:
    """The events that get a colour, and the rest. Of many, the two best and two worst do."""
    if len(events) <= len(COLOURS):
        return events, []
    defined = [item for item in events if item[1].scores[score].value is not None]
    ranked = sorted(defined, key=lambda item: -(item[1].scores[score].value or 0))
    named = ranked[:2] + ranked[2:][-2:]
    return named, [item for item in events if item[0] not in dict(named)]


def _rest_label(others: NamedEvents, score: str) -> str:
    return f"{len(others)} other classes (named: the highest and lowest {score})"


def attributes(report: Report) -> Figure:
    figure, panels = event_panels(report, "Attributes diagram", _PROBABILITY, "Relative frequency")
    for axes, _, event in panels:
        skill = "Brier skill" if event.reference_scores is None else "Skill over reference"
        curves.draw_attributes(axes, event)
        subtitle(axes, f"{skill} {estimate(event.scores['brier_skill'])}")
    return finish(figure, report, intervals=True)


def corp(report: Report) -> Figure:
    figure, panels = event_panels(
        report, "CORP reliability diagram", _PROBABILITY, "Relative frequency"
    )
    terms = {"MCB": "corp_miscalibration", "DSC": "corp_discrimination", "UNC": "brier_uncertainty"}
    for axes, _, event in panels:
        curves.draw_corp(axes, event)
        lines = (f"{term} {number(event.scores[name].value)}" for term, name in terms.items())
        subtitle(axes, ", ".join(lines))
    return finish(figure, report, columns=2 if len(panels) == 1 else 4, intervals=True)


def discrimination(report: Report) -> Figure:
    figure, panels = event_panels(
        report, "Discrimination diagram", _PROBABILITY, "Share of the observed class"
    )
    for axes, name, event in panels:
        curves.draw_discrimination(axes, event, name)
    top = 1.05 * max(axes.dataLim.ymax for axes, _, _ in panels)
    for axes, _, _ in panels:
        axes.set_ylim(-0.02 * top, top)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return finish(figure, report, columns=2 if len(panels) == 1 else 3)


def economic_value(report: Report) -> Figure:
    if len(forecasts_of(report)) > 1:
        return systems.economic_value(report)
    figure, panels = event_panels(report, "Economic value", "Cost ÷ loss", "Relative value")
    for axes, _, event in panels:
        curves.draw_economic_value(axes, event)
        if reason := event.scores["peirce"].undefined:
            subtitle(axes, reason)
    has_interval = any(event.economic_value.best for _, _, event in panels)
    return finish(figure, report, columns=2, intervals=has_interval)


def performance(report: Report) -> Figure:
    """Roebber's (2009) diagram."""
    if len(forecasts_of(report)) > 1:
        return systems.performance(report)
    named, others = _stand_out(_labelled_events(report), "csi")
    axes = single_panel(
        "Performance diagram",
        SUCCESS_RATIO,
        "Probability of detection",
        legend_rows=len(named) + 4,
    )
    unit_square(axes)
    for (name, event), colour, marker in zip(named, COLOURS, MARKERS, strict=False):
        draw_performance(axes, event, csi_label(name, event), color=colour, marker=marker)
    if others:
        places = np.array([performance_place(event.scores) for _, event in others])
        axes.plot(*places.T, "o", color=GUIDE, ms=3, label=_rest_label(others, "CSI"))
    draw_performance_guides(axes)
    return finish(figure_of(axes), report, columns=1, intervals=True)
