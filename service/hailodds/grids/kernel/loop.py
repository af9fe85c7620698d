"""The loop over columns: the one compiled function that Python calls."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import types

from hailodds.core import status as statuses
from hailodds.core.status import STABLE_BELOW_J_KG, Status
from hailodds.core.units import ZERO_CELSIUS_K
from hailodds.grids.kernel.column import LEVEL, Column, Fields, complete, place_ground, read_levels
from hailodds.grids.kernel.compiling import cached, compiled
from hailodds.grids.kernel.layers import at_pressure, freezing_level_m, wind_predictors
from hailodds.grids.kernel.parcel import most_unstable
from hailodds.soundings import environment, gaps, moisture, profile
from hailodds.soundings.predictors import PREDICTORS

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
    others = [Path(str(each.__file__)) for each in (environment, gaps, moisture, profile, statuses)]
    paths = [*sorted(Path(__file__).parent.glob("*.py")), *others]
    return int.from_bytes(hashlib.sha256(b"".join(map(Path.read_bytes, paths))).digest()[:7])
