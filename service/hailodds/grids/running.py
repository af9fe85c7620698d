"""Computing a grid's blocks, here or on a cluster, and handing each on as it is ready."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any

import dask.array as da
import dask.threaded
import numpy as np
from dask.system import CPU_COUNT

from hailodds.core.errors import InputError, quote
from hailodds.core.extras import require_extra
from hailodds.grids.blocks import SHELF_TASK, SHELVED_ARRAY, Singles

Region = tuple[slice, ...]
Sink = Callable[[Region, Singles], None]  # takes a block's place in the grid, and its fields

_CONNECT_TIMEOUT_S = 10
_MOST_THREADS = 8  # unless more are asked for, since each holds blocks in memory
_STAGE_BLOCKS = 32
# The graph carries every column's position, which for HRRR is 30 MB.
_QUIET_ABOUT_SIZE = {"distributed.admin.large-graph-warning-threshold": "1GB"}


class _Stage:
    """Some of the blocks, with their graph. Its shelves must be filled before the rest begins.

    Dask would otherwise read all of one variable off its shelves while decoding the next.
    """

    def __init__(self, fields: da.Array, blocks: Sequence[tuple[int, ...]]) -> None:
        spans = [_spans(chunks) for chunks in fields.chunks[1:]]
        self.regions = {
            (fields.name, 0, *block): tuple(axis[at] for axis, at in zip(spans, block, strict=True))
            for block in blocks
        }
        self.graph = dict(fields.__dask_optimize__(fields.dask, list(self.regions)))
        self.shelves = [key for key in self.graph if str(key[0]).startswith(SHELF_TASK)]


def _spans(chunks: Sequence[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(chunks)])))


def _stages(fields: da.Array, extra_dims: int) -> Iterator[_Stage]:
    """All at once or, if levels are shelved, a few times at once, so that no disk fills up."""
    blocks = list(np.ndindex(fields.numblocks[1:]))
    size = len(blocks)
    if any(str(layer).startswith(SHELVED_ARRAY) for layer in fields.dask.layers):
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


def computed(
    fields: da.Array, *, extra_dims: int, scheduler: str | None = None, threads: int | None = None
) -> Singles:
    whole = np.empty(fields.shape, np.float32)

    def keep(region: Region, block: Singles) -> None:
        whole[:, *region] = block

    run(fields, [keep], extra_dims=extra_dims, scheduler=scheduler, threads=threads)
    return whole


def _run_in_threads(stage: _Stage, deliver: Sink, pool: ThreadPoolExecutor) -> None:
    graph = stage.graph
    shelves = dask.threaded.get(graph, stage.shelves, pool=pool) if stage.shelves else ()
    deliveries = {
        ("deliver", *key[1:]): (partial(deliver, region), key)
        for key, region in stage.regions.items()
    }
    graph = graph | dict(zip(stage.shelves, shelves, strict=True)) | deliveries
    dask.threaded.get(graph, list(deliveries), pool=pool)


def _run_on_cluster(stages: Iterator[_Stage], deliver: Sink, address: str) -> None:
    """Workers only read and compute, so that losing one costs its blocks and harms no file."""
    require_extra("dask", "running on a cluster", "distributed")
    import distributed

    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {quote(address)}", "scheduler") from None
    try:
        with client, client.as_current(), dask.config.set(_QUIET_ABOUT_SIZE):
            for stage in stages:
                submit = partial(client.get, stage.graph, sync=False)
                shelves = submit(stage.shelves) if stage.shelves else []
                distributed.wait(shelves)
                # A worker frees a block when the last reference to its future is dropped.
                for future in distributed.as_completed(submit(list(stage.regions))):
                    deliver(stage.regions[future.key], future.result())
    except distributed.KilledWorker:
        raise InputError("workers keep dying; have they memory enough?", "scheduler") from None
    except CancelledError:
        raise InputError("the cluster stopped before the end", "scheduler") from None
