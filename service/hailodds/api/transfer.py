"""Moving bodies in and replies out, so that a slow or absent client holds nothing for long."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from hailodds.api.calls import Reply
from hailodds.api.settings import Settings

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
