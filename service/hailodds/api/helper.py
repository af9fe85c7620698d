"""Running a handler in a helper process, under a memory limit, and saying why one ended."""

import faulthandler
import os
import signal
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

from hailodds.api.calls import Call, Handler, Reply
from hailodds.api.logs import write_log
from hailodds.api.problems import UnavailableError
from hailodds.api.workshop import Workshop
from hailodds.core.errors import TooLargeError


async def run_in_helper(workshop: Workshop, handler: Handler, call: Call, reply: Path) -> Reply:
    memory_bytes = workshop.settings.helper_memory_bytes
    crash = reply.with_name("crash")
    try:
        return await workshop.helpers.run(_handle, handler, call, reply, crash, memory_bytes)
    except MemoryError:
        pass
    except UnavailableError:
        # Compiled code aborts when it is refused memory. A kill from outside leaves no record.
        if not (crash.exists() and crash.stat().st_size):
            raise
        write_log("warning", message="a helper crashed", traceback=crash.read_text("latin-1"))
    raise TooLargeError(
        f"the body is damaged, or needs more than {memory_bytes:,} bytes of memory "
        "(HAILODDS_HELPER_MEMORY_BYTES)"
    )


def _handle(handler: Handler, call: Call, reply: Path, crash: Path, memory_bytes: int) -> Reply:
    _confine(memory_bytes)
    assert call.file
    with reply.open("wb") as sink, crash.open("wb") as record:
        faulthandler.enable(record, all_threads=False)
        tempfile.tempdir = str(reply.parent)  # which the server removes, even after a kill
        try:
            return handler(call._replace(body=call.file.read_bytes()), sink)
        except Exception as error:
            error.add_note(traceback.format_exc())  # pickling loses the traceback
            # Libraries wrap a failed write in their own errors. One more write gives the plain one.
            sink.write(bytes(2**16))
            raise
        finally:
            faulthandler.disable()
            tempfile.tempdir = None


@cache
def _confine(memory_bytes: int) -> None:
    # The log is JSON, and what compiled code prints is in its exception too.
    os.dup2(sys.stderr.fileno(), 2)  # anyio has opened sys.stderr on the null device
    # A signal to the whole process group must not cut a request short. The server ends helpers.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY or memory_bytes < most:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, most))
