"""Figures that share one look, and their bytes. Nothing here touches pyplot."""

import io
import threading
import warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from hailodds.io.detect import ImageFormat

# Okabe and Ito's palette for colour-blind readers, with Paul Tol's wine for its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GUIDE = "#666666"
FAINT = "#BBBBBB"

_PNG_DOTS_PER_INCH = 200
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib takes some choices from its global settings only, so they are changed under a lock.
_SAVING = threading.Lock()


class ShownFigure(Figure):
    """A notebook shows other figures only once pyplot is in use."""

    def _repr_svg_(self) -> str:
        return figure_bytes(self).decode()


def new_figure(width_in: float = 6.0, height_in: float = 4.5) -> Figure:
    layout = ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06, hspace=0.04)
    return ShownFigure(figsize=(width_in, height_in), layout=layout, facecolor="white")


def figure_bytes(figure: Figure, image_format: ImageFormat = "svg") -> bytes:
    """The same figure always gives the same bytes."""
    output = io.BytesIO()
    with (
        _SAVING,
        # Text stays text in SVG and PDF, and a fixed salt makes ids repeatable.
        matplotlib.rc_context(
            {"svg.fonttype": "none", "svg.hashsalt": "hailodds", "pdf.fonttype": 42}
        ),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(
            output,
            format=image_format,
            dpi=_PNG_DOTS_PER_INCH,
            metadata=_NO_DATE.get(image_format),
        )
    return output.getvalue()


def plain(text: str, width: int = 40) -> str:
    """A user's text as a label: never mathematics, and cut in the middle to `width` characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if len(text) > width:
        tail = width // 3
        text = f"{text[: width - tail - 1]}…{text[len(text) - tail :]}"
    # Legends leave out a label that starts with an underscore.
    guard = "\N{ZERO WIDTH SPACE}" if text.startswith("_") else ""
    return guard + text.replace("$", r"\$")


def unit_square(axes: Axes) -> None:
    """Both axes from 0 to 1, with room for a marker on the edge."""
    ticks = (0, 0.2, 0.4, 0.6, 0.8, 1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=ticks, yticks=ticks)
    axes.tick_params(labelsize=9)
    open_frame(axes)


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def draw_diagonal(axes: Axes, label: str) -> None:
    axes.plot((0, 1), (0, 1), color=GUIDE, linewidth=0.9, label=label, zorder=1.5)
