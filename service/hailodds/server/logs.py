"""The log: one JSON object a line on standard error, and a line for each request."""

import logging
import random
import re
import sys
import traceback
from asyncio import CancelledError
from datetime import UTC, datetime
from time import perf_counter

import msgspec
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hailodds.server.errors import UnavailableError, problem_response
from hailodds.server.metrics import Metrics


def write_log(level: str, **fields: object) -> None:
    """Write directly, because the logging module would add a fifth to a small request's time."""
    line = msgspec.json.encode({"time": datetime.now(UTC), "level": level, **fields})
    sys.stderr.write(line.decode() + "\n")


class JsonHandler(logging.Handler):
    """Puts what uvicorn and other libraries log into the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        fields = {"message": record.getMessage()}
        if record.exc_info:
            fields["traceback"] = "".join(traceback.format_exception(record.exc_info[1]))
        write_log(record.levelname.lower(), **fields)


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": f"{__name__}.JsonHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn": {"level": "INFO"}},
}

_USABLE_ID = re.compile(rb"[\w.:-]{1,128}")
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_CLIENT_LEFT = 499  # as nginx logs it


class LoggingMiddleware:
    """Gives each request an id, answers for it if the app fails, and then logs and counts it."""

    def __init__(self, app: ASGIApp, metrics: Metrics, *, access_log: bool) -> None:
        self._app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        method = scope["method"]
        if method == "HEAD":
            scope = {**scope, "method": "GET"}  # the server leaves out the body
        scope["request_id"] = request_id = _request_id(scope)
        status = 0

        async def send_identified(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                identity = (b"x-request-id", request_id.encode())
                message["headers"] = [*message["headers"], identity, _NO_SNIFFING]
            await send(message)

        failure: Exception | None = None
        try:
            await self._app(scope, receive, send_identified)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except CancelledError:
            failure = UnavailableError("the service is shutting down")
        except Exception as error:
            write_log("error", request_id=request_id, traceback=traceback.format_exc())
            failure = error
        if failure and not status:
            await problem_response(scope, failure)(scope, receive, send_identified)
        duration_s = perf_counter() - started
        # The route's pattern, never the path, so that callers cannot make new series.
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.count_request(route, status, duration_s)
        if self._access_log:
            write_log(
                "info",
                request_id=request_id,
                method=method,
                path=scope["path"][:200],
                status=status,
                duration_ms=round(duration_s * 1000, 2),
            )


def _request_id(scope: Scope) -> str:
    """Keep the id that a proxy or the caller gave, if it is plain text."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _USABLE_ID.fullmatch(value):
            return str(value, "ascii")
    return f"{random.getrandbits(64):016x}"
