"""Our nginx configuration in front of two real replicas."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from tests.cases import DODGE_CITY, ROOT
from tests.servers import free_port, running, running_service

pytestmark = pytest.mark.system

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx_before(replicas, folder):
    port = free_port()
    site = (ROOT / "deploy/nginx.conf").read_text().replace("8080", f"127.0.0.1:{port}")
    for number, replica in enumerate(replicas, 1):
        site = site.replace(f"replica-{number}:8000", replica.url.removeprefix("http://"))
    paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {paths}\n{site} }}"
    )
    with running(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port) as proxy:
        yield proxy


def wait_for_requests(replica, count):
    deadline = time.monotonic() + 60
    while replica.log().count('"/predict"') < count:
        assert time.monotonic() < deadline, "the replica gets no requests"
        time.sleep(0.02)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_replica_under_load_loses_only_replies_that_a_kill_cuts_short(tmp_path, stop):
    done, cut_short = threading.Event(), []

    def load(url, cases):
        statuses = []
        with httpx2.Client(base_url=url, timeout=30) as client:
            while not done.is_set():
                with client.stream(
                    "POST", "/predict", json={"cases": [DODGE_CITY] * cases}
                ) as reply:
                    statuses.append(reply.status_code)
                    try:
                        reply.read()
                    except httpx2.RemoteProtocolError:
                        cut_short.append(threading.get_ident())
        return statuses

    with (
        running_service() as first,
        running_service() as second,
        nginx_before([first, second], tmp_path) as proxy,
        ThreadPoolExecutor(6) as callers,
    ):
        loads = [callers.submit(load, proxy.url, cases) for cases in (1, 1, 1, 5, 20, 150)]
        try:
            wait_for_requests(first, 200)
            first.process.send_signal(stop)
            first.process.wait(30)
            wait_for_requests(second, second.log().count('"/predict"') + 200)
        finally:
            done.set()
        assert {status for each in loads for status in each.result()} == {200}
        # nginx cannot take back headers that it has passed on. Each caller has one reply under way.
        assert len(cut_short) == (len(set(cut_short)) if stop == signal.SIGKILL else 0)
        too_large = httpx2.post(f"{proxy.url}/predict", content=b" " * 66 * 2**20, timeout=30)
        assert too_large.json()["status"] == 413
        grid = httpx2.post(f"{proxy.url}/predict/grid", content=b" " * 66 * 2**20, timeout=60)
        assert "not GRIB or NetCDF" in grid.json()["detail"]
