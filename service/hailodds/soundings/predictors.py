"""The predictors that a sounding gives. Training and serving both use these."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from nwsspc.sharp.calc import constants, interp, layer, params, parcel, thermo, winds

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.limits import Limits
from hailodds.models.screening import STABLE_BELOW_J_KG
from hailodds.soundings.levels import Sounding, dewpoint_of_vapour, vapour_hpa
from hailodds.soundings.profile import SCALE_HEIGHT_M_PER_K, Profile, clean, continued
from hailodds.units import ZERO_CELSIUS_K

Singles = NDArray[np.float32]
PARCEL_DEPTH_PA = 30_000
STORM_DEPTH_M = 6000
CAPPED_BELOW_J_KG = -100.0  # of CIN: strongly capped, as none of the SARS soundings is
LEVEL_HEIGHTS_M = np.arange(32) * 400.0  # above ground, for a model that reads the raw profile
CAPPED = "the air is strongly capped"
_MOST_PARCELS = 40  # only one-second data has more candidates; this keeps its cost linear


class Ascent(NamedTuple):
    parcel: parcel.Parcel
    virtual_temperature_k: Singles
    buoyancy_m_s2: Singles


class Environment:
    """A profile in sharplib's units: pascals, metres above ground, kelvin and m/s.

    A southern profile is mirrored across the equator, which makes its left mover a right mover.
    One that stops low is continued upward.
    """

    def __init__(self, profile: Profile, *, southern: bool = False) -> None:
        self.southern, self.measured_levels = southern, len(profile.pressure_hpa)
        self.profile = profile = continued(profile)
        self.pressure = (profile.pressure_hpa * 100).astype(np.float32)
        self.height = (profile.height_m - profile.height_m[0]).astype(np.float32)
        self.temperature = (profile.temperature_c + ZERO_CELSIUS_K).astype(np.float32)
        self.dewpoint = (profile.dewpoint_c + ZERO_CELSIUS_K).astype(np.float32)
        self.u = profile.u_m_s.astype(np.float32)
        self.v = (-profile.v_m_s if southern else profile.v_m_s).astype(np.float32)
        mixing_ratio = thermo.mixratio(self.pressure, self.dewpoint)
        self.virtual_temperature = thermo.virtual_temperature(self.temperature, mixing_ratio)
        self.parcel_levels = int(
            np.count_nonzero(self.pressure >= self.pressure[0] - PARCEL_DEPTH_PA)
        )

    @cached_property
    def potential_temperature(self) -> Singles:
        return thermo.theta(self.pressure, self.temperature)

    @cached_property
    def most_unstable(self) -> Ascent:
        """The level with the most CAPE or, where none has any, with the highest θe."""
        return max(map(self.lift, self._candidate_levels()), key=lambda ascent: ascent.parcel.cape)

    def _candidate_levels(self) -> list[int]:
        """A parcel cannot beat one that is on a warmer moist adiabat and saturates lower."""
        low = slice(self.parcel_levels)
        air = self.pressure[low], self.temperature[low], self.dewpoint[low]
        theta = self.potential_temperature[low]
        lcl_k = thermo.lcl_temperature(*air[1:])
        wet_bulb_theta = theta - thermo.wobf(theta) + thermo.wobf(lcl_k)
        warmest_first = np.argsort(-wet_bulb_theta, kind="stable")
        lcl_pa = thermo.theta_level(theta, lcl_k)[warmest_first]
        unbeaten = warmest_first[lcl_pa >= np.maximum.accumulate(lcl_pa)][:_MOST_PARCELS]
        return list(dict.fromkeys([int(thermo.thetae(*air).argmax()), *unbeaten.tolist()]))

    def lift(self, level: int) -> Ascent:
        lifted = parcel.Parcel(
            self.pressure[level], self.temperature[level], self.dewpoint[level], parcel.LPL.MU
        )
        path = lifted.lift_parcel(parcel.lifter_wobus(), self.pressure)
        buoyancy = thermo.buoyancy(path, self.virtual_temperature)
        lifted.cape_cinh(self.pressure, self.height, buoyancy)
        return Ascent(lifted, path, buoyancy)

    @cached_property
    def storm_motion(self) -> winds.WindComponents:
        """Bunkers's right mover. With no shear to turn from, a storm follows the mean wind."""
        deep = layer.HeightLayer(0, STORM_DEPTH_M)
        motion = params.storm_motion_bunkers(self.pressure, self.height, self.u, self.v, deep, deep)
        if math.isfinite(motion.u + motion.v):
            return motion
        between = layer.height_layer_to_pressure(deep, self.pressure, self.height)
        return winds.mean_wind(between, self.pressure, self.u, self.v, False)

    @cached_property
    def channels(self) -> dict[str, Floats]:
        """The profile at `LEVEL_HEIGHTS_M`, in the units of `CHANNELS`."""

        def at_levels(series: NDArray[Any]) -> Floats:
            return np.asarray(np.interp(LEVEL_HEIGHTS_M, self.height, series))

        # As complex numbers, winds are turned by a product. With no shear they stay as they are.
        wind = self.u - self.u[0] + 1j * (self.v - self.v[0])
        wind = wind * np.exp(-1j * np.angle(np.interp(STORM_DEPTH_M, self.height, wind)))
        pressure_pa = np.exp(at_levels(np.log(self.pressure)))
        vapour = at_levels(thermo.mixratio(self.pressure, self.dewpoint))
        return {
            "profile_temperature": at_levels(self.temperature) - ZERO_CELSIUS_K,
            "profile_mixing_ratio": 1000 * vapour,
            "profile_pressure": pressure_pa / 100,
            "profile_wind_along": at_levels(wind.real),
            "profile_wind_across": at_levels(wind.imag),
        }

    def mu_mixing_ratio_g_kg(self) -> float:
        lifted = self.most_unstable.parcel
        return 1000 * thermo.mixratio(lifted.pres, lifted.dwpk)

    def temperature_c(self, pressure_hpa: float) -> float:
        kelvin = interp.interp_pressure(100 * pressure_hpa, self.pressure, self.temperature)
        return kelvin - ZERO_CELSIUS_K

    def lapse_rate_k_km(self, bottom_hpa: float, top_hpa: float) -> float:
        between = layer.PressureLayer(100 * bottom_hpa, 100 * top_hpa)
        return thermo.lapse_rate(between, self.pressure, self.height, self.virtual_temperature)

    def shear_m_s(self, top_m: float) -> float:
        shear = winds.wind_shear(layer.HeightLayer(0, top_m), self.height, self.u, self.v)
        return winds.vector_magnitude(shear.u, shear.v)

    def helicity_m2_s2(self, top_m: float) -> float:
        inflow = layer.HeightLayer(0, top_m)
        return winds.helicity(inflow, self.storm_motion, self.height, self.u, self.v)


HAIL_GROWTH_C = (-10, -30)

_Numbers = Any  # one profile's float, or an array of a grid's


def significant_hail_parameter(
    *,
    mucape: _Numbers,
    mu_mixing_ratio: _Numbers,
    t500: _Numbers,
    lapse_700_500: _Numbers,
    shear_0_6km: _Numbers,
    freezing_level_m: _Numbers,
) -> _Numbers:
    """SHIP, with the limits and reductions that the Storm Prediction Center gives it."""
    product = (
        mucape
        * np.clip(mu_mixing_ratio, 11, 13.6)
        * np.maximum(lapse_700_500, 0)
        * np.maximum(-t500, 5.5)
        * np.clip(shear_0_6km, 7, 27)
    )
    for value, full in ((mucape, 1300), (lapse_700_500, 5.8), (freezing_level_m, 2400)):
        product = product * np.clip(value / full, 0, 1)
    return product / 42e6


def ship_of(air: Environment) -> float:
    ship = significant_hail_parameter(
        mucape=air.most_unstable.parcel.cape,
        mu_mixing_ratio=air.mu_mixing_ratio_g_kg(),
        t500=air.temperature_c(500),
        lapse_700_500=air.lapse_rate_k_km(700, 500),
        shear_0_6km=air.shear_m_s(6000),
        freezing_level_m=_cools_to(0, air.temperature, air) or 0,
    )
    return round(float(ship), 3)


def indices_of(air: Environment) -> dict[str, float | None]:
    """Heights are above ground, and the parcel is the most unstable one."""
    lifted = air.most_unstable.parcel
    rises = lifted.cape > 0
    wet_bulb_k = thermo.wetbulb(parcel.lifter_wobus(), air.pressure, air.temperature, air.dewpoint)
    motion = air.storm_motion
    direction_deg, speed_m_s = wind_of(motion.u, -motion.v if air.southern else motion.v)
    measures = {
        "cin_j_kg": lifted.cinh if rises else None,
        "lcl_m": _height_at(lifted.lcl_pressure, air),
        "lfc_m": _height_at(lifted.lfc_pressure, air) if rises else None,
        "equilibrium_level_m": _height_at(lifted.eql_pressure, air) if rises else None,
        "freezing_level_m": _cools_to(0, air.temperature, air),
        "wet_bulb_zero_m": _cools_to(0, wet_bulb_k, air),
        "hail_growth_bottom_m": _cools_to(HAIL_GROWTH_C[0], air.temperature, air),
        "hail_growth_top_m": _cools_to(HAIL_GROWTH_C[1], air.temperature, air),
        "storm_direction_deg": direction_deg,
        "storm_speed_m_s": speed_m_s,
    }
    rounded = {
        name: None if each is None else round(each, 1) + 0.0 for name, each in measures.items()
    }
    return {"ship": ship_of(air), **rounded}


def wind_of(u_m_s: float, v_m_s: float) -> tuple[float, float]:
    """Where a wind is from, in degrees, and its speed."""
    speed_m_s = math.hypot(u_m_s, v_m_s)
    return round(math.degrees(math.atan2(-u_m_s, -v_m_s)), 6) % 360 if speed_m_s else 0.0, speed_m_s


def _height_at(pressure_pa: float, air: Environment) -> float | None:
    if pressure_pa < air.pressure[-1]:  # as sharplib's mark for missing is
        return None
    return interp.interp_pressure(pressure_pa, air.pressure, air.height)


def _cools_to(celsius: float, kelvin: Singles, air: Environment) -> float | None:
    """The lowest height at which the air cools through `celsius`; 0 if it is never warmer."""
    excess_k = kelvin.astype(np.float64) - (ZERO_CELSIUS_K + celsius)
    warmer = excess_k > 0
    crossings = np.flatnonzero(warmer[:-1] & ~warmer[1:])
    if not len(crossings):
        return None if warmer.any() else 0.0
    pair = [crossings[0] + 1, crossings[0]]
    return float(np.interp(0, excess_k[pair], air.height[pair]))


class Definition(NamedTuple):
    label: str
    unit: str
    description: str
    minimum: float
    maximum: float
    compute: Callable[[Environment], float]


def _lapse_rate(bottom_hpa: int, top_hpa: int) -> Definition:
    return Definition(
        f"{bottom_hpa}–{top_hpa} hPa lapse rate",
        "K/km",
        f"Lapse rate of virtual temperature, {bottom_hpa} to {top_hpa} hPa",
        -10,
        15,
        lambda air: air.lapse_rate_k_km(bottom_hpa, top_hpa),
    )


def _shear(top_km: int) -> Definition:
    return Definition(
        f"0–{top_km} km shear",
        "m/s",
        f"Bulk wind difference, surface to {top_km} km above ground",
        0,
        150,
        lambda air: air.shear_m_s(1000 * top_km),
    )


PREDICTORS = {
    "mucape": Definition(
        "MUCAPE",
        "J/kg",
        "CAPE of the most unstable parcel in the lowest 300 hPa, from virtual temperature",
        0,
        15_000,
        lambda air: air.most_unstable.parcel.cape,
    ),
    "mu_mixing_ratio": Definition(
        "MU mixing ratio",
        "g/kg",
        "Mixing ratio of that parcel",
        0,
        45,
        Environment.mu_mixing_ratio_g_kg,
    ),
    "t500": Definition(
        "500 hPa temperature",
        "°C",
        "Temperature at 500 hPa",
        -65,
        15,
        lambda air: air.temperature_c(500),
    ),
    "lapse_700_500": _lapse_rate(700, 500),
    "lapse_500_300": _lapse_rate(500, 300),
    "shear_0_3km": _shear(3),
    "shear_0_6km": _shear(6),
    "shear_0_9km": _shear(9),
    "srh_0_3km": Definition(
        "0–3 km helicity",
        "m²/s²",
        "Storm-relative helicity, surface to 3 km, for Bunkers's right mover",
        -950,
        3000,
        lambda air: air.helicity_m2_s2(3000),
    ),
}

# Each has a name in words, a unit, and the least and the most that are possible.
CHANNELS = {
    "profile_temperature": ("Temperature", "°C", -130, 60),
    "profile_mixing_ratio": ("Mixing ratio", "g/kg", 0, 100),
    "profile_pressure": ("Pressure", "hPa", 50, 1100),
    "profile_wind_along": ("Wind less the surface's, along the 0–6 km shear", "m/s", -400, 400),
    "profile_wind_across": ("Wind less the surface's, left of the 0–6 km shear", "m/s", -400, 400),
}


def _level(channel: str, level: int) -> Definition:
    words, unit, minimum, maximum = CHANNELS[channel]
    label = f"{words}, {LEVEL_HEIGHTS_M[level] / 1000:g} km above ground"
    return Definition(
        label, unit, label, minimum, maximum, lambda air: air.channels[channel][level]
    )


PROFILE_COLUMNS = {
    f"{channel}_{level}": _level(channel, level)
    for channel in CHANNELS
    for level in range(len(LEVEL_HEIGHTS_M))
}
DEFINITIONS = PREDICTORS | PROFILE_COLUMNS  # all that a sounding gives; a grid gives the first


_SURFACE_DECIMALS = 2
_WELL_MIXED_K = 0.5  # mixing goes on through air whose θ is this little above the surface's
_WIND_DEPTH_M = 500
_FAR_FETCHED_K = 12


def surface_of(profile: Profile) -> dict[str, float]:
    direction_deg, speed_m_s = wind_of(profile.u_m_s[0], profile.v_m_s[0])
    values = {
        "temperature_c": profile.temperature_c[0],
        "dewpoint_c": profile.dewpoint_c[0],
        "wind_direction_deg": direction_deg,
        "wind_speed_m_s": speed_m_s,
    }
    return {name: round(float(value), _SURFACE_DECIMALS) for name, value in values.items()}


def with_surface(profile: Profile, asked: Mapping[str, float]) -> Profile:
    """Mix other surface values upward. Those that the profile already has change nothing."""
    before = surface_of(profile)
    after = before | {name: round(value, _SURFACE_DECIMALS) for name, value in asked.items()}
    changed = {name for name in after if after[name] != before[name]}
    if "dewpoint_c" in changed and after["dewpoint_c"] > after["temperature_c"]:
        raise InputError(
            f"the dewpoint, {after['dewpoint_c']:g} °C, is above the temperature, "
            f"{after['temperature_c']:g} °C",
            "surface",
        )
    for name in ("temperature", "dewpoint"):
        if abs(change_k := after[f"{name}_c"] - before[f"{name}_c"]) > _FAR_FETCHED_K:
            profile.remarks.warnings.append(
                f"the surface {name} was changed by {change_k:+.0f} K; "
                "the air aloft would hardly stay as it is"
            )
    if changed & {"temperature_c", "dewpoint_c"}:
        profile = _mixed(profile, after["temperature_c"], after["dewpoint_c"])
    if changed & {"wind_direction_deg", "wind_speed_m_s"}:
        profile = _with_wind(profile, after["wind_direction_deg"], after["wind_speed_m_s"])
    return profile


def _mixed(profile: Profile, temperature_c: float, dewpoint_c: float) -> Profile:
    """Follow the dry adiabat and the mixing ratio up to where the air is warmer."""
    relative_pressure = profile.pressure_hpa / profile.pressure_hpa[0]
    adiabat_c = (
        temperature_c + ZERO_CELSIUS_K
    ) * relative_pressure**constants.ROCP - ZERO_CELSIUS_K
    old_c = profile.temperature_c
    mixed = np.logical_and.accumulate(np.append(True, old_c[1:] < adiabat_c[1:] + _WELL_MIXED_K))
    new_c = np.where(mixed, adiabat_c, old_c)
    # At a constant mixing ratio, vapour pressure falls in step with pressure.
    same_vapour_c = dewpoint_of_vapour(
        vapour_hpa(min(dewpoint_c, temperature_c)) * relative_pressure
    )
    new_dewpoint_c = np.where(mixed, np.minimum(same_vapour_c, new_c), profile.dewpoint_c)
    warming_k = (new_c - old_c)[1:] / 2 + (new_c - old_c)[:-1] / 2
    swelling_m = SCALE_HEIGHT_M_PER_K * warming_k * -np.diff(np.log(relative_pressure))
    height_m = profile.height_m + np.append(0, np.cumsum(swelling_m))
    if (depth_m := height_m[mixed][-1] - height_m[0]) > 0:
        profile.remarks.note(f"mixed the new surface air up to {depth_m:.0f} m")
    return replace(profile, height_m=height_m, temperature_c=new_c, dewpoint_c=new_dewpoint_c)


def _with_wind(profile: Profile, direction_deg: float, speed_m_s: float) -> Profile:
    share = np.clip(1 - (profile.height_m - profile.height_m[0]) / _WIND_DEPTH_M, 0, 1)
    direction = math.radians(direction_deg)
    u_m_s, v_m_s = profile.u_m_s, profile.v_m_s
    return replace(
        profile,
        u_m_s=u_m_s + share * (-speed_m_s * math.sin(direction) - u_m_s[0]),
        v_m_s=v_m_s + share * (-speed_m_s * math.cos(direction) - v_m_s[0]),
    )


_DECIMALS = 3  # further digits are single-precision noise
# About one in a hundred of the SARS soundings, whose surfaces were set by hand, passes these.
_ABSURD_FALL_OF_THETA_K = 8
_ABSURD_FALL_OF_DEWPOINT_K = 10
_NEAR_GROUND_M = 500
_ELEVATED_FROM_M, _ALIKE_SHARE = 500, 0.75
_SOUTHERN_EXCESS_M2_S2 = 100  # of the left mover's helicity over the right mover's
_MIRRORED = (
    "south of the equator, so the winds were mirrored: the helicity is the left mover's, "
    "with its sign reversed"
)


class Analysis(NamedTuple):
    """`profile` has the true winds. In the south, `air` and `predictors` have them mirrored."""

    profile: Profile
    air: Environment
    predictors: dict[str, float]
    warnings: list[str]
    notes: list[str]

    def values(self, names: Iterable[str]) -> list[float]:
        """Of any of `DEFINITIONS`."""
        return [self.predictors[n] if n in PREDICTORS else _computed(n, self.air) for n in names]

    @property
    def ship(self) -> float:
        return ship_of(self.air)

    @property
    def stable(self) -> bool:
        return self.predictors["mucape"] < STABLE_BELOW_J_KG


def _computed(name: str, air: Environment) -> float:
    return round(float(DEFINITIONS[name].compute(air)), _DECIMALS) + 0.0


def analyse(
    sounding: Sounding, limits: Limits, surface: Mapping[str, float] | None = None
) -> Analysis:
    profile = clean(sounding.read(limits))
    if surface:
        profile = with_surface(profile, surface)
    air = Environment(profile, southern=(sounding.latitude or 0) < 0)
    predictors = {name: _computed(name, air) for name in PREDICTORS}
    remarks = profile.remarks
    remarks.warnings[:0] = sounding.warnings
    remarks.warnings += _doubts(air)
    analysis = Analysis(profile, air, predictors, remarks.warnings, remarks.notes)
    if not analysis.stable:
        analysis.warnings.extend(_cautions(analysis, sounding.latitude))
    return analysis


def cap_warnings(cin_j_kg: float) -> list[str]:
    capped = f"{CAPPED}: CIN is {cin_j_kg:.0f} J/kg, so storms may not form"
    return [capped] if cin_j_kg < CAPPED_BELOW_J_KG else []


def _cautions(analysis: Analysis, latitude: float | None) -> Iterator[str]:
    """What a forecaster must know of unstable air, and the predictors do not say."""
    lifted, surface = analysis.air.most_unstable.parcel, analysis.air.lift(0).parcel
    yield from cap_warnings(lifted.cinh)
    # The top of a mixed layer may be most unstable, though the surface air is much the same.
    differs = surface.cape < _ALIKE_SHARE * lifted.cape or surface.cinh < CAPPED_BELOW_J_KG
    if differs and (height_m := _height_at(lifted.pres, analysis.air) or 0) >= _ELEVATED_FROM_M:
        yield f"the most unstable parcel is elevated: it starts {height_m:.0f} m above the ground"
    if latitude is None:
        mirrored_m2_s2 = Environment(analysis.air.profile, southern=True).helicity_m2_s2(3000)
        if mirrored_m2_s2 - analysis.predictors["srh_0_3km"] > _SOUTHERN_EXCESS_M2_S2:
            yield (
                "the winds turn as in the southern hemisphere, but the sounding has no latitude "
                "and was taken as northern; the option latitude settles it"
            )


def _doubts(air: Environment) -> Iterator[str]:
    if air.southern:
        yield _MIRRORED
    theta_k = air.potential_temperature[: air.parcel_levels + 1]
    fall_k = np.maximum.accumulate(theta_k) - theta_k
    if fall_k.max() > _ABSURD_FALL_OF_THETA_K:
        level = theta_k[: fall_k.argmax()].argmax()
        yield (
            f"the temperature at {air.pressure[level] / 100:g} hPa is implausible: it is "
            f"superadiabatic by {fall_k.max():.0f} K, which inflates mucape; check it"
        )
    near_ground = max(2, np.count_nonzero(air.height < _NEAR_GROUND_M))
    if (
        spike_k := air.dewpoint[0] - air.dewpoint[1:near_ground].max()
    ) > _ABSURD_FALL_OF_DEWPOINT_K:
        yield (
            f"the surface dewpoint is implausible: it is {spike_k:.0f} K above that of the air "
            "just over it, which inflates mucape; check it"
        )
    ascent, top = air.most_unstable, air.measured_levels - 1
    if ascent.parcel.cape < 1:
        return
    if top < len(air.pressure) - 1 and ascent.buoyancy_m_s2[top] > 0:
        yield (
            f"the parcel is still buoyant at the top of the profile ({air.pressure[top] / 100:g} "
            "hPa), so the temperatures above it were estimated for mucape"
        )
    if ascent.buoyancy_m_s2[-1] > 0:
        yield f"the parcel is still buoyant at {air.pressure[-1] / 100:g} hPa, where mucape ends"
