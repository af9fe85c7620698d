"""Installing the core alone and each extra alone, away from the checkout, as users do."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import httpx2
import pytest

from tests.cases import CNN_BUNDLE, DODGE_CITY, FORECASTS_FILE, SOUNDING_FILE
from tests.servers import free_port, running

pytestmark = pytest.mark.system


def run(*command, **settings):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)


def succeed(*command, **settings):
    result = run(*command, **settings)
    assert result.returncode == 0, result.stderr
    return result.stdout


def files_in(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder) for path in files if path.suffix != ".pyc"}


def core(programs, folder):
    installed = {path.name for path in programs.parent.glob("lib/*/site-packages/*")}
    assert "onnxruntime" in installed
    assert not installed & {"sklearn", "onnx", "numba", "xarray", "dask", "torch"}
    by_cnn = succeed(programs / "hailodds", "predict", SOUNDING_FILE, "--model", CNN_BUNDLE)
    assert "2 in or more" in by_cnn
    assert "hailodds[train]" in run(programs / "hailodds-train").stderr
    mapped = run(programs / "hailodds", "grid", "--example", "--map", folder / "map.png")
    assert "hailodds[grid]" in mapped.stderr
    port = free_port()
    with (
        running([programs / "hailodds", "serve", "--port", port], port, cwd=folder) as service,
        httpx2.Client(base_url=service.url, timeout=60) as client,
    ):
        forecasts = client.post("/predict", json={"cases": [DODGE_CITY]}).json()["forecasts"]
        assert forecasts[0]["most_likely"] == "baseball"
        body = {"kind": "prediction", "forecasts": forecasts, "observations": [70]}
        assert "<html" in client.post("/verify/report", json=body).text
        sounding = SOUNDING_FILE.read_bytes()
        as_xlsx = {"Accept": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
        assert client.post("/predict/sounding", content=sounding, headers=as_xlsx).is_success
        for path in ("/", "/examples/forecasts.csv", "/swagger/swagger-ui.css", "/openapi.json"):
            assert client.get(path).is_success
        for path, content in [("/predict/grid", b"GRIB"), ("/predict/sounding/diagram", sounding)]:
            assert "hailodds[grid]" in client.post(path, content=content).json()["detail"]


def train(programs, folder):
    fit = ("fit", "sars", "--family", "lda", "--output", folder / "mine")
    succeed(programs / "hailodds-train", *fit, cwd=folder)
    printed = succeed(programs / "hailodds", "predict", SOUNDING_FILE, "--model", folder / "mine")
    assert "Model: mine" in printed


def grid(programs, folder):
    outputs = ("--output", folder / "hail.nc", "--map", folder / "map.png")
    succeed(programs / "hailodds", "grid", "--example", *outputs, cwd=folder)
    succeed(programs / "hailodds", "predict", SOUNDING_FILE, "--diagram", folder / "skewt.png")
    assert (folder / "hail.nc").read_bytes()[1:4] == b"HDF"
    assert {image.read_bytes()[1:4] for image in folder.glob("*.png")} == {b"PNG"}


def dask(programs, folder):
    port, dashboard_port = free_port(), free_port()
    address = f"tcp://127.0.0.1:{port}"
    scheduler = [programs / "dask", "scheduler", "--host", "127.0.0.1", "--port", port]
    scheduler += ["--dashboard-address", f"127.0.0.1:{dashboard_port}"]
    worker_port = free_port()
    worker = [programs / "dask", "worker", address, "--host", "127.0.0.1", "--no-nanny"]
    worker += ["--dashboard-address", f"127.0.0.1:{worker_port}"]
    with (
        running(scheduler, dashboard_port, ready="/health", cwd=folder),
        running(worker, worker_port, ready="/health", cwd=folder),
    ):
        flags = ("--kind", "prediction", "--observations", "observed_size_mm", "--resamples", 0)
        command = (programs / "hailodds", "verify", FORECASTS_FILE, *flags, "--json")
        assert json.loads(succeed(*command, "--scheduler", address))["n"] == 1148


def test_the_core_alone_does_its_job(checkout, tmp_path):
    """With uv, which is quick enough for every run. The next test uses pip."""
    venv.create(tmp_path / "environment")
    programs = tmp_path / "environment/bin"
    install = (sys.executable, "-m", "uv", "pip", "install", "--python", programs / "python")
    succeed(*install, "-c", checkout / "constraints.txt", checkout)
    [installed] = tmp_path.glob("environment/lib/*/site-packages")
    for package in ("service/hailodds", "training/hailodds_training", "models/hailodds_models"):
        source = checkout / package
        assert files_in(installed / source.name) == files_in(source)
    shutil.rmtree(checkout)
    core(programs, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("job", [core, train, grid, dask])
def test_a_wheel_and_a_git_url_each_do_the_main_job(job, checkout, tmp_path):
    succeed(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, checkout)
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Copy"]):
        succeed(*git, *step)
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment/bin"
    project = "hailodds" if job is core else f"hailodds[{job.__name__}]"
    sources = {
        "wheel": next(tmp_path.glob("*.whl")).as_uri(),
        "git": f"git+file://localhost{checkout}",
    }
    for name, url in sources.items():
        constrained = ("--no-compile", "-c", checkout / "constraints.txt")
        succeed(programs / "pip", "install", *constrained, f"{project} @ {url}")
        (tmp_path / name).mkdir()
        job(programs, tmp_path / name)
        succeed(programs / "pip", "uninstall", "--yes", "hailodds")
