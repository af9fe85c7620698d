"""What a server process keeps between requests, and the reloading of its bundles."""

import asyncio
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from anyio import to_thread

from hailodds.models.registry import Catalogue
from hailodds.server.logs import write_log
from hailodds.server.metrics import Metrics
from hailodds.server.pools import Pool, WorkerPool
from hailodds.server.settings import Settings

_UPKEEP_INTERVAL_S = 0.25


class AppState:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self.settings, self.catalogue = settings, catalogue
        self.metrics = Metrics(drift=settings.drift_metrics)
        self.threads, self.workers = Pool(settings), WorkerPool(settings)
        self._reload_wanted = False
        self._watched = settings.models if settings.watch_models else None
        self._last_seen = _state_of(self._watched)

    def want_reload(self, *_: object) -> None:
        """Safe in a signal handler."""
        self._reload_wanted = True

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        """The app's lifespan."""
        tasks = [asyncio.create_task(self._keep_up()), asyncio.create_task(self._keep_warm())]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        # Requests that the shutdown has cancelled still have workers to end and files to remove.
        while self.threads.taken or self.workers.taken:
            await asyncio.sleep(0.01)
        self.workers.close()

    async def _keep_warm(self) -> None:
        while True:
            await asyncio.sleep(_UPKEEP_INTERVAL_S)  # first, so that the port opens first
            await self.workers.keep_one_ready(self.catalogue)

    async def _keep_up(self) -> None:
        while True:
            await asyncio.sleep(_UPKEEP_INTERVAL_S)
            try:
                if self._watched:
                    await self._look_at_folder()
                if self._reload_wanted:
                    await self._reload()
                self.metrics.keep_up()
            except Exception:
                write_log("error", message="upkeep failed", traceback=traceback.format_exc())

    async def _look_at_folder(self) -> None:
        """Polling also works on network and container mounts, which send no events."""
        seen = await to_thread.run_sync(_state_of, self._watched)
        self._reload_wanted |= seen != self._last_seen
        self._last_seen = seen

    async def _reload(self) -> None:
        self._reload_wanted = False
        reread = partial(self.catalogue.reloaded, self.settings.models)
        self.catalogue, faults = await to_thread.run_sync(reread)
        for fault in faults:
            write_log("error", message=f"not reloaded: {fault}")
        checksums = {name: model.sha256 for name, model in self.catalogue.models.items()}
        write_log("info", message="models reloaded", models=checksums)
        self.metrics.count_reload(failed=bool(faults))


def _state_of(folder: Path | None) -> dict[Path, tuple[int, int, int]]:
    state = {}
    with suppress(OSError):  # a file went while we looked; the next look will differ again
        for file in folder.glob("[!.]*/*") if folder else ():
            status = file.stat()
            state[file] = status.st_ino, status.st_size, status.st_ctime_ns
    return state
