"""One column of a grid as a clean profile: complete levels, from the ground up."""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from hailodds.grids.kernel.thermodynamics import TOP_HPA, compiled, step_of, virtual_k
from hailodds.soundings.levels import DRY_DEWPOINT_C, HEIGHT, PRESSURE, SPEED, TEMPERATURE
from hailodds.soundings.predictors import PARCEL_DEPTH_PA
from hailodds.soundings.profile import (
    HIGH_GROUND_HPA,
    HIGHEST,
    LOWEST,
    MOISTURE_DEPTH_M,
    NEEDED_TOP_HPA,
    SCALE_HEIGHT_M_PER_K,
    WHOLE_AT_HPA,
    level_above,
)
from hailodds.units import ZERO_CELSIUS_K

Column = Any  # an array of `LEVEL`
Fields = Any  # the six arrays of an `Air`

# In hPa, metres, kelvin and m/s. `ascent` is ln(1000 hPa ÷ pressure), and `step` and `past_step`
# are the level's place in the table of moist adiabats. `absent_hpa` is the pressure of a level
# that is lacking just under this one: infinite if none is, and 0 if it is not known.
_FIELDS = (
    *("pressure", "ascent", "absent_hpa", "wet_bulb_theta", "lcl_ascent"),
    *("height", "temperature", "dewpoint", "virtual", "u", "v"),
)
LEVEL = np.dtype(
    [*((name, np.float64) for name in _FIELDS), ("step", np.uint32), ("past_step", np.float32)],
    align=True,
)


class Cause(IntEnum):
    """Why a column has no predictors."""

    NONE = 0
    HIGH_GROUND = 1
    VALUES = 2
    LOW_LEVELS = 3
    GAP = 4
    TOP = 5
    HUMIDITY = 6


_FARTHEST_GUESS_M = 1000  # from the ground to the level that stands in for it
_WIDEST_HOLE_HPA = 100.5  # where levels are lacking
_WIDEST_LAYER_HPA = 250.5  # where a file simply has few
_WIDEST_DRY_LAYER_HPA = 150.5  # without humidity, among the parcels: 850 to 700 hPa
_LEAP = 2.1  # of pressure, as from 200 to 50 hPa: aloft, the upward rule does better than a line
CAUSES = {
    Cause.HIGH_GROUND: f"the ground is above {HIGH_GROUND_HPA} hPa",
    Cause.VALUES: "the values are missing, impossible or out of order",
    Cause.LOW_LEVELS: f"the levels within {int(_WIDEST_HOLE_HPA)} hPa of the ground are missing",
    Cause.GAP: "the levels of a deep layer are missing",
    Cause.TOP: f"the levels do not reach {NEEDED_TOP_HPA} hPa",
    Cause.HUMIDITY: "the humidity of the low levels is missing",
}

_DRY_K = DRY_DEWPOINT_C + ZERO_CELSIUS_K
_STANDARD_LAPSE_K_M = 0.0065
_DEWPOINT_LAPSE_K_M = 0.0045  # the median in the lowest 400 m of the SARS supercell analyses
_AT_THE_GROUND_HPA, _AT_THE_GROUND_M = 0.01, 0.01

_level_above = compiled(level_above)


@compiled
def _possible(value: float, quantity: int) -> bool:
    return bool((value >= LOWEST[quantity]) & (value <= HIGHEST[quantity]))


@compiled
def read_levels(levels: Fields, index: int, column: Column) -> int:
    """Copy the complete levels from place 1 on, leaving room for the ground. Give their end."""
    pressure, height, temperature, dewpoint, u, v = levels
    first, last = 0, pressure.shape[1] - 1
    while first < last and not _possible(pressure[index, first], PRESSURE):
        first += 1
    while first < last and not _possible(pressure[index, last], PRESSURE):
        last -= 1
    top_first = first < last and pressure[index, first] < pressure[index, last]
    end, absent_hpa = 1, 0.0
    for count in range(last - first + 1):
        at = index, last - count if top_first else first + count
        if not (
            _possible(pressure[at], PRESSURE)
            & _possible(height[at], HEIGHT)
            & _possible(temperature[at], TEMPERATURE)
            & (u[at] ** 2 + v[at] ** 2 <= HIGHEST[SPEED] ** 2)
        ):
            absent_hpa = pressure[at] if _possible(pressure[at], PRESSURE) else 0.0
            continue
        if end > 1 and _LEAP * pressure[at] < column[end - 1].pressure <= NEEDED_TOP_HPA:
            break
        level = column[end]
        level.absent_hpa, absent_hpa = absent_hpa, math.inf
        _set_pressure(level, pressure[at])
        level.height, level.u, level.v = height[at], u[at], v[at]
        level.temperature = temperature[at] + ZERO_CELSIUS_K
        level.dewpoint = dewpoint[at] + ZERO_CELSIUS_K
        end += 1
        if level.pressure < TOP_HPA:
            break
    return end


@compiled
def _set_pressure(level: Any, pressure_hpa: float) -> None:
    # On pressure levels, the column before has left all that this one needs.
    if level.pressure != pressure_hpa:
        level.pressure, level.ascent = pressure_hpa, math.log(1000 / pressure_hpa)
        level.step, level.past_step = step_of(level.ascent)


@compiled
def place_ground(surface: Fields, index: int, column: Column, end: int) -> int:
    """Put the surface in the place under the first level above it, and give that place."""
    pressure, height = float(surface[0][index]), float(surface[1][index])
    has_pressure, has_height = _possible(pressure, PRESSURE), _possible(height, HEIGHT)
    if not (has_pressure or has_height):
        return 1
    above = 1
    while above < end and (
        (has_pressure and column[above].pressure > pressure - _AT_THE_GROUND_HPA)
        or (has_height and column[above].height < height + _AT_THE_GROUND_M)
    ):
        above += 1
    if above == end:
        return end
    ground, over = column[above - 1], column[above]
    if above > 1:
        if has_pressure:
            share = (math.log(1000 / pressure) - ground.ascent) / (over.ascent - ground.ascent)
        else:
            share = (height - ground.height) / (over.height - ground.height)
        _move_toward(ground, over, share)
    else:
        scale_m = SCALE_HEIGHT_M_PER_K * virtual_k(over.pressure, over.temperature, _moist(over))
        below_m = (
            over.height - height if has_height else scale_m * math.log(pressure / over.pressure)
        )
        guess = 0.0 if below_m < _FARTHEST_GUESS_M else math.nan
        ground.height, ground.ascent = over.height - below_m, over.ascent - below_m / scale_m
        ground.temperature = over.temperature + _STANDARD_LAPSE_K_M * below_m + guess
        ground.dewpoint = over.dewpoint + _DEWPOINT_LAPSE_K_M * below_m + guess
        ground.u, ground.v = over.u + guess, over.v + guess
    ground.pressure = math.nan  # what was derived from it no longer holds
    _set_pressure(ground, pressure if has_pressure else 1000 * math.exp(-ground.ascent))
    if has_height:
        ground.height = height
    temperature, dewpoint, u, v = (
        surface[2][index],
        surface[3][index],
        surface[4][index],
        surface[5][index],
    )
    if _possible(temperature, TEMPERATURE):
        ground.temperature = temperature + ZERO_CELSIUS_K
    if not math.isnan(dewpoint):
        ground.dewpoint = dewpoint + ZERO_CELSIUS_K
    if u**2 + v**2 <= HIGHEST[SPEED] ** 2:
        ground.u, ground.v = u, v
    return above - 1


@compiled
def _moist(level: Any) -> float:
    """A level's dewpoint, from dry to saturated. An unknown one is dry."""
    dewpoint: float = min(level.dewpoint if level.dewpoint > _DRY_K else _DRY_K, level.temperature)
    return dewpoint


@compiled
def _move_toward(level: Any, other: Any, share: float) -> None:
    level.ascent += share * (other.ascent - level.ascent)
    level.height += share * (other.height - level.height)
    level.temperature += share * (other.temperature - level.temperature)
    level.dewpoint += share * (other.dewpoint - level.dewpoint)
    level.u += share * (other.u - level.u)
    level.v += share * (other.v - level.v)


@compiled
def complete(column: Column) -> Cause:
    """Count heights from the ground, fill the dewpoints, and say whether the column will do."""
    if len(column) < 2:
        return Cause.VALUES
    ground, top = column[0], column[len(column) - 1]
    if ground.pressure <= HIGH_GROUND_HPA:
        return Cause.HIGH_GROUND
    ground_m, sound, gaps, lacking = ground.height, True, False, 0
    for k in range(len(column)):
        level = column[k]
        level.height -= ground_m
        gaps |= math.isnan(level.dewpoint)
        if k:
            below = column[k - 1]
            sound &= (level.height > below.height) & (level.ascent > below.ascent)
            depth_hpa = below.pressure - level.pressure
            if depth_hpa > _WIDEST_HOLE_HPA and not lacking:
                hole = level.absent_hpa < below.pressure
                lacking = k if hole or depth_hpa > _WIDEST_LAYER_HPA else 0
    if lacking == 1 or math.isnan(ground.temperature + ground.u + ground.v):
        return Cause.LOW_LEVELS
    if not sound:
        return Cause.VALUES
    if lacking:
        return Cause.GAP
    if top.pressure > NEEDED_TOP_HPA:
        return Cause.TOP
    if gaps and not _fill_dewpoints(column):
        return Cause.HUMIDITY
    for k in range(len(column)):
        level = column[k]
        level.dewpoint = _moist(level)
        level.virtual = virtual_k(level.pressure, level.temperature, level.dewpoint)
    return Cause.NONE


@compiled
def at_pressure(column: Column, pressure_hpa: float) -> tuple[float, float, float]:
    """Height, temperature and virtual temperature."""
    k = 1
    while k < len(column) - 1 and column[k].pressure > pressure_hpa:
        k += 1
    below, above = column[k - 1], column[k]
    share = (math.log(1000 / pressure_hpa) - below.ascent) / (above.ascent - below.ascent)
    return (
        below.height + share * (above.height - below.height),
        below.temperature + share * (above.temperature - below.temperature),
        below.virtual + share * (above.virtual - below.virtual),
    )


@compiled
def continue_upward(column: Column, end: int) -> int:
    """Add levels from `end` on, as `soundings.profile.continued` does. Give the new end."""
    if column[end - 1].pressure <= WHOLE_AT_HPA:
        return end
    t500 = at_pressure(column[:end], 500.0)[1] - ZERO_CELSIUS_K
    t300 = at_pressure(column[:end], 300.0)[1] - ZERO_CELSIUS_K
    while column[end - 1].pressure > WHOLE_AT_HPA:
        top, level = column[end - 1], column[end]
        hpa, celsius, rise_m = _level_above(
            top.pressure, top.temperature - ZERO_CELSIUS_K, t500, t300
        )
        _set_pressure(level, hpa)
        level.height, level.u, level.v = top.height + rise_m, top.u, top.v
        level.temperature = level.virtual = celsius + ZERO_CELSIUS_K
        end += 1
    return end


@compiled
def _fill_dewpoints(column: Column) -> bool:
    """Interpolate in height, and say whether the known ones start and end where they must."""
    known = -1
    for k in range(len(column)):
        level = column[k]
        if math.isnan(level.dewpoint):
            continue
        if known < 0 and level.height > _FARTHEST_GUESS_M:
            return False
        below = column[known if known >= 0 else k]
        among_parcels = column[0].pressure - below.pressure < PARCEL_DEPTH_PA / 100
        wide = below.pressure - level.pressure > _WIDEST_DRY_LAYER_HPA
        if among_parcels and wide and k > known + 1:
            return False
        slope = (
            0.0 if known < 0 else (level.dewpoint - below.dewpoint) / (level.height - below.height)
        )
        for gap in range(known + 1, k):
            column[gap].dewpoint = below.dewpoint + slope * (column[gap].height - below.height)
        known = k
    return bool(known >= 0 and column[known].height >= MOISTURE_DEPTH_M)
