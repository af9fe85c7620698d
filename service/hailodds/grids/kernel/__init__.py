"""The predictors of many columns at once, in compiled code.

`hailodds.soundings` defines them, with sharplib. This package follows the same rules, and a test
holds the two equal on real soundings. Importing it imports numba.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hailodds.grids.kernel.loop import OUTPUTS, compiled_loop
from hailodds.soundings.predictors import PREDICTORS, significant_hail_parameter

NAMES = list(PREDICTORS)

_BLOCK_COLUMNS = 8192
_SHIP_NEEDS = (
    "mucape",
    "mu_mixing_ratio",
    "t500",
    "lapse_700_500",
    "shear_0_6km",
    "freezing_level_m",
)


class Air(NamedTuple):
    """The levels of columns, or their surface. Heights are above sea level, and NaN is unknown."""

    pressure_hpa: Any = None
    height_m: Any = None
    temperature_c: Any = None
    dewpoint_c: Any = None
    u_m_s: Any = None
    v_m_s: Any = None


class Columns(NamedTuple):
    """A row per column. The figures are NaN where the status is high ground or missing."""

    predictors: NDArray[np.float32]  # in the order of `NAMES`
    ship: NDArray[np.float32]
    status: NDArray[np.uint8]  # values of `core.status.Status`


def column_predictors(
    levels: Air, surface: Air | None = None, southern: ArrayLike = False, *, threads: int = 1
) -> Columns:
    """Compute each column from the ground up, mirroring the winds of the `southern` ones.

    The fields of `levels` broadcast to columns by levels, ground first or top first, and are not
    copied if they are single precision. Those of `surface` broadcast to columns. The loop releases
    the GIL and shares nothing, so any number of threads may call this at once.
    """
    count, depth = np.broadcast_shapes((1, 1), *map(np.shape, levels))
    aloft = [_singles(field, (count, depth)) for field in levels]
    ground = [_singles(field, (count,)) for field in surface or Air()]
    mirrored = np.broadcast_to(np.asarray(southern, dtype=bool), count)
    figures = np.empty((len(OUTPUTS), count), np.float32)
    ship, status = np.empty(count, np.float32), np.empty(count, np.uint8)
    loop = compiled_loop()

    def compute(start: int) -> None:
        block = slice(start, start + _BLOCK_COLUMNS)
        loop(
            tuple(field[block] for field in aloft),
            tuple(field[block] for field in ground),
            mirrored[block],
            figures[:, block],
            status[block],
        )
        needed = {name: figures[OUTPUTS.index(name), block] for name in _SHIP_NEEDS}
        ship[block] = significant_hail_parameter(**needed)

    starts = range(0, count, _BLOCK_COLUMNS)
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(compute, starts))
    return Columns(figures[: len(NAMES)].T, ship, status)


def _singles(field: ArrayLike | None, shape: tuple[int, ...]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.broadcast_to(np.asarray(np.nan if field is None else field, np.float32), shape)
