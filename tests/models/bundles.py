"""Bundles whose graphs are formulas, so that their forecasts can be worked out by hand."""

import hashlib
import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from hailodds.models.registry import local_model


def predictor(name, **fields):
    bounds = {"minimum": None, "maximum": None, "training_minimum": -9, "training_maximum": 9}
    return {"name": name, "unit": None, "description": name, **bounds, **fields}


def write_linear(folder, weights, *, output="posteriors", link="Softmax", filled=False, **fields):
    """The one output is link(predictors @ weights); with `filled`, NaN is first made 1."""
    weights = np.array(weights, dtype=np.float64)
    nodes = [
        helper.make_node("IsNaN", ["predictors"], ["gaps"]),
        helper.make_node("Where", ["gaps", "one", "predictors"], ["filled"]),
        helper.make_node("MatMul", ["filled" if filled else "predictors", "weights"], ["sums"]),
        helper.make_node(link, ["sums"], [output]),
    ]
    constants = {"weights": weights, "one": np.array(1.0)}
    graph = helper.make_graph(
        nodes,
        "formula",
        [helper.make_tensor_value_info("predictors", TensorProto.DOUBLE, [None, len(weights)])],
        [helper.make_tensor_value_info(output, TensorProto.DOUBLE, [None, weights.shape[1]])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    shares = fields.pop("shares", {"a": 0.5, "b": 0.5})
    manifest = local_model("sars-lda").manifest.model_dump(include={"libraries", "seed", "credit"})
    manifest |= {"format_version": 2, "name": "formula", "family": "formula", "settings": {}}
    manifest |= {"predictors": [predictor(name) for name in "xy"[: len(weights)]], "example": {}}
    manifest |= {"classes": list(shares), "edges": None, "size_quantiles_mm": None, "cases": 0}
    manifest |= dict.fromkeys(("training_frequencies", "fitted_frequencies"), shares)
    manifest |= {"default_priors": shares, "priors_source": "", "conditional_on": ""}
    manifest |= {"validation": "", "scores": {}}
    manifest["graph_sha256"] = hashlib.sha256(model.SerializeToString()).hexdigest()
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "manifest.json").write_text(json.dumps(manifest | fields))
    return folder
