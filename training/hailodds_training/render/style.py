"""What the reports share."""

import math
from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.table import Table

from hailodds.plots.style import COLOURS, figure_bytes, new_figure
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.terminal import printable


def panels(count: int = 1, *, shared: bool = True) -> tuple[Figure, list[Axes]]:
    """A row of axes, by default on one scale."""
    figure = new_figure(1.2 + 4.2 * count, 4.2)
    row = list(figure.subplots(1, count, sharey=shared, squeeze=False)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def legend_below(figure: Figure) -> None:
    columns = int(figure.get_figwidth() // 1.7)
    figure.legend(loc="outside lower center", ncols=columns, fontsize=9, frameon=False)


def colours_of(names: list[str]) -> dict[str, str]:
    return dict(zip(names, cycle(COLOURS)))


def picture(title: str, figure: Figure, caption: str = "") -> Picture:
    return Picture(title, figure_bytes(figure, "svg"), caption)


_SPARKS = "·▁▂▃▄▅▆▇█"


def spark(amounts: list[float]) -> str:
    tallest = max(amounts) or 1
    return "".join(_SPARKS[math.ceil(each / tallest * (len(_SPARKS) - 1))] for each in amounts)


_UNFOLDED_WIDTH = 10_000  # a number cut or folded to fit would be misread


def print_sections(sections: Sequence[Section]) -> None:
    """Pictures and folded tables are left to the page."""
    console = Console(markup=False, highlight=False, emoji=False, width=_UNFOLDED_WIDTH)
    for section in sections:
        tables = [table for table in section.tables if not table.folded]
        if not (tables or section.text or section.warnings):
            continue
        console.print(printable(section.title), style="bold")
        if section.text:
            console.print(printable(section.text), width=100)
        for warning in section.warnings:
            console.print(f"note: {printable(warning)}")
        for table in tables:
            console.print(f"\n{printable(table.title)}" if table.title else "")
            console.print(_grid(table))
        console.print()


def _grid(table: TextTable) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for place, heading in enumerate(table.header):
        grid.add_column(printable(heading), justify="right" if place else "left")
    for row in table.rows:
        grid.add_row(*map(printable, row))
    return grid
