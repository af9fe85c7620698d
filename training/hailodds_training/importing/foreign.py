"""An ONNX model from elsewhere, as a function from rows of predictors to its outputs."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, count_of, listing, quote
from hailodds.forecasting.graph import open_session
from hailodds_training.graph_builder import GraphBuilder

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
_CHUNK_CASES = 512  # a convolutional network's layers are far wider than its input


@dataclass(frozen=True)
class Foreign:
    model: onnx.ModelProto  # with one input, and only tensors of floats as outputs
    case_shape: list[int]  # what a row of predictors is folded into
    one_at_a_time: bool
    labels: list[str] | None  # its own names for its outputs' columns

    @cached_property
    def _session(self) -> Any:
        return open_session(self.model.SerializeToString())

    def run(self, values: Floats) -> dict[str, Floats]:
        """Each output, with a row per case."""
        entry = self.model.graph.input[0]
        dtype = helper.tensor_dtype_to_np_dtype(entry.type.tensor_type.elem_type)
        with np.errstate(over="ignore"):
            cases = values.astype(dtype).reshape(len(values), *self.case_shape)
        step = 1 if self.one_at_a_time else _CHUNK_CASES
        chunks = np.split(cases, range(step, len(cases), step))
        try:
            results = [self._session.run(None, {entry.name: chunk}) for chunk in chunks]
        except Exception as error:  # onnxruntime's errors have no base of their own
            raise InputError(f"the model does not run on the table: {error}") from None
        flat = (
            np.concatenate(parts, axis=None, dtype=np.float64)
            for parts in zip(*results, strict=True)
        )
        return {
            output.name: numbers.reshape(len(values), -1)
            for output, numbers in zip(self.model.graph.output, flat, strict=True)
            if len(numbers) % len(values) == 0
        }

    def compile(self, graph: GraphBuilder, values: str, output: str, columns: int) -> str:
        """Add nodes that give `run(values)[output]`."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        kept = [each for each in model.graph.output if each.name == output]
        del model.graph.output[:]
        model.graph.output.extend(kept)
        shape = [-1, *self.case_shape]
        if self.one_at_a_time:
            shape.insert(1, 1)
            _scan_over_cases(model)
        element = model.graph.input[0].type.tensor_type.elem_type
        cases = graph.add("Reshape", graph.add("Cast", values, to=element), np.array(shape))
        result = graph.cast(graph.embed(model, cases), np.float64)
        return graph.add("Reshape", result, np.array([-1, columns]))


def _scan_over_cases(model: onnx.ModelProto) -> None:
    """PyTorch exports for the batch of its example, usually of one, unless it is told otherwise."""
    (entry,), (output,) = model.graph.input, model.graph.output
    body = onnx.GraphProto()
    body.CopyFrom(model.graph)
    names = [f"each_{entry.name}", f"each_{output.name}"]
    scan = helper.make_node("Scan", names[:1], names[1:], body=body, num_scan_inputs=1)
    ends = [
        [helper.make_tensor_value_info(name, end.type.tensor_type.elem_type, None)]
        for name, end in zip(names, (entry, output), strict=True)
    ]
    model.graph.CopyFrom(helper.make_graph([scan], "cases", ends[0], ends[1]))


def read_foreign(path: Path, predictors: list[str], case_shape: list[int] | None) -> Foreign:
    path.stat()  # a missing file is said to be missing, not damaged
    try:
        model = onnx.load(path, format="protobuf")
        open_session(model.SerializeToString())
    except Exception as error:  # protobuf, onnx and onnxruntime share no base for their errors
        raise InputError(f"{path.name} is no ONNX model that onnxruntime loads: {error}") from None
    labels = _own_labels(model.graph)
    _keep_float_outputs(model.graph)
    batch, *stated = _input_shape(model.graph) or [None, None]
    if batch not in (None, 1):
        raise InputError(
            f"the model takes exactly {batch} cases at a time; export it with a dynamic first axis"
        )
    return Foreign(model, _case_shape(case_shape or stated, predictors), batch == 1, labels)


def _own_labels(graph: onnx.GraphProto) -> list[str] | None:
    """scikit-learn and XGBoost record the classes that they were fitted to."""
    for attribute in (each for node in graph.node for each in node.attribute):
        if attribute.name.startswith("classlabels_"):
            return [
                *(s.decode(errors="replace") for s in attribute.strings),
                *map(str, attribute.ints),
            ]
    return None


def _keep_float_outputs(graph: onnx.GraphProto) -> None:
    """A ZipMap only turns a tensor of probabilities into dictionaries, so take that tensor."""
    outputs = [each for each in graph.output if each.type.tensor_type.elem_type in _FLOATS]
    for node in [node for node in graph.node if node.op_type == "ZipMap"]:
        outputs.append(helper.make_tensor_value_info(node.input[0], TensorProto.FLOAT, None))
        graph.node.remove(node)
    if not outputs:
        names = listing(each.name for each in graph.output)
        raise InputError(f"the model gives no probabilities or logits, only {names}")
    del graph.output[:]
    graph.output.extend({each.name: each for each in outputs}.values())
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")  # converters often misstate it


def _input_shape(graph: onnx.GraphProto) -> list[int | None]:
    constants = {each.name for each in graph.initializer}
    for weights in [each for each in graph.input if each.name in constants]:
        graph.input.remove(weights)
    if len(graph.input) != 1:
        names = listing(each.name for each in graph.input) or "none"
        raise InputError(f"the model must take one tensor, with a row per case; it takes {names}")
    tensor = graph.input[0].type.tensor_type
    if tensor.elem_type not in _FLOATS:
        raise InputError(f"the model's input {quote(graph.input[0].name)} must be of floats")
    if len(tensor.shape.dim) == 1:
        raise InputError("the model's input has one axis; export it with a first axis for cases")
    return [each.dim_value if each.dim_value > 0 else None for each in tensor.shape.dim]


def _case_shape(stated: list[int] | list[int | None], predictors: list[str]) -> list[int]:
    known = math.prod(filter(None, stated))
    if sum(size is None for size in stated) > 1:
        raise InputError("is required, since the model does not state it", "--input-shape")
    shape = [size or len(predictors) // known for size in stated]
    if math.prod(shape) != len(predictors):
        sizes = " × ".join(str(size or "any") for size in stated)
        raise InputError(
            f"the model takes {sizes} values a case, but there are "
            f"{count_of(len(predictors), 'predictor')}: {listing(predictors)}; see --predictors"
        )
    return shape
