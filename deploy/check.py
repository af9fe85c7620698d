"""Build the images, use them through Compose as the manual says, and remove them.

python -m deploy.check [--without-grids]

It takes Docker if that is running, and otherwise Podman with the program `docker-compose`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from hailodds.grids.example import made_up_grid
from hailodds.server.openapi import VERIFY
from tests.cases import DODGE_CITY, ROOT, SOUNDING_FILE
from tests.grids.writing_grib import as_grib
from tests.servers import free_port, wait_until

PROJECT = "hailodds-check"  # apart from a deployment on the same machine
TIMEOUT_S = 300


def run(*command):
    """Return what the command prints. Its progress and errors go to the terminal."""
    return subprocess.check_output(command, cwd=ROOT, stdin=subprocess.DEVNULL, text=True)


def expect(what, holds):
    print(f"{'ok' if holds else 'FAILED'}: {what}", flush=True)
    if not holds:
        raise SystemExit(1)


def start_engine(folder, cleanup):
    """Return the engine's name, and the command that runs Compose on it."""
    if (
        shutil.which("docker")
        and not subprocess.run(["docker", "ps"], capture_output=True).returncode
    ):
        return "docker", ["docker", "compose"]
    if not (shutil.which("podman") and shutil.which("docker-compose")):
        raise SystemExit("This needs a running Docker, or the programs podman and docker-compose.")
    socket = folder / "podman.sock"
    # Podman's own format has no health check.
    os.environ.update(DOCKER_HOST=f"unix://{socket}", BUILDAH_FORMAT="docker")
    api = subprocess.Popen(["podman", "system", "service", "--time=0", f"unix://{socket}"])
    cleanup.enter_context(api)
    cleanup.callback(api.terminate)
    wait_until(socket.exists)
    return "podman", ["docker-compose"]


def build(engine, compose, extras, cleanup):
    """Compose builds only with Docker, so the engine is given the compose file's targets."""
    services = json.loads(compose("--profile=train", "config", "--format=json"))["services"]
    for name in ("hailodds", "train"):
        image, source = f"{PROJECT}-{name}", services[name]["build"]
        flags = [f"--tag={image}", f"--target={source['target']}", f"--build-arg=EXTRAS={extras}"]
        subprocess.run([engine, "build", *flags, source["context"]], check=True)
        cleanup.callback(run, engine, "rmi", image)
        size = int(run(engine, "image", "inspect", "--format={{.Size}}", image))
        print(f"{image} is {size / 1e9:.2f} GB", flush=True)


def is_warm(client):
    time.sleep(1)  # each request is a line in the log
    with suppress(httpx2.TransportError):
        return client.get("/ready").raise_for_status().json()["worker_processes"]["warm"]


def check_container(engine, compose):
    def inside(*command):
        return compose("exec", "hailodds", *command).strip()

    [container] = json.loads(run(engine, "inspect", compose("ps", "--quiet", "hailodds").strip()))
    _, *health_check = container["Config"]["Healthcheck"]["Test"]
    inside(*health_check)
    print("ok: the health check passes", flush=True)
    expect("the service is not root", inside("id", "-u") != "0")
    expect("its root is read-only", container["HostConfig"]["ReadonlyRootfs"])
    file_system = inside("stat", "--file-system", "--format=%T", "/tmp")
    expect(f"uploads go to disk ({file_system})", file_system != "tmpfs")


def train_and_reload(compose, client, bundles, cleanup):
    container = ("run", "--rm", f"--volume={bundles}:/data/bundles")
    compose(*container, "train", "fit", "sars", "--family=lda", "--output=bundles/mine")
    # The files belong to the container's user.
    cleanup.callback(compose, *container, "--entrypoint=rm", "train", "-r", "bundles/mine")
    expect("the new bundle waits for a reload", client.get("/models/mine").is_client_error)
    compose("exec", "hailodds", "sh", "-c", "kill -HUP 1")
    wait_until(lambda: client.get("/models/mine").is_success)


def send_requests(client, with_grids):
    def post(path, **request):
        reply = client.post(path, **request)
        expect(f"{path}, as {reply.headers['content-type']}", reply.is_success or print(reply.text))
        return reply

    forecast = post("/predict", json={"cases": [DODGE_CITY], "model": "mine"}).json()
    expect("the reloaded bundle answers", forecast["model"] == "mine")
    post("/predict/sounding", content=SOUNDING_FILE.read_bytes())
    post("/verify", json=VERIFY["multiclass"])
    post("/verify/report", json=VERIFY["multiclass"])
    if not with_grids:
        refusal = client.post("/predict/grid", content=b"GRIB")
        expect("a grid's refusal names the extra", "hailodds[grid]" in refusal.text)
        return
    post("/predict/sounding/diagram", content=SOUNDING_FILE.read_bytes())
    netcdf = client.get("/examples/grid.nc").raise_for_status().content
    expect("NetCDF gives NetCDF", post("/predict/grid", content=netcdf).content[1:4] == b"HDF")
    grib = as_grib(made_up_grid(times=1))
    picture = post("/predict/grid", content=grib, headers={"Accept": "image/png"})
    expect("GRIB gives a map", picture.content[1:4] == b"PNG")


def check(folder, with_grids, cleanup):
    (bundles := folder / "bundles").mkdir()
    bundles.chmod(0o777)  # for the training container's user
    port = free_port()
    os.environ.update(HAILODDS_BUNDLES=str(bundles), HAILODDS_PORT=str(port))
    os.environ.update(HAILODDS_API_KEY="", HAILODDS_DEFAULT_MODEL="", HAILODDS_WATCH_MODELS="")
    engine, program = start_engine(folder, cleanup)

    def compose(*words):
        return run(*program, f"--project-name={PROJECT}", *words)

    build(engine, compose, "grid" if with_grids else "", cleanup)
    cleanup.callback(compose, "down", "--volumes")
    compose("up", "--detach", "--no-build")
    cleanup.callback(lambda: sys.exception() and print(compose("logs")))
    url = f"http://127.0.0.1:{port}"
    with httpx2.Client(base_url=url, timeout=TIMEOUT_S, trust_env=False) as client:
        expect("a worker process warms up", wait_until(lambda: is_warm(client), TIMEOUT_S))
        check_container(engine, compose)
        train_and_reload(compose, client, bundles, cleanup)
        send_requests(client, with_grids)
    compose("stop")
    state = json.loads(compose("ps", "--all", "--format=json", "hailodds"))
    expect("the service stops cleanly", state["ExitCode"] == 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--without-grids", action="store_true", help="check the smaller build")
    flags = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        check(Path(folder), not flags.without_grids, cleanup)


if __name__ == "__main__":
    main()
