"""The service as a real process: its start and its log."""

import json
import shutil
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec

import httpx2
import psutil

from tests.cases import DODGE_CITY
from tests.servers import running_service


def test_a_damaged_bundle_stops_the_start(tmp_path):
    bundle = shutil.copytree(str(files("hailodds_models") / "sars-lda"), tmp_path / "broken")
    (bundle / "model.onnx").write_bytes(b"")
    command = [sys.executable, "-m", "hailodds", "serve", "--port", "0", "--models", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 2
    assert run.stderr.startswith("error: bundle broken: model.onnx does not match the checksum")


def test_it_listens_on_loopback_logs_json_and_leaves_no_trace(tmp_path):
    with running_service(env={"HOME": str(tmp_path)}) as service:
        reply = httpx2.post(f"{service.url}/predict", json={"cases": [DODGE_CITY]})
        httpx2.get(f"{service.url}/health")  # answered only once the first has been logged
        sockets = psutil.Process(service.process.pid).net_connections()
        lines = [json.loads(line) for line in service.log().splitlines()]
    assert {each.laddr for each in sockets} == {("127.0.0.1", httpx2.URL(service.url).port)}
    assert not any(tmp_path.iterdir())  # onnxruntime's telemetry would write a device id here
    (line,) = [each for each in lines if each.get("request_id") == reply.headers["x-request-id"]]
    assert (line["method"], line["path"], line["status"]) == ("POST", "/predict", 200)


def test_the_start_loads_neither_plots_nor_grids_nor_scipys_parts():
    """After `import scipy`, each part loads on first use. They would add 0.3 s and 45 MB."""
    heavy = {"matplotlib", "metpy", "numba", "xarray", "scipy.sparse", "scipy.special"}
    assert all(map(find_spec, heavy)), "a name that cannot be imported is never loaded"
    program = "import sys, hailodds.cli.main, hailodds.server.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "fastapi" in loaded
    assert not loaded & heavy
