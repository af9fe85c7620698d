"""Putting the service together, and running it under uvicorn."""

import gc
import os
import signal
from contextlib import suppress
from functools import cache, partial
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.supervisors import Multiprocess

from hailodds.errors import InputError
from hailodds.models.registry import Catalogue
from hailodds.server.errors import explain_error, problem_response
from hailodds.server.logs import LOGGING, LoggingMiddleware, write_log
from hailodds.server.metrics import FOLDER_VARIABLE
from hailodds.server.openapi import document
from hailodds.server.routes import grid, information, predict, verify
from hailodds.server.routes.pages import add_pages
from hailodds.server.settings import Settings
from hailodds.server.state import AppState
from hailodds.server.worker import keep_freed_memory

_ROUTERS = (predict.router, grid.router, verify.router, information.router)
_ROUTES = [route for router in _ROUTERS for route in router.routes if isinstance(route, APIRoute)]
_SHORTCUTS = {each.path: each for each in _ROUTES if each.path in ("/predict", "/predict/sounding")}

_KEEP_ALIVE_S = 75  # longer than a proxy's, so that the proxy is the one to close a connection
_PROCESS_START_S = 60


def create_app(settings: Settings | None = None) -> ASGIApp:
    """Load and check every bundle, and return the app that serves them."""
    settings = settings or Settings.from_environment()
    return _app(AppState(settings, Catalogue.load(settings.models, settings.default_model)))


def _app(state: AppState) -> ASGIApp:
    site = FastAPI(
        lifespan=state.running,
        exception_handlers=dict.fromkeys((InputError, HTTPException, Exception), explain_error),
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    site.openapi = cache(partial(document, _ROUTES))  # type: ignore[method-assign]
    for router in _ROUTERS:
        site.include_router(router)
    add_pages(site)
    app: ASGIApp = partial(_route, site, state)
    if origins := state.settings.cors_origins.replace(",", " ").split():
        app = CORSMiddleware(
            app, origins, allow_methods=["GET", "POST"], allow_headers=["*"], expose_headers=["*"]
        )
    return LoggingMiddleware(app, state.metrics, access_log=state.settings.access_log)


async def _route(
    site: FastAPI, state: AppState, scope: Scope, receive: Receive, send: Send
) -> None:
    """Hand a request to FastAPI, unless it is one of the shortest.

    Those skip its middleware, routing and dependencies. A case is then answered a third faster,
    and a sounding a sixth.
    """
    scope["hailodds"] = state
    if scope.get("method") != "POST" or scope["path"] not in _SHORTCUTS:
        await site(scope, receive, send)
        return
    scope["route"] = route = _SHORTCUTS[scope["path"]]
    try:
        response = await route.endpoint(Request(scope, receive))
    except (InputError, HTTPException) as error:
        response = problem_response(scope, error)
    await response(scope, receive, send)


def serve(flags: dict[str, object]) -> None:
    """Flags become settings through the environment, which is all a server process inherits."""
    os.environ.update({f"HAILODDS_{name.upper()}": str(value) for name, value in flags.items()})
    # In a worker, each of OpenBLAS's threads would take a buffer out of the memory limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    settings = Settings.from_environment()
    # A damaged bundle stops the start here, with one message.
    Catalogue.load(settings.models, settings.default_model)
    config = uvicorn.Config(
        f"{__name__}:process_app",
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
        # uvicorn raises the signal again at its end. As an exception, it lets the workers be ended.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run()
        return
    with TemporaryDirectory(prefix="hailodds-metrics-") as os.environ[FOLDER_VARIABLE]:
        _Supervisor(config, [config.bind_socket()]).run()


def process_app() -> ASGIApp:
    """The app of one server process, which uvicorn calls for by name."""
    settings = Settings.from_environment()
    # A process that replaces a dead one must start even if a bundle has been damaged since.
    catalogue, faults = Catalogue({}, settings.default_model).reloaded(settings.models)
    for fault in faults:
        write_log("error", message=f"not loaded: {fault}")
    catalogue.get(None)
    state = AppState(settings, catalogue)
    app = _app(state)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, state.want_reload)
    keep_freed_memory()
    gc.freeze()  # what is loaded by now lasts, so the collector need not walk it again
    return app


class _Supervisor(Multiprocess):
    def handle_hup(self) -> None:
        """Pass the signal on. uvicorn would replace each process, closing its connections."""
        for process in self.processes:
            if process.wait_until_ready(_PROCESS_START_S, self.should_exit) and process.pid:
                os.kill(process.pid, signal.SIGHUP)
