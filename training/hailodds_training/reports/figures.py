"""What the reports' figures share."""

from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hailodds.reports.drawing import COLOURS, figure_bytes, new_figure
from hailodds.reports.page import Picture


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
