"""Starting real servers on loopback, for tests and benchmarks."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import httpx2

_START_TIMEOUT_S = 90


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    output: IO[bytes]

    def log(self):
        return os.pread(self.output.fileno(), 2**26, 0).decode()

    def connect(self):
        return socket.create_connection(("127.0.0.1", httpx2.URL(self.url).port), timeout=60)


def wait_until(condition, timeout_s=60):
    """Poll `condition`, and return its first true value."""
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"{condition.__qualname__} never held"
        time.sleep(0.02)
    return outcome


def free_port():
    """Below the ports that outgoing connections take, so that none takes it meanwhile."""
    while True:
        port = 12_000 + secrets.randbelow(20_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


@contextmanager
def running(command, port, *, ready="/ready", env=None, cwd=None):
    """Run `command` for the length of the block, which starts once `ready` answers.

    With no `ready` path, any answer will do.
    """
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        server = Server(f"http://127.0.0.1:{port}", process, output)
        try:
            _wait_for(server, ready)
            yield server
        finally:
            process.terminate()
            process.wait(60)


def running_service(*flags, env=None):
    port = free_port()
    command = [sys.executable, "-m", "hailodds", "serve", "--port", port, *flags]
    return running(command, port, env=env)


def _wait_for(server, path):
    deadline = time.monotonic() + _START_TIMEOUT_S
    with httpx2.Client(trust_env=False) as client:
        while server.process.poll() is None and time.monotonic() < deadline:
            try:
                if client.get(server.url + (path or "/")).is_success or path is None:
                    return
            except httpx2.TransportError:
                pass
            time.sleep(0.01)
    raise RuntimeError(f"the server did not start:\n{server.log()}")
