"""The program of a worker process, which runs what its server sends until the server has gone."""

import faulthandler
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import hailodds
from hailodds.errors import InputError, MissingExtraError, require_extra
from hailodds.models.registry import Catalogue
from hailodds.plots.diagrams import render_diagram
from hailodds.server.calls import Call, Handler, Reply

REQUEST, REPLY, CRASH = "upload", "reply", "crash"  # the files in a request's folder

_catalogue = Catalogue({})


def main() -> None:
    # A signal to the whole process group must not cut a request short. The server ends workers.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print goes to the null device
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    while True:
        outbox.write(pickle.dumps((_outcome(inbox.get()), allocated_bytes())))
        outbox.flush()


def _listen(inbox: SimpleQueue[bytes]) -> None:
    """The pipe closes when the server dies, and that ends even a busy worker."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _outcome(pickled_work: bytes) -> object:
    try:
        work: Callable[[], Any] = pickle.loads(pickled_work)
        return work()
    except (InputError, MemoryError, OSError) as error:
        return error
    except BaseException:  # such as a panic of polars, which cannot be pickled
        return RuntimeError(traceback.format_exc())


def allocated_bytes() -> int:
    """What counts against the limit, which only Linux has."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")


def keep_freed_memory() -> None:
    """glibc keeps freed blocks up to the largest that it has seen, and this is one.

    Without it a batch's arrays come fresh from the system, at a quarter of the batch's time.
    """
    bytes(8 * 2**20)


def confine(memory_bytes: int) -> None:
    import_module("hailodds.server.app")  # the handlers; a library that is refused memory may hang
    keep_freed_memory()
    if allocated_bytes() > memory_bytes:
        raise MemoryError(f"it needs {allocated_bytes():,} bytes (HAILODDS_HELPER_MEMORY_BYTES)")
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY or memory_bytes < most:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, most))


def keep(catalogue: Catalogue) -> None:
    global _catalogue
    _catalogue = catalogue


def warm_up(folder: str, most_bytes: int) -> None:
    """Load what requests need, by doing a small one of each kind."""
    tempfile.tempdir = folder  # which the server removes, even after a kill
    _catalogue.get(None)
    import_module("hailodds.io.excel")
    report = hailodds.verify(kind="binary", forecasts=[0.2, 0.7] * 20, observations=[0, 1] * 20)
    render_diagram("roc", report, "png")
    with suppress(MissingExtraError):
        require_extra("grid", "warming up")
        from hailodds.grids.example import example_file

        for name in ("maps", "skewt"):
            import_module(f"hailodds.plots.{name}")
        (grid := Path(folder, "grid.nc")).write_bytes(example_file())
        hailodds.predict_grid(grid).load()
    tempfile.tempdir = None
    if allocated_bytes() > most_bytes:
        raise MemoryError("it left too little of HAILODDS_HELPER_MEMORY_BYTES for requests")


def handle(handler: Handler, call: Call, folder: Path) -> Reply:
    body = folder / REQUEST
    with (folder / CRASH).open("wb") as record, (folder / REPLY).open("wb") as sink:
        faulthandler.enable(record, all_threads=False)
        tempfile.tempdir = str(folder)
        try:
            content = b"" if call.is_grid else body.read_bytes()
            return handler(call._replace(body=content, file=body, catalogue=_catalogue), sink)
        except Exception:
            # Libraries wrap a failed write in their own errors. One more write gives the plain one.
            sink.write(bytes(2**16))
            raise
        finally:
            faulthandler.disable()
            tempfile.tempdir = None
