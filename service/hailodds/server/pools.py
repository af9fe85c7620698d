"""Running handlers away from the event loop: in a thread, or in a worker process.

A worker process is under a memory limit, and can be killed. It belongs to one server process, of
which uvicorn runs as many as the setting `workers` says.
"""

import errno
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import anyio
from anyio import to_thread
from pydantic import BaseModel, Field

from hailodds.errors import InputError, TooLargeError
from hailodds.models.registry import Catalogue
from hailodds.server import worker as program
from hailodds.server.calls import Call, Handler, Reply
from hailodds.server.errors import UnavailableError
from hailodds.server.logs import write_log
from hailodds.server.settings import Settings

ResultT = TypeVar("ResultT")

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_START_TIMEOUT_S = 60
_RETRY_S = 2
_SPARE_AFTER_S = 2  # a warm-up costs more than a short request, and would slow it
_WARM_UP_TRIES = 3


class Pool:
    """Threads, of which `pool_size` run a request at a time, while `queue_size` requests wait."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limiter = anyio.CapacityLimiter(settings.pool_size)
        self.taken = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        """A request needs one from the start of its upload to the end of its reply."""
        if self.taken == self._settings.pool_size + self._settings.queue_size:
            raise UnavailableError("the service is busy; try again shortly")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[..., ResultT], *arguments: object) -> ResultT:
        return await to_thread.run_sync(work, *arguments, limiter=self._limiter)


class _Worker:
    """The server's end of one worker process."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {program.__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the log is JSON, and exceptions say the same
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self.catalogue: Catalogue | None = None
        self.is_warm = False
        self.allocated_bytes = self.fresh_bytes = 0

    async def run(self, work: Callable[..., ResultT], *arguments: object) -> ResultT:
        exchange = partial(self._exchange, pickle.dumps(partial(work, *arguments)))
        outcome: ResultT
        outcome, self.allocated_bytes = await to_thread.run_sync(exchange, abandon_on_cancel=True)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def load(self, catalogue: Catalogue) -> None:
        """Bundles take as long to send as 10,000 cases, so they are sent once."""
        if catalogue is not self.catalogue:
            await self.run(program.keep, catalogue)
            self.catalogue = catalogue

    async def warm_up(self, catalogue: Catalogue, folder: str, most_bytes: int) -> None:
        await self.load(catalogue)
        await self.run(program.warm_up, folder, most_bytes)
        self.is_warm, self.fresh_bytes = True, self.allocated_bytes

    def _exchange(self, pickled_work: bytes) -> Any:
        assert self.process.stdin and self.process.stdout  # noqa: PT018
        try:
            pickle.dump(pickled_work, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            cause = "the worker process was killed, by a signal or for lack of memory; try again"
            raise UnavailableError(cause) from None

    def end(self) -> None:
        with suppress(BrokenPipeError), self.process:  # which closes the pipes, and waits
            self.process.kill()


class WorkerCounts(BaseModel):
    """The worker processes of the server process that answered."""

    idle: int
    warm: int = Field(description="Those idle ones that have loaded every library.")
    busy: int = Field(description="Starting, warming up or answering a request.")


class WorkerPool(Pool):
    """The same with processes. One is used again only if its work left it sound."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._idle: list[_Worker] = []
        self._warm_up_tries = _WARM_UP_TRIES
        self._warm_last_seen = -math.inf
        self.fault: str | None = None  # why the latest could not start

    async def run(self, work: Callable[..., ResultT], *arguments: object) -> ResultT:
        async with self._worker() as worker:
            return await worker.run(work, *arguments)

    async def answer(self, handler: Handler, call: Call, folder: Path) -> Reply:
        try:
            async with self._worker() as worker:
                await worker.load(call.catalogue)
                call = call._replace(body=b"", catalogue=Catalogue({}))
                return await worker.run(program.handle, handler, call, folder)
        except MemoryError:
            pass
        except UnavailableError:
            # Compiled code aborts when it is refused memory. A kill from outside leaves no record.
            crash = folder / program.CRASH
            if not (crash.exists() and crash.stat().st_size):
                raise
            write_log("warning", message="a worker crashed", traceback=crash.read_text("latin-1"))
        raise TooLargeError(
            f"the body is damaged, or needs more than {self._settings.helper_memory_bytes:,} "
            "bytes of memory (HAILODDS_HELPER_MEMORY_BYTES)"
        )

    def counts(self) -> WorkerCounts:
        self._drop_dead()
        warm = sum(each.is_warm for each in self._idle)
        return WorkerCounts(idle=len(self._idle), warm=warm, busy=self._limiter.borrowed_tokens)

    async def keep_one_ready(self, catalogue: Catalogue) -> None:
        """Warm one up if none has been idle for a while. After a failed start, try another."""
        if self.counts().warm:
            self._warm_last_seen = time.monotonic()
        is_lacking = time.monotonic() - self._warm_last_seen > _SPARE_AFTER_S
        warms = self._settings.keep_warm and self._warm_up_tries and is_lacking
        if not (warms or self.fault) or not self._limiter.available_tokens:
            return
        try:
            with TemporaryDirectory(prefix="warm-up-", ignore_cleanup_errors=True) as folder:
                async with self._worker() as worker:
                    if warms:
                        await worker.warm_up(
                            catalogue, folder, self._settings.helper_memory_bytes // 2
                        )
                        self._warm_up_tries = _WARM_UP_TRIES
        except Exception as error:
            write_log("warning", message=self.fault or f"a warm-up failed: {error!r}")
            if not self.fault:
                self._warm_up_tries -= 1  # after the last, workers start on demand
            await anyio.sleep(_RETRY_S)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()

    @asynccontextmanager
    async def _worker(self) -> AsyncIterator[_Worker]:
        async with self._limiter:
            self._drop_dead()
            self._idle.sort(key=lambda each: each.is_warm)
            worker = self._idle.pop() if self._idle else await self._started()
            is_sound = False
            try:
                yield worker
                is_sound = True
            except (InputError, OSError) as error:
                is_sound = not isinstance(error, OSError) or error.errno in _DISK_FULL
                raise
            finally:
                if is_sound and not self._has_grown(worker):
                    self._idle.append(worker)
                else:
                    worker.end()

    async def _started(self) -> _Worker:
        worker = None
        try:
            worker = _Worker()
            with anyio.fail_after(_START_TIMEOUT_S):
                await worker.run(program.confine, self._settings.helper_memory_bytes)
        except BaseException as error:
            if worker:
                worker.end()
            if not isinstance(error, Exception):
                raise
            self.fault = f"a worker process cannot start: {str(error) or 'it took too long'}"
            raise UnavailableError(self.fault) from None
        self.fault, worker.fresh_bytes = None, worker.allocated_bytes
        return worker

    def _has_grown(self, worker: _Worker) -> bool:
        """Allocators keep what they have freed, and the next request would lack it."""
        room = self._settings.helper_memory_bytes - worker.fresh_bytes
        return worker.allocated_bytes - worker.fresh_bytes > room / 3

    def _drop_dead(self) -> None:
        for worker in [each for each in self._idle if each.process.poll() is not None]:
            self._idle.remove(worker)
            worker.end()
