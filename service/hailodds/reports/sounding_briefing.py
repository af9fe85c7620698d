"""One figure for a briefing: a sounding, its winds, its figures and the hail that it may give."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hailodds.core.status import STABLE_BELOW_J_KG
from hailodds.core.units import INCH_MM, KNOT_M_S, Display
from hailodds.reports.drawing import COLOURS, FAINT, GUIDE, plain
from hailodds.reports.sounding_charts import Indices, Scale, draw_hodograph, draw_skew_t
from hailodds.soundings.analysis import Analysis
from hailodds.soundings.indices import indices_of
from hailodds.soundings.predictors import PREDICTORS

CURVE_MM = np.arange(1, 126).tolist()

_SIZE_IN = 13.33, 7.5  # a slide
_LEFT = 0.055
_SIZES = {"metric": Scale("mm", 1), "us": Scale("in", INCH_MM, 1)}
_SPEEDS = {"metric": Scale("m/s", 1), "us": Scale("kt", KNOT_M_S)}
_HEIGHTS = {
    "lcl_m": "LCL",
    "lfc_m": "LFC",
    "equilibrium_level_m": "EL",
    "freezing_level_m": "Freezing level",
    "wet_bulb_zero_m": "Wet-bulb zero",
}
_MOST_CLASSES = 8
_FOOT_CHARACTERS, _MOST_WARNING_LINES = 215, 2


class Briefing(NamedTuple):
    """`forecast` is as a reply gives it. If it has sizes, `p_exceed` is for `CURVE_MM`."""

    analysis: Analysis
    forecast: dict[str, Any]
    edges_mm: Sequence[float] | None
    conditional_on: str
    source: str
    is_what_if: bool
    chosen_from: int  # how many profiles


def briefing_figure(briefing: Briefing, display: Display) -> Figure:
    size, speed = _SIZES[display], _SPEEDS[display]
    analysis, forecast = briefing.analysis, briefing.forecast
    indices = indices_of(analysis.air)
    figure = Figure(figsize=_SIZE_IN, facecolor="white")
    draw_skew_t(figure, (_LEFT, 0.175, 0.405, 0.685), analysis, indices)
    draw_hodograph(figure, (0.545, 0.52, 0.2, 0.34), analysis, speed)
    _list_figures(figure.add_axes((0.82, 0.175, 0.165, 0.685)), analysis, indices, speed)
    _draw_forecast(figure.add_axes((0.545, 0.175, 0.25, 0.22)), briefing, size)

    figure.text(_LEFT, 0.955, _title(forecast), fontsize=17, weight="bold")
    figure.text(_LEFT, 0.915, _headline(forecast, size), fontsize=13)
    if not analysis.stable:
        given = plain(f"Conditional on {briefing.conditional_on}", 90)
        figure.text(0.985, 0.915, given, fontsize=10, ha="right", color=GUIDE)
    figure.text(
        0.985, 0.985, _caveats(briefing, speed), fontsize=10, ha="right", va="top", color=COLOURS[1]
    )
    warnings = "; ".join(each for each in forecast["warnings"] if each not in forecast["notes"])
    lines = textwrap.wrap(
        warnings, _FOOT_CHARACTERS, max_lines=_MOST_WARNING_LINES, placeholder=" …"
    )
    for row, line in enumerate(lines):
        text = plain(f"{'' if row else 'Note: '}{line}", 2 * _FOOT_CHARACTERS)
        figure.text(_LEFT, 0.05 - 0.019 * row, text, fontsize=8, color=COLOURS[1])
    figure.text(_LEFT, 0.012, plain(briefing.source, _FOOT_CHARACTERS), fontsize=8, color=GUIDE)
    return figure


def _title(forecast: dict[str, Any]) -> str:
    north, east, time = forecast["latitude"], forecast["longitude"], forecast["time"]
    parts: list[Any] = [
        plain(forecast["station"] or "", 20),
        time and f"{time[:10]} {time[11:16]} UTC",
        north is not None and f"{abs(north):.2f}° {'S' if north < 0 else 'N'}",
        east is not None and f"{abs(east):.2f}° {'W' if east < 0 else 'E'}",
    ]
    return "   ".join(filter(None, parts)) or "Sounding"


def _caveats(briefing: Briefing, speed: Scale) -> str:
    lines = []
    if briefing.is_what_if:
        at = briefing.forecast["surface"]
        lines.append(
            f"What if: surface {at['temperature_c']:.1f} °C, dewpoint {at['dewpoint_c']:.1f} °C, "
            f"wind {at['wind_direction_deg']:.0f}° {speed.text(at['wind_speed_m_s'])}"
        )
    if briefing.chosen_from > 1:
        most = "most CAPE" if briefing.analysis.stable else "largest hail"
        lines.append(f"The {most} of {briefing.chosen_from:,} profiles")
    return "\n".join(lines)


def _headline(forecast: dict[str, Any], size: Scale) -> str:
    if forecast["status"] == "stable":
        return f"Stable: with under {STABLE_BELOW_J_KG:g} J/kg of CAPE, this air supports no storm"
    if forecast.get("expected_size_mm") is None:
        return f"Most likely: {_class_name(forecast['most_likely'] or 'not known')}"
    return (
        f"Largest hail {size.text(forecast['expected_size_mm'])} (80 % range "
        f"{size.number(forecast['size_low_mm'])} to {size.text(forecast['size_high_mm'])}); "
        f"2 in or more: {_percent(round(100 * forecast['p_significant']))}"
    )


def _percent(whole: int) -> str:
    return "under 1 %" if whole < 1 else "over 99 %" if whole > 99 else f"{whole} %"


def _class_name(name: str) -> str:
    return plain(name.replace("_", " "), 14)


def _list_figures(axes: Axes, analysis: Analysis, indices: Indices, speed: Scale) -> None:
    def shown(value: float | None, scale: Scale) -> str:
        return "none" if value is None else scale.text(value)

    def predictor(name: str, value: float) -> tuple[str, str]:
        label, unit = PREDICTORS[name].label, PREDICTORS[name].unit
        whole = unit in ("J/kg", "m²/s²")
        return label, shown(value, speed if unit == "m/s" else Scale(unit, 1, 0 if whole else 1))

    motion = f"{indices['storm_direction_deg']:.0f}° {shown(indices['storm_speed_m_s'], speed)}"
    rows = [
        ("Predictors", ""),
        *(predictor(*each) for each in analysis.predictors.items()),
        ("", ""),
        ("Indices", ""),
        ("SHIP", f"{indices['ship']:.1f}"),
        ("CIN", shown(indices["cin_j_kg"], Scale("J/kg", 1))),
        ("Storm motion", motion),
        ("", ""),
        ("Above ground", ""),
        *((label, shown(indices[name], Scale("m", 1))) for name, label in _HEIGHTS.items()),
    ]
    axes.set_axis_off()
    for height, (label, value) in zip(np.linspace(1.02, 0, len(rows)), rows, strict=True):
        axes.text(
            0, height, label, fontsize=8.5 if value else 11, color="#333333" if value else "k"
        )
        axes.text(1, height, value, fontsize=8.5, ha="right", weight="bold")


def _draw_forecast(axes: Axes, briefing: Briefing, size: Scale) -> None:
    forecast = briefing.forecast
    if forecast["status"] == "stable" or forecast["probabilities"] is None:
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_color(FAINT)
        axes.text(0.5, 0.5, "No hail forecast", ha="center", va="center", fontsize=12, color=GUIDE)
        return
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    axes.set_ylim(0, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
    if forecast.get("p_exceed"):
        _draw_sizes(axes, briefing, size)
        return
    likeliest = sorted(forecast["probabilities"].items(), key=lambda each: -each[1])[:_MOST_CLASSES]
    names, chances = zip(*likeliest, strict=True)
    axes.bar(range(len(names)), chances, color=COLOURS[0], tick_label=[*map(_class_name, names)])
    axes.set_title("Chance of each class", loc="left", fontsize=11)


def _draw_sizes(axes: Axes, briefing: Briefing, size: Scale) -> None:
    forecast = briefing.forecast
    sizes = np.array([0, *CURVE_MM]) / size.size
    chances = [1, *forecast["p_exceed"]]
    axes.fill_between(sizes, chances, color=COLOURS[0], alpha=0.15, lw=0)
    axes.plot(sizes, chances, color=COLOURS[0], lw=2)
    axes.set(xlim=(0, sizes[-1]), xlabel=f"Largest hail ({size.name})")
    axes.set_title("Chance of this size or more", loc="left", fontsize=11, pad=28)
    low, mean, high = (
        forecast[name] / size.size for name in ("size_low_mm", "expected_size_mm", "size_high_mm")
    )
    axes.plot([low, high], [0.06, 0.06], color="black", lw=1.5, marker="|", label="80 % range")
    axes.plot(mean, 0.06, "o", color="black", markersize=6, label="Expected")
    axes.legend(loc="upper right", fontsize=8, frameon=False, handlelength=1.2, borderaxespad=0.2)
    if not briefing.edges_mm or len(forecast["probabilities"]) > _MOST_CLASSES:
        return
    bounds = np.minimum([0, *briefing.edges_mm, np.inf], CURVE_MM[-1]) / size.size
    for edge in bounds[1:-1]:
        axes.axvline(edge, color=GUIDE, lw=0.7, ls=":")
    middles = (bounds[1:] + bounds[:-1]) / 2
    percents = _whole_percents(list(forecast["probabilities"].values()))
    for middle, name, percent in zip(middles, forecast["probabilities"], percents, strict=True):
        axes.text(
            middle, 1.05, f"{_class_name(name)}\n{_percent(percent)}", ha="center", fontsize=8.5
        )


def _whole_percents(chances: Sequence[float]) -> list[int]:
    """Rounded so that they add up to 100: the largest remainders go up."""
    whole, remainders = np.divmod(100 * np.array(chances), 1)
    whole[np.argsort(-remainders)[: round(remainders.sum())]] += 1
    return [int(each) for each in whole]
