"""Filling the levels that lack a temperature, a dewpoint or a wind."""

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError, count_of
from hailodds.soundings.levels import DEWPOINT, DIRECTION, PRESSURE, SPEED, Remarks
from hailodds.soundings.moisture import DRY_DEWPOINT_C

NEEDED_DEPTH_M = 9000
MOISTURE_DEPTH_M = 1000

_SURFACE_LAYER_M = 300
_AS_GOOD_AS_THE_SURFACE_M = 60
_WIDE_GAP_M = 3000
_TOO_DRY_TO_MATTER_HPA = 500
_SENSOR_ERROR_K = 1


def _known(series: Floats, depth_m: Floats, name: str, remarks: Remarks) -> Integers:
    """Find the levels that have a value, and say how the others will be filled."""
    known = np.flatnonzero(~np.isnan(series))
    if not len(known):
        raise InputError(f"the profile has no {name}s")
    if known[0]:
        lowest = f"the lowest {name} is {depth_m[known[0]]:.0f} m above ground"
        if depth_m[known[0]] > _SURFACE_LAYER_M:
            raise InputError(f"{lowest}; one is needed within {_SURFACE_LAYER_M} m")
        matters = depth_m[known[0]] > _AS_GOOD_AS_THE_SURFACE_M
        remarks.add(f"{lowest}; used it for the surface", matters=matters)
    if between := int(known[-1] - known[0]) + 1 - len(known):
        remarks.note(f"interpolated the {name} at {count_of(between, 'level')}")
    gaps_m = np.diff(np.minimum(depth_m[known], NEEDED_DEPTH_M))
    if len(gaps_m) and gaps_m.max() > _WIDE_GAP_M:
        below, above = depth_m[known[gaps_m.argmax() :][:2]]
        remarks.warnings.append(
            f"there is no {name} between {below:.0f} and {above:.0f} m above ground"
        )
    return known


def filled(series: Floats, depth_m: Floats, name: str, remarks: Remarks) -> Floats:
    known = _known(series, depth_m, name, remarks)
    return np.interp(depth_m, depth_m[known], series[known])


def filled_dewpoints(
    values: Floats, temperature_c: Floats, depth_m: Floats, remarks: Remarks
) -> Floats:
    known = _known(values[:, DEWPOINT], depth_m, "dewpoint", remarks)
    top = known[-1]
    if depth_m[top] < MOISTURE_DEPTH_M:
        raise InputError(
            f"dewpoints stop {depth_m[top]:.0f} m above ground; "
            f"they must reach {MOISTURE_DEPTH_M} m"
        )
    if top < len(values) - 1:
        remarks.add(
            f"no dewpoints above {values[top, PRESSURE]:g} hPa; took that air as dry",
            matters=values[top, PRESSURE] > _TOO_DRY_TO_MATTER_HPA,
        )
    excess_k = values[:, DEWPOINT] - temperature_c
    if saturated := np.count_nonzero(excess_k > 0):
        gross = (excess_k > _SENSOR_ERROR_K) & (values[:, PRESSURE] > _TOO_DRY_TO_MATTER_HPA)
        remarks.add(
            f"lowered the dewpoint to the temperature at {count_of(saturated, 'level')}",
            matters=bool(gross.any()),
        )
    between = np.interp(depth_m, depth_m[known], values[known, DEWPOINT], right=DRY_DEWPOINT_C)
    dewpoint_c: Floats = np.minimum(np.maximum(between, DRY_DEWPOINT_C), temperature_c)
    return dewpoint_c


def filled_winds(values: Floats, depth_m: Floats, remarks: Remarks) -> tuple[Floats, Floats]:
    speed_m_s = values[:, SPEED]
    direction = np.radians(np.where(speed_m_s == 0, 0, values[:, DIRECTION]))
    u_m_s, v_m_s = -speed_m_s * np.sin(direction), -speed_m_s * np.cos(direction)
    known = _known(u_m_s, depth_m, "wind", remarks)
    if not speed_m_s[known].any():
        raise InputError("the profile has no winds: every speed is zero")
    if depth_m[known[-1]] < NEEDED_DEPTH_M:
        raise InputError(
            f"winds stop {depth_m[known[-1]]:.0f} m above ground; "
            f"they must reach {NEEDED_DEPTH_M // 1000} km"
        )
    return (
        np.interp(depth_m, depth_m[known], u_m_s[known]),
        np.interp(depth_m, depth_m[known], v_m_s[known]),
    )
