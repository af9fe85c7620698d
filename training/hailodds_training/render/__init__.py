"""What each command shows: the same sections in the terminal and on a page, and their JSON."""

from itertools import cycle
from typing import Any

import msgspec
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import BaseModel

from hailodds.plots.style import COLOURS, new_figure, open_frame


def as_document(result: object) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.to_builtins(result, enc_hook=BaseModel.model_dump)
    return document


def panels(count: int = 1, *, shared: bool = True) -> tuple[Figure, list[Axes]]:
    """A row of axes, by default on one scale."""
    figure = new_figure(1.2 + 4.2 * count, 4.2)
    row = list(figure.subplots(1, count, sharey=shared, squeeze=False)[0])
    for axes in row:
        open_frame(axes)
    return figure, row


def legend_below(figure: Figure) -> None:
    columns = int(figure.get_figwidth() // 1.7)
    figure.legend(loc="outside lower center", ncols=columns, fontsize=9, frameon=False)


def colours_of(names: list[str]) -> dict[str, str]:
    return dict(zip(names, cycle(COLOURS)))
