"""Reloading bundles, and metrics over several server processes."""

import hashlib
import json
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files

import httpx2
import polars as pl
import psutil
import pytest
from starlette.testclient import TestClient

import hailodds
from hailodds.models.registry import Catalogue
from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from tests.cases import DODGE_CITY, ROOT
from tests.server.helpers import metric_values
from tests.servers import running_service, wait_until

VERSIONS = ("sars-lda", "sars-qda")
FIXTURE_BUNDLE = min((ROOT / "tests/fixtures/bundles").glob("*/manifest.json")).parent
ONE_CASE = {"cases": [DODGE_CITY]}


def install(name, folder):
    """Make a shipped bundle the one called `mine`, and return its checksum."""
    shutil.copytree(str(files("hailodds_models") / name), folder / "mine", dirs_exist_ok=True)
    return hashlib.sha256((folder / "mine/manifest.json").read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    install(VERSIONS[0], folder / "bundles")
    return folder


@pytest.fixture(scope="module")
def service(folder):
    env = {"HAILODDS_DEFAULT_MODEL": "mine", "TMPDIR": str(folder)}
    with running_service("--workers", 2, "--models", folder / "bundles", env=env) as service:
        wait_until(lambda: service.log().count("startup complete") == 2)
        yield service


def reload(service, processes=2):
    before = service.log().count("models reloaded")
    service.process.send_signal(signal.SIGHUP)
    wait_until(lambda: service.log().count("models reloaded") == before + processes)


def each_process(service):
    """Stop each server process in turn, so that the other must answer."""
    children = psutil.Process(service.process.pid).children()
    processes = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
    assert len(processes) == 2
    return map(suspended, processes)


@contextmanager
def suspended(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def metrics(service):
    return metric_values(httpx2.get(f"{service.url}/metrics").raise_for_status().text)


def test_metrics_add_up_over_processes_also_once_their_folder_was_removed(service, folder):
    body = {"model": "sars-mlp", "cases": [DODGE_CITY, DODGE_CITY | {"mucape": 0}]}
    shutil.rmtree(next(folder.glob("hailodds-metrics-*")))
    metrics(service)
    wait_until(lambda: len(list(folder.glob("hailodds-metrics-*/*"))) == 4)
    for turn in each_process(service):
        with turn:
            httpx2.post(f"{service.url}/predict", json=body).raise_for_status()
            metrics(service)
    values = metrics(service)
    assert values["requests_total", "/predict", "200"] == 2
    assert values["request_duration_seconds_count", "/predict"] == 2
    assert values["cases_total", "sars-mlp", "/predict"] == 4
    assert values["out_of_range_predictors_total", "sars-mlp", "mucape"] == 2


def test_a_damaged_bundle_is_logged_and_every_process_keeps_the_old_one(service, folder):
    checksum = install(VERSIONS[1], folder / "bundles")
    reload(service)
    (folder / "bundles/mine/model.onnx").write_bytes(b"half")
    reload(service)
    assert service.log().count("not reloaded: bundle mine: model.onnx does not match") == 2
    assert metrics(service)["reloads_total", "failed"] == 2
    for turn in each_process(service):
        with turn:
            reply = httpx2.post(f"{service.url}/predict", json=ONE_CASE).json()
        assert (reply["model"], reply["bundle_sha256"]) == ("mine", checksum)


def test_no_request_fails_or_mixes_bundles_across_twenty_reloads(service, folder):
    replies = [hailodds.predict([DODGE_CITY], model=name) for name in VERSIONS]
    sizes_mm = {each["bundle_sha256"]: each["forecasts"][0]["expected_size_mm"] for each in replies}
    done = threading.Event()

    def load(body, seen):
        with httpx2.Client(timeout=60, headers={"Accept": "application/json"}) as client:
            while not done.wait(0.03):
                reply = client.post(f"{service.url}/predict", content=body).raise_for_status()
                seen.add(checksum := reply.json()["bundle_sha256"])
                given_mm = [each["expected_size_mm"] for each in reply.json()["forecasts"]]
                assert max(abs(size - sizes_mm[checksum]) for size in given_mm) < 1e-3
        return seen

    on_the_loop, in_a_thread = json.dumps(ONE_CASE), json.dumps({"cases": [DODGE_CITY] * 120})
    in_a_worker = pl.DataFrame([DODGE_CITY]).write_ipc_stream(None).getvalue()
    with ThreadPoolExecutor() as callers:
        seen = {body: set() for body in (on_the_loop, in_a_thread, in_a_worker)}
        loads = [callers.submit(load, *each) for each in seen.items()]
        try:
            wait_until(lambda: all(seen.values()))  # a worker's start could outlast the reloads
            for turn in range(20):
                install(VERSIONS[turn % 2], folder / "bundles")
                reload(service)
        finally:
            done.set()
    assert [each.result() for each in loads] == [set(sizes_mm)] * 3


def test_sighup_reloads_a_single_process(tmp_path):
    with running_service("--models", tmp_path) as service:
        checksum = install(VERSIONS[0], tmp_path)
        reload(service, processes=1)
        assert httpx2.get(f"{service.url}/models/mine").json()["bundle_sha256"] == checksum


def test_a_folder_whose_name_is_not_utf_8_is_logged_and_skipped(service, folder):
    install(VERSIONS[0], folder / "bundles")
    latin_1 = folder / "bundles" / os.fsdecode("grêle".encode("latin-1"))
    shutil.copytree(folder / "bundles/mine", latin_1)
    reload(service)
    shutil.rmtree(latin_1)
    assert service.log().count("its name is not UTF-8") == 2
    for path in ("/models", "/metrics"):
        httpx2.get(service.url + path).raise_for_status()


@pytest.mark.parametrize("name", Catalogue.load().models)
def test_a_shipped_name_is_refused_alike_at_the_start_and_at_a_reload(tmp_path, name):
    running = Catalogue.load(tmp_path)
    shutil.copytree(FIXTURE_BUNDLE, tmp_path / name)
    with pytest.raises(hailodds.InputError, match="a shipped model has that name") as refusal:
        Catalogue.load(tmp_path)
    reloaded, faults = running.reloaded(tmp_path)
    assert list(map(str, faults)) == [str(refusal.value)]
    assert reloaded.get(name).sha256 == running.get(name).sha256


def test_the_manual_reloads_under_compose_without_docker_kill():
    """Docker takes a container that it has signalled for one that was stopped by hand."""
    manual = (ROOT / "docs/deployment.md").read_text()
    assert "docker compose exec hailodds sh -c 'kill -HUP 1'" in manual
    assert "kill -s HUP" not in manual
    assert "init: true" in (ROOT / "docker-compose.yml").read_text()  # process 1 passes it on


def test_a_watched_folder_is_reloaded_as_it_changes(tmp_path):
    with TestClient(create_app(Settings(models=tmp_path, watch_models=True))) as client:
        for name in VERSIONS:
            checksum = install(name, tmp_path)
            wait_until(lambda new=checksum: new in client.get("/models/mine").text)
        shutil.rmtree(tmp_path / "mine")
        wait_until(lambda: client.get("/models/mine").status_code == 404)
