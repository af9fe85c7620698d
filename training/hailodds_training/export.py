"""Writing an ONNX graph, with names that do not change between runs, and checking its answers."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, compose, helper, numpy_helper

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.models.graph import INPUT, OCCURRENCE

# onnx's own defaults are newer than onnxruntime can load.
IR_VERSION = 10
OPSETS = {"": 18, "ai.onnx.ml": 3, "com.microsoft": 1}
TOLERANCE = 1e-4
_CHECKED_CASES = 5000
_FAR_OUT_CASES = 500
_FAR_OUT_RANGES = 5


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._embedded = onnx.ModelProto()

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node whose inputs are earlier outputs or constants, and name its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def cast(self, tensor: str, dtype: type[np.floating[Any]]) -> str:
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def splice(self, graph: onnx.GraphProto, source: str, output: str) -> str:
        """Add those nodes of another graph that lead from its input, fed `source`, to `output`."""
        if any(graph.input[0].name in node.output for node in self._nodes):
            prefix = f"part{len(self._nodes)}_"
            graph, output = compose.add_prefix_graph(graph, prefix), prefix + output
        needed, nodes = {output}, []
        for node in reversed(graph.node):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        self._nodes.append(helper.make_node("Identity", [source], [graph.input[0].name]))
        self._nodes += reversed(nodes)
        self._constants += (each for each in graph.initializer if each.name in needed)
        return output

    def embed(self, model: onnx.ModelProto, source: str) -> str:
        """Add a whole model of one input and one output. Its opsets become this graph's."""
        self._embedded = model
        graph = compose.add_prefix_graph(model.graph, "embedded_")
        self._nodes += (helper.make_node("Identity", [source], [graph.input[0].name]), *graph.node)
        self._constants += graph.initializer
        return str(graph.output[0].name)

    def finish(self, outputs: dict[str, str], *, predictors: int, classes: int) -> bytes:
        """Serialise the graph. `outputs` gives the public name of each final tensor."""
        public = {tensor: name for name, tensor in outputs.items()}
        for node in self._nodes:
            node.output[:] = [public.get(name, name) for name in node.output]
        graph = helper.make_graph(
            self._nodes,
            "hailodds",
            [_matrix(INPUT, predictors)],
            [_matrix(name, 1 if name == OCCURRENCE else classes) for name in outputs],
            self._constants,
        )
        versions = {node.domain: OPSETS.get(node.domain, 1) for node in self._nodes}
        versions |= {each.domain: each.version for each in self._embedded.opset_import}
        model = helper.make_model(
            graph,
            ir_version=max(IR_VERSION, self._embedded.ir_version),
            opset_imports=[helper.make_opsetid(*each) for each in sorted(versions.items())],
            functions=self._embedded.functions,
        )
        serialized: bytes = model.SerializeToString(deterministic=True)
        return serialized


def _matrix(name: str, columns: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["cases", columns])


def checked_error(served: list[Floats], expected: list[Floats], advice: str = "") -> float:
    """The graph's largest departure from the model, once it is shown to be small."""
    error = float(np.abs(np.hstack(served) - np.hstack(expected)).max())
    if not error <= TOLERANCE:
        raise InputError(
            f"onnxruntime differs from the fitted model by {error:.2g}, more than {TOLERANCE:g}, "
            f"so nothing was written{advice}"
        )
    return error


def rows_to_check(values: Floats, *, gaps: bool, beyond: bool) -> Floats:
    """Training rows and, `beyond` them, the same rounded onto a tree's splits and rows far out."""
    if not beyond:
        return values[:_CHECKED_CASES]
    generator = np.random.default_rng(0)
    seen = generator.permutation(values)[:_CHECKED_CASES]
    least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    reach = _FAR_OUT_RANGES * (most - least)
    low, high = least - reach, most + reach
    rows = [seen, seen.round(1).clip(low, high), seen.round().clip(low, high)]
    rows.append(generator.uniform(low, high, (_FAR_OUT_CASES, values.shape[1])))
    if gaps:
        rows.append(np.where(generator.random(seen.shape) < 0.5, np.nan, seen))
    return np.vstack(rows)
