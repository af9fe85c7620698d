"""The diagrams of ensembles, quantiles and fields."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from hailodds.reports.curves import draw_diagonal, floats
from hailodds.reports.drawing import COLOURS, GUIDE, plain, unit_square
from hailodds.reports.layout import MAX_PANELS, finish, line_style, open_frame, panels, subtitle
from hailodds.reports.naming import forecasts_of
from hailodds.reports.wording import estimate, unit_suffix
from hailodds.verification.results import Report, Score


def draw_estimates(
    axes: Axes,
    x: Sequence[float],
    scores: Sequence[Score],
    place: int | None,
    label: str,
    *,
    joined: bool = True,
) -> None:
    """Scores with their intervals, in the style of the forecast at that place."""
    style = line_style(place)
    if not joined:
        style["linestyle"] = "none"
    value, low, high = (
        floats([getattr(s, end) for s in scores]) for end in ("value", "low", "high")
    )
    axes.plot(x, value, **style, markersize=4.5, linewidth=1.3, label=plain(label, 40))
    axes.vlines(x, low, high, color=style["color"], linewidth=0.9, alpha=0.7)


def rank_histogram(report: Report) -> Figure:
    forecasts = forecasts_of(report)
    names = [forecast.name for forecast in forecasts]
    figure, all_axes = panels(names, "Rank histogram", "Rank of the observation", "Share of cases")
    for axes, forecast in zip(all_axes, forecasts, strict=True):
        band = forecast.scored.rank_histogram
        assert band is not None
        ranks = np.arange(1, len(band.value) + 1)
        axes.bar(ranks, floats(band.value), 0.9, color=COLOURS[5], linewidth=0)
        if band.low:
            axes.vlines(ranks, floats(band.low), floats(band.high), color=COLOURS[0], linewidth=1)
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
        axes.plot(levels, floats(band.value), **style, ms=4.5, lw=1.3, label=plain(name, 40))
        axes.fill_between(
            levels, floats(curve.below.value), floats(band.value), color=colour, alpha=0.15, lw=0
        )
        if band.low:
            axes.vlines(
                levels, floats(band.low), floats(band.high), color=colour, lw=0.9, alpha=0.7
            )
        if intervals := scored.coverage:
            shares = [interval.scores["coverage"] for interval in intervals]
            draw_estimates(all_axes[1], [each.nominal for each in intervals], shares, place, name)
    for axes in all_axes:
        unit_square(axes)
        draw_diagonal(axes, "Calibrated")
    return finish(figure, report, intervals=True)


def fss(report: Report) -> Figure:
    forecasts, title = forecasts_of(report), "Fractions skill score"
    thresholds = list(dict.fromkeys(n.threshold for n in forecasts[0].scored.neighbourhoods or ()))
    if len(thresholds) > MAX_PANELS:
        title += f": the first {MAX_PANELS} of {len(thresholds)} thresholds"
    sign = report.conventions.operator.replace(">=", "≥").replace("<=", "≤")
    titles = [f"{sign} {value:g}{unit_suffix(report)}" for value in thresholds[:MAX_PANELS]]
    figure, all_axes = panels(titles, title, "Window (cells)", "FSS")
    for forecast in forecasts:
        groups = groupby(forecast.scored.neighbourhoods or (), key=lambda each: each.threshold)
        for axes, (_, group) in zip(all_axes, groups, strict=False):
            entries = list(group)
            windows, scores = [n.window for n in entries], [n.scores["fss"] for n in entries]
            draw_estimates(axes, windows, scores, forecast.place, forecast.name)
            if forecast is forecasts[-1]:
                useful = entries[0].scores["fss_useful"].value or np.nan
                axes.axhline(useful, color=GUIDE, linestyle=":", linewidth=1, label="Useful")
                axes.set(xscale="log", ylim=(-0.02, 1.02))
                ticks = windows[:: len(windows) // 9 + 1]
                axes.set_xticks(ticks, list(map(str, ticks)))
                axes.xaxis.set_minor_locator(NullLocator())
                open_frame(axes)
    return finish(figure, report, intervals=True)
