"""The skew-T and the hodograph, drawn with MetPy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator
from metpy.plots import Hodograph, SkewT
from metpy.units import units

from hailodds.core.arrays import Floats
from hailodds.core.units import KNOT_M_S, ZERO_CELSIUS_K
from hailodds.reports.drawing import COLOURS, FAINT, GUIDE
from hailodds.soundings.analysis import Analysis
from hailodds.soundings.moisture import DRY_DEWPOINT_C
from hailodds.soundings.profile import Profile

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
    air, pressure_hpa = analysis.air, analysis.profile.pressure_hpa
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
