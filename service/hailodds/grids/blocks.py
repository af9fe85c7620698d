"""Cutting a grid into blocks of whole columns, and computing their predictors."""

import itertools
import math
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import dask.array as da
import dask.threaded
import numpy as np
import xarray as xr
from dask.system import CPU_COUNT

from hailodds.arrays import Floats
from hailodds.cluster import connected
from hailodds.grids.air import air_of, levels_and_surface, refuse_misfits
from hailodds.grids.chunks import CACHE_TASK, CACHED_ARRAY, Singles
from hailodds.grids.coordinates import LEVEL
from hailodds.grids.grid import Grid, Reading
from hailodds.grids.kernel import Columns, column_predictors
from hailodds.io.forecast_times import VALID_TIME
from hailodds.models.priors import Places

Finish = Callable[[Columns, Places], Singles]  # returns a row per field

_BATCH_COLUMNS = 4000  # stays in the processor's cache; a power of two would collide in it
_CHECKED_COLUMNS = 200  # of each block, in which the fields are compared with one another


def over_columns(grid: Grid, finish: Finish, fields: int) -> da.Array:
    """The graph that gives `finish` every column. Its dimensions are the field, then the grid's."""
    dims = list(grid.sizes)
    timed = VALID_TIME in grid.frame.coords
    month = grid.frame[VALID_TIME].dt.month.variable if timed else xr.Variable((), np.nan)
    places = {name: grid.frame[name].variable for name in ("latitude", "longitude")}
    axes = [f"axis {number}" for number in range(len(dims))]
    chunks = grid.arrays["temperature"].chunksizes
    arguments: list[Any] = []
    variables = {**grid.arrays, **places, "month": month}
    for slot, variable in variables.items():
        variable = variable.to_base_variable()
        own = {dim: chunks[dim] for dim in variable.dims if dim != LEVEL}
        level = [LEVEL] if LEVEL in variable.dims else []
        if variable.chunks is None:
            data = da.from_array(variable.to_numpy(), tuple(own.values()), name=False)
            variable = xr.Variable(variable.dims, data)
        data = variable.chunk(own | dict.fromkeys(level, -1)).set_dims([*level, *dims]).data
        arguments += [data, (*[f"{slot} levels"] * len(level), *axes)]
    return da.blockwise(  # type: ignore[no-any-return]
        _Block(list(variables), grid.readings, grid.pressures_hpa, finish, fields),
        ("field", *axes),
        *arguments,
        name=f"forecast-{uuid.uuid4().hex}",
        new_axes={"field": fields},
        meta=np.empty((0,) * (1 + len(dims)), np.float32),
    )


@dataclass(frozen=True)
class _Block:
    """The work on one block. A cluster sends it to its workers."""

    slots: list[str]
    readings: Mapping[str, Reading]
    pressures_hpa: Floats | None
    finish: Finish
    fields: int

    def __call__(self, *blocks: Any) -> Singles:
        # Dask wraps the levels' one block in a list. Asking it to join the list would copy it.
        unwrapped = (block[0] if isinstance(block, list) else block for block in blocks)
        by_slot = dict(zip(self.slots, unwrapped, strict=True))
        shape = by_slot["temperature"].shape[1:]
        flat = {}
        for slot, block in by_slot.items():
            levels = block.shape[: block.ndim - len(shape)]
            flat[slot] = np.broadcast_to(block, (*levels, *shape)).reshape(*levels, -1)
        checked = np.linspace(0, math.prod(shape) - 1, _CHECKED_COLUMNS).astype(np.intp)
        with np.errstate(all="ignore"):
            some = {slot: each[..., checked] for slot, each in flat.items()}
            refuse_misfits(air_of(some, self.readings, self.pressures_hpa), self.readings)
        result = np.empty((self.fields, math.prod(shape)), np.float32)
        for start in range(0, result.shape[1], _BATCH_COLUMNS):
            batch = slice(start, start + _BATCH_COLUMNS)
            result[:, batch] = self._batch({slot: each[..., batch] for slot, each in flat.items()})
        return result.reshape(self.fields, *shape)

    def _batch(self, stored: Mapping[str, Any]) -> Singles:
        places = Places(*(stored[name].astype(np.float64) for name in Places._fields))
        with np.errstate(all="ignore"):
            levels, surface = levels_and_surface(air_of(stored, self.readings, self.pressures_hpa))
        return self.finish(column_predictors(levels, surface, places.latitude < 0), places)


Region = tuple[slice, ...]
Sink = Callable[[Region, Singles], None]  # takes a block's place in the grid, and its fields

_MOST_THREADS = 8  # unless more are asked for, since each holds blocks in memory
_STAGE_BLOCKS = 32
_MOST_BYTES_IN_MEMORY = 2**24
# The graph carries every column's position, which for HRRR is 30 MB.
_QUIET_ABOUT_SIZE = {"distributed.admin.large-graph-warning-threshold": "1GB"}


class _Stage:
    """Some of the blocks, with their graph. Its level caches are filled before all else.

    Dask would otherwise read all of one variable from its caches while decoding the next.
    """

    def __init__(self, fields: da.Array, blocks: Sequence[tuple[int, ...]]) -> None:
        spans = [_spans(chunks) for chunks in fields.chunks[1:]]
        self.regions = {
            (fields.name, 0, *block): tuple(axis[at] for axis, at in zip(spans, block, strict=True))
            for block in blocks
        }
        self.graph = dict(fields.__dask_optimize__(fields.dask, list(self.regions)))
        self.caches = [key for key in self.graph if str(key[0]).startswith(CACHE_TASK)]


def _spans(chunks: Sequence[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(chunks)])))


def _stages(fields: da.Array, extra_dims: int) -> Iterator[_Stage]:
    """All at once or, if levels are cached, a few times at once, so that no disk fills up."""
    blocks = list(np.ndindex(fields.numblocks[1:]))
    size = len(blocks)
    if any(str(layer).startswith(CACHED_ARRAY) for layer in fields.dask.layers):
        in_plane = math.prod(fields.numblocks[1 + extra_dims :])
        size = in_plane * math.ceil(_STAGE_BLOCKS / in_plane)
    for start in range(0, len(blocks), size):
        yield _Stage(fields, blocks[start : start + size])


def run(
    fields: da.Array,
    sinks: Sequence[Sink],
    *,
    extra_dims: int,
    scheduler: str | None = None,
    threads: int | None = None,
) -> None:
    """Give every block to each sink, in this process and one block at a time."""
    lock = threading.Lock()

    def deliver(region: Region, block: Singles) -> None:
        with lock:
            for sink in sinks:
                sink(region, block)

    if scheduler is not None:
        _run_on_cluster(_stages(fields, extra_dims), deliver, scheduler)
        return
    threads = threads or dask.config.get("num_workers", min(CPU_COUNT, _MOST_THREADS))
    # A pool of our own, so that after an error no thread goes on with files that are closed.
    with ThreadPoolExecutor(threads) as pool:
        for stage in _stages(fields, extra_dims):
            _run_in_threads(stage, deliver, pool)


def computed(fields: da.Array, *, extra_dims: int, **running: Any) -> Singles:
    """The whole array, in memory."""
    whole = np.empty(fields.shape, np.float32)

    def keep(region: Region, block: Singles) -> None:
        whole[:, *region] = block

    run(fields, [keep], extra_dims=extra_dims, **running)
    return whole


class _SavedStep(Mapping[str, Singles]):
    """The fields of one step, in a scratch file. Each is read when it is asked for."""

    def __init__(self, file: IO[bytes], names: Sequence[str], plane: tuple[int, ...]) -> None:
        self._file, self._plane = file, plane
        self._rows = {name: row for row, name in enumerate(names)}
        self._blocks: list[tuple[Region, int]] = []

    def save(self, region: Region, block: Singles) -> None:
        self._blocks.append((region, self._file.tell()))
        self._file.write(block.astype(np.float32, copy=False).tobytes())

    def __getitem__(self, name: str) -> Singles:
        row, values = self._rows[name], np.empty(self._plane, np.float32)
        for region, offset in self._blocks:
            part = values[*region, ...]  # type: ignore[arg-type]  # numpy's stubs lack this
            self._file.seek(offset + row * part.nbytes)
            part[...] = np.frombuffer(self._file.read(part.nbytes), np.float32).reshape(part.shape)
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def computed_steps(
    steps: Sequence[da.Array], names: Sequence[str], sinks: Sequence[Sink], **running: Any
) -> Iterator[Mapping[str, Singles]]:
    """Compute the steps together, and yield the fields of each, which last until the next.

    They wait on disk if they are large: one time of HRRR would take 230 MB.
    """
    with tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as file:
        saved = [_SavedStep(file, names, step.shape[1:]) for step in steps]

        def save(region: Region, block: Singles) -> None:
            saved[region[0].start].save(region[1:], block)

        run(da.stack(steps, axis=1), [save, *sinks], extra_dims=1, **running)
        yield from saved


def _run_in_threads(stage: _Stage, deliver: Sink, pool: ThreadPoolExecutor) -> None:
    graph = stage.graph
    caches = dask.threaded.get(graph, stage.caches, pool=pool) if stage.caches else ()
    deliveries = {
        ("deliver", *key[1:]): (partial(deliver, region), key)
        for key, region in stage.regions.items()
    }
    graph = graph | dict(zip(stage.caches, caches, strict=True)) | deliveries
    dask.threaded.get(graph, list(deliveries), pool=pool)


def _run_on_cluster(stages: Iterator[_Stage], deliver: Sink, address: str) -> None:
    """Workers only read and compute, so that losing one costs its blocks and harms no file."""
    with connected(address) as client, client.as_current(), dask.config.set(_QUIET_ABOUT_SIZE):
        import distributed  # an extra, which connecting has asked for

        for stage in stages:
            submit = partial(client.get, stage.graph, sync=False)
            caches = submit(stage.caches) if stage.caches else []
            distributed.wait(caches)
            # A worker frees a block when the last reference to its future is dropped.
            for future in distributed.as_completed(submit(list(stage.regions))):
                deliver(stage.regions[future.key], future.result())
