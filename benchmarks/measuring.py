"""Load, time and memory, and tables of the results."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import psutil


def under_load(url, media_type, bodies, *, connections, seconds):
    """Requests a second and latency, from wrk."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / str(number) for number in range(len(bodies))]
        for path, body in zip(paths, bodies, strict=True):
            path.write_bytes(body)
        script = Path(__file__).with_name("load.lua")
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60", "-s", script]
        output = subprocess.check_output([*command, url, "--", media_type, *paths], text=True)
    result = json.loads(output.splitlines()[-1])
    if result["errors"]:
        raise RuntimeError(f"{url} failed under load:\n{output}")
    return result


def request(server, path, body=None, media_type="application/octet-stream", accept="*/*"):
    """One request on a new connection: its status, and the seconds until the reply was read."""
    link = http.client.HTTPConnection(server.url.removeprefix("http://"))
    started = time.perf_counter()
    link.request(
        "POST" if body else "GET", path, body, {"Content-Type": media_type, "Accept": accept}
    )
    reply = link.getresponse()
    while reply.read(2**20):
        pass
    link.close()
    return reply.status, time.perf_counter() - started


def seconds_for(server, path, body, media_type="application/octet-stream"):
    status, seconds = request(server, path, body, media_type)
    if status != 200:
        raise RuntimeError(f"{path} answered {status}")
    return seconds


def _family(server):
    process = psutil.Process(server.process.pid)
    return [process, *process.children(recursive=True)]


def resident_mb(server):
    """The memory of the server and its worker processes together."""
    return sum(each.memory_info().rss for each in _family(server)) / 1e6


def processor_s(server):
    """The processor time that the server and its worker processes have used."""
    return sum(sum(each.cpu_times()[:4]) for each in _family(server))


def reset_peak(server):
    for each in _family(server):
        Path(f"/proc/{each.pid}/clear_refs").write_text("5")


def peak_mb(server):
    """The sum of each process's own peak, as Linux records it."""
    statuses = (Path(f"/proc/{each.pid}/status").read_text() for each in _family(server))
    return sum(int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in statuses) * 1024 / 1e6


def print_row(*cells):
    print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def print_header(*headings):
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")


def _cell(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
