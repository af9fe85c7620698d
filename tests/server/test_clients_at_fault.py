"""Clients that stall, never read or leave, and workers that die, against one real service."""

import io
import json
import resource
import select
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import polars as pl
import psutil
import pytest

from tests.cases import DODGE_CITY, as_csv
from tests.servers import running_service, wait_until

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ARROW = pl.DataFrame([DODGE_CITY]).write_ipc_stream(None).getvalue()
# Seconds of work, which no test waits for.
SLOW = json.dumps(
    {"kind": "binary", "resamples": 10_000, "forecasts": [n / 2e4 for n in range(20_000)]}
    | {"observations": [0, 1] * 10_000}
).encode()


def parquet(frame, **options):
    frame.write_parquet(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@contextmanager
def strict_service(folder, **settings):
    settings = {"pool_size": 1, "queue_size": 0, **settings}
    env = {f"HAILODDS_{name.upper()}": str(value) for name, value in settings.items()}
    with running_service(env=env | {"TMPDIR": str(folder)}) as service:
        yield service


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def shared_service(folder):
    with strict_service(folder, stall_timeout_s=2, helper_memory_bytes=2**30) as service:
        yield service


@pytest.fixture
def service(shared_service, folder):
    """After each test nothing is held, the log is still JSON, and a worker answers again."""
    yield shared_service
    wait_until(lambda: not list(folder.glob("hailodds-*")), 15)
    assert post(shared_service, ARROW).status_code == 200
    lines = map(json.loads, shared_service.log().splitlines())
    assert not [line for line in lines if line["level"] == "error" and "traceback" in line]


def post(service, body, **headers):
    return httpx2.post(f"{service.url}/predict", content=body, headers=headers, timeout=60)


def send(service, path, body, *headers, length=None):
    link = service.connect()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    head = [f"POST {path} HTTP/1.1", "Host: x", f"Content-Length: {length or len(body)}", *headers]
    link.sendall("\r\n".join([*head, "Connection: close", "", ""]).encode() + body)
    return link


def received(link):
    with link.makefile("rb") as stream:
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)


def busy_worker(service, folder):
    wait_until(lambda: list(folder.glob("*/reply")))
    (worker,) = psutil.Process(service.process.pid).children()
    return worker


def test_an_upload_counts_against_the_queue_until_it_stalls(service, folder):
    with send(service, "/predict", b" " * 100_000, length=10**7) as link:
        wait_until(lambda: list(folder.glob("*/upload")))
        assert post(service, ARROW).status_code == 503
        status, problem = received(link)
    assert status == 408
    assert "HAILODDS_STALL_TIMEOUT_S" in problem["detail"]


def test_a_full_pool_of_threads_answers_503_while_short_requests_go_on(service):
    body = json.dumps({"cases": [DODGE_CITY] * 200}).encode()
    with ExitStack() as links:
        both = [send(service, "/predict", body[:-1], length=len(body)) for _ in range(2)]
        (refused,), _, _ = select.select(list(map(links.enter_context, both)), [], [], 60)
        (holding,) = set(both) - {refused}
        head = refused.recv(2**16)
        assert head.startswith(b"HTTP/1.1 503")
        assert b"retry-after: 2\r\n" in head
        with send(service, "/predict", json.dumps({"cases": [DODGE_CITY]}).encode()) as short:
            assert received(short)[0] == 200
        holding.sendall(body[-1:])
        assert len(received(holding)[1]["forecasts"]) == 200
    assert post(service, body).status_code == 200


@pytest.mark.parametrize("count", [1, 3000])
def test_a_chunked_body_is_read_whole(service, count):
    body = json.dumps({"cases": [DODGE_CITY] * count}).encode()
    chunks = (body[start : start + 5000] for start in range(0, len(body), 5000))
    assert len(post(service, chunks).json()["forecasts"]) == count


def test_an_unread_reply_counts_against_the_queue_until_it_stalls(service, folder):
    body = parquet(pl.DataFrame([DODGE_CITY] * 50_000))
    with send(service, "/predict", body, "Accept: application/json") as link:
        select.select([link], [], [], 60)
        assert post(service, ARROW).status_code == 503
        wait_until(lambda: not list(folder.glob("hailodds-*")), 15)


def test_work_stops_when_its_client_leaves(service, folder):
    with send(service, "/verify/report", SLOW):
        (worker := busy_worker(service, folder)).suspend()
    wait_until(lambda: not worker.is_running(), 10)


def test_a_client_that_leaves_while_a_worker_starts_leaves_no_process(service, folder):
    server = psutil.Process(service.process.pid)
    for worker in server.children():
        worker.kill()
    wait_until(lambda: httpx2.get(f"{service.url}/ready") and not server.children())  # it reaps
    with send(service, "/predict", ARROW):
        (starting,) = wait_until(server.children)
        starting.suspend()
    wait_until(lambda: not server.children(), 10)


def test_a_worker_that_ran_out_of_memory_is_replaced(service):
    post(service, ARROW)
    (worker,) = psutil.Process(service.process.pid).children()
    worker.rlimit(resource.RLIMIT_DATA, (2**20, resource.RLIM_INFINITY))
    assert post(service, b"\0" * 30 * 2**20).status_code == 413
    assert not worker.is_running()


def test_a_busy_worker_ends_with_its_server(tmp_path):
    with strict_service(tmp_path) as service, send(service, "/verify/report", SLOW):
        worker = busy_worker(service, tmp_path)
        service.process.kill()
        wait_until(lambda: has_ended(worker), 5)
        assert not next(tmp_path.glob("*/reply")).stat().st_size


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == "zombie"
    return True


def test_a_killed_worker_gives_503_with_the_cause(service, folder):
    with send(service, "/verify/report", SLOW) as link:
        busy_worker(service, folder).kill()
        status, problem = received(link)
    assert status == 503
    assert "killed" in problem["detail"]


def test_a_worker_is_under_the_memory_limit_and_its_abort_gives_413(service, folder):
    with send(service, "/verify/report", SLOW) as link:
        worker = busy_worker(service, folder)
        assert worker.rlimit(resource.RLIMIT_DATA)[0] == 2**30
        assert Path(f"/proc/{worker.pid}/fd/2").readlink() == Path("/dev/null")
        worker.send_signal(signal.SIGABRT)
        status, problem = received(link)
    assert status == 413
    assert "HAILODDS_HELPER_MEMORY_BYTES" in problem["detail"]


def test_a_small_file_that_unpacks_to_gigabytes_gives_413(service):
    note = pl.Series("note", ["x" * 500_000], pl.Categorical).gather([0] * 10_000)
    body = parquet(pl.DataFrame([DODGE_CITY] * 10_000).with_columns(note))
    assert len(body) < 100_000
    assert post(service, body, Accept="text/csv").status_code == 413


def test_a_worker_outlasts_a_signal_to_the_whole_group(service):
    post(service, ARROW)
    (worker,) = psutil.Process(service.process.pid).children()
    for each in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        worker.send_signal(each)
    post(service, ARROW)
    assert psutil.Process(service.process.pid).children() == [worker]


def test_an_xlsx_reply_is_written_by_the_worker(service, folder):
    with send(service, "/predict", as_csv([DODGE_CITY] * 3000).encode(), f"Accept: {XLSX}") as link:
        busy_worker(service, folder)
        assert link.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("writer", ["server", "worker"])
def test_a_full_temporary_folder_gives_503_with_the_cause(service, writer):
    """A limit on the size of files stands in for a full disk."""
    post(service, ARROW)
    server = psutil.Process(service.process.pid)
    process = server if writer == "server" else server.children()[0]
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (2**18, before[1]))
    try:
        reply = post(service, pl.DataFrame([DODGE_CITY] * 5000).write_ipc_stream(None).getvalue())
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, before)
    assert reply.status_code == 503
    assert "temporary folder: File too large" in reply.json()["detail"]


def test_sigterm_finishes_what_it_can_and_leaves_nothing(tmp_path):
    body = json.dumps({"cases": [DODGE_CITY] * 200}).encode()
    with strict_service(tmp_path, shutdown_timeout_s=3) as service, ExitStack() as links:
        stalled = links.enter_context(send(service, "/predict", b"{", length=100))
        in_flight = links.enter_context(send(service, "/predict", body[:-1], length=len(body)))
        endless = links.enter_context(send(service, "/verify/report", SLOW))
        (worker := busy_worker(service, tmp_path)).suspend()
        service.process.terminate()
        wait_until(lambda: "Shutting down" in service.log())
        in_flight.sendall(body[-1:])
        assert len(received(in_flight)[1]["forecasts"]) == 200
        for link in (stalled, endless):
            status, problem = received(link)
            assert (status, problem["detail"]) == (503, "the service is shutting down")
        assert service.process.wait(15) == 0
    assert not worker.is_running()
    assert not list(tmp_path.glob("hailodds-*"))
