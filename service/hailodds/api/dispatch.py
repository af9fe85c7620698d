"""The way from a request to its handler and back, for every route that computes.

Where a handler runs depends on how long it could hold the interpreter, and so the health check:
a few cases are answered at once, a few megabytes of text in a thread, and the rest in a helper
process, where a file that unpacks to too much can do no harm.
"""

import io
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from starlette.requests import Request
from starlette.responses import Response

from hailodds.api.admission import admit
from hailodds.api.calls import Call, Handler, Reply
from hailodds.api.helper import REPLY, REQUEST, run_in_helper
from hailodds.api.problems import UnavailableError
from hailodds.api.transfer import Download, Upload
from hailodds.api.workshop import Workshop
from hailodds.core.errors import InputError
from hailodds.operations.json_body import looks_like_json
from hailodds.tables.formats import TableFormat, is_netcdf, recognise

_LIGHT_BYTES = 16 * 2**10
_THREAD_BYTES = 4 * 2**20
_XLSX = TableFormat.XLSX.value


async def dispatch(
    request: Request,
    handler: Handler,
    *,
    is_light: Callable[[Call], bool] | None = None,
    always_in_helper: bool = False,
) -> Response:
    """Answer with `handler`. A short request that `is_light` is answered on the event loop."""
    scope = request.scope
    workshop: Workshop = scope["workshop"]
    declared = admit(scope, workshop.settings)
    upload = Upload(request.receive, workshop.settings)
    start = await upload.read_past(_LIGHT_BYTES)
    if not start:
        raise InputError("the body is empty")
    parameters = request.query_params.multi_items() if scope["query_string"] else ()
    is_json = declared.is_json or looks_like_json(start)
    call = Call(
        start,
        is_json,
        declared.accept,
        parameters,
        workshop.catalogue,
        workshop.settings,
        declared.is_json,
    )

    response: Response
    in_helper = always_in_helper or _needs_helper(call)
    if len(start) <= _LIGHT_BYTES and not in_helper and is_light and is_light(call):
        reply = handler(call, sink := io.BytesIO())
        response = Response(sink.getvalue(), 200, reply.headers, reply.media_type)
    else:
        size = len(start) if upload.is_complete else declared.size
        run = _in_thread if 0 < size <= _THREAD_BYTES and not in_helper else _in_helper
        with ExitStack() as held:
            reply, content = await run(handler, call, upload, workshop, held)
            response = Download(reply, content, workshop.settings, held.pop_all())
    response.raw_headers.append((b"vary", b"Accept"))
    if reply.usage:
        workshop.metrics.count_cases(scope["route"].path, reply.usage, call.catalogue)
    return response


def _needs_helper(call: Call) -> bool:
    if _XLSX in call.accept.lower():
        return True  # openpyxl never releases the interpreter
    start = call.body
    return not call.is_json and (b"\0" in start or is_netcdf(start) or recognise(start).is_packed)


async def _in_thread(
    handler: Handler, call: Call, upload: Upload, workshop: Workshop, held: ExitStack
) -> tuple[Reply, BinaryIO]:
    held.enter_context(workshop.threads.place())
    call = call._replace(body=b"".join([call.body, *[piece async for piece in upload.rest()]]))
    sink = io.BytesIO()
    return await upload.while_connected(workshop.threads.run(handler, call, sink)), sink


async def _in_helper(
    handler: Handler, call: Call, upload: Upload, workshop: Workshop, held: ExitStack
) -> tuple[Reply, BinaryIO]:
    """The body and the reply pass as files, so the server never holds them."""
    held.enter_context(workshop.helpers.place())
    try:
        temporary = TemporaryDirectory(prefix="hailodds-", ignore_cleanup_errors=True)
        folder = Path(held.enter_context(temporary))
        with (folder / REQUEST).open("wb") as file:
            file.write(call.body)
            async for piece in upload.rest():
                file.write(piece)
        work = run_in_helper(workshop, handler, call._replace(body=b""), folder)
        return await upload.while_connected(work), held.enter_context((folder / REPLY).open("rb"))
    except OSError as error:
        cause = f"the service cannot write to its temporary folder: {error.strerror or error}"
        raise UnavailableError(cause) from error
