"""Varied requests for timing. They are made up, near real values, and say nothing about skill."""

import io
import json
import subprocess
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from tests.cases import DODGE_CITY, ROOT, SOUNDING_FILE

WORK = ROOT / "build/benchmarks"
PREDICTORS = list(DODGE_CITY)[1:]
CLASSES = ["coin", "golf_ball", "baseball"]
VERIFY_QUERY = "kind=multiclass&forecasts=p_0,p_1,p_2&classes=0,1,2&observations=observed"
ARROW = "application/vnd.apache.arrow.stream"
JSON = "application/json"


@cache
def _sars():
    table = files("hailodds_training") / "sars/sars_hail.csv"
    return pl.read_csv(table.read_bytes(), comment_prefix="#")


@cache
def network_file():
    """The peers' model: one 9-4-3 network behind a scaler."""
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    values = _sars().select(PREDICTORS).to_numpy().astype(np.float32)
    network = MLPClassifier([4], "logistic", solver="lbfgs", alpha=1, max_iter=999, random_state=0)
    model = make_pipeline(StandardScaler(), network)
    model.fit(values, np.digitize(_sars()["size_mm"], [35, 60]))
    graph = to_onnx(model, values[:1], options={"zipmap": False}, target_opset=17)
    WORK.mkdir(parents=True, exist_ok=True)
    (WORK / "network.onnx").write_bytes(graph.SerializeToString())
    return WORK / "network.onnx"


@cache
def bundles_folder():
    """A network of the peers' shape, with no sizes, as a bundle called `like-peers`."""
    table = _sars().select(*PREDICTORS, hail=pl.col("size_mm").cut([35, 60], labels=CLASSES))
    WORK.mkdir(parents=True, exist_ok=True)
    table.write_csv(WORK / "classes.csv")
    command = [Path(sys.executable).with_name("hailodds-train"), "fit", WORK / "classes.csv"]
    flags = ["--target", "hail", "--family", "mlp", "--hidden", "4", "--seeds", "1", "--overwrite"]
    output = ["--output", WORK / "bundles/like-peers"]
    subprocess.run([*command, *flags, *output], check=True, capture_output=True)
    return WORK / "bundles"


def cases(count, seed=0):
    """SARS cases with 1 % of noise, so that a few lie outside the training range."""
    random = np.random.default_rng(seed)
    values = _sars().select(PREDICTORS).to_numpy()[random.integers(len(_sars()), size=count)]
    values = (values * random.normal(1, 0.01, values.shape)).round(1)
    return pl.DataFrame(values, PREDICTORS, orient="row")


def with_place(frame, seed):
    """Somewhere between Texas and Minnesota, in some month."""
    north, east, month = np.random.default_rng(seed).uniform([30, -104, 1], [48, -90, 13]).round(2)
    time = pl.lit(f"2024-{min(int(month), 12):02}-15T00:00Z")
    return frame.with_columns(latitude=north, longitude=east, time=time)


def as_json(frame, **options):
    return json.dumps({"cases": frame.to_dicts(), **options}, separators=",:").encode()


def as_columns(frame, **options):
    body = {"columns": frame.to_dict(as_series=False), **options}
    return json.dumps(body, separators=",:").encode()


def as_tensor(frame):
    """MLServer's own request: one flat list of numbers."""
    tensor = {"name": "X", "datatype": "FP32", "shape": frame.shape}
    body = {"inputs": [tensor | {"data": frame.to_numpy().ravel().tolist()}]}
    return json.dumps(body, separators=",:").encode()


def as_arrow(frame):
    return frame.write_ipc_stream(None).getvalue()


def as_csv(frame):
    return frame.write_csv().encode()


def as_parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def sounding(seed, levels=100):
    """The example sounding as SPC text, at `levels` levels and with a little noise."""
    raw = SOUNDING_FILE.read_text().partition("%RAW%")[2].partition("%END%")[0]
    rows = np.loadtxt(io.StringIO(raw.strip()), delimiter=",")
    rows = rows[(rows > -999).all(axis=1)]
    pressures_hpa = np.geomspace(rows[0, 0], rows[-1, 0], levels)
    profile = np.column_stack(
        [np.interp(-np.log(pressures_hpa), -np.log(rows[:, 0]), column) for column in rows.T]
    )
    profile[:, 2:4] += np.random.default_rng(seed).normal(0, 0.3, (levels, 1))
    lines = (",".join(f"{value:10.2f}" for value in level) for level in profile)
    return "\n".join(["%TITLE%", " DDC 950523/0000", "%RAW%", *lines, "%END%"]).encode()


def scored_cases(count, seed=0):
    """Reliable three-class forecasts, all distinct, with what was observed."""
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet([2, 1.2, 0.8], count)
    observed = (random.random((count, 1)) > probabilities.cumsum(axis=1)[:, :2]).sum(axis=1)
    frame = pl.DataFrame(probabilities, ["p_0", "p_1", "p_2"], orient="row")
    return frame.with_columns(observed=observed)
