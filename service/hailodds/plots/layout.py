"""What the diagrams share: panels, error bars, each forecast's look, and the legend."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hailodds.arrays import Floats
from hailodds.plots.style import COLOURS, GUIDE, MARKERS, new_figure, plain
from hailodds.render.numbers import (
    UNNAMED,
    NamedForecast,
    forecasts_of,
    has_intervals,
    interval_name,
    named_events,
    sample_size,
    times_observed,
)
from hailodds.verification.results import Band, Event, Report, Score, Series

LEGEND_ROW_IN = 0.19
MAX_PANELS = 12
_MAX_SYSTEM_PANELS = 24


def single_panel(
    title: str, xlabel: str, ylabel: str, size_in: tuple[float, float] = (5.6, 5.8)
) -> tuple[Figure, Axes]:
    figure = new_figure(*size_in)
    axes = figure.subplots()
    axes.set_title(title, fontsize=12)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return figure, axes


def panels(
    titles: Sequence[str], title: str, xlabel: str, ylabel: str, *, across: int | None = None
) -> tuple[Figure, list[Axes]]:
    """A grid of titled panels, with `across` in a row if that many fit."""
    count = len(titles)
    columns = 2 if count == 4 else min(count, 3 if count <= 9 else 4)
    columns = across if across and 1 < across <= 4 else columns
    rows = math.ceil(count / columns)
    side_in = {1: 4.9, 2: 3.6, 3: 3.0, 4: 2.6}[columns]
    figure = new_figure(columns * side_in + 0.7, rows * (side_in + 0.15) + 1.2)
    figure.suptitle(title, fontsize=12)
    for index, name in enumerate(titles):
        axes = figure.add_subplot(rows, columns, index + 1)
        # An explicit height spares matplotlib from measuring every tick to place the title.
        axes.set_title(plain(name, int(side_in * 11)), fontsize=10, y=1)
        axes.tick_params(labelsize=9)
        if index % columns == 0:
            axes.set_ylabel(ylabel)
        if index + columns >= count:
            axes.set_xlabel(xlabel)
    return figure, figure.axes


def first_panels(titles: list[str], title: str, noun: str) -> tuple[list[str], str]:
    """As many panels as can be read, and a title that tells if there are more."""
    if len(titles) > MAX_PANELS:
        title += f": the first {MAX_PANELS} of {len(titles)} {noun}"
    return titles[:MAX_PANELS], title


def _commonest(report: Report, most: int, title: str) -> tuple[list[str], str]:
    """The names of the events or, where they are too many to read, of the commonest."""
    events = named_events(forecasts_of(report)[0].scored, report)
    if len(events) > most:
        title += f": the {most} most observed of {len(events)} classes"
    ranked = sorted(events, key=lambda item: -times_observed(item[1]))[:most]
    return [name for name, _ in events if name in dict(ranked)], title


def event_panels(
    report: Report, title: str, xlabel: str, ylabel: str
) -> tuple[Figure, list[tuple[Axes, str, Event]]]:
    """A panel for each event of each forecast."""
    forecasts = forecasts_of(report)
    most = MAX_PANELS if len(forecasts) == 1 else max(_MAX_SYSTEM_PANELS // len(forecasts), 1)
    names, title = _commonest(report, most, title)
    shown = [
        (forecast, name, event)
        for forecast in forecasts
        for name, event in named_events(forecast.scored, report)
        if name in names
    ]
    if len(names) == 1 < len(forecasts):
        title, titles = f"{title}: {plain(names[0])}", [forecast.name for forecast, _, _ in shown]
    else:
        is_named = len(forecasts) > 1 or (len(names) == 1 and forecasts[0].name != UNNAMED)
        titles = [f"{forecast.name}: {name}" if is_named else name for forecast, name, _ in shown]
    across = len(names) if len(forecasts) > 1 else None
    figure, all_axes = panels(titles, title, xlabel, ylabel, across=across)
    return figure, [(axes, *each[1:]) for axes, each in zip(all_axes, shown, strict=True)]


def shared_panels(
    report: Report, title: str, xlabel: str, ylabel: str
) -> tuple[Figure, list[tuple[Axes, list[tuple[NamedForecast, Event]]]]]:
    """A panel for each event, which all the forecasts share."""
    names, title = _commonest(report, MAX_PANELS, title)
    figure, all_axes = panels(names, title, xlabel, ylabel)
    events = [(each, dict(named_events(each.scored, report))) for each in forecasts_of(report)]
    return figure, [
        (axes, [(forecast, own[name]) for forecast, own in events if name in own])
        for axes, name in zip(all_axes, names, strict=True)
    ]


def line_style(place: int | None) -> dict[str, Any]:
    """A forecast looks the same in every diagram. The reference, at no place, is black."""
    if place is None:
        return {"color": "black", "marker": "o", "mfc": "white", "linestyle": "--"}
    lap, colour = divmod(place, len(COLOURS) - 1)
    return {
        "color": COLOURS[colour],
        "marker": MARKERS[place % len(MARKERS)],
        "linestyle": ("-", "-.", ":")[lap % 3],
    }


def floats(series: Series) -> Floats:
    """Null becomes NaN, which matplotlib leaves out."""
    return np.array(series, dtype=np.float64)


def with_ends(score: Score) -> Floats:
    """The value, and the low and high ends of its interval."""
    return floats([score.value, score.low, score.high])


def band_ends(band: Band) -> Floats:
    """The low ends and the high ends. Without resamples they are NaN, so nothing is drawn."""
    return np.array([floats(end or [None] * len(band.value)) for end in (band.low, band.high)])


def draw_estimates(
    axes: Axes, x: Sequence[float], scores: Sequence[Score], label: str, style: dict[str, Any]
) -> None:
    value, low, high = np.transpose([with_ends(score) for score in scores])
    axes.plot(x, value, **style, markersize=4.5, linewidth=1.3, label=plain(label))
    axes.vlines(x, low, high, color=style["color"], linewidth=0.9, alpha=0.7)


def subtitle(axes: Axes, text: str) -> None:
    """A line of scores between the title and the plot, where it hides no data."""
    title = axes.title
    axes.set_title(title.get_text(), fontsize=title.get_fontsize(), y=1, pad=16)
    note = axes.text(0.5, 1.01, text, transform=axes.transAxes, ha="center", va="bottom", size=8)
    note.set_in_layout(False)


def finish(
    figure: Figure,
    report: Report,
    *,
    columns: int = 3,
    intervals: bool = False,
    pooled: bool = True,
) -> Figure:
    """Add one legend for all panels, headed by the sample size and what the error bars mean."""
    entries: dict[tuple[str, str], Artist] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            # Two long names may be cut to the same label; their colours keep them apart.
            entries[label, str(handle.get_color()) if isinstance(handle, Line2D) else ""] = handle
    basis = sample_size(report)
    if report.strata and pooled:
        basis += ", strata pooled"
    if intervals and has_intervals(report):
        basis += f"; {interval_name(report)}s from {report.conventions.resamples:,} resamples"
    if not entries:
        figure.supxlabel(basis, fontsize=8, color=GUIDE)
        return figure
    spare_rows = math.ceil(len(entries) / columns) - 2
    if figure.get_suptitle() and spare_rows > 0:
        figure.set_figheight(figure.get_figheight() + LEGEND_ROW_IN * spare_rows)
    legend = figure.legend(
        entries.values(),
        [label for label, _ in entries],
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=8.5,
        title=basis,
        title_fontsize=8,
    )
    legend.get_title().set_color(GUIDE)
    return figure
