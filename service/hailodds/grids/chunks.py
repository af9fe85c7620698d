"""Cutting a stored variable into Dask blocks of whole columns."""

import math
import tempfile
import threading
import uuid
import weakref
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hailodds.io.detect import decoding

Singles = NDArray[np.float32]

BLOCK_COLUMNS = 2**15
CACHE_TASK, CACHED_ARRAY = "level-cache", "cached-levels"  # how the names of their Dask keys start
CACHE_VALUES = 2**23  # in one level cache, unless a single stored piece has more
_SINGLE = np.dtype(np.float32)


class _Reader:
    """A stored variable, as an array whose dimensions are in the order `dims`."""

    def __init__(self, variable: xr.Variable, dims: Sequence[Hashable]) -> None:
        self._variable, self._dims = variable, dims
        self.shape = tuple(variable.sizes[dim] for dim in dims)
        self.ndim, self.dtype = len(dims), _SINGLE

    def __getitem__(self, key: tuple[Any, ...]) -> Singles:
        source = self._variable.encoding.get("source")
        with decoding(Path(source)) if source else nullcontext():
            # Transposing before loading would make xarray index value by value.
            part = self._variable.isel(dict(zip(self._dims, key, strict=False))).compute()
        values = part.transpose(*self._dims, missing_dims="ignore").to_numpy()
        with np.errstate(over="ignore", invalid="ignore"):
            return values.astype(_SINGLE, copy=False)


class _LevelCache:
    """Decoded levels in a scratch file, which lasts as long as this object does."""

    def __init__(self, values: Singles) -> None:
        self.shape = values.shape
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.write(np.ascontiguousarray(values).data)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["_LevelCache"], tuple[Singles]]:
        """Another worker of a cluster gets the values, and keeps them on its own disk."""
        return _LevelCache, (_rows_of([self], start=0, stop=self.shape[1], shape=self.shape),)

    def read_rows(self, start: int, into: Singles) -> None:
        row_bytes = _SINGLE.itemsize * math.prod(self.shape[2:])
        with self._lock:
            for level, rows in enumerate(into):
                self._file.seek((level * self.shape[1] + start) * row_bytes)
                self._file.readinto(rows.data)


def _decode(reader: _Reader, key: tuple[Any, ...], plane: tuple[int, ...]) -> _LevelCache:
    return _LevelCache(reader[key].reshape(-1, *plane))


def _rows_of(
    caches: Sequence[_LevelCache], *, start: int, stop: int, shape: tuple[int, ...]
) -> Singles:
    levels = [cache.shape[0] for cache in caches]
    rows = np.empty((sum(levels), stop - start, *caches[0].shape[2:]), _SINGLE)
    for cache, part in zip(caches, np.split(rows, np.cumsum(levels[:-1], dtype=int)), strict=True):
        cache.read_rows(start, part)
    return rows.reshape(shape)


def in_blocks(
    array: xr.DataArray, horizontal: Sequence[Hashable], vertical: Hashable | None
) -> xr.DataArray:
    """The array in blocks, with its dimensions in the order: level, extra ones, horizontal ones.

    An array that is in Dask already keeps its own blocks, joined in the vertical.
    """
    levels = [] if vertical is None else [vertical]
    plane = [dim for dim in array.dims if dim in horizontal]
    extra = [dim for dim in array.dims if dim not in (*levels, *plane)]
    dims = [*levels, *extra, *plane]
    if array.chunks is not None:
        return array.chunk(dict.fromkeys(levels, -1)).transpose(*dims)
    sizes = dict(array.sizes)
    room = BLOCK_COLUMNS
    for dim in reversed([*extra, *plane]):
        whole = dim in plane[1:]
        sizes[dim] = sizes[dim] if whole else max(1, min(sizes[dim], room))
        room //= max(1, array.sizes[dim])
    reader = _Reader(array.variable, dims)
    stored = array.encoding.get("preferred_chunks", {})
    if plane and stored.get(plane[0], 0) > sizes[plane[0]] < array.sizes[plane[0]]:
        data = _through_caches(
            reader, len(levels), len(plane), sizes[plane[0]], stored.get(vertical, 1)
        )
    else:
        chunks = tuple(sizes[dim] for dim in dims)
        meta = np.empty((0,) * len(dims), _SINGLE)
        data = da.from_array(reader, chunks, name=False, fancy=False, meta=meta)
    return xr.DataArray(data, array.coords, dims, array.name, array.attrs)


def _through_caches(
    reader: _Reader, level_dims: int, plane_dims: int, rows: int, stored_levels: int
) -> da.Array:
    """Blocks of a variable that is packed in larger pieces, as GRIB packs a whole level.

    Decoding a piece for each block would repeat the work, and keeping the pieces of every level
    would fill the memory. So each is decoded once, into a level cache that the blocks read from.
    """
    name = f"{CACHED_ARRAY}-{uuid.uuid4().hex}"
    extra, plane = reader.shape[level_dims:-plane_dims], reader.shape[-plane_dims:]
    levels = reader.shape[:level_dims]
    together = stored_levels * max(1, CACHE_VALUES // (stored_levels * math.prod(plane)))
    groups: list[tuple[slice, ...]] = [()]
    if levels:
        groups = [(slice(start, start + together),) for start in range(0, levels[0], together)]
    bands = [(start, min(start + rows, plane[0])) for start in range(0, plane[0], rows)]
    graph: dict[Any, Any] = {}
    for step in np.ndindex(extra):
        caches = [(f"{CACHE_TASK}-{name}", *step, number) for number in range(len(groups))]
        for key, group in zip(caches, groups, strict=True):
            graph[key] = (partial(_decode, reader, (*group, *step), plane),)
        for number, (start, stop) in enumerate(bands):
            place = (*[0] * level_dims, *step, number, *[0] * (plane_dims - 1))
            shape = (*levels, *[1] * len(extra), stop - start, *plane[1:])
            graph[name, *place] = (partial(_rows_of, start=start, stop=stop, shape=shape), caches)
    chunks = (*levels, *[1] * len(extra), rows, *plane[1:])
    return da.Array(graph, name, chunks, dtype=_SINGLE, shape=reader.shape)
