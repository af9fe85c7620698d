"""The service as a real process: its start, log and load."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import httpx2
import psutil
from starlette.testclient import TestClient

from hailodds.server import app
from hailodds.server.openapi import VERIFY
from hailodds.server.routes import verify as verifying
from hailodds.server.settings import Settings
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


def test_a_full_pool_answers_503_while_light_requests_go_on(monkeypatch):
    begun, released = threading.Event(), threading.Event()
    verify = verifying._verify

    def held(call, sink):
        begun.set()
        released.wait(30)
        return verify(call, sink)

    monkeypatch.setattr(verifying, "_verify", held)
    body = VERIFY["binary"]
    with (
        TestClient(app.create_app(Settings(pool_size=1, queue_size=0))) as client,
        ThreadPoolExecutor() as callers,
    ):
        first = callers.submit(client.post, "/verify", json=body)
        assert begun.wait(30)
        refused = client.post("/verify", json=body)
        light = client.get("/health"), client.post("/predict", json={"cases": [DODGE_CITY]})
        released.set()
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
        assert all(reply.is_success for reply in (*light, first.result()))
        assert client.post("/verify", json=body).is_success


def test_the_start_loads_nothing_that_a_json_forecast_does_not_need():
    program = "import sys, hailodds.cli.main, hailodds.server.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "hailodds.server.routes.verify" in loaded
    heavy = {"matplotlib", "metpy", "numba", "xarray"}
    assert not loaded & heavy
