"""One event's curves, drawn on axes that the caller owns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, NullLocator

from hailodds.arrays import Floats
from hailodds.plots.style import COLOURS, FAINT, GUIDE, MARKERS, plain, unit_square
from hailodds.render.numbers import estimate, times_observed
from hailodds.verification.results import BestCutoff, Event, Scores, Series

_ROC_ERROR_BARS = 9
_MAX_MARKED_BINS = 30
_RARE = 0.05


def floats(series: Series | None, size: int = 0) -> Floats:
    """Null becomes NaN, which matplotlib leaves out."""
    return np.full(size, np.nan) if series is None else np.array(series, dtype=np.float64)


def draw_roc(axes: Axes, event: Event, label: str, colour: str) -> None:
    """The curve with error bars at a few cutoffs. Its legend entry is `label` and the AUC."""
    assert event.roc is not None
    x, y = floats(event.roc.false_alarm_rate.value), floats(event.roc.pod.value)
    axes.plot(
        x,
        y,
        color=colour,
        marker=MARKERS[COLOURS.index(colour)] if colour in COLOURS else "o",
        markevery=spread_along(x + y),
        markersize=4.5,
        linewidth=1.6,
        label=f"{plain(label, 36)}: AUC {estimate(event.scores['auc'])}",
    )
    draw_roc_bars(axes, event, colour)


def draw_roc_bars(axes: Axes, event: Event, colour: str) -> None:
    assert event.roc is not None
    rate, pod = event.roc.false_alarm_rate, event.roc.pod
    x, y = floats(rate.value), floats(pod.value)
    marked = spread_along(x + y)
    if rate.low and pod.low:
        left, right, bottom, top = (
            floats(bound)[marked] for bound in (rate.low, rate.high, pod.low, pod.high)
        )
        axes.hlines(y[marked], left, right, color=colour, linewidth=0.8, alpha=0.7)
        axes.vlines(x[marked], bottom, top, color=colour, linewidth=0.8, alpha=0.7)


def spread_along(distance: Floats) -> list[int]:
    """The inner points nearest to even steps along a curve whose length is 2."""
    if not np.isfinite(distance).all() or len(distance) < 3:
        return []
    steps = np.linspace(0, 2, _ROC_ERROR_BARS + 2)[1:-1]
    nearest = np.abs(distance[1:-1] - steps[:, None]).argmin(axis=1) + 1
    return sorted(set(nearest.tolist()))


def draw_diagonal(axes: Axes, label: str) -> None:
    axes.plot((0, 1), (0, 1), color=GUIDE, linewidth=0.9, label=label, zorder=1.5)


def draw_attributes(axes: Axes, event: Event) -> None:
    """Hsu and Murphy's (1986) diagram, with the refinement curve on the same axes."""
    assert event.reliability is not None
    assert event.refinement is not None
    unit_square(axes)
    base = event.reliability.climatology
    axes.fill(
        (0, base, base, 1, 1, 0),
        (0, 0, 1, 1, (1 + base) / 2, base / 2),
        color="#E3EEF6",
        linewidth=0,
        label="Adds skill",
    )
    draw_diagonal(axes, "Perfect reliability")
    axes.plot((0, 1), (base / 2, (1 + base) / 2), "--", color=GUIDE, lw=0.9, label="No skill")
    axes.plot(
        (0, 1, np.nan, base, base),
        (base, base, np.nan, 0, 1),
        ":",
        linewidth=1,
        color=GUIDE,
        label="Climatology",
    )
    forecast = floats(event.reliability.mean_forecast)
    filled = np.isfinite(forecast)
    size = 4.5 if filled.sum() <= _MAX_MARKED_BINS else 1.5
    axes.plot(
        np.where(filled, forecast, _bin_middles(event)),
        event.refinement.frequency,
        "s-.",
        color=COLOURS[1],
        markerfacecolor="white",
        markersize=size - 1,
        linewidth=1,
        label="Share of forecasts",
    )
    band = event.reliability.observed_frequency
    x, y = forecast[filled], floats(band.value)[filled]
    axes.plot(x, y, "o-", color=COLOURS[0], markersize=size, label="Observed frequency")
    if band.low:
        low, high = floats(band.low)[filled], floats(band.high)[filled]
        axes.vlines(x, low, high, color=COLOURS[0], linewidth=1)
        # Where every resample agrees, as with a bin of one case, a bare point would look certain.
        if (bare := ~(high > low)).any():
            label = "Cases all alike: no interval"
            axes.plot(x[bare], y[bare], "o", color=COLOURS[0], mfc="white", ms=size, label=label)


def draw_corp(axes: Axes, event: Event) -> None:
    """Dimitriadis, Gneiting and Jordan's (2021) isotonic reliability curve."""
    assert event.reliability is not None
    assert event.refinement is not None
    unit_square(axes)
    bins = event.refinement
    widths = np.maximum(np.subtract(bins.bin_high, bins.bin_low), 0.02)
    axes.bar(
        _bin_middles(event),
        bins.frequency,
        widths,
        color="#DDDDDD",
        edgecolor="white",
        linewidth=0.5,
        zorder=0.5,
        label="Share of forecasts",
    )
    draw_diagonal(axes, "Perfect reliability")
    curve = event.reliability.isotonic
    band = curve.observed_frequency
    if band.low:
        low, high = floats(band.low), floats(band.high)
        axes.fill_between(
            curve.forecast, low, high, color=COLOURS[0], alpha=0.2, linewidth=0, label="Interval"
        )
    axes.plot(
        curve.forecast,
        floats(band.value),
        "o-" if len(curve.forecast) <= _MAX_MARKED_BINS else "-",
        color=COLOURS[0],
        markersize=4,
        label="Isotonic fit",
    )


def draw_discrimination(axes: Axes, event: Event, name: str) -> None:
    """A curve for each observed class. Of too many to tell apart, only the event's stands out."""
    assert event.discrimination is not None
    unit_square(axes)
    x = _bin_middles(event)
    if len(event.discrimination) > len(COLOURS):
        others = [floats(row) for other, row in event.discrimination.items() if other != name]
        lines = [np.column_stack([x, shares]) for shares in others]
        axes.add_collection(
            LineCollection(lines, color=FAINT, linewidth=0.7, label="Observed: each other class")
        )
        own = floats(event.discrimination[name])
        axes.plot(x, own, "o-", color=COLOURS[0], markersize=3, label="Observed: this class")
        return
    # An event that is no class, such as significant hail, takes colours that no class has.
    offset = 0 if name in event.discrimination else -len(event.discrimination)
    for index, (observed, shares) in enumerate(event.discrimination.items(), offset):
        axes.plot(
            x,
            floats(shares),
            color=COLOURS[index],
            marker=MARKERS[index],
            markersize=4 if len(x) <= _MAX_MARKED_BINS else 0,
            linewidth=1.3,
            label=f"Observed: {plain(observed, 22)}",
        )


def cost_loss_axis(axes: Axes, event: Event) -> None:
    if 0 < times_observed(event) < _RARE * sum(dict(event.table).values()):
        # A rare event has value only at small ratios, which a linear axis would crush.
        axes.set(xscale="log", xlim=(event.economic_value.cost_loss[0], 1))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}"))
        axes.xaxis.set_minor_locator(NullLocator())


def draw_economic_value(axes: Axes, event: Event) -> None:
    value = event.economic_value
    unit_square(axes)
    cost_loss_axis(axes, event)
    for series, label, colour, style in (
        (value.potential, "At the best cutoff", COLOURS[2], "--"),
        (value.face_value, "Probabilities at face value", COLOURS[0], "-"),
        (value.yes_no, "The yes/no forecast", COLOURS[1], "-."),
    ):
        if series is not None:
            axes.plot(value.cost_loss, floats(series), style, color=colour, label=label)
    if value.best:
        draw_best_value(axes, value.best, "black", f"Your cost ÷ loss, {value.best.cost_loss:g}")


def draw_best_value(axes: Axes, best: BestCutoff, colour: str, label: str) -> None:
    value, low, high = floats([best.value.value, best.value.low, best.value.high])
    axes.plot(best.cost_loss, value, "o", color=colour, label=label)
    axes.vlines(best.cost_loss, low, high, color=colour, linewidth=1)


def _bin_middles(event: Event) -> Floats:
    assert event.refinement is not None
    return np.add(event.refinement.bin_low, event.refinement.bin_high) / 2


SUCCESS_RATIO = "Success ratio (1 − false alarm ratio)"


def csi_label(name: str, event: Event) -> str:
    reason = event.scores["pod"].undefined or event.scores["precision"].undefined
    return f"{plain(name, 36)}: {reason or 'CSI ' + estimate(event.scores['csi'])}"


def draw_performance(axes: Axes, event: Event, label: str, **style: Any) -> None:
    x, y = performance_place(event.scores)
    style["linestyle"] = "none"
    axes.plot(x, y, **style, markersize=8, label=label, zorder=3)
    across, up = event.scores["precision"], event.scores["pod"]
    axes.hlines(y, *floats([across.low, across.high]), color=style["color"], linewidth=1.2)
    axes.vlines(x, *floats([up.low, up.high]), color=style["color"], linewidth=1.2)


def performance_place(scores: Scores) -> tuple[float, float]:
    x, y = floats([scores["precision"].value, scores["pod"].value])
    return x, y


def draw_performance_guides(axes: Axes) -> None:
    for csi in np.arange(1, 10) / 10:
        success = np.geomspace(csi, 1, 40)
        pod = 1 / (1 / csi + 1 - 1 / success)
        axes.plot(success, pod, color=FAINT, lw=0.7, zorder=1, label="Critical success index (CSI)")
        axes.text(0.995, csi + 0.008, f"{csi:g}", color=GUIDE, fontsize=7, ha="right")
    for bias in (0.25, 0.5, 1, 2, 4):
        x, y = min(1, 1 / bias), min(1, bias)
        axes.plot((0, x), (0, y), "--", color=GUIDE, lw=0.6, zorder=1, label="Frequency bias")
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        text = f"×{bias:g}"
        axes.text(0.9 * x, 0.9 * y, text, color=GUIDE, size=7, ha="center", va="center", bbox=box)
