"""Cleaning levels into a profile that rises from the ground with no gaps.

Whatever is dropped or filled is said in the profile's remarks. Whatever cannot be mended without
guessing is refused.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, Problem, count_of
from hailodds.soundings.levels import (
    COLUMNS,
    DEWPOINT,
    DIRECTION,
    DRY_DEWPOINT_C,
    HEIGHT,
    PRESSURE,
    SPEED,
    TEMPERATURE,
    Levels,
    Remarks,
)
from hailodds.units import ZERO_CELSIUS_K

MOISTURE_DEPTH_M = 1000
NEEDED_TOP_HPA = 300
HIGH_GROUND_HPA = 700
SCALE_HEIGHT_M_PER_K = 29.27  # the gas constant of dry air ÷ gravity
LOWEST = np.array([0.01, -500, -130, -200, 0, 0])  # that is possible, for each of `COLUMNS`
HIGHEST = np.array([1100, 100_000, 60, 45, 360, 200])

# Above a profile's top, the temperature at each of these levels follows from the one before.
# A row has a constant, and the weights of 500 hPa, 300 hPa and that level, for °C.
# `scripts/upper_air.py` fits them to the SARS soundings.
UPPER_HPA = (300.0, 250.0, 200.0, 175.0, 150.0, 125.0, 100.0)
UPPER_WEIGHTS = np.array(
    [
        [-10.436, -0.256, 0.519, 0.519],
        [-21.919, -0.102, -0.882, 1.452],
        [-25.445, -0.092, -0.403, 0.89],
        [-41.419, -0.123, -0.449, 0.646],
        [-41.378, -0.14, -0.339, 0.591],
        [-21.581, 0.017, -0.06, 0.71],
    ]
)
_SAME_LEVEL_HPA = 1
WHOLE_AT_HPA = UPPER_HPA[-1] + _SAME_LEVEL_HPA

_WIND_DEPTH_M = 9000
_SURFACE_LAYER_M = 300
_AS_GOOD_AS_THE_SURFACE_M = 60
_WIDE_GAP_M = 3000
_TOO_DRY_TO_MATTER_HPA = 500
_SENSOR_ERROR_K = 1
_MAX_SUPERSATURATION_K = 5
_REPEAT_TOLERANCE_K = 0.5
_MAX_CONTESTED_LEVELS = 2


class HighGroundError(InputError):
    """The profile starts above the 700 hPa level, which a lapse rate needs."""


@dataclass(frozen=True)
class Profile:
    """Complete levels, from the ground up. Heights are above sea level."""

    pressure_hpa: Floats
    height_m: Floats
    temperature_c: Floats
    dewpoint_c: Floats
    u_m_s: Floats
    v_m_s: Floats
    remarks: Remarks

    def temperatures_at(self, pressures_hpa: Sequence[float]) -> Floats:
        return np.interp(-np.log(pressures_hpa), -np.log(self.pressure_hpa), self.temperature_c)


def level_above(hpa: float, celsius: float, t500: float, t300: float) -> tuple[float, float, float]:
    """The pressure and temperature of the next of `UPPER_HPA`, and the metres up to it.

    The grids' kernel compiles this function, so that both continue a profile by one rule.
    """
    row = 0
    while UPPER_HPA[row + 1] >= hpa - _SAME_LEVEL_HPA:
        row += 1
    bottom_hpa, top_hpa, weights = UPPER_HPA[row], UPPER_HPA[row + 1], UPPER_WEIGHTS[row]
    rest, weight = weights[0] + weights[1] * t500 + weights[2] * t300, weights[3]
    # The profile may end inside the layer. Take the layer whose temperatures pass through that end.
    share = math.log(bottom_hpa / hpa) / math.log(bottom_hpa / top_hpa)
    top_c = rest + weight * (celsius - share * rest) / (1 - share + share * weight)
    mean_k = (celsius + top_c) / 2 + ZERO_CELSIUS_K
    return top_hpa, top_c, SCALE_HEIGHT_M_PER_K * mean_k * math.log(hpa / top_hpa)


def continued(profile: Profile) -> Profile:
    """The profile up to the last of `UPPER_HPA`. Added air is dry, and has the top level's wind."""
    if profile.pressure_hpa[-1] <= WHOLE_AT_HPA:
        return profile
    t500, t300 = profile.temperatures_at([500, 300])
    hpa, metres = list(profile.pressure_hpa), list(profile.height_m)
    celsius = list(profile.temperature_c)
    while hpa[-1] > WHOLE_AT_HPA:
        top_hpa, top_c, rise_m = level_above(hpa[-1], celsius[-1], t500, t300)
        hpa.append(top_hpa)
        metres.append(metres[-1] + rise_m)
        celsius.append(top_c)
    added = 0, len(hpa) - len(profile.pressure_hpa)
    return Profile(
        np.array(hpa),
        np.array(metres),
        np.array(celsius),
        np.pad(profile.dewpoint_c, added, constant_values=DRY_DEWPOINT_C),
        np.pad(profile.u_m_s, added, "edge"),
        np.pad(profile.v_m_s, added, "edge"),
        profile.remarks,
    )


def clean(levels: Levels) -> Profile:
    _refuse_impossible(levels)
    _refuse_supersaturated(levels.values)
    remarks = Remarks(list(levels.warnings))
    values = _between_ground_and_top(_in_order(levels.values, remarks), remarks)
    values = _with_sound_heights(values, remarks)
    pressure_hpa, height_m = values[:, PRESSURE], values[:, HEIGHT]
    depth_m = height_m - height_m[0]
    if pressure_hpa[-1] > NEEDED_TOP_HPA:
        raise InputError(
            f"the profile stops at {pressure_hpa[-1]:g} hPa, {depth_m[-1]:.0f} m above ground; "
            f"it must reach {NEEDED_TOP_HPA} hPa"
        )
    if pressure_hpa[0] <= HIGH_GROUND_HPA:
        raise HighGroundError(
            f"the lowest level is at {pressure_hpa[0]:g} hPa; "
            f"the profile must start below {HIGH_GROUND_HPA} hPa"
        )
    temperature_c = _filled(values[:, TEMPERATURE], depth_m, "temperature", remarks)
    dewpoint_c = _filled_dewpoints(values, temperature_c, depth_m, remarks)
    u_m_s, v_m_s = _filled_winds(values, depth_m, remarks)
    return Profile(pressure_hpa, height_m, temperature_c, dewpoint_c, u_m_s, v_m_s, remarks)


def _refuse_impossible(levels: Levels) -> None:
    values = levels.values
    impossible = (values < LOWEST) | (values > HIGHEST)
    if impossible.any():
        raise InputError(
            Problem(
                f"{values[row, column]:g} is impossible; "
                f"it must be from {LOWEST[column]:g} to {HIGHEST[column]:g}",
                COLUMNS[column],
                index=None if levels.lines else int(row),
                line=levels.lines[row] if levels.lines else None,
            )
            for row, column in np.argwhere(impossible)
        )


def _refuse_supersaturated(values: Floats) -> None:
    excess_k = values[:, DEWPOINT] - values[:, TEMPERATURE]
    # Higher up, old humidity sensors often read above saturation, and it no longer matters.
    gross = (excess_k > _MAX_SUPERSATURATION_K) & (values[:, PRESSURE] > NEEDED_TOP_HPA)
    if gross.any():
        raise InputError(
            f"the dewpoint is {excess_k[gross][0]:.1f} °C above the temperature at "
            f"{values[gross, PRESSURE][0]:g} hPa; are the two columns swapped?"
        )


def _in_order(values: Floats, remarks: Remarks) -> Floats:
    """One level for each pressure, from the ground up."""
    if unplaced := np.count_nonzero(np.isnan(values[:, PRESSURE])):
        remarks.warnings.append(f"dropped {count_of(unplaced, 'level')} with no pressure")
        values = values[~np.isnan(values[:, PRESSURE])]
    steps = np.diff(values[:, PRESSURE])
    if (steps < 0).all():
        return values
    if (steps > 0).any():
        # Rows below ground often come out of turn, but measured ones that do may be mistyped.
        measured = np.diff(values[~np.isnan(values[:, TEMPERATURE]), PRESSURE])
        shuffled = bool((measured > 0).any() and (measured < 0).any())
        remarks.add("sorted the levels by pressure", matters=shuffled)
        values = values[::-1] if (steps >= 0).all() else values
    return _without_repeats(values[np.argsort(-values[:, PRESSURE], kind="stable")], remarks)


def _without_repeats(values: Floats, remarks: Remarks) -> Floats:
    """Merge sorted levels of one pressure, keeping the first value given in each column."""
    is_new = np.concatenate(([True], values[1:, PRESSURE] != values[:-1, PRESSURE]))
    absent = np.isnan(values)
    # A wind is a pair: never join one level's direction to another's speed.
    absent[:, DIRECTION] = absent[:, SPEED] = absent[:, DIRECTION] | absent[:, SPEED]
    blanked = np.where(absent, np.nan, values)
    merged: Floats = blanked[is_new]
    if is_new.all():
        return merged
    remarks.note(f"merged {count_of(len(values) - len(merged), 'repeated level')}")
    level = np.cumsum(is_new) - 1
    for row in np.flatnonzero(~is_new):
        np.copyto(merged[level[row]], blanked[row], where=np.isnan(merged[level[row]]))
    disagreeing = np.abs(values[:, TEMPERATURE] - merged[level, TEMPERATURE]) > _REPEAT_TOLERANCE_K
    contested = np.unique(values[disagreeing & (values[:, PRESSURE] >= NEEDED_TOP_HPA), PRESSURE])
    if len(contested) > _MAX_CONTESTED_LEVELS:
        raise InputError(
            f"{len(contested)} pressures, such as {contested[-1]:g} hPa, are repeated with other "
            "temperatures; are two soundings joined under one header?"
        )
    return merged


def _between_ground_and_top(values: Floats, remarks: Remarks) -> Floats:
    measured = np.flatnonzero(~np.isnan(values[:, TEMPERATURE]))
    if len(measured) < 2:
        raise InputError("the profile has fewer than two levels with a pressure and a temperature")
    ground, top = int(measured[0]), int(measured[-1])
    if ground:
        remarks.add(
            f"dropped {count_of(ground, 'level')} below ground (no temperature)",
            matters=not np.isnan(values[:ground, DEWPOINT:]).all(),  # so perhaps not below it
        )
    if above := len(values) - 1 - top:
        remarks.note(f"dropped {count_of(above, 'level')} above the last temperature")
    return values[ground : top + 1].copy()


def _with_sound_heights(values: Floats, remarks: Remarks) -> Floats:
    """Check heights against the hypsometric equation, which also fills the missing ones."""
    log_pressure = -np.log(values[:, PRESSURE])
    measured = ~np.isnan(values[:, TEMPERATURE])
    kelvin = ZERO_CELSIUS_K + np.interp(
        log_pressure, log_pressure[measured], values[measured, TEMPERATURE]
    )
    thickness_m = SCALE_HEIGHT_M_PER_K / 2 * (kelvin[1:] + kelvin[:-1]) * np.diff(log_pressure)
    expected_m = np.concatenate(([0.0], np.cumsum(thickness_m)))
    offset_m = values[:, HEIGHT] - expected_m
    given = np.sort(offset_m[~np.isnan(offset_m)])
    if not len(given):
        raise InputError("the profile has no heights", "height_m")
    sound = np.abs(offset_m - given[len(given) // 2]) <= 250 + 0.02 * expected_m
    if np.count_nonzero(sound) < 0.7 * len(given):
        raise InputError(
            "the heights do not fit the pressures and temperatures; they must be in metres",
            "height_m",
        )
    if mended := np.count_nonzero(~sound):
        remarks.add(
            f"computed {count_of(mended, 'missing or inconsistent height')}",
            matters=bool(np.count_nonzero(sound) < len(given)),
        )
        offset_m = np.interp(log_pressure, log_pressure[sound], offset_m[sound])
        values[~sound, HEIGHT] = (expected_m + offset_m)[~sound]
    height_m = values[:, HEIGHT]
    # The physics runs in single precision, where closer levels would coincide.
    rising = height_m[1:] > np.maximum.accumulate(height_m)[:-1] + 0.01
    rising &= np.diff(log_pressure) > 1e-6
    if not rising.all():
        dropped = count_of(np.count_nonzero(~rising), "level")
        remarks.note(f"dropped {dropped} no higher than the one below")
        return values[np.concatenate(([True], rising))]
    return values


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
    gaps_m = np.diff(np.minimum(depth_m[known], _WIND_DEPTH_M))
    if len(gaps_m) and gaps_m.max() > _WIDE_GAP_M:
        below, above = depth_m[known[gaps_m.argmax() :][:2]]
        remarks.warnings.append(
            f"there is no {name} between {below:.0f} and {above:.0f} m above ground"
        )
    return known


def _filled(series: Floats, depth_m: Floats, name: str, remarks: Remarks) -> Floats:
    known = _known(series, depth_m, name, remarks)
    return np.interp(depth_m, depth_m[known], series[known])


def _filled_dewpoints(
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


def _filled_winds(values: Floats, depth_m: Floats, remarks: Remarks) -> tuple[Floats, Floats]:
    speed_m_s = values[:, SPEED]
    direction = np.radians(np.where(speed_m_s == 0, 0, values[:, DIRECTION]))
    u_m_s, v_m_s = -speed_m_s * np.sin(direction), -speed_m_s * np.cos(direction)
    known = _known(u_m_s, depth_m, "wind", remarks)
    if not speed_m_s[known].any():
        raise InputError("the profile has no winds: every speed is zero")
    if depth_m[known[-1]] < _WIND_DEPTH_M and values[known[-1], PRESSURE] > NEEDED_TOP_HPA:
        raise InputError(
            f"winds stop {depth_m[known[-1]]:.0f} m above ground; "
            f"they must reach {_WIND_DEPTH_M // 1000} km or {NEEDED_TOP_HPA} hPa"
        )
    return (
        np.interp(depth_m, depth_m[known], u_m_s[known]),
        np.interp(depth_m, depth_m[known], v_m_s[known]),
    )
