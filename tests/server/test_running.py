"""The service as a real process: its start and its log."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.resources import files
from importlib.util import find_spec

import httpx2
import psutil
import pytest
from starlette.testclient import TestClient

from hailodds.errors import InputError
from hailodds.models.registry import local_model
from hailodds.server.app import create_app
from hailodds.server.pools import WorkerPool
from hailodds.server.settings import Settings
from tests.cases import DODGE_CITY
from tests.servers import running_service, wait_until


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


def test_a_worker_is_kept_warm_and_ready_says_so():
    with running_service(env={"HAILODDS_KEEP_WARM": "true", "HAILODDS_POOL_SIZE": "1"}) as service:
        server = psutil.Process(service.process.pid)

        def warm():
            assert "warning" not in service.log(), service.log()
            return httpx2.get(f"{service.url}/ready").json()["worker_processes"]["warm"]

        wait_until(warm, 180)
        (worker,) = server.children()
        loaded = " ".join(each.path for each in worker.memory_maps())
        assert all(name in loaded for name in ("matplotlib", "scipy/sparse", "numba", "netCDF4"))
        grid = httpx2.get(f"{service.url}/examples/grid.nc").content
        httpx2.post(f"{service.url}/predict/grid", content=grid, timeout=60).raise_for_status()
        assert server.children() == [worker]
        worker.kill()
        (successor,) = wait_until(lambda: set(server.children()) - {worker})
        assert not warm()
    assert not successor.is_running()


def test_it_is_not_ready_while_no_worker_can_start():
    with TestClient(create_app(Settings(keep_warm=True, helper_memory_bytes=2**20))) as client:
        wait_until(lambda: client.get("/ready").status_code == 503)
        assert "HAILODDS_HELPER_MEMORY_BYTES" in client.get("/ready").json()["detail"]
        assert client.get("/health").is_success


def test_a_worker_is_kept_after_bad_input_and_replaced_once_it_has_failed_or_grown():
    async def exercise(pool):
        first = await pool.run(os.getpid)
        with pytest.raises(InputError):
            await pool.run(local_model, "absent")
        assert await pool.run(os.getpid) == first
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await pool.run(divmod, 1, 0)
        assert not psutil.pid_exists(first)
        second = await pool.run(os.getpid)
        await pool.run(exec, "import sys; sys.kept = bytes(2**30)")
        assert not psutil.pid_exists(second)

    with closing(WorkerPool(Settings())) as pool:
        asyncio.run(exercise(pool))


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("hailodds.cli.main", {"polars", "onnxruntime", "pydantic_settings", "rich", "fastapi"}),
        ("hailodds.cli.predict", {"fastapi", "hailodds.verification.engine"}),
        ("hailodds.cli.verify", {"fastapi", "nwsspc"}),
        ("hailodds.server.app", {"rich", "openpyxl", "hailodds.plots.page"}),
    ],
)
def test_a_start_loads_only_what_it_needs(module, unwanted):
    """After `import scipy`, each part loads on first use. They would add 0.3 s and 45 MB."""
    heavy = {"matplotlib", "metpy", "numba", "xarray", "scipy.sparse", "scipy.special", *unwanted}
    assert all(map(find_spec, heavy)), "a name that cannot be imported is never loaded"
    program = f"import sys, hailodds.cli.main, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert module in loaded
    assert not loaded & heavy
