"""The way from a request to its handler and back, for every route that computes.

Where a handler runs depends on how long it could hold the interpreter, and so the health check:
a few cases are answered at once, a few megabytes of text in a thread, and the rest in a worker
process, where a file that unpacks to too much can do no harm.
"""

import asyncio
import hmac
import io
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from hailodds.errors import InputError, quote
from hailodds.io.detect import SUFFIXES, TableFormat, is_netcdf, recognise
from hailodds.io.files import is_gzip
from hailodds.io.json import looks_like_json
from hailodds.server.calls import ANY_FILE, Call, Handler, Reply
from hailodds.server.errors import UnavailableError
from hailodds.server.settings import Settings
from hailodds.server.state import AppState
from hailodds.server.worker import REPLY, REQUEST

KEY_HEADER = "X-API-Key"

_INLINE_BYTES = 16 * 2**10
_THREAD_BYTES = 4 * 2**20
_PIECE_BYTES = 2**18  # each has to move within the stall timeout
_XLSX = TableFormat.XLSX.value
# /docs would take these replies for text, and save them as such, unless they are attachments.
_DOWNLOADS = {
    **{each.value: suffix for suffix, each in reversed(SUFFIXES.items()) if each.is_packed},
    **dict.fromkeys(("application/x-netcdf", "application/netcdf", ANY_FILE), ".nc"),
    "application/pdf": ".pdf",
}

# Files are told apart by content. The form type is what curl sends unless it is told otherwise.
_FILE_TYPE = re.compile(
    r"|text/.*|application/(octet-stream|x-www-form-urlencoded|csv"
    r"|.*(arrow|parquet|excel|sheet|netcdf|grib|hdf|zarr|zip).*)"
)
_JSON_TYPE = re.compile(r"application/(.*\+)?json")


async def dispatch(
    request: Request,
    handler: Handler,
    *,
    runs_inline: Callable[[Call], bool] | None = None,
    always_in_worker: bool = False,
    is_grid: bool = False,
) -> Response:
    """Answer with `handler`. A short request that `runs_inline` is answered on the event loop.

    A body that `is_grid` has a limit of its own, and reaches its handler only as a file.
    """
    scope = request.scope
    state: AppState = scope["hailodds"]
    settings, catalogue = state.settings, state.catalogue
    limit = "max_grid_bytes" if is_grid else "max_body_bytes"
    says_json, size, accept = _admit(scope, settings, limit)
    stream = request.stream()
    start = await _read_past(stream, _INLINE_BYTES)
    if not start:
        raise InputError("the body is empty")
    if len(start) <= _INLINE_BYTES:
        size = len(start)
        settings.check(limit, size, "bytes in the body")
    parameters = request.query_params.multi_items() if scope["query_string"] else ()
    is_json = says_json or looks_like_json(start)
    call = Call(start, is_json, accept, parameters, catalogue, settings, says_json, is_grid)

    in_worker = always_in_worker or not 0 < size <= _THREAD_BYTES or _needs_worker(call)
    if size <= _INLINE_BYTES and not in_worker and runs_inline and runs_inline(call):
        reply = handler(call, sink := io.BytesIO())
        response = Response(sink.getvalue(), 200, reply.headers, reply.media_type)
    else:
        run = _in_worker if in_worker else _in_thread
        with ExitStack() as held:
            body = _body(start, stream, settings, limit)
            reply, content = await run(request, handler, call, body, held)
            response = _HeldResponse(reply, content, settings.stall_timeout_s, held.pop_all())
    response.raw_headers.append((b"vary", b"Accept"))
    if suffix := _DOWNLOADS.get(reply.media_type):
        response.headers["content-disposition"] = f'attachment; filename="hailodds{suffix}"'
    if reply.usage:
        state.metrics.count_cases(scope["route"].path, reply.usage, catalogue)
    return response


def _admit(scope: Scope, settings: Settings, limit: str) -> tuple[bool, int, str]:
    """Check the headers. Give whether they say JSON, the body's size (0 if chunked) and Accept."""
    headers = dict(scope["headers"])
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().encode()
        if not hmac.compare_digest(headers.get(b"x-api-key", b""), key):
            challenge = {"WWW-Authenticate": "APIKey"}
            raise HTTPException(401, f"send this service's key in {KEY_HEADER}", challenge)
    size = int(headers.get(b"content-length", 0))
    settings.check(limit, size, "bytes in the body")
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise HTTPException(415, "send the body without a Content-Encoding; Parquet is compact")
    accept = b",".join([value for name, value in scope["headers"] if name == b"accept"])
    return _is_json(headers.get(b"content-type", b"")), size, accept.decode("latin-1")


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


def _needs_worker(call: Call) -> bool:
    if _XLSX in call.accept.lower():
        return True  # openpyxl never releases the interpreter
    start = call.body
    is_binary = b"\0" in start or is_gzip(start) or is_netcdf(start)
    return not call.is_json and (is_binary or recognise(start).is_packed)


async def _read_past(stream: AsyncIterator[bytes], size: int) -> bytes:
    """Read to the body's end, or until more than `size` bytes have come."""
    pieces = []
    async for piece in stream:
        pieces.append(piece)
        size -= len(piece)
        if size < 0:
            break
    return b"".join(pieces)


async def _body(
    piece: bytes, rest: AsyncIterator[bytes], settings: Settings, limit: str
) -> AsyncIterator[bytes]:
    """The whole body from its first `piece`, unless it stalls or grows past the limit."""
    size = 0
    while piece:
        size += len(piece)
        settings.check(limit, size, "bytes in the body")
        yield piece
        try:
            async with asyncio.timeout(settings.stall_timeout_s):
                piece = await _read_past(rest, _PIECE_BYTES)
        except TimeoutError:
            cause = "the body came too slowly (HAILODDS_STALL_TIMEOUT_S)"
            raise HTTPException(408, cause, {"Connection": "close"}) from None


async def _in_thread(
    request: Request, handler: Handler, call: Call, body: AsyncIterator[bytes], held: ExitStack
) -> tuple[Reply, BinaryIO]:
    state: AppState = request.scope["hailodds"]
    held.enter_context(state.threads.place())
    call = call._replace(body=b"".join([piece async for piece in body]))
    sink = io.BytesIO()
    return await _while_connected(request, state.threads.run(handler, call, sink)), sink


async def _in_worker(
    request: Request, handler: Handler, call: Call, body: AsyncIterator[bytes], held: ExitStack
) -> tuple[Reply, BinaryIO]:
    """The body and the reply pass as files, so the server never holds them."""
    state: AppState = request.scope["hailodds"]
    held.enter_context(state.workers.place())
    try:
        temporary = TemporaryDirectory(prefix="hailodds-", ignore_cleanup_errors=True)
        folder = Path(held.enter_context(temporary))
        with (folder / REQUEST).open("wb") as file:
            async for piece in body:
                file.write(piece)
        reply = await _while_connected(request, state.workers.answer(handler, call, folder))
        return reply, held.enter_context((folder / REPLY).open("rb"))
    except OSError as error:
        cause = f"the service cannot write to its temporary folder: {error.strerror or error}"
        raise UnavailableError(cause) from error


async def _while_connected(request: Request, work: Awaitable[Reply]) -> Reply:
    """Do `work`, and give it up if the client leaves. The body must have been read."""
    with anyio.CancelScope() as wanted:
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: wanted.cancel())
        try:
            return await work
        finally:
            leaving.cancel()
    raise ClientDisconnect


class _HeldResponse(StreamingResponse):
    """Keeps what is `held`, its place and its files, until the client has the reply or stalls."""

    def __init__(self, reply: Reply, content: BinaryIO, timeout_s: int, held: ExitStack) -> None:
        length = {"content-length": str(content.seek(0, os.SEEK_END))}
        super().__init__(_pieces(content), 200, {**reply.headers, **length}, reply.media_type)
        self._timeout_s, self._held = timeout_s, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(self._timeout_s):
                await send(message)

        with self._held:
            try:
                await self.stream_response(send_in_time)
            except TimeoutError:
                raise ClientDisconnect from None


async def _pieces(content: BinaryIO) -> AsyncIterator[bytes]:
    content.seek(0)
    while piece := content.read(_PIECE_BYTES):
        yield piece  # the first leaves with the headers, so that a kill is unlikely to part them
        await asyncio.sleep(0)  # a fast reader must not keep others waiting
