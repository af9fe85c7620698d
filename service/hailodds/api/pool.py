"""Running handlers away from the event loop, a bounded number at a time."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import anyio

from hailodds.api.problems import UnavailableError

ResultT = TypeVar("ResultT")


class Pool:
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
            cause = "the helper process was killed, by a signal or for lack of memory; try again"
            raise UnavailableError(cause) from None
        return result
