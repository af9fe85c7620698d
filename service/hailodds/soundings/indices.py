"""The indices that forecasters read beside a sounding. No model takes them as predictors."""

import math
from typing import Any

import numpy as np
from nwsspc.sharp.calc import interp, parcel, thermo

from hailodds.core.units import ZERO_CELSIUS_K
from hailodds.soundings.environment import Environment, Singles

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
