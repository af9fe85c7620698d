"""Check the image without Docker: build it in a Debian root, and run it as compose does.

As root, with debootstrap installed: python -m deploy.replay [GRID_FILE...]
"""

import argparse
import os
import shlex
import subprocess
from pathlib import Path

import httpx2
import yaml

from deploy.image import build, run
from hailodds.server.openapi import VERIFY
from tests.cases import DODGE_CITY, ROOT, SOUNDING_FILE
from tests.servers import free_port, running

_CACHES = {"NUMBA_CACHE_DIR": "*.nbc", "MPLCONFIGDIR": "fontlist*.json"}


def in_container(stage, service, command):
    """The command line that runs `command` under the service's mounts, which only it sees."""
    root = stage.root
    mounts = [["--bind", root, root], ["-t", "proc", "proc", root / "proc"]]
    mounts.append(["-t", "tmpfs", "-o", "noexec,nosuid,nodev", "tmpfs", stage.inside("/dev/shm")])
    for volume in service["volumes"]:
        if ":" not in volume:  # an anonymous one, which starts as the image's own folder
            mounts.append(["--bind", stage.inside(volume), stage.inside(volume)])
            continue
        inside = stage.inside(volume.split(":")[-2])
        inside.mkdir(exist_ok=True)
        mounts.append(["--bind", "-o", "ro", ROOT / "bundles", inside])
    if service["read_only"]:
        mounts.append(["-o", "remount,bind,ro", root])
    steps = [*(["mount", *each] for each in mounts), ["exec", *stage.entering(command)]]
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    return ["unshare", "--mount", "sh", "-c", script]


def expect(what, holds):
    print(f"{'ok' if holds else 'FAILED'}: {what}", flush=True)
    if not holds:
        raise SystemExit(1)


def send_requests(client, grid_files):
    def post(path, **request):
        reply = client.post(path, **request)
        expect(f"{path}, as {reply.headers['content-type']}", reply.is_success or print(reply.text))
        return reply

    forecast = post("/predict", json={"cases": [DODGE_CITY]}).json()["forecasts"][0]
    expect("the case has a size", forecast["expected_size_mm"] > 0)
    post("/predict/sounding", content=SOUNDING_FILE.read_bytes())
    post("/predict/sounding/diagram", content=SOUNDING_FILE.read_bytes())
    post("/verify", json=VERIFY["multiclass"])
    post("/verify/report", json=VERIFY["multiclass"])
    example = client.get("/examples/grid.nc").raise_for_status().content
    for grid in [example, *map(Path.read_bytes, grid_files)]:
        expect("the reply is NetCDF", post("/predict/grid", content=grid).content[1:4] == b"HDF")
        post("/predict/grid", content=grid, headers={"Accept": "image/png"})


def check(stage, grid_files):
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["hailodds"]
    stage.env |= {
        name: value for name, value in service["environment"].items() if "$" not in str(value)
    }
    port = free_port()
    stage.env |= {"HOME": "/", "HAILODDS_HOST": "127.0.0.1", "HAILODDS_PORT": port}

    def is_healthy():
        return not subprocess.run(
            stage.entering(stage.health_check), capture_output=True
        ).returncode

    run(*in_container(stage, service, ["python", "-m", "eccodes", "selfcheck"]))
    with running(in_container(stage, service, stage.command), port) as server:
        process = Path(f"/proc/{server.process.pid}")
        expect("the service is not root", process.stat().st_uid != 0)
        expect("its root is read-only", os.statvfs(process / "root").f_flag & os.ST_RDONLY)
        expect("the health check passes", is_healthy())
        try:
            with httpx2.Client(base_url=server.url, timeout=300, trust_env=False) as client:
                send_requests(client, grid_files)
        except SystemExit:
            print(server.log())
            raise
        for variable, pattern in _CACHES.items():
            cache = process / f"root{stage.env[variable]}"
            expect(f"{variable} was written to", any(cache.rglob(pattern)))
    expect("SIGTERM ends the service", server.process.returncode == 0)
    expect("the health check then fails", not is_healthy())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid_files", type=Path, nargs="*", help="further grids to send")
    parser.add_argument("--work", type=Path, default=ROOT / "build/image")
    flags = parser.parse_args()
    check(build("service", flags.work.resolve()), flags.grid_files)


if __name__ == "__main__":
    main()
