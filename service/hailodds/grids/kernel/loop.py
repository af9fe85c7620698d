"""The loop over columns, and the predictors that are read off a column's layers."""

import hashlib
import math
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import types

from hailodds.grids.kernel.column import LEVEL, Column, Fields, complete, place_ground, read_levels
from hailodds.grids.kernel.compiling import cached, compiled
from hailodds.grids.kernel.parcel import most_unstable
from hailodds.models import screening as statuses
from hailodds.models.screening import STABLE_BELOW_J_KG, Status
from hailodds.soundings import levels as moisture
from hailodds.soundings import predictors as environment
from hailodds.soundings import profile
from hailodds.soundings.predictors import PREDICTORS, STORM_DEPTH_M
from hailodds.units import ZERO_CELSIUS_K

_BUNKERS_M_S = 7.5  # to the right of the shear
_BUNKERS_END_M = 500  # the depth of the two layers between which that shear is taken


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
def freezing_level_m(column: Column) -> float:
    for k in range(1, len(column)):
        below, above = column[k - 1], column[k]
        if below.temperature > ZERO_CELSIUS_K >= above.temperature:
            share = (below.temperature - ZERO_CELSIUS_K) / (below.temperature - above.temperature)
            return float(below.height + share * (above.height - below.height))
    return 0.0


@compiled
def _at_height(column: Column, height_m: float, k: int) -> tuple[int, float]:
    """The first level from `k` on that reaches a height, and the share of the step up to it."""
    while k < len(column) - 1 and column[k].height < height_m:
        k += 1
    return k, (height_m - column[k - 1].height) / (column[k].height - column[k - 1].height)


@compiled
def _wind(column: Column, k: int, share: float) -> complex:
    below, above = complex(column[k - 1].u, column[k - 1].v), complex(column[k].u, column[k].v)
    return below + share * (above - below)


@compiled
def _size(wind: complex) -> float:
    return math.sqrt(wind.real**2 + wind.imag**2)


@compiled
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled
def _pressure_and_wind(column: Column, k: int, share: float) -> tuple[float, complex]:
    """sharplib finds a height's pressure linearly, and then its wind by the logarithm."""
    below, above = column[k - 1], column[k]
    pressure = below.pressure + share * (above.pressure - below.pressure)
    by_logarithm = (math.log(1000 / pressure) - below.ascent) / (above.ascent - below.ascent)
    return pressure, _wind(column, k, by_logarithm)


@compiled
def _mean_wind(column: Column, bottom: tuple[int, float], top: tuple[int, float]) -> complex:
    bottom_hpa, wind = _pressure_and_wind(column, *bottom)
    top_hpa, top_wind = _pressure_and_wind(column, *top)
    pressure, total = bottom_hpa, 0j
    for k in range(bottom[0], top[0]):
        following = complex(column[k].u, column[k].v)
        total += (wind + following) * (pressure - column[k].pressure)
        pressure, wind = column[k].pressure, following
    total += (wind + top_wind) * (pressure - top_hpa)
    return complex(total * (0.5 / (bottom_hpa - top_hpa)))


@compiled
def wind_predictors(column: Column, southern: bool) -> tuple[float, float, float, float]:
    """Shear to 3, 6 and 9 km, and helicity to 3 km. A wind is the complex number u + iv."""
    ground = 1, 0.0
    low = _at_height(column, _BUNKERS_END_M, 1)
    at_3km = _at_height(column, 3000, low[0])
    high = _at_height(column, STORM_DEPTH_M - _BUNKERS_END_M, at_3km[0])
    at_6km = _at_height(column, STORM_DEPTH_M, high[0])
    at_9km = _at_height(column, 9000, at_6km[0])
    surface = complex(column[0].u, column[0].v)
    to_3km = _wind(column, *at_3km) - surface

    # To mirror the winds is to take the left mover, and reverse its helicity.
    side = -1.0 if southern else 1.0
    storm = _mean_wind(column, ground, at_6km)
    shear = _mean_wind(column, high, at_6km) - _mean_wind(column, ground, low)
    if _size(shear) > 0:
        storm += shear * complex(0, -side * _BUNKERS_M_S / _size(shear))
    helicity, below = 0.0, surface - storm
    for k in range(1, at_3km[0]):
        above = complex(column[k].u, column[k].v) - storm
        helicity += _cross(above, below)
        below = above
    helicity += _cross(surface + to_3km - storm, below)
    to_6km, to_9km = _wind(column, *at_6km) - surface, _wind(column, *at_9km) - surface
    return _size(to_3km), _size(to_6km), _size(to_9km), side * helicity


OUTPUTS = (*PREDICTORS, "freezing_level_m")

_COMPILING = threading.Lock()


@compiled
def _figures(column: Column, southern: bool) -> tuple[float, ...]:
    """A value for each of `OUTPUTS`."""
    cape, mixing_ratio = most_unstable(column)
    z700, _, virtual700 = at_pressure(column, 700.0)
    z500, t500, virtual500 = at_pressure(column, 500.0)
    z300, _, virtual300 = at_pressure(column, 300.0)
    shear_0_3km, shear_0_6km, shear_0_9km, helicity = wind_predictors(column, southern)
    return (
        cape,
        mixing_ratio,
        t500 - ZERO_CELSIUS_K,
        1000 * (virtual700 - virtual500) / (z500 - z700),
        1000 * (virtual500 - virtual300) / (z300 - z500),
        shear_0_3km,
        shear_0_6km,
        shear_0_9km,
        helicity,
        freezing_level_m(column),
    )


def compiled_loop() -> Callable[..., None]:
    with _COMPILING:
        return _loop()


@cache
def _loop() -> Callable[..., None]:
    sources = _digest_of_sources()

    def loop(levels: Fields, surface: Fields, southern: Any, figures: Any, status: Any) -> None:
        sources  # noqa: B018  (numba's cache sees this file and this closure, and nothing else)
        scratch = np.zeros(levels[0].shape[1] + 1, LEVEL)
        for index in range(len(status)):
            end = read_levels(levels, index, scratch)
            column = scratch[place_ground(surface, index, scratch, end) : end]
            found = complete(column)
            if found == Status.OK:
                values = _figures(column, southern[index])
                for row in range(len(values)):
                    figures[row, index] = values[row]
                found = Status.STABLE if values[0] < STABLE_BELOW_J_KG else Status.OK
            else:
                for row in range(len(figures)):
                    figures[row, index] = np.nan
            status[index] = found.value

    def given(kind: Any, dimensions: int) -> Any:
        return types.Array(kind, dimensions, "A", readonly=True)

    six_of: Any = partial(types.UniTuple, count=6)
    levels, surface = six_of(given(types.float32, 2)), six_of(given(types.float32, 1))
    outputs = types.float32[:, :], types.uint8[:]
    return cached(loop, types.void(levels, surface, given(types.boolean, 1), *outputs))


def _digest_of_sources() -> int:
    """Of each file whose code or constants are compiled in."""
    others = [Path(str(each.__file__)) for each in (environment, moisture, profile, statuses)]
    paths = [*sorted(Path(__file__).parent.glob("*.py")), *others]
    return int.from_bytes(hashlib.sha256(b"".join(map(Path.read_bytes, paths))).digest()[:7])
