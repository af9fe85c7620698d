"""`hailodds-train import`, on graphs shaped as other libraries export them."""

import json
from pathlib import Path

import numpy as np
import onnx
import polars as pl
import pytest
from onnx import numpy_helper, parser
from scipy.special import expit, softmax
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

import hailodds
from tests.training.helpers import as_frame, gaussian_cases, run, served, unexplained_mm

CASES = gaussian_cases([150, 90, 60])
PEER = LogisticRegression().fit(CASES.values, np.take(CASES.classes, CASES.labels))
EXPECTED = PEER.predict_proba(CASES.values)
LOGITS = "(float[n, 2] x) => (float[n, 3] y) { y = Gemm(x, w, b) }"
# The same as a convolution over an image of 1 × 2, for one case at a time.
CONVOLUTION = """(float[1, 1, 1, 2] x) => (float[1, 3] y) {
    c = Conv(x, kernel, b)
    shape = Constant<value = int64[2] {1, 3}>()
    y = Reshape(c, shape) }"""


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_frame(CASES).write_csv("cases.csv")


def save(text, columns=(0, 1, 2), opset=17, **saving):
    weights, biases = PEER.coef_[list(columns)], PEER.intercept_[list(columns)]
    constants = {"w": weights.T, "kernel": weights.reshape(-1, 1, 1, 2), "b": biases}
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> model {text}')
    model.graph.initializer.extend(
        numpy_helper.from_array(array.astype(np.float32), name) for name, array in constants.items()
    )
    onnx.save(model, "model.onnx", **saving)


def wrap(*flags, target="kind", exit_code=0):
    arguments = ("model.onnx", "cases.csv", f"--target={target}", "--group=half", "--output=out")
    result = run("import", *arguments, "--json", *flags, exit_code=exit_code)
    assert Path("out").exists() == (exit_code == 0)
    return result.stderr if exit_code else json.loads(result.stdout)


def answers(**options):
    return served("out", CASES.predictors, CASES.values, **options)


def test_scikit_learns_own_labels_order_its_columns_and_priors_apply():
    onnx.save(to_onnx(PEER, CASES.values[:1].astype(np.float32)), "model.onnx")
    assert wrap("--classes=c,a,b", "--priors=a:0.1,b:0.3,c:0.6")["notes"] == []
    weighted = EXPECTED * [0.1 / 0.5, 0.3 / 0.3, 0.6 / 0.2]
    expected = weighted / weighted.sum(axis=1, keepdims=True)
    assert answers() == pytest.approx(expected[:, [2, 0, 1]], abs=1e-5)


@pytest.mark.parametrize(("text", "opset"), [(LOGITS, 11), (CONVOLUTION, 20)])
def test_logits_and_weights_in_a_file_of_their_own(text, opset):
    save(text, opset=opset, save_as_external_data=True, size_threshold=0, location="weights")
    assert "taken as logits" in wrap()["notes"][-1]
    Path("weights").unlink()
    assert answers() == pytest.approx(EXPECTED, abs=1e-5)


def test_one_column_is_the_second_of_two_classes_and_sizes_are_fitted():
    save("(float[n, 2] x) => (float[n, 1] y) { z = Gemm(x, w, b) y = Sigmoid(z) }", [2])
    as_frame(CASES, size=np.where(CASES.labels == 2, 70, 20)).write_csv("cases.csv")
    wrap("--edges=50", target="size")
    large = expit(PEER.decision_function(CASES.values)[:, 2])
    forecasts = hailodds.predict(pl.read_csv("cases.csv"), model="out")
    assert forecasts["expected_size_mm"].to_numpy() == pytest.approx(20 + 50 * large, abs=1e-3)
    assert unexplained_mm("out", [{"x": 2.0, "y": 9.0}]) < 0.01


def test_labels_get_a_logistic_output_each():
    save(LOGITS)
    as_frame(CASES, **dict(zip("abc", CASES.members.T, strict=True))).write_csv("cases.csv")
    wrap("--multilabel", target="a,b,c")
    assert answers() == pytest.approx(expit(PEER.decision_function(CASES.values)), abs=1e-5)


def test_columns_in_another_order_are_noticed_and_can_be_named():
    save(LOGITS, columns=[1, 2, 0])
    assert "fit the table better in the order b,c,a" in wrap(exit_code=2)
    wrap("--model-classes=b,c,a")
    assert answers() == pytest.approx(EXPECTED, abs=1e-5)


def test_a_model_of_other_frequencies_is_doubted_until_they_are_stated():
    shift = "s = Constant<value = float[3] {-2, 0, 1}>()"
    save(f"(float[n, 2] x) => (float[n, 3] y) {{ {shift} z = Gemm(x, w, b) y = Add(z, s) }}")
    assert "give --fitted-frequencies" in wrap("--logits")["notes"][-1]
    a, b, c = softmax(np.log(CASES.frequencies) + np.array([-2, 0, 1]))
    stated = f"--fitted-frequencies=a:{a},b:{b},c:{c}"
    assert wrap("--logits", "--no-ordered", stated, "--overwrite")["notes"] == []
    assert answers() == pytest.approx(EXPECTED, abs=1e-5)


@pytest.mark.parametrize(
    ("signature", "nodes", "message"),
    [
        (
            "(float[n, 3] x) => (float[n, 3] y)",
            "y = Relu(x)",
            "takes 3 values a case, but there are 2",
        ),
        ("(float[n, 2] x) => (float[n, 2] y)", "y = Relu(x)", "their columns are y (2)"),
        ("(float[8, 2] x) => (float[8, 3] y)", "y = Gemm(x, w, b)", "exactly 8 cases at a time"),
        ("(float[n, h, v] x) => (float[n, h, v] y)", "y = Relu(x)", "--input-shape: is required"),
        ("(float[n, 1] x, float[n, 1] v) => (float[n, 1] y)", "y = Add(x, v)", "it takes x, v"),
        ("(int64[n, 2] x) => (float[n, 2] y)", "y = Cast<to = 1>(x)", "must be of floats"),
        ("(float[n, 2] x) => (int64[n, 1] y)", "y = ArgMax<axis = 1>(x)", "no probabilities"),
        ("", "z = Gemm(x, w, b) y = Log(z)", "gives NaN or infinity for 300 cases"),
        ("", "z = Gemm(x, w, b) y = Sigmoid(z)", "rows do not sum to 1; pass --multilabel"),
        ("", "z = Gemm(x, w, b) y = Softmax<axis = 0>(z)", "differently alone and among others"),
        ("", "y = NoSuchLayer(x)", "is no ONNX model that onnxruntime loads"),
    ],
)
def test_faults_are_named(signature, nodes, message):
    save(f"{signature or '(float[n, 2] x) => (float[n, 3] y)'} {{ {nodes} }}")
    assert message in wrap(exit_code=2)


def test_a_file_that_is_no_model():
    assert "model.onnx: No such file" in wrap(exit_code=2)
    Path("model.onnx").write_bytes(b"PK\x03\x04 a PyTorch checkpoint")
    assert "is no ONNX model" in wrap(exit_code=2)
