"""The diagrams of events, which show each class against the rest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from hailodds.arrays import Floats
from hailodds.plots.layout import (
    LEGEND_ROW_IN,
    band_ends,
    event_panels,
    finish,
    floats,
    line_style,
    panels,
    shared_panels,
    single_panel,
    subtitle,
    with_ends,
)
from hailodds.plots.style import (
    COLOURS,
    FAINT,
    GUIDE,
    MARKERS,
    draw_diagonal,
    open_frame,
    plain,
    unit_square,
)
from hailodds.render.numbers import (
    UNNAMED,
    NamedEvents,
    NamedForecast,
    estimate,
    forecasts_of,
    named_events,
    number,
    times_observed,
    unit_suffix,
)
from hailodds.verification.results import BestCutoff, Event, Report, Score, Series

_FEW = 3  # forecasts, which leave room for detail
_ROC_MARKS = 9
_MAX_MARKED_BINS = 30
_RARE = 0.05
_PROBABILITY = "Forecast probability"
_DETECTION = "Probability of detection"
_COST_LOSS = "Cost ÷ loss"


def roc(report: Report) -> Figure:
    """One forecast's events share a panel. Several forecasts share a panel for each event."""
    labels = ("ROC", "False alarm rate", _DETECTION)
    if len(forecasts_of(report)) == 1:
        named, others, rest = _stand_out(report, "auc")
        figure, axes = single_panel(*labels, _with_legend(len(named) + 2))
        for (name, event), colour, marker in zip(named, COLOURS, MARKERS, strict=False):
            label = f"{plain(name, 36)}: AUC {estimate(event.scores['auc'])}"
            _draw_roc(axes, event, True, label=label, color=colour, marker=marker, ms=4.5, lw=1.6)
        for _, event in others:
            _draw_roc(axes, event, False, label=rest, color=FAINT, lw=0.7, zorder=1)
    else:
        figure, shared = shared_panels(report, *labels)
        for axes, events in shared:
            for forecast, event in events:
                label = _label(forecast, "AUC", event.scores["auc"], len(shared))
                style = line_style(forecast.place)
                _draw_roc(axes, event, len(events) <= _FEW, label=label, ms=4, lw=1.3, **style)
            if len(shared) > 1 and len(events) <= _FEW:
                subtitle(axes, "AUC " + ", ".join(number(e.scores["auc"].value) for _, e in events))
    for axes in figure.axes:
        unit_square(axes)
        draw_diagonal(axes, "No discrimination: AUC 0.5")
    return finish(figure, report, columns=1 if len(figure.axes) == 1 else 3, intervals=True)


def _draw_roc(axes: Axes, event: Event, error_bars: bool, **style: Any) -> None:
    assert event.roc is not None
    rate, pod = event.roc.false_alarm_rate, event.roc.pod
    x, y = floats(rate.value), floats(pod.value)
    marked = _spread_along(x + y)
    axes.plot(x, y, markevery=marked, **style)
    if error_bars:
        look: dict[str, Any] = {"color": style["color"], "linewidth": 0.8, "alpha": 0.7}
        axes.hlines(y[marked], *band_ends(rate)[:, marked], **look)
        axes.vlines(x[marked], *band_ends(pod)[:, marked], **look)


def _spread_along(distance: Floats) -> list[int]:
    """The inner points nearest to even steps along a curve whose length is 2."""
    if not np.isfinite(distance).all() or len(distance) < 3:
        return []
    steps = np.linspace(0, 2, _ROC_MARKS + 2)[1:-1]
    nearest = np.abs(distance[1:-1] - steps[:, None]).argmin(axis=1) + 1
    return sorted(set(nearest.tolist()))


def _stand_out(report: Report, score: str) -> tuple[NamedEvents, NamedEvents, str]:
    """The events that get a colour, the rest, and their label. Of many, the extremes get one."""
    events, name = named_events(report, report), forecasts_of(report)[0].name
    if len(events) == 1 and name != UNNAMED:
        events = [(f"{name} for {label}", event) for label, event in events]
    if len(events) <= len(COLOURS):
        return events, [], ""
    defined = [item for item in events if item[1].scores[score].value is not None]
    ranked = sorted(defined, key=lambda item: -(item[1].scores[score].value or 0))
    named = ranked[:2] + ranked[2:][-2:]
    others = [item for item in events if item[0] not in dict(named)]
    label = f"{len(others)} other classes (named: the highest and lowest {score.upper()})"
    return named, others, label


def _with_legend(rows: int) -> tuple[float, float]:
    return 5.6, 5.8 + LEGEND_ROW_IN * rows


def _label(forecast: NamedForecast, name: str, score: Score, panel_count: int) -> str:
    """Panels share one legend, so it can give a score only if there is one panel."""
    return plain(forecast.name, 30) + (f": {name} {estimate(score)}" if panel_count == 1 else "")


def performance(report: Report) -> Figure:
    """Roebber's (2009) diagram, with panels as in `roc`."""
    labels = ("Performance diagram", "Success ratio (1 − false alarm ratio)", _DETECTION)
    if len(forecasts_of(report)) == 1:
        named, others, rest = _stand_out(report, "csi")
        figure, axes = single_panel(*labels, _with_legend(len(named) + 4))
        for (name, event), colour, marker in zip(named, COLOURS, MARKERS, strict=False):
            _draw_performance(axes, event, _with_csi(name, event), color=colour, marker=marker)
        if others:
            x, y = (floats([e.scores[s].value for _, e in others]) for s in ("precision", "pod"))
            axes.plot(x, y, "o", color=GUIDE, ms=3, label=rest)
    else:
        figure, shared = shared_panels(report, *labels)
        for axes, events in shared:
            for (name, _, place), event in events:
                label = _with_csi(name, event) if len(shared) == 1 else plain(name, 30)
                _draw_performance(axes, event, label, **line_style(place))
    for axes in figure.axes:
        unit_square(axes)
        _draw_performance_guides(axes)
    return finish(figure, report, columns=1 if len(figure.axes) == 1 else 3, intervals=True)


def _with_csi(name: str, event: Event) -> str:
    reason = event.scores["pod"].undefined or event.scores["precision"].undefined
    return f"{plain(name, 36)}: {reason or 'CSI ' + estimate(event.scores['csi'])}"


def _draw_performance(axes: Axes, event: Event, label: str, **style: Any) -> None:
    (x, left, right), (y, bottom, top) = (with_ends(event.scores[s]) for s in ("precision", "pod"))
    style["linestyle"] = "none"
    axes.plot(x, y, **style, markersize=8, label=label, zorder=3)
    axes.hlines(y, left, right, color=style["color"], linewidth=1.2)
    axes.vlines(x, bottom, top, color=style["color"], linewidth=1.2)


def _draw_performance_guides(axes: Axes) -> None:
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


def attributes(report: Report) -> Figure:
    figure, shown = event_panels(report, "Attributes diagram", _PROBABILITY, "Relative frequency")
    for axes, _, event in shown:
        skill = "Brier skill" if event.reference_scores is None else "Skill over reference"
        _draw_attributes(axes, event)
        subtitle(axes, f"{skill} {estimate(event.scores['brier_skill'])}")
    return finish(figure, report, intervals=True)


def _draw_attributes(axes: Axes, event: Event) -> None:
    """Hsu and Murphy's (1986) diagram, with the refinement curve on the same axes."""
    assert event.reliability is not None
    assert event.refinement is not None
    unit_square(axes)
    _spread_low_probabilities(axes, event, "xy")
    base = event.reliability.climatology
    p = np.linspace(0, 1, 101) ** 2  # a straight line bends on a spread axis
    axes.fill(
        (0, base, base, 1, *p[::-1]),
        (0, 0, 1, 1, *(p[::-1] + base) / 2),
        color="#E3EEF6",
        linewidth=0,
        label="Adds skill",
    )
    draw_diagonal(axes, "Perfect reliability")
    axes.plot(p, (p + base) / 2, "--", color=GUIDE, lw=0.9, label="No skill")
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
        low, high = band_ends(band)[:, filled]
        axes.vlines(x, low, high, color=COLOURS[0], linewidth=1)
        # Where every resample agrees, as with a bin of one case, a bare point would look certain.
        if (bare := ~(high > low)).any():
            label = "Cases all alike: no interval"
            axes.plot(x[bare], y[bare], "o", color=COLOURS[0], mfc="white", ms=size, label=label)


def _spread_low_probabilities(axes: Axes, event: Event, which: str) -> None:
    """Where the bins are finer towards 0, so is the axis: it takes the square root."""
    assert event.refinement is not None
    widths = np.subtract(event.refinement.bin_high, event.refinement.bin_low)
    if widths[-1] > 5 * widths[0]:
        ticks = (0, 0.01, 0.05, 0.2, 0.5, 1)
        for name in which:
            getattr(axes, f"set_{name}scale")("function", functions=(_root, _square))
            getattr(axes, f"set_{name}ticks")(ticks, [f"{tick:g}" for tick in ticks])
            getattr(axes, f"set_{name}lim")(-0.0004, 1.04)


def _root(values: Any) -> Any:
    return np.sign(values) * np.sqrt(np.abs(values))


def _square(values: Any) -> Any:
    return values * np.abs(values)


def corp(report: Report) -> Figure:
    figure, shown = event_panels(
        report, "CORP reliability diagram", _PROBABILITY, "Relative frequency"
    )
    terms = {"MCB": "corp_miscalibration", "DSC": "corp_discrimination", "UNC": "brier_uncertainty"}
    for axes, _, event in shown:
        _draw_corp(axes, event)
        lines = (f"{term} {number(event.scores[name].value)}" for term, name in terms.items())
        subtitle(axes, ", ".join(lines))
    return finish(figure, report, columns=2 if len(shown) == 1 else 4, intervals=True)


def _draw_corp(axes: Axes, event: Event) -> None:
    """Dimitriadis, Gneiting and Jordan's (2021) isotonic reliability curve."""
    assert event.reliability is not None
    assert event.refinement is not None
    unit_square(axes)
    _spread_low_probabilities(axes, event, "xy")
    bins = event.refinement
    widths = np.subtract(bins.bin_high, bins.bin_low)
    widths[widths == 0] = 0.02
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
        low, high = band_ends(band)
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


def discrimination(report: Report) -> Figure:
    figure, shown = event_panels(
        report, "Discrimination diagram", _PROBABILITY, "Share of the observed class"
    )
    for axes, name, event in shown:
        _draw_discrimination(axes, event, name)
    top = 1.05 * max(axes.dataLim.ymax for axes, _, _ in shown)
    for axes, _, _ in shown:
        axes.set_ylim(-0.02 * top, top)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return finish(figure, report, columns=2 if len(shown) == 1 else 3)


def _draw_discrimination(axes: Axes, event: Event, name: str) -> None:
    """A curve for each observed class. Of too many to tell apart, only the event's stands out."""
    assert event.discrimination is not None
    unit_square(axes)
    _spread_low_probabilities(axes, event, "x")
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


def _bin_middles(event: Event) -> Floats:
    assert event.refinement is not None
    return np.add(event.refinement.bin_low, event.refinement.bin_high) / 2


def economic_value(report: Report) -> Figure:
    if len(forecasts_of(report)) > 1:
        return _economic_value_of_systems(report)
    figure, shown = event_panels(report, "Economic value", _COST_LOSS, "Relative value")
    for axes, _, event in shown:
        value = event.economic_value
        unit_square(axes)
        _cost_loss_axis(axes, event)
        for series, label, colour, style in (
            (value.potential, "At the best cutoff", COLOURS[2], "--"),
            (value.face_value, "Probabilities at face value", COLOURS[0], "-"),
            (value.yes_no, "The yes/no forecast", COLOURS[1], "-."),
        ):
            if series is not None:
                axes.plot(value.cost_loss, floats(series), style, color=colour, label=label)
        if best := value.best:
            _draw_best_value(axes, best, "black", f"Your cost ÷ loss, {best.cost_loss:g}")
        if reason := event.scores["peirce"].undefined:
            subtitle(axes, reason)
    has_interval = any(event.economic_value.best for _, _, event in shown)
    return finish(figure, report, columns=2, intervals=has_interval)


def _economic_value_of_systems(report: Report) -> Figure:
    of_probabilities = any(event.roc for event in forecasts_of(report)[0].scored.events.values())
    title = "Economic value" + (" at face value" if of_probabilities else "")
    figure, shared = shared_panels(report, title, _COST_LOSS, "Relative value")
    for axes, events in shared:
        unit_square(axes)
        _cost_loss_axis(axes, events[0][1])
        for forecast, event in events:
            value, label = event.economic_value, plain(forecast.name, 30)
            _curve(axes, value.cost_loss, value.face_value or value.yes_no, forecast, label)
            colour = line_style(forecast.place)["color"]
            if value.potential and len(events) <= _FEW:
                best, potential = f"{label} at the best cutoff", floats(value.potential)
                axes.plot(value.cost_loss, potential, ":", color=colour, lw=1, label=best)
            if value.best:
                _draw_best_value(axes, value.best, colour, "")
    return finish(figure, report)


def _draw_best_value(axes: Axes, best: BestCutoff, colour: str, label: str) -> None:
    value, low, high = with_ends(best.value)
    axes.plot(best.cost_loss, value, "o", color=colour, label=label)
    axes.vlines(best.cost_loss, low, high, color=colour, linewidth=1)


def _cost_loss_axis(axes: Axes, event: Event) -> None:
    if 0 < times_observed(event) < _RARE * sum(dict(event.table).values()):
        # A rare event has value only at small ratios, which a linear axis would crush.
        axes.set(xscale="log", xlim=(event.economic_value.cost_loss[0], 1))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}"))
        axes.xaxis.set_minor_locator(NullLocator())


def _curve(axes: Axes, x: list[float], y: Series, forecast: NamedForecast, label: str) -> None:
    marks = (3 * (forecast.place or 0) % 12, 12)  # staggered, so that markers hide few others
    style = line_style(forecast.place)
    axes.plot(x, floats(y), **style, markevery=marks, markersize=4, linewidth=1.3, label=label)


def murphy(report: Report) -> Figure:
    """Ehm, Gneiting, Jordan and Krüger's (2016) diagram: of events, or else of values."""
    forecasts, title, loss = forecasts_of(report), "Murphy diagram", "Mean elementary score"
    if any(event.murphy for event in forecasts[0].scored.events.values()):
        figure, shared = shared_panels(report, title, _COST_LOSS, loss)
        for axes, events in shared:
            _cost_loss_axis(axes, events[0][1])
            for forecast, event in events:
                assert event.murphy is not None
                label = _label(forecast, "Brier", event.scores["brier"], len(shared))
                _curve(axes, event.murphy.threshold, event.murphy.score, forecast, label)
    else:
        figure, (axes,) = panels([""], title, f"Threshold{unit_suffix(report)}", loss)
        for forecast in forecasts:
            if curve := forecast.scored.murphy:
                label = _label(forecast, "MSE", forecast.scored.scores["mse"], 1)
                _curve(axes, curve.threshold, curve.score, forecast, label)
    for axes in figure.axes:
        open_frame(axes)
        axes.set_ylim(bottom=0)
    is_one = len(figure.axes) == 1
    return finish(figure, report, columns=1 if is_one else 3, intervals=is_one)
