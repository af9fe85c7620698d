"""The diagrams of joint counts, ensembles, quantiles and fields."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from hailodds.arrays import Floats
from hailodds.plots.layout import (
    band_ends,
    draw_estimates,
    event_panels,
    finish,
    first_panels,
    floats,
    line_style,
    panels,
    single_panel,
    subtitle,
)
from hailodds.plots.style import COLOURS, GUIDE, draw_diagonal, open_frame, plain, unit_square
from hailodds.render.numbers import (
    UNNAMED,
    amount,
    estimate,
    forecasts_of,
    number,
    unit_suffix,
    with_signs,
)
from hailodds.verification.results import Report

_MAX_NUMBERED_CLASSES = 12
_MAX_NAMED_CLASSES = 50


def contingency(report: Report) -> Figure:
    labels = ("Contingency table", "Forecast", "Observed")
    forecasts = forecasts_of(report)
    if forecasts[0].scored.table is None or report.classes is None:
        figure, of_events = event_panels(report, *labels)
        for axes, _, event in of_events:
            cells = event.table
            counts = [[cells.hits, cells.misses], [cells.false_alarms, cells.correct_negatives]]
            mesh = _draw_counts(axes, np.array(counts), ["yes", "no"])
    elif len(forecasts) > 1:
        figure, all_axes = panels([each.name for each in forecasts], *labels)
        for axes, each in zip(all_axes, forecasts, strict=True):
            mesh = _draw_counts(axes, np.array(each.scored.table), report.classes)
    else:
        side_in = min(4.6 + 0.25 * len(report.classes), 10)
        figure, axes = single_panel(*labels, (side_in + 1, side_in))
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
    unit = unit_suffix(report)
    labels = ("Forecast against observed", f"Forecast{unit}", f"Observed{unit}")
    if len(forecasts) > 1 or forecasts[0].name != UNNAMED:
        figure, all_axes = panels([each.name for each in forecasts], *labels)
    else:
        figure, *all_axes = single_panel(*labels)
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


def rank_histogram(report: Report) -> Figure:
    forecasts = forecasts_of(report)
    names = [forecast.name for forecast in forecasts]
    figure, all_axes = panels(names, "Rank histogram", "Rank of the observation", "Share of cases")
    for axes, forecast in zip(all_axes, forecasts, strict=True):
        band = forecast.scored.rank_histogram
        assert band is not None
        ranks = np.arange(1, len(band.value) + 1)
        axes.bar(ranks, floats(band.value), 0.9, color=COLOURS[5], linewidth=0)
        low, high = band_ends(band)
        axes.vlines(ranks, low, high, color=COLOURS[0], linewidth=1)
        axes.axhline(1 / len(ranks), color=GUIDE, linewidth=0.9, label="A reliable ensemble")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlim(0.4, len(ranks) + 0.6)
        open_frame(axes)
        subtitle(axes, f"CRPS {estimate(forecast.scored.scores['crps'])}")
    return finish(figure, report, intervals=True)


def spread_error(report: Report) -> Figure:
    unit = unit_suffix(report)
    labels = (f"Spread, corrected for size{unit}", f"RMSE of the ensemble mean{unit}")
    figure, (axes,) = panels([""], "Spread against error", *labels)
    for name, scored, place in forecasts_of(report):
        if curve := scored.spread_error:
            label = f"{plain(name, 30)}: ratio {estimate(scored.scores['spread_error_ratio'], 2)}"
            x, y = floats(curve.spread), floats(curve.rmse)
            axes.plot(x, y, **line_style(place), markersize=4.5, label=label)
    top = 1.05 * max(axes.dataLim.xmax, axes.dataLim.ymax) or 1
    axes.plot((0, top), (0, top), color=GUIDE, linewidth=0.9, label="A reliable ensemble")
    axes.set(xlim=(0, top), ylim=(0, top))
    open_frame(axes)
    return finish(figure, report, columns=1, intervals=True)


def calibration(report: Report) -> Figure:
    forecasts = forecasts_of(report)
    titles = ["At or below each quantile", "Within each central interval"]
    shown = titles if forecasts[0].scored.coverage else titles[:1]
    figure, all_axes = panels(shown, "Calibration of quantiles", "Nominal share", "Observed share")
    for name, scored, place in forecasts:
        assert scored.calibration is not None
        curve, style, axes = scored.calibration, line_style(place), all_axes[0]
        levels, band, colour = curve.level, curve.at_or_below, style["color"]
        at_or_below, (low, high) = floats(band.value), band_ends(band)
        axes.plot(levels, at_or_below, **style, ms=4.5, lw=1.3, label=plain(name))
        below = floats(curve.below.value)
        axes.fill_between(levels, below, at_or_below, color=colour, alpha=0.15, lw=0)
        axes.vlines(levels, low, high, color=colour, lw=0.9, alpha=0.7)
        if intervals := scored.coverage:
            shares = [interval.scores["coverage"] for interval in intervals]
            draw_estimates(all_axes[1], [each.nominal for each in intervals], shares, name, style)
    for axes in all_axes:
        unit_square(axes)
        draw_diagonal(axes, "Calibrated")
    return finish(figure, report, intervals=True)


def fss(report: Report) -> Figure:
    forecasts = forecasts_of(report)
    thresholds = dict.fromkeys(n.threshold for n in forecasts[0].scored.neighbourhoods or ())
    sign = with_signs(report.conventions.operator).strip()
    titles = [f"{sign} {value:g}{unit_suffix(report)}" for value in thresholds]
    titles, title = first_panels(titles, "Fractions skill score", "thresholds")
    figure, all_axes = panels(titles, title, "Window (cells)", "FSS")
    for forecast in forecasts:
        groups = groupby(forecast.scored.neighbourhoods or (), key=lambda each: each.threshold)
        for axes, (_, group) in zip(all_axes, groups, strict=False):
            entries = list(group)
            windows, scores = [n.window for n in entries], [n.scores["fss"] for n in entries]
            draw_estimates(axes, windows, scores, forecast.name, line_style(forecast.place))
            if forecast is forecasts[-1]:
                useful = entries[0].scores["fss_useful"].value or np.nan
                axes.axhline(useful, color=GUIDE, linestyle=":", linewidth=1, label="Useful")
                axes.set(xscale="log", ylim=(-0.02, 1.02))
                ticks = windows[:: len(windows) // 9 + 1]
                axes.set_xticks(ticks, list(map(str, ticks)))
                axes.xaxis.set_minor_locator(NullLocator())
                open_frame(axes)
    return finish(figure, report, intervals=True)
