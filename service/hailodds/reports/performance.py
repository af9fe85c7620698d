"""The parts of Roebber's (2009) performance diagram."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hailodds.reports.curves import floats
from hailodds.reports.drawing import FAINT, GUIDE, plain
from hailodds.reports.wording import estimate
from hailodds.verification.results import Event, Scores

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
