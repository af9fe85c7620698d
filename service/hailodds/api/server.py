"""Running the service under uvicorn."""

import gc
import os
import signal
from contextlib import suppress
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from hailodds.api.app import create_app
from hailodds.api.helper import keep_freed_memory
from hailodds.api.logs import LOGGING, write_log
from hailodds.api.metrics import FOLDER_VARIABLE
from hailodds.api.settings import Settings
from hailodds.forecasting.catalogue import Catalogue

_KEEP_ALIVE_S = 75  # longer than a proxy's, so that the proxy is the one to close a connection
_WORKER_START_S = 60


def serve(flags: dict[str, object]) -> None:
    """Flags become settings through the environment, which is all that a worker inherits."""
    os.environ.update({f"HAILODDS_{name.upper()}": str(value) for name, value in flags.items()})
    # In a helper, each of OpenBLAS's threads would take a buffer out of the memory limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    settings = Settings.from_environment()
    # A damaged bundle stops the start here, with one message.
    Catalogue.load(settings.models, settings.default_model)
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        log_config=LOGGING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=settings.shutdown_timeout_s,
    )
    if settings.workers == 1:
        # uvicorn raises the signal again at its end. As an exception, it lets the helpers be ended.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run()
        return
    with TemporaryDirectory(prefix="hailodds-metrics-") as os.environ[FOLDER_VARIABLE]:
        _Supervisor(config, [config.bind_socket()]).run()


def worker_app() -> ASGIApp:
    settings = Settings.from_environment()
    # A worker that replaces a dead one must start even if a bundle has been damaged since.
    catalogue, faults = Catalogue({}, settings.default_model).reloaded(settings.models)
    for fault in faults:
        write_log("error", message=f"not loaded: {fault}")
    catalogue.get(None)
    app = create_app(settings, catalogue)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, app.workshop.want_reload)
    keep_freed_memory()
    gc.freeze()  # what is loaded by now lasts, so the collector need not walk it again
    return app


class _Supervisor(Multiprocess):
    def handle_hup(self) -> None:
        """Pass the signal on. uvicorn would replace each worker, closing its connections."""
        for worker in self.processes:
            if worker.wait_until_ready(_WORKER_START_S, self.should_exit) and worker.pid:
                os.kill(worker.pid, signal.SIGHUP)
