"""The diagrams that lay every system, and the reference, over each other."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hailodds.reports.curves import (
    cost_loss_axis,
    draw_best_value,
    draw_diagonal,
    draw_roc_bars,
    floats,
    spread_along,
)
from hailodds.reports.drawing import plain, unit_square
from hailodds.reports.layout import finish, line_style, open_frame, panels, shared_panels, subtitle
from hailodds.reports.naming import NamedForecast, forecasts_of
from hailodds.reports.performance import (
    SUCCESS_RATIO,
    csi_label,
    draw_performance,
    draw_performance_guides,
)
from hailodds.reports.wording import estimate, number, unit_suffix
from hailodds.verification.curves import Series
from hailodds.verification.results import Report, Score

_FEW = 3  # forecasts, which leave room for detail
_DETECTION = "Probability of detection"


def _label(forecast: NamedForecast, name: str, score: Score, panel_count: int) -> str:
    """Panels share one legend, so it can give a score only if there is one panel."""
    return plain(forecast.name, 30) + (f": {name} {estimate(score)}" if panel_count == 1 else "")


def _curve(axes: Axes, x: list[float], y: Series, forecast: NamedForecast, label: str) -> None:
    marks = (3 * (forecast.place or 0) % 12, 12)  # staggered, so that markers hide few others
    style = line_style(forecast.place)
    axes.plot(x, floats(y), **style, markevery=marks, markersize=4, linewidth=1.3, label=label)


def roc(report: Report) -> Figure:
    figure, shared = shared_panels(report, "ROC", "False alarm rate", _DETECTION)
    for axes, events in shared:
        unit_square(axes)
        for forecast, event in events:
            assert event.roc is not None
            x, y = floats(event.roc.false_alarm_rate.value), floats(event.roc.pod.value)
            label = _label(forecast, "AUC", event.scores["auc"], len(shared))
            style = line_style(forecast.place)
            axes.plot(x, y, **style, markevery=spread_along(x + y), ms=4, lw=1.3, label=label)
            if len(events) <= _FEW:
                draw_roc_bars(axes, event, style["color"])
        if len(shared) > 1 and len(events) <= _FEW:
            subtitle(axes, "AUC " + ", ".join(number(e.scores["auc"].value) for _, e in events))
        draw_diagonal(axes, "No discrimination: AUC 0.5")
    return finish(figure, report, columns=1 if len(shared) == 1 else 3, intervals=True)


def performance(report: Report) -> Figure:
    figure, shared = shared_panels(report, "Performance diagram", SUCCESS_RATIO, _DETECTION)
    for axes, events in shared:
        unit_square(axes)
        for forecast, event in events:
            label = (
                csi_label(forecast.name, event) if len(shared) == 1 else plain(forecast.name, 30)
            )
            draw_performance(axes, event, label, **line_style(forecast.place))
        draw_performance_guides(axes)
    return finish(figure, report, columns=1 if len(shared) == 1 else 3, intervals=True)


def economic_value(report: Report) -> Figure:
    of_probabilities = any(event.roc for event in forecasts_of(report)[0].scored.events.values())
    title = "Economic value" + (" at face value" if of_probabilities else "")
    figure, shared = shared_panels(report, title, "Cost ÷ loss", "Relative value")
    for axes, events in shared:
        unit_square(axes)
        cost_loss_axis(axes, events[0][1])
        for forecast, event in events:
            value, label = event.economic_value, plain(forecast.name, 30)
            _curve(axes, value.cost_loss, value.face_value or value.yes_no, forecast, label)
            colour = line_style(forecast.place)["color"]
            if value.potential and len(events) <= _FEW:
                best = f"{label} at the best cutoff"
                axes.plot(
                    value.cost_loss, floats(value.potential), ":", color=colour, lw=1, label=best
                )
            if value.best:
                draw_best_value(axes, value.best, colour, "")
    return finish(figure, report)


def murphy(report: Report) -> Figure:
    """Ehm, Gneiting, Jordan and Krüger's (2016) diagram: of events, or else of values."""
    forecasts, title, loss = forecasts_of(report), "Murphy diagram", "Mean elementary score"
    if any(event.murphy for event in forecasts[0].scored.events.values()):
        figure, shared = shared_panels(report, title, "Cost ÷ loss", loss)
        for axes, events in shared:
            cost_loss_axis(axes, events[0][1])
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
