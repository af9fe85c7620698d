"""The way from a request to its handler and back, for every route that computes."""

import asyncio
import hmac
import io
import os
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from hailodds.errors import InputError, quote
from hailodds.io.detect import TableFormat, is_netcdf, recognise
from hailodds.io.json import looks_like_json
from hailodds.server.calls import Call, Handler, Reply
from hailodds.server.errors import UnavailableError
from hailodds.server.settings import Settings
from hailodds.server.state import AppState
from hailodds.server.workers import REPLY, REQUEST, run_in_worker

KEY_HEADER = "X-API-Key"

# Files are told apart by content. The form type is what curl sends unless it is told otherwise.
_FILE_TYPE = re.compile(
    r"|text/.*|application/(octet-stream|x-www-form-urlencoded|csv"
    r"|.*(arrow|parquet|excel|sheet|netcdf|grib|hdf|zarr|zip).*)"
)
_JSON_TYPE = re.compile(r"application/(.*\+)?json")


class Declared(NamedTuple):
    """What the headers say. A chunked body has size 0."""

    is_json: bool
    size: int
    accept: str


def admit(scope: Scope, settings: Settings) -> Declared:
    headers = dict(scope["headers"])
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().encode()
        if not hmac.compare_digest(headers.get(b"x-api-key", b""), key):
            challenge = {"WWW-Authenticate": "APIKey"}
            raise HTTPException(401, f"send this service's key in {KEY_HEADER}", challenge)
    size = int(headers.get(b"content-length", 0))
    settings.check("max_body_bytes", size, "bytes in the body")
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise HTTPException(415, "send the body without a Content-Encoding; Parquet is compact")
    accept = b",".join([value for name, value in scope["headers"] if name == b"accept"])
    return Declared(_is_json(headers.get(b"content-type", b"")), size, accept.decode("latin-1"))


@lru_cache(maxsize=64)
def _is_json(content_type: bytes) -> bool:
    media_type = content_type.decode("latin-1").partition(";")[0].strip().lower()
    if _JSON_TYPE.fullmatch(media_type):
        return True
    if not _FILE_TYPE.fullmatch(media_type):
        raise HTTPException(
            415,
            f"a body of type {quote(media_type)} is not read; send application/json, or a file "
            "as the whole body (curl --data-binary @FILE)",
        )
    return False


_PIECE_BYTES = 2**18  # each has to move within the stall timeout


class Upload:
    def __init__(self, receive: Receive, settings: Settings) -> None:
        self._receive, self._settings = receive, settings
        self._size = 0
        self.is_complete = False

    async def read_past(self, size: int) -> bytes:
        """Read to the body's end, or until more than `size` bytes have come."""
        pieces, goal = [], self._size + size
        while not self.is_complete and self._size <= goal:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            pieces.append(message.get("body", b""))
            self._size += len(pieces[-1])
            self.is_complete = not message.get("more_body")
        self._settings.check("max_body_bytes", self._size, "bytes in the body")
        return b"".join(pieces)

    async def rest(self) -> AsyncIterator[bytes]:
        while not self.is_complete:
            try:
                async with asyncio.timeout(self._settings.stall_timeout_s):
                    piece = await self.read_past(_PIECE_BYTES)
            except TimeoutError:
                cause = "the body came too slowly (HAILODDS_STALL_TIMEOUT_S)"
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            yield piece

    async def while_connected(self, work: Coroutine[Any, Any, Reply]) -> Reply:
        """Do `work`, and give it up if the client leaves. The body must have been read."""
        reply = None
        with anyio.CancelScope() as wanted:
            leaving = asyncio.ensure_future(self._receive())
            leaving.add_done_callback(lambda _: wanted.cancel())
            try:
                reply = await work
            finally:
                leaving.cancel()
        if reply is None:
            raise ClientDisconnect
        return reply


class Download(Response):
    """A reply that keeps what is `held`, its place and its files, until the client has it."""

    def __init__(
        self, reply: Reply, content: BinaryIO, settings: Settings, held: ExitStack
    ) -> None:
        length = {"content-length": str(content.seek(0, os.SEEK_END))}
        super().__init__(None, 200, {**reply.headers, **length}, reply.media_type)
        self._content, self._timeout_s, self._held = content, settings.stall_timeout_s, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            for message in self._messages():
                try:
                    async with asyncio.timeout(self._timeout_s):
                        await send(message)
                except TimeoutError:
                    raise ClientDisconnect from None
                if message.get("more_body"):
                    await asyncio.sleep(0)  # a fast reader must not keep others waiting

    def _messages(self) -> Iterator[Message]:
        yield {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
        self._content.seek(0)
        while len(piece := self._content.read(_PIECE_BYTES)) == _PIECE_BYTES:
            yield {"type": "http.response.body", "body": piece, "more_body": True}
        yield {"type": "http.response.body", "body": piece}


# The way from a request to its handler and back, for every route that computes.
#
# Where a handler runs depends on how long it could hold the interpreter, and so the health check:
# a few cases are answered at once, a few megabytes of text in a thread, and the rest in a worker
# process, where a file that unpacks to too much can do no harm.


_INLINE_BYTES = 16 * 2**10
_THREAD_BYTES = 4 * 2**20
_XLSX = TableFormat.XLSX.value


async def dispatch(
    request: Request,
    handler: Handler,
    *,
    runs_inline: Callable[[Call], bool] | None = None,
    always_in_worker: bool = False,
) -> Response:
    """Answer with `handler`. A short request that `runs_inline` is answered on the event loop."""
    scope = request.scope
    state: AppState = scope["hailodds"]
    declared = admit(scope, state.settings)
    upload = Upload(request.receive, state.settings)
    start = await upload.read_past(_INLINE_BYTES)
    if not start:
        raise InputError("the body is empty")
    parameters = request.query_params.multi_items() if scope["query_string"] else ()
    is_json = declared.is_json or looks_like_json(start)
    call = Call(
        start,
        is_json,
        declared.accept,
        parameters,
        state.catalogue,
        state.settings,
        declared.is_json,
    )

    response: Response
    in_worker = always_in_worker or _needs_worker(call)
    if len(start) <= _INLINE_BYTES and not in_worker and runs_inline and runs_inline(call):
        reply = handler(call, sink := io.BytesIO())
        response = Response(sink.getvalue(), 200, reply.headers, reply.media_type)
    else:
        size = len(start) if upload.is_complete else declared.size
        run = _in_thread if 0 < size <= _THREAD_BYTES and not in_worker else _in_worker
        with ExitStack() as held:
            reply, content = await run(handler, call, upload, state, held)
            response = Download(reply, content, state.settings, held.pop_all())
    response.raw_headers.append((b"vary", b"Accept"))
    if reply.usage:
        state.metrics.count_cases(scope["route"].path, reply.usage, call.catalogue)
    return response


def _needs_worker(call: Call) -> bool:
    if _XLSX in call.accept.lower():
        return True  # openpyxl never releases the interpreter
    start = call.body
    return not call.is_json and (b"\0" in start or is_netcdf(start) or recognise(start).is_packed)


async def _in_thread(
    handler: Handler, call: Call, upload: Upload, state: AppState, held: ExitStack
) -> tuple[Reply, BinaryIO]:
    held.enter_context(state.threads.place())
    call = call._replace(body=b"".join([call.body, *[piece async for piece in upload.rest()]]))
    sink = io.BytesIO()
    return await upload.while_connected(state.threads.run(handler, call, sink)), sink


async def _in_worker(
    handler: Handler, call: Call, upload: Upload, state: AppState, held: ExitStack
) -> tuple[Reply, BinaryIO]:
    """The body and the reply pass as files, so the server never holds them."""
    held.enter_context(state.workers.place())
    try:
        temporary = TemporaryDirectory(prefix="hailodds-", ignore_cleanup_errors=True)
        folder = Path(held.enter_context(temporary))
        with (folder / REQUEST).open("wb") as file:
            file.write(call.body)
            async for piece in upload.rest():
                file.write(piece)
        work = run_in_worker(state, handler, call._replace(body=b""), folder)
        return await upload.while_connected(work), held.enter_context((folder / REPLY).open("rb"))
    except OSError as error:
        cause = f"the service cannot write to its temporary folder: {error.strerror or error}"
        raise UnavailableError(cause) from error
