"""The predictors of many columns at once, in compiled code.

`hailodds.soundings` defines them, with sharplib. This package follows the same rules, and a test
holds the two equal on real soundings. Importing it imports numba.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from hailodds import soundings
from hailodds.grids.kernel.column import (
    LEVEL,
    Cause,
    Fields,
    complete,
    continue_upward,
    place_ground,
    read_levels,
)
from hailodds.grids.kernel.predictors import OUTPUTS, outputs_of
from hailodds.grids.kernel.thermodynamics import NUMBA_OPTIONS
from hailodds.models.screening import STABLE_BELOW_J_KG, Status
from hailodds.soundings.predictors import PREDICTORS, significant_hail_parameter
from hailodds.soundings.profile import UPPER_HPA

NAMES = list(PREDICTORS)

_COMPILING = threading.Lock()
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
    mucin: NDArray[np.float32]
    cause: NDArray[np.uint8]  # values of `Cause`
    ship: NDArray[np.float32]
    status: NDArray[np.uint8]  # values of `Status`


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
    ship, cause = np.empty(count, np.float32), np.empty(count, np.uint8)
    with _COMPILING:
        loop = _loop()

    def compute(start: int) -> None:
        block = slice(start, start + _BLOCK_COLUMNS)
        loop(
            tuple(field[block] for field in aloft),
            tuple(field[block] for field in ground),
            mirrored[block],
            figures[:, block],
            cause[block],
        )
        needed = {name: figures[OUTPUTS.index(name), block] for name in _SHIP_NEEDS}
        ship[block] = significant_hail_parameter(**needed)

    starts = range(0, count, _BLOCK_COLUMNS)
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(compute, starts))
    status = np.full(count, Status.MISSING, np.uint8)
    status[cause == Cause.NONE.value] = Status.OK
    status[cause == Cause.HIGH_GROUND.value] = Status.HIGH_GROUND
    status[figures[OUTPUTS.index("mucape")] < STABLE_BELOW_J_KG] = Status.STABLE
    mucin = figures[OUTPUTS.index("mucin")]
    return Columns(figures[: len(NAMES)].T, mucin, cause, ship, status)


def _singles(field: ArrayLike | None, shape: tuple[int, ...]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.broadcast_to(np.asarray(np.nan if field is None else field, np.float32), shape)


@cache
def _loop() -> Callable[..., None]:
    sources = _digest_of_sources()

    def loop(levels: Fields, surface: Fields, southern: Any, figures: Any, cause: Any) -> None:
        sources  # noqa: B018  (numba's cache sees this file and this closure, and nothing else)
        scratch = np.zeros(levels[0].shape[1] + 1 + len(UPPER_HPA), LEVEL)
        for index in range(len(cause)):
            end = read_levels(levels, index, scratch)
            start = place_ground(surface, index, scratch, end)
            found = complete(scratch[start:end])
            if found == Cause.NONE:
                end = start + continue_upward(scratch[start:], end - start)
                values = outputs_of(scratch[start:end], southern[index])
                for row in range(len(values)):
                    figures[row, index] = values[row]
            else:
                for row in range(len(figures)):
                    figures[row, index] = np.nan
            cause[index] = found.value

    def given(kind: Any, dimensions: int) -> Any:
        return types.Array(kind, dimensions, "A", readonly=True)

    six_of: Any = partial(types.UniTuple, count=6)
    levels, surface = six_of(given(types.float32, 2)), six_of(given(types.float32, 1))
    outputs = types.float32[:, :], types.uint8[:]
    return cached(loop, types.void(levels, surface, given(types.boolean, 1), *outputs))


def _digest_of_sources() -> int:
    """Of each file whose code or constants are compiled in."""
    folders = [Path(file).parent for file in (__file__, soundings.__file__)]
    paths = sorted(path for folder in folders for path in folder.glob("*.py"))
    return int.from_bytes(hashlib.sha256(b"".join(map(Path.read_bytes, paths))).digest()[:7])


def cached(function: Callable[..., None], signature: Any) -> Callable[..., None]:
    """Compile once. numba tries NUMBA_CACHE_DIR, the install, and then the user's cache folder."""
    options = {"nogil": True, **NUMBA_OPTIONS}
    try:
        loop = numba.njit(signature, cache=True, **options)(function)
    except RuntimeError:  # all three are read-only, as in a locked-down container
        folder = _private_temporary_folder()
        settings: Any = numba.config
        previous, settings.CACHE_DIR = settings.CACHE_DIR, folder
        try:
            loop = numba.njit(signature, cache=bool(folder), **options)(function)
        finally:
            settings.CACHE_DIR = previous
    return cast(Callable[..., None], loop)


def _private_temporary_folder() -> str:
    """The cache holds code, so a folder that another user could write to will not do."""
    try:
        # Not tempfile's folder, which in the service lasts for only one request.
        folder = Path(os.environ.get("TMPDIR") or "/tmp") / f"hailodds-kernel-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except (OSError, AttributeError):  # Windows has no user ids
        return ""
    private = found.st_uid == os.getuid() and not found.st_mode & 0o077
    return str(folder) if private and os.access(folder, os.W_OK) else ""
