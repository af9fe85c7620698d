"""Running handlers away from the event loop: in a thread, or in a worker process.

A worker process is under a memory limit, and can be killed. It belongs to one server process, of
which uvicorn runs as many as the setting `workers` says.
"""

import faulthandler
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import anyio

from hailodds.errors import TooLargeError
from hailodds.models.registry import Catalogue
from hailodds.server.calls import Call, Handler, Reply
from hailodds.server.errors import UnavailableError
from hailodds.server.logs import write_log

ResultT = TypeVar("ResultT")

REQUEST, REPLY, _CRASH = "request", "reply", "crash"  # the files in a request's folder

_NO_BUNDLES = Catalogue({})
_latest: dict[tuple[str, ...], Catalogue] = {}  # in a worker: the one that it was last sent


class Pool:
    """Threads or worker processes: `size` requests run at a time, and `queue_size` wait."""

    def __init__(self, runner: Callable[..., Awaitable[Any]], size: int, queue_size: int) -> None:
        self._runner = runner
        self._limiter = anyio.CapacityLimiter(size)
        self._places = size + queue_size
        self.taken = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        """A request needs one from the start of its upload to the end of its reply."""
        if self.taken == self._places:
            raise UnavailableError("the service is busy; try again shortly")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[..., ResultT], *arguments: object) -> ResultT:
        try:
            result: ResultT = await self._runner(work, *arguments, limiter=self._limiter)
        except anyio.BrokenWorkerProcess:
            cause = "the worker process was killed, by a signal or for lack of memory; try again"
            raise UnavailableError(cause) from None
        return result


async def run_in_worker(
    workers: Pool, memory_bytes: int, handler: Handler, call: Call, folder: Path
) -> Reply:
    bundles = tuple(f"{name} {model.sha256}" for name, model in call.catalogue.models.items())
    run = partial(workers.run, partial(_handle, handler, folder, memory_bytes, bundles))
    try:
        # Bundles take as long to send as 10,000 cases, so only a worker that lacks them gets them.
        reply = await run(call._replace(catalogue=_NO_BUNDLES)) or await run(call)
        assert reply
        return reply
    except MemoryError:
        pass
    except UnavailableError:
        # Compiled code aborts when it is refused memory. A kill from outside leaves no record.
        crash = folder / _CRASH
        if not (crash.exists() and crash.stat().st_size):
            raise
        write_log("warning", message="a worker crashed", traceback=crash.read_text("latin-1"))
    raise TooLargeError(
        f"the body is damaged, or needs more than {memory_bytes:,} bytes of memory "
        "(HAILODDS_HELPER_MEMORY_BYTES)"
    )


def _handle(
    handler: Handler, folder: Path, memory_bytes: int, bundles: tuple[str, ...], call: Call
) -> Reply | None:
    _confine(memory_bytes)
    if call.catalogue.models:
        _latest.clear()
        _latest[bundles] = call.catalogue
    elif bundles not in _latest:
        return None
    with (folder / _CRASH).open("wb") as record:
        faulthandler.enable(record, all_threads=False)
        tempfile.tempdir = str(folder)  # which the server removes, even after a kill
        try:
            return _answer(handler, call._replace(catalogue=_latest[bundles]), folder)
        finally:
            faulthandler.disable()
            tempfile.tempdir = None


def _answer(handler: Handler, call: Call, folder: Path) -> Reply:
    body = folder / REQUEST
    with (folder / REPLY).open("wb") as sink:
        try:
            content = b"" if call.is_grid else body.read_bytes()
            return handler(call._replace(body=content, file=body), sink)
        except Exception as error:
            error.add_note(traceback.format_exc())  # pickling loses the traceback
            # Libraries wrap a failed write in their own errors. One more write gives the plain one.
            sink.write(bytes(2**16))
            raise


def keep_freed_memory() -> None:
    """glibc keeps freed blocks up to the largest that it has seen, and this is one.

    Without it a batch's arrays come fresh from the system, at a quarter of the batch's time.
    """
    bytes(8 * 2**20)


@cache
def _confine(memory_bytes: int) -> None:
    keep_freed_memory()
    # The log is JSON, and what compiled code prints is in its exception too.
    os.dup2(sys.stderr.fileno(), 2)  # anyio has opened sys.stderr on the null device
    # A signal to the whole process group must not cut a request short. The server ends workers.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY or memory_bytes < most:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, most))
