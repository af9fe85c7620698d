"""Starting hailodds and its peers, each peer from an environment of its own, on one core."""

import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

from benchmarks.workloads import WORK, network_file
from tests.cases import ROOT
from tests.servers import free_port, running

SERVER_CORE, CLIENT_CORE = 0, 1
PEERS = Path(__file__).parent / "peers"

_PINNED = ["-c", ROOT / "constraints.txt"]
_PACKAGES = {
    "fastapi": [*_PINNED, "fastapi", "uvicorn[standard]", "onnxruntime"],
    "mlserver": ["mlserver==1.7.1", "uvicorn[standard]", "uvloop<0.22", "onnxruntime"],
    "verifiers": [*_PINNED, "scikit-learn", "scores"],
    "scorers": [
        *_PINNED,
        "scikit-learn",
        "scores",
        "scoringrules",
        "properscoring",
        "numba",
        "pysteps",
    ],
}


@cache
def programs_of(environment):
    """uv installs them, because pip finds no set of versions that suits MLServer."""
    folder = WORK / environment
    if not (folder / "complete").exists():
        venv.create(folder, clear=True)
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        target = ["--python", folder / "bin/python"]
        subprocess.run([*install, *target, *_PACKAGES[environment]], check=True)
        (folder / "complete").touch()
    return folder / "bin"


def pinned(*command):
    return list(map(str, ["taskset", "--cpu-list", SERVER_CORE, *command]))


def start_hailodds(*, pin=True, program=None, **settings):
    """As shipped, but for `settings`: validation, metrics and the access log are all on.

    By default no worker is warmed up, which would take the server's one core while it is measured.
    """
    port, settings = free_port(), {"keep_warm": False, **settings}
    command = [program or Path(sys.executable).with_name("hailodds"), "serve", "--port", port]
    env = {f"HAILODDS_{name.upper()}": str(value) for name, value in settings.items()}
    return running(pinned(*command) if pin else command, port, env=env)


def _peer_settings():
    return {"NETWORK": str(network_file()), "ORT_DISABLE_TELEMETRY": "1"}


def start_fastapi_app(module):
    port = free_port()
    uvicorn = programs_of("fastapi") / "uvicorn"
    command = pinned(uvicorn, f"{module}:app", "--port", port, "--no-access-log")
    return running(command, port, ready=None, env=_peer_settings(), cwd=PEERS)


def start_mlserver():
    """In one process, as its documentation advises for a light model, and with no access log."""
    port = free_port()
    settings = {
        "MLSERVER_HOST": "127.0.0.1",
        "MLSERVER_HTTP_PORT": port,
        "MLSERVER_GRPC_PORT": free_port(),
        "MLSERVER_METRICS_PORT": free_port(),
        "MLSERVER_PARALLEL_WORKERS": 0,
        "MLSERVER_DEBUG": False,
        "MLSERVER_METRICS_DIR": WORK / "mlserver-metrics",
        "MLSERVER_ENVIRONMENTS_DIR": WORK / "mlserver-environments",
    }
    env = _peer_settings() | {name: str(value) for name, value in settings.items()}
    command = pinned(programs_of("mlserver") / "mlserver", "start", PEERS)
    return running(command, port, ready="/v2/models/hail/ready", env=env, cwd=WORK)


def verifier_seconds(library, file, resamples):
    python = programs_of("verifiers") / "python"
    command = pinned(python, PEERS / "verifiers.py", library, file, resamples)
    return float(subprocess.check_output(command))
