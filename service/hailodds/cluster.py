"""Connecting to a Dask cluster, for grids, verification and training alike."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from hailodds.errors import InputError, quote, require_extra

_CONNECT_TIMEOUT_S = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A `distributed.Client` that is not the default one, so that it takes no other work.

    A cluster that is absent, or fails before the block ends, is an error in `scheduler`.
    """
    require_extra("dask", "running on a cluster")
    import distributed

    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {quote(address)}", "scheduler") from None
    try:
        with client:
            yield client
    except distributed.KilledWorker:
        raise InputError("workers keep dying; have they memory enough?", "scheduler") from None
    except CancelledError:
        raise InputError("the cluster stopped before the end", "scheduler") from None
