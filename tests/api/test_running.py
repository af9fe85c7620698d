"""The service as a real process: its start, workers, load, log and end."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import httpx2
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from hailodds.api import app, verifying
from hailodds.api.examples import VERIFY
from hailodds.api.settings import Settings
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


def test_metrics_add_up_over_workers():
    body = {"cases": [DODGE_CITY, DODGE_CITY | {"mucape": 0}]}
    with running_service("--workers", "2") as service:
        # Stop each worker in turn, so that the other must answer.
        while service.log().count("startup complete") < 2:
            httpx2.get(f"{service.url}/ready")
        children = psutil.Process(service.process.pid).children()
        workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
        assert len(workers) == 2
        for worker in workers:
            worker.suspend()
            try:
                httpx2.post(f"{service.url}/predict", json=body).raise_for_status()
                httpx2.get(f"{service.url}/health")
            finally:
                worker.resume()
        families = text_string_to_metric_families(httpx2.get(f"{service.url}/metrics").text)
    values = {
        (sample.name.removeprefix("hailodds_"), *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }
    assert values["requests_total", "/predict", "200"] == 2
    assert values["request_duration_seconds_count", "/predict"] == 2
    assert values["cases_total", "/predict", "sars-mlp"] == 4
    assert values["out_of_range_predictors_total", "mucape", "sars-mlp"] == 2


@pytest.mark.parametrize("cases", [200, 25_000], ids=["thread", "helper process"])
def test_a_request_in_flight_outlives_sigterm(cases):
    body = json.dumps({"cases": [DODGE_CITY] * cases}).encode()
    head = f"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n"
    with running_service() as service:
        address = ("127.0.0.1", httpx2.URL(service.url).port)
        with socket.create_connection(address) as link, link.makefile("rb") as stream:
            link.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in stream.readline()
            service.process.terminate()
            link.sendall(body)
            reply = stream.read()
        service.process.wait(30)
    assert len(json.loads(reply.partition(b"\r\n\r\n")[2])["forecasts"]) == cases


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
