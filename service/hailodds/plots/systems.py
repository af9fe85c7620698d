"""The diagrams that compare systems and strata."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hailodds.arrays import as_number
from hailodds.errors import InputError, quote
from hailodds.options import suggestion
from hailodds.plots.layout import (
    MAX_PANELS,
    draw_estimates,
    finish,
    first_panels,
    line_style,
    panels,
    with_ends,
)
from hailodds.plots.style import GUIDE, new_figure, open_frame, plain
from hailodds.render.numbers import (
    forecasts_of,
    headlines,
    named_parts,
    strata_heading,
)
from hailodds.render.score_tables import scorecard_of
from hailodds.verification.results import Report, Score
from hailodds.verification.scores import SCORES

_MOST_NAMED_STRATA = 30
_WORSE_UNCLEAR_BETTER = ListedColormap(["#F6C9A8", "#F0F0F0", "#A9D2EC"])


def ranking(report: Report) -> Figure:
    ranks, score = report.ranking or [], SCORES[report.ranked_by or ""]
    best, places = ranks[0].system, {each.name: each.place for each in forecasts_of(report)}
    figure = new_figure(8, 2.1 + 0.3 * len(ranks))
    figure.suptitle(f"Ranking: {score.label} ({score.better} is better)", fontsize=12)
    own, paired = figure.subplots(1, 2, sharey=True)
    behind = {pair.second: pair for pair in report.comparisons or () if pair.first == best}
    for row, rank in enumerate(ranks):
        style = line_style(places[rank.system]) | {"linestyle": "none"}
        _draw_across(own, row, rank.score, 1, style)
        if pair := behind.get(rank.system):
            filling = {} if pair.better else {"mfc": "white"}
            _draw_across(paired, row, pair.difference, -1, style | filling)
    paired.axvline(0, color=GUIDE, linewidth=0.9)
    own.set_yticks(range(len(ranks)), [plain(rank.system, 28) for rank in ranks])
    own.set(xlabel=score.name, ylim=(len(ranks) - 0.5, -0.5))
    paired.set_xlabel(f"Minus {plain(best, 28)}\n(filled: clearly worse)")
    for axes in (own, paired):
        open_frame(axes)
        axes.xaxis.set_major_locator(MaxNLocator(5))
    return finish(figure, report, intervals=True)


def _draw_across(axes: Axes, row: int, score: Score, sign: int, style: dict[str, Any]) -> None:
    value, low, high = sign * with_ends(score)
    axes.hlines(row, low, high, color=style["color"], linewidth=1.3)
    axes.plot(value, row, **style)


class _Point(NamedTuple):
    panel: str
    line: str
    place: int | None
    x: str
    score: Score


def strata(report: Report, name: str | None = None) -> Figure:
    """Along the first column of `by` that holds numbers, or else along whole strata."""
    parts = named_parts(forecasts_of(report)[0].scored, report)
    offered = list(dict.fromkeys(score for _, part in parts for score in part.scores))
    name = name or report.ranked_by or headlines(offered)[0]
    if name not in offered:
        raise InputError(f"there is no score {quote(name)}; {suggestion(name, offered)}", "score")
    labels = {
        stratum: report.sources.strata.get(stratum, [stratum]) for stratum in report.strata or ()
    }
    is_numeric = [
        None not in map(as_number, column) for column in zip(*labels.values(), strict=True)
    ]
    along = is_numeric.index(True) if any(is_numeric) else None
    points = list(_points(report, name, labels, along))
    titles = list(dict.fromkeys(point.panel for point in points))
    titles, title = first_panels(titles, SCORES[name].label, "panels")
    columns = report.sources.columns.get("by", [])
    heading = columns[along] if along is not None and columns else strata_heading(report)
    figure, all_axes = panels(titles, title, plain(heading), name)
    if len(all_axes) == 1:
        figure.set_size_inches(7.2, 5)
    for axes, panel in zip(all_axes, titles, strict=True):
        _draw_lines(axes, [point for point in points if point.panel == panel], along is not None)
    return finish(figure, report, intervals=True, pooled=False)


def _points(
    report: Report, name: str, labels: dict[str, list[str]], along: int | None
) -> Iterator[_Point]:
    """One forecast has a line for each label of the other columns, and several have a panel."""
    forecasts, lines = forecasts_of(report), dict[str, int]()
    for forecast in forecasts:
        own = (report.systems or {}).get(
            forecasts[0].name if forecast.place is None else forecast.name
        )
        for stratum, sample in ((own or report).strata or {}).items():
            x = stratum if along is None else labels[stratum][along]
            rest = "" if along is None else " ".join(np.delete(labels[stratum], along))
            having = [
                (label, part) for label, part in named_parts(sample, report) if name in part.scores
            ]
            for label, part in [each for each in having if not each[0]] or having:
                scores = part.reference_scores if forecast.place is None else part.scores
                if not scores or name not in scores:
                    continue
                if len(forecasts) == 1 and rest:
                    yield _Point(label, rest, lines.setdefault(rest, len(lines)), x, scores[name])
                else:
                    panel = ": ".join(filter(None, [rest, label]))
                    yield _Point(panel, forecast.name, forecast.place, x, scores[name])


def _draw_lines(axes: Axes, points: list[_Point], is_numeric: bool) -> None:
    names = list(dict.fromkeys(point.x for point in points))
    places = {name: float(name) if is_numeric else at for at, name in enumerate(names)}
    lines = list(dict.fromkeys((point.line, point.place) for point in points))
    step = min(np.diff(np.unique(list(places.values()))), default=1)
    for index, (line, place) in enumerate(lines):
        own = sorted(
            (p for p in points if (p.line, p.place) == (line, place)), key=lambda p: places[p.x]
        )
        aside = (index - (len(lines) - 1) / 2) * step * min(0.08, 0.5 / len(lines))
        x = [places[point.x] + aside for point in own]
        style = line_style(place) | ({} if is_numeric else {"linestyle": "none"})
        draw_estimates(axes, x, [point.score for point in own], line, style)
    if not is_numeric:
        shown = names[:: len(names) // _MOST_NAMED_STRATA + 1]
        turn: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, shown)) > 30 else {}
        axes.set_xticks([places[name] for name in shown], [plain(n, 24) for n in shown], **turn)
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif len(names) <= MAX_PANELS:
        axes.set_xticks(list(places.values()), names)
    open_frame(axes)


def scorecard(report: Report) -> Figure:
    card = scorecard_of(report)
    assert card is not None
    rows, columns = len(card.rows), len(card.columns)
    figure = new_figure(max(2.2 + 0.95 * columns, 6), 2.1 + 0.24 * rows)
    figure.suptitle(f"Scorecard: {plain(card.title, 56)}", fontsize=12)
    axes = figure.subplots()
    verdicts = [[cell.verdict or 0 for cell in cells] for _, cells in card.rows]
    axes.pcolormesh(verdicts, cmap=_WORSE_UNCLEAR_BETTER, vmin=-1, vmax=1, edgecolor="white", lw=1)
    for row, (_, cells) in enumerate(card.rows):
        for column, cell in enumerate(cells):
            text = axes.text(column + 0.5, row + 0.5, str(cell), ha="center", va="center", size=8)
            text.set_in_layout(False)
    room = max(14, 60 // columns)
    headings = [
        "\n".join(plain(part, room) for part in name.split(": ", 1)) for name in card.columns
    ]
    axes.set_xticks(np.arange(columns) + 0.5, headings)
    axes.set_yticks(np.arange(rows) + 0.5, [plain(name, 28) for name, _ in card.rows])
    axes.tick_params(length=0, labelsize=8.5, labeltop=True, labelbottom=False)
    axes.set_ylabel(plain(strata_heading(report)))
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.set_xlabel("▲ clearly better    ▼ clearly worse", fontsize=9)
    return finish(figure, report, intervals=True, pooled=False)
