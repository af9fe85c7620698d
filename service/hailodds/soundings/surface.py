"""What if the air at the ground were warmer, moister or blowing another way?"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from nwsspc.sharp.calc import constants

from hailodds.core.errors import InputError
from hailodds.core.units import ZERO_CELSIUS_K
from hailodds.soundings.indices import wind_of
from hailodds.soundings.moisture import dewpoint_of_vapour, vapour_hpa
from hailodds.soundings.profile import SCALE_HEIGHT_M_PER_K, Profile

_DECIMALS = 2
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
    return {name: round(float(value), _DECIMALS) for name, value in values.items()}


def with_surface(profile: Profile, asked: Mapping[str, float]) -> Profile:
    """Mix other surface values upward. Those that the profile already has change nothing."""
    before = surface_of(profile)
    after = before | {name: round(value, _DECIMALS) for name, value in asked.items()}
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
