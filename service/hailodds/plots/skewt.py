"""A sounding, its winds and its hail forecast as one figure."""

import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter
from metpy.plots import Hodograph, SkewT
from metpy.units import units

from hailodds.arrays import Floats
from hailodds.errors import listing
from hailodds.forecasting.forecasts import Forecaster
from hailodds.forecasting.peaks import danger_of
from hailodds.io.detect import ImageFormat
from hailodds.limits import Limits
from hailodds.models.registry import FindModel
from hailodds.models.screening import STABLE_BELOW_J_KG
from hailodds.plots.series import series_figure
from hailodds.plots.style import COLOURS, FAINT, GUIDE, figure_bytes, plain
from hailodds.render.numbers import percent, percents
from hailodds.soundings.api import forecast_soundings, read_request
from hailodds.soundings.levels import DRY_DEWPOINT_C
from hailodds.soundings.predictors import PREDICTORS, Analysis, analyse, indices_of
from hailodds.soundings.profile import Profile, continued
from hailodds.soundings.schemas import SoundingDiagramOptions
from hailodds.units import INCH_MM, KNOT_M_S, ZERO_CELSIUS_K, Display

Box = tuple[float, float, float, float]  # left, bottom, width and height, as shares of the figure
Indices = Mapping[str, float | None]

_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY = COLOURS[:6]
_BOTTOM_HPA, _TOP_HPA = 1050, 100
_BARBS = 24
_HODOGRAPH_LAYERS_KM = ((0, 1, _PINK), (1, 3, _RED), (3, 6, _GREEN), (6, 9, _BLUE))
_LABEL_GAP = 0.07  # in ln p: the height of a line of text
_BEHIND_TEXT = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 1}


class Scale(NamedTuple):
    """A unit for display, and how many of ours make one of it."""

    name: str
    size: float
    decimals: int = 0

    def number(self, value: float) -> str:
        return f"{value / self.size:z,.{self.decimals}f}".replace("-", "−")

    def text(self, value: float) -> str:
        return f"{self.number(value)} {self.name}"


def draw_skew_t(figure: Figure, box: Box, analysis: Analysis, indices: Indices) -> None:
    profile = analysis.profile
    skew = SkewT(figure, rotation=45, rect=box, aspect="auto")
    axes = skew.ax
    coldest_c = min(-35, 10 * np.floor(profile.dewpoint_c[0] / 10) - 15)
    axes.set(xlim=(coldest_c, coldest_c + 85), ylim=(_BOTTOM_HPA, _TOP_HPA))
    _draw_background(skew)
    bottom_m, top_m = indices["hail_growth_bottom_m"], indices["hail_growth_top_m"]
    if bottom_m is not None and top_m:
        layer_hpa = (_pressure_at(each, profile) for each in (bottom_m, top_m))
        label = "Hail growth layer, −10 to −30 °C"
        axes.axhspan(*layer_hpa, color=_SKY, alpha=0.18, linewidth=0, label=label)
    measured_c = np.where(profile.dewpoint_c > DRY_DEWPOINT_C, profile.dewpoint_c, np.nan)
    axes.plot(profile.temperature_c, profile.pressure_hpa, color=_RED, lw=2.2, label="Temperature")
    axes.plot(measured_c, profile.pressure_hpa, color=_GREEN, lw=2.2, label="Dewpoint")
    _draw_parcel(axes, analysis)
    _mark_heights(axes, profile, indices)
    _draw_barbs(skew, analysis)
    axes.set(xlabel="Temperature (°C)", ylabel="Pressure (hPa)")
    axes.set_title("knots", loc="right", fontsize=9, color=GUIDE, x=1.08, pad=10)
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(-0.015, -0.085),
        ncols=7,
        fontsize=9,
        frameon=False,
        columnspacing=1.4,
    )


def _draw_background(skew: SkewT) -> None:
    faint = {"linestyles": "solid", "linewidths": 0.5, "alpha": 0.3}
    skew.plot_dry_adiabats(units.Quantity(np.arange(-40, 200, 20), "degC"), colors=_ORANGE, **faint)
    skew.plot_moist_adiabats(units.Quantity(np.arange(0, 37, 6), "degC"), colors=_BLUE, **faint)
    skew.ax.grid(color=FAINT, linewidth=0.4)
    skew.ax.axvline(0, color=_BLUE, linewidth=0.8, linestyle="--", alpha=0.6)


def _draw_parcel(axes: Axes, analysis: Analysis) -> None:
    """CAPE is of virtual temperature, so the shading lies between the two virtual curves."""
    air, pressure_hpa = analysis.air, analysis.air.pressure / 100
    lifted, path_k, _ = air.most_unstable
    around_c = air.virtual_temperature - ZERO_CELSIUS_K
    parcel_c = np.where(air.pressure <= lifted.pres, path_k - ZERO_CELSIUS_K, np.nan)
    axes.plot(around_c, pressure_hpa, color=_RED, lw=1, ls=":", label="Virtual temperature")
    axes.plot(parcel_c, pressure_hpa, color="black", lw=1.3, ls="--", label="Most unstable parcel")
    if lifted.cape <= 0:
        return
    for name, colour, sign, bottom_pa, top_pa in (
        ("CAPE", _ORANGE, 1, lifted.lfc_pressure, lifted.eql_pressure),
        ("CIN", _BLUE, -1, lifted.pres, lifted.lfc_pressure),
    ):
        hpa = np.geomspace(bottom_pa, top_pa, 200) / 100
        outside_c, inside_c = (
            np.interp(-np.log(hpa), -np.log(pressure_hpa), each) for each in (around_c, parcel_c)
        )
        edge_c = outside_c + sign * np.maximum(sign * (inside_c - outside_c), 0)
        axes.fill_betweenx(hpa, outside_c, edge_c, color=colour, alpha=0.35, lw=0, label=name)


def _mark_heights(axes: Axes, profile: Profile, indices: Indices) -> None:
    beside = axes.get_yaxis_transform()
    style: dict[str, Any] = {
        "transform": beside,
        "va": "center",
        "fontsize": 9,
        "bbox": _BEHIND_TEXT,
    }
    depth_m = profile.height_m[-1] - profile.height_m[0]
    for km in (0, 1, 3, 6, 9, 12, 15):
        if 1000 * km <= depth_m and (hpa := _pressure_at(1000 * km, profile)) > _TOP_HPA * 1.05:
            axes.text(0.008, hpa, f"{km} km" if km else "Ground", color=GUIDE, **style)
    label_hpa = np.inf
    for name, key in (("LCL", "lcl_m"), ("LFC", "lfc_m"), ("EL", "equilibrium_level_m")):
        height_m = indices[key]
        if height_m is not None and (hpa := _pressure_at(height_m, profile)) > _TOP_HPA:
            label_hpa = min(hpa, label_hpa * np.exp(-_LABEL_GAP))
            axes.plot([0.9, 0.925], [hpa, hpa], color="black", lw=1.5, transform=beside)
            axes.text(0.932, label_hpa, name, **style)


def _draw_barbs(skew: SkewT, analysis: Analysis) -> None:
    """A barb is read in knots everywhere, whatever the other units."""
    profile = analysis.profile
    hpa = np.geomspace(profile.pressure_hpa[0], _TOP_HPA * 1.15, _BARBS)
    hpa = hpa[hpa >= profile.pressure_hpa[-1]]
    u, v = (
        np.interp(-np.log(hpa), -np.log(profile.pressure_hpa), each) / KNOT_M_S
        for each in (profile.u_m_s, profile.v_m_s)
    )
    skew.plot_barbs(hpa, u, v, xloc=1.055, length=6, linewidth=0.8, flip_barb=analysis.air.southern)


def _pressure_at(above_ground_m: float, profile: Profile) -> float:
    profile = continued(profile)
    depth_m = profile.height_m - profile.height_m[0]
    return float(np.exp(np.interp(above_ground_m, depth_m, np.log(profile.pressure_hpa))))


def draw_hodograph(figure: Figure, box: Box, analysis: Analysis, speed: Scale) -> None:
    """The true winds, also in the south, where the storm is the left mover."""
    profile, air = analysis.profile, analysis.air
    depth_km = (profile.height_m - profile.height_m[0]) / 1000

    def winds(bottom_km: float, top_km: float) -> Floats:
        km = [bottom_km, *depth_km[(depth_km > bottom_km) & (depth_km < top_km)], top_km]
        pair = [np.interp(km, depth_km, each) for each in (profile.u_m_s, profile.v_m_s)]
        return np.array([each / speed.size for each in pair])

    motion = air.storm_motion
    storm = np.array([[motion.u], [-motion.v if air.southern else motion.v]]) / speed.size
    shown = np.hstack([winds(0, 9), storm, np.zeros((2, 1))])
    middle = (shown.max(axis=1) + shown.min(axis=1)) / 2
    reach = max(0.62 * np.ptp(shown, axis=1).max(), 12 / speed.size)
    ring = 10 if reach < 40 else 20

    axes = figure.add_axes(box)
    hodograph = Hodograph(axes, component_range=3 * reach)
    hodograph.add_grid(ring, color=FAINT, linewidth=0.5, linestyle="solid")
    wider = box[2] * figure.get_figwidth() / (box[3] * figure.get_figheight())
    axes.set_xlim(middle[0] - reach * wider, middle[0] + reach * wider)
    axes.set_ylim(middle[1] - reach, middle[1] + reach)
    axes.xaxis.set_major_locator(MultipleLocator(ring))
    axes.yaxis.set_major_locator(MultipleLocator(ring))
    swept = np.hstack([storm, winds(0, 3)])
    axes.fill(*swept, color=_ORANGE, alpha=0.2, lw=0, label="Helicity")
    for bottom_km, top_km, colour in _HODOGRAPH_LAYERS_KM:
        layer = winds(bottom_km, top_km)
        hodograph.plot(*layer, color=colour, linewidth=2.5, label=f"{bottom_km}–{top_km} km")
    for km in (0, 1, 3, 6, 9):
        circle = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": GUIDE}
        u, v = winds(km, km)[:, 0]
        axes.text(u, v, str(km), ha="center", va="center", fontsize=8, bbox=circle)
    mover = "Left\nmover" if air.southern else "Right\nmover"
    axes.plot(*storm, "X", color="black", markersize=9, label=mover)
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(1, 1.02),
        fontsize=9,
        frameon=False,
        handlelength=1.1,
        handletextpad=0.5,
    )
    axes.set_title(f"Hodograph ({speed.name})", loc="left", fontsize=11)
    axes.set(xlabel="", ylabel="")
    axes.tick_params(labelsize=9)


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
_FOOT_CHARACTERS, _WARNING_CHARACTERS, _MOST_WARNING_LINES = 215, 180, 2


class Briefing(NamedTuple):
    """`forecast` is as a reply gives it. If it has sizes, `p_exceed` is for `CURVE_MM`."""

    analysis: Analysis
    forecast: dict[str, Any]
    forecaster: Forecaster
    is_what_if: bool
    chosen_from: int  # how many profiles


def briefing_figure(briefing: Briefing, display: Display) -> Figure:
    size, speed = _SIZES[display], _SPEEDS[display]
    analysis, forecast, model = briefing.analysis, briefing.forecast, briefing.forecaster.model
    indices = indices_of(analysis.air)
    figure = Figure(figsize=_SIZE_IN, facecolor="white")
    draw_skew_t(figure, (_LEFT, 0.175, 0.405, 0.665), analysis, indices)
    draw_hodograph(figure, (0.545, 0.52, 0.2, 0.32), analysis, speed)
    _list_values(figure.add_axes((0.82, 0.175, 0.165, 0.665)), analysis, indices, speed)
    _draw_forecast(figure.add_axes((0.545, 0.175, 0.25, 0.22)), briefing, size)

    figure.text(_LEFT, 0.955, _title(forecast), fontsize=17, weight="bold")
    headline, given = _headline(forecast, size), f"Conditional on {model.manifest.conditional_on}"
    if (stated := model.manifest.occurrence) and not analysis.stable:
        chance = f"{percent(forecast['p_severe_hail'])}, given {plain(stated.conditional_on)}"
        headline = f"Severe hail {chance}. If it falls: {headline[0].lower()}{headline[1:]}"
        given = f"The chance is of {stated.event}. Sizes are {given[0].lower()}{given[1:]}"
    figure.text(_LEFT, 0.918, headline, fontsize=13)
    if not analysis.stable:
        figure.text(_LEFT, 0.893, plain(given, _FOOT_CHARACTERS), fontsize=9, color=GUIDE)
    figure.text(
        0.985, 0.985, _caveats(briefing, speed), fontsize=10, ha="right", va="top", color=COLOURS[1]
    )
    telling = (each for each in forecast["warnings"] if each not in forecast["notes"])
    warnings = "; ".join(sorted(telling, key=len))  # so that a long one crowds out no other
    lines = textwrap.wrap(
        warnings, _WARNING_CHARACTERS, max_lines=_MOST_WARNING_LINES, placeholder=" …"
    )
    for row, line in enumerate(lines):
        text = plain(f"{'' if row else 'Note: '}{line}", 2 * _FOOT_CHARACTERS)
        figure.text(_LEFT, 0.056 - 0.022 * row, text, fontsize=9.5, color=COLOURS[1])
    source = f"hailodds, model {model.name}. Priors: {briefing.forecaster.priors.source}"
    source = textwrap.shorten(source, _FOOT_CHARACTERS, placeholder=" …")
    figure.text(_LEFT, 0.012, plain(source, _FOOT_CHARACTERS), fontsize=8, color=GUIDE)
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
        most = "most CAPE" if briefing.analysis.stable else "most dangerous"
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
        f"2 in or more: {percent(forecast['p_significant'])}"
    )


def _class_name(name: str) -> str:
    return plain(name.replace("_", " "), 14)


def _list_values(axes: Axes, analysis: Analysis, indices: Indices, speed: Scale) -> None:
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
    axes.set_title("If hail falls, chance of this size or more", loc="left", fontsize=11, pad=28)
    low, mean, high = (
        forecast[name] / size.size for name in ("size_low_mm", "expected_size_mm", "size_high_mm")
    )
    axes.plot([low, high], [0.06, 0.06], color="black", lw=1.5, marker="|", label="80 % range")
    axes.plot(mean, 0.06, "o", color="black", markersize=6, label="Expected")
    axes.legend(loc="upper right", fontsize=8, frameon=False, handlelength=1.2, borderaxespad=0.2)
    edges_mm = briefing.forecaster.model.manifest.edges
    if not edges_mm or len(forecast["probabilities"]) > _MOST_CLASSES:
        return
    bounds = np.minimum([0, *edges_mm, np.inf], CURVE_MM[-1]) / size.size
    for edge in bounds[1:-1]:
        axes.axvline(edge, color=GUIDE, lw=0.7, ls=":")
    middles = (bounds[1:] + bounds[:-1]) / 2
    for middle, (name, text) in zip(
        middles, percents(forecast["probabilities"]).items(), strict=True
    ):
        axes.text(middle, 1.05, f"{_class_name(name)}\n{text}", ha="center", fontsize=8.5)


def draw_briefing(
    content: bytes,
    options: SoundingDiagramOptions,
    find_model: FindModel,
    limits: Limits,
    *,
    image_format: ImageFormat,
    is_json: bool = False,
) -> tuple[bytes, Forecaster]:
    """Of several profiles, draw the one that `options` names, or else the most dangerous."""
    soundings, options = read_request(content, options, limits, is_json=is_json)
    model = find_model(options.model)
    needed = {"exceed_mm": CURVE_MM if model.size_fields else None, "explain": False}
    forecaster = Forecaster(model, options.model_copy(update=needed), limits)
    forecasts = forecast_soundings(soundings, forecaster, limits, options.surface).to_dicts()
    if options.series:
        place = listing(dict.fromkeys(each["station"] or "Sounding" for each in forecasts))
        figure = series_figure(forecasts, forecaster.provenance(), options.display, place)
        return figure_bytes(figure, image_format), forecaster
    chosen = max(range(len(forecasts)), key=lambda index: danger_of(forecasts[index]))
    analysis = analyse(soundings[chosen], limits, options.surface)
    briefing = Briefing(
        analysis, forecasts[chosen], forecaster, bool(options.surface), len(forecasts)
    )
    return figure_bytes(briefing_figure(briefing, options.display), image_format), forecaster
