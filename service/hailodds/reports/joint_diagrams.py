"""The diagrams that count forecasts against observations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from hailodds.core.arrays import Floats
from hailodds.reports.curves import floats
from hailodds.reports.drawing import COLOURS, GUIDE, new_figure, plain
from hailodds.reports.layout import event_panels, figure_of, finish, panels, single_panel, subtitle
from hailodds.reports.naming import UNNAMED, forecasts_of
from hailodds.reports.wording import amount, estimate, number, unit_suffix
from hailodds.verification.results import Report

_MAX_NUMBERED_CLASSES = 12
_MAX_NAMED_CLASSES = 50


def contingency(report: Report) -> Figure:
    title = "Contingency table"
    forecasts = forecasts_of(report)
    if forecasts[0].scored.table is None or report.classes is None:
        figure, of_events = event_panels(report, title, "Forecast", "Observed")
        for axes, _, event in of_events:
            cells = event.table
            counts = [[cells.hits, cells.misses], [cells.false_alarms, cells.correct_negatives]]
            mesh = _draw_counts(axes, np.array(counts), ["yes", "no"])
    elif len(forecasts) > 1:
        figure, all_axes = panels([each.name for each in forecasts], title, "Forecast", "Observed")
        for axes, each in zip(all_axes, forecasts, strict=True):
            mesh = _draw_counts(axes, np.array(each.scored.table), report.classes)
    else:
        side_in = min(4.6 + 0.25 * len(report.classes), 10)
        figure = new_figure(side_in + 1, side_in)
        axes = figure.subplots()
        axes.set_title(title, fontsize=12)
        axes.set(xlabel="Forecast", ylabel="Observed")
        mesh = _draw_counts(axes, np.array(report.table), report.classes)
    figure.colorbar(mesh, ax=figure.axes, label="Share of the observed row", shrink=0.7)
    return finish(figure, report)


def _draw_counts(axes: Axes, counts: Floats, classes: list[str]) -> QuadMesh:
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    numbered = len(classes) <= _MAX_NUMBERED_CLASSES
    mesh = axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, rasterized=not numbered)
    step = -(-len(classes) // _MAX_NAMED_CLASSES)
    places = np.arange(len(classes))[::step] + 0.5
    names = [plain(name, 20) for name in classes[::step]]
    size = 10 if len(classes) <= 5 else 8 if numbered else 7
    if max(map(len, names)) * len(names) <= 40:
        axes.set_xticks(places, names, fontsize=size)
    else:
        turn = 40 if numbered else 90
        axes.set_xticks(
            places, names, fontsize=size, rotation=turn, ha="right", rotation_mode="anchor"
        )
    axes.set_yticks(places, names, fontsize=size)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    if numbered:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.6 else "black"
            place = (column + 0.5, row + 0.5)
            text = axes.text(*place, amount(count), ha="center", va="center", size=size, color=ink)
            text.set_in_layout(False)
    return mesh


def scatter(report: Report) -> Figure:
    forecasts = [each for each in forecasts_of(report) if each.scored.joint]
    joints = [each.scored.joint for each in forecasts if each.scored.joint]
    labels = (
        "Forecast against observed",
        *(f"{side}{unit_suffix(report)}" for side in ("Forecast", "Observed")),
    )
    if len(forecasts) > 1 or forecasts[0].name != UNNAMED:
        figure, all_axes = panels([each.name for each in forecasts], *labels)
    else:
        all_axes = [single_panel(*labels)]
        figure = figure_of(all_axes[0])
    figure.set_figwidth(figure.get_figwidth() + 0.8)
    most = max(np.max(joint.counts) for joint in joints)
    ends = min(joint.edges[0] for joint in joints), max(joint.edges[-1] for joint in joints)
    # The scale starts below zero so that a single case is not white.
    norm = PowerNorm(0.7, vmin=-0.08 * most, vmax=most)
    for axes, joint, forecast in zip(all_axes, joints, forecasts, strict=True):
        counts = np.ma.masked_equal(joint.counts, 0)
        mesh = axes.pcolormesh(joint.edges, joint.edges, counts, cmap="Blues", norm=norm)
        axes.plot(ends, ends, color=GUIDE, linewidth=0.9, label="Perfect forecast")
        x, y = floats(joint.mean_forecast), floats(joint.mean_observed)
        filled, label = np.isfinite(x), "Mean observed, given the forecast"
        axes.plot(x[filled], y[filled], "o-", color=COLOURS[1], ms=4, mec="white", label=label)
        shown = {"Bias": "bias", "MAE": "mae", "r": "correlation"}
        scores = {label: forecast.scored.scores[name] for label, name in shown.items()}
        is_alone = len(forecasts) == 1
        texts = (
            f"{label} {estimate(s, 2) if is_alone else number(s.value, 2)}"
            for label, s in scores.items()
        )
        subtitle(axes, "; ".join(texts))
    counted = "Cells" if report.kind == "field" else "Cases"
    figure.colorbar(mesh, ax=all_axes, label=counted, shrink=0.7).ax.set_ylim(0, most)
    return finish(figure, report, columns=2, intervals=len(forecasts) == 1)
