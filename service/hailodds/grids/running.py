"""Computing a grid's blocks, here or on a cluster, and handing each on as it is ready."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dask.array as da
import numpy as np

from hailodds.core.errors import InputError, quote
from hailodds.core.extras import require_extra
from hailodds.grids.blocks import Singles

Region = tuple[slice, ...]
Sink = Callable[[Region, Singles], None]  # takes a block's place in the grid, and its fields

_CONNECT_TIMEOUT_S = 10


class _Target:
    def __init__(self, sinks: Sequence[Sink]) -> None:
        self._sinks = sinks

    def __setitem__(self, key: Region, block: Singles) -> None:
        for sink in self._sinks:
            sink(key[1:], block)


def run(
    fields: da.Array,
    sinks: Sequence[Sink],
    *,
    extra_dims: int,
    scheduler: str | None = None,
    threads: int | None = None,
) -> None:
    """Give every block to each sink, in this process and one block at a time."""
    if scheduler is not None:
        _run_on_cluster(fields, _Target(sinks), scheduler)
        return
    for region in _stages(fields, extra_dims):
        da.store(
            fields[region],
            _Target(sinks),  # type: ignore[arg-type]
            regions=region,
            lock=True,
            scheduler="threads",
            num_workers=threads,
        )


def computed(
    fields: da.Array, *, extra_dims: int, scheduler: str | None = None, threads: int | None = None
) -> Singles:
    whole = np.empty(fields.shape, np.float32)

    def keep(region: Region, block: Singles) -> None:
        whole[:, *region] = block

    run(fields, [keep], extra_dims=extra_dims, scheduler=scheduler, threads=threads)
    return whole


def _spans(chunks: Sequence[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(chunks)])))


def _stages(fields: da.Array, extra_dims: int) -> Iterator[Region]:
    """A large grid goes time by time, or Dask might hold the decoded levels of many times."""
    whole = [slice(0, size) for size in fields.shape]
    plane_blocks = math.prod(fields.numblocks[1 + extra_dims :])
    staged = extra_dims if plane_blocks > 8 else 0
    for step in itertools.product(*map(_spans, fields.chunks[1 : 1 + staged])):
        yield (whole[0], *step, *whole[1 + staged :])


def _run_on_cluster(fields: da.Array, target: _Target, address: str) -> None:
    """Workers only read and compute, so that losing one costs its blocks and harms no file."""
    require_extra("dask", "running on a cluster", "distributed")
    import distributed

    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {quote(address)}", "scheduler") from None
    with client:
        regions = itertools.product(*map(_spans, fields.chunks))
        futures = client.compute(fields.to_delayed().ravel().tolist())
        places = {future.key: region for future, region in zip(futures, regions, strict=True)}
        finished = distributed.as_completed(futures, loop=client.loop)
        del futures  # a block is freed on its worker when its future is dropped
        for future in finished:
            try:
                block = future.result()
            except distributed.KilledWorker:
                raise InputError("workers keep dying on one block", "scheduler") from None
            target[places[future.key]] = block
