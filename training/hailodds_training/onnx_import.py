"""Wrapping a classifier that was fitted elsewhere as a bundle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax

from hailodds.arrays import Floats, loose_spelling
from hailodds.errors import InputError, count_of, listing, quote
from hailodds.models.graph import open_session
from hailodds_training.bundle import shares_in_order
from hailodds_training.crossval import fit_folds
from hailodds_training.dataset import Dataset
from hailodds_training.export import GraphBuilder
from hailodds_training.families import Classifier, Linear
from hailodds_training.features import Factor, Features, Term, spreads
from hailodds_training.fitting import IMPORTED, Fit, assemble, check_inputs
from hailodds_training.model import FittedModel
from hailodds_training.options import ImportOptions, Preparation
from hailodds_training.reading import load
from hailodds_training.sizes import Sizes, class_quantiles_mm, fit_class_ridges

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
_CHUNK_CASES = 512  # a convolutional network's layers are far wider than its input
_ROUNDING = 2e-3  # of half precision
_SINGLY_CHECKED = 8
_STANDARD_ERRORS = 3
_NOTABLE_SHARE = 0.1
_SECOND_OF_TWO = Linear(np.array([[-1.0, 1.0]]), np.array([1.0, 0.0]))
_VALIDATION = (
    "the table given at import, under its class shares; this flatters the model if it was fitted "
    "to those cases"
)


def import_model(path: Path, table: Any, options: ImportOptions, name: str) -> Fit:
    data, options = load(table, options)
    data = data.answered().hail
    check_inputs(data, Preparation(), options)
    fitted = _fitted_frequencies(data, options)
    notes: list[str] = []
    foreign = read_foreign(path, data.predictors, options.input_shape)
    classifier = as_classifier(foreign, data, options, notes)
    notes += doubts(classifier.posteriors(data.values), fitted, data)
    model = replace(_around(classifier, fitted, data), notes=notes)
    # Only the sizes are fitted here, so only they change from fold to fold.
    folds = fit_folds(data, lambda part: _around(classifier, fitted, part), options.seed)
    folds = [replace(fold, training_frequencies=data.frequencies) for fold in folds]
    settings = {
        "producer": f"{foreign.model.producer_name} {foreign.model.producer_version}".strip(),
        "input_shape": foreign.case_shape,
        "output_tensor": classifier.output,
        "logits": classifier.are_logits,
    }
    origin = {"family": IMPORTED, "settings": settings, "validation": _VALIDATION}
    return assemble(model, folds, data, options, name=name, **origin)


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


@dataclass(frozen=True)
class Imported:
    """A classifier of raw predictors. `order` gives each class's column among the model's."""

    foreign: Foreign
    output: str
    columns: int
    are_logits: bool
    exclusive: bool
    order: list[int]

    def posteriors(self, features: Floats) -> Floats:
        scores = self.foreign.run(features)[self.output]
        if self.are_logits:
            scores = softmax(scores, axis=1) if self._is_softmax else expit(scores)
        if self.columns < len(self.order):
            scores = _SECOND_OF_TWO.of(scores)
        return scores[:, self.order]

    def compile(self, graph: GraphBuilder, features: str) -> str:
        scores = self.foreign.compile(graph, features, self.output, self.columns)
        if self.are_logits:
            scores = graph.add("Softmax" if self._is_softmax else "Sigmoid", scores)
        if self.columns < len(self.order):
            scores = _SECOND_OF_TWO.compile(graph, scores)
        return graph.add("Gather", scores, np.array(self.order), axis=1)

    @property
    def _is_softmax(self) -> bool:
        return self.exclusive and self.columns > 1


def as_classifier(
    foreign: Foreign, data: Dataset, options: ImportOptions, notes: list[str]
) -> Imported:
    name, scores = _output(foreign.run(data.values), data, options.output_tensor)
    if unfit := (~np.isfinite(scores)).any(axis=1).sum():
        raise InputError(f"the model gives NaN or infinity for {count_of(unfit, 'case')}")
    _check_cases_apart(foreign, name, data.values, scores)
    exclusive = data.task == "classes"
    are_logits = _are_logits(name, scores, exclusive, options, notes)
    positions = list(range(len(data.classes)))
    classifier = Imported(foreign, name, scores.shape[1], are_logits, exclusive, positions)
    if options.model_classes:
        order = _order(options.model_classes, data.classes)
        if order is None:
            raise InputError(f"must name exactly {listing(data.classes)}", "--model-classes")
        return replace(classifier, order=order)
    classifier = replace(classifier, order=_order(foreign.labels, data.classes) or positions)
    _check_order(classifier, data)
    return classifier


def _output(outputs: dict[str, Floats], data: Dataset, asked: str | None) -> tuple[str, Floats]:
    """The one with a column per class. Of several, the one that holds probabilities."""
    exclusive, count = data.task == "classes", len(data.classes)
    widths = (count, 1) if exclusive and count == 2 else (count,)
    fitting = [n for n, each in outputs.items() if each.shape[1] in widths and asked in (None, n)]
    if not fitting:
        found = listing(f"{name} ({each.shape[1]})" for name, each in outputs.items()) or "none"
        raise InputError(
            f"no output{f' named {quote(asked)}' if asked else ''} has a column for each of "
            f"{listing(data.classes)}; the outputs and their columns are {found}"
        )
    fitting = [name for name in fitting if _are_probabilities(outputs[name], exclusive)] or fitting
    if len(fitting) > 1:
        raise InputError(f"is required, to choose among {listing(fitting)}", "--output-tensor")
    return fitting[0], outputs[fitting[0]]


def _are_fractions(scores: Floats) -> bool:
    return bool((abs(scores - 0.5) <= 0.5 + _ROUNDING).all())


def _are_probabilities(scores: Floats, exclusive: bool) -> bool:
    must_sum = exclusive and scores.shape[1] > 1
    sums_to_one = np.allclose(scores.sum(axis=1), 1, atol=_ROUNDING)
    return _are_fractions(scores) and (sums_to_one or not must_sum)


def _are_logits(
    name: str, scores: Floats, exclusive: bool, options: ImportOptions, notes: list[str]
) -> bool:
    if options.logits:
        return True
    if _are_probabilities(scores, exclusive):
        return False
    if _are_fractions(scores):
        raise InputError(
            f"the output {quote(name)} lies between 0 and 1, but its rows do not sum to 1; "
            "pass --multilabel if labels occur together, or --logits"
        )
    notes.append(f"the output {quote(name)} is not between 0 and 1, so it is taken as logits")
    return True


def _check_cases_apart(foreign: Foreign, name: str, values: Floats, scores: Floats) -> None:
    for row in range(min(_SINGLY_CHECKED, len(values))):
        alone = foreign.run(values[[row]]).get(name, np.empty(0)).ravel()
        if len(alone) != scores.shape[1] or not np.allclose(
            alone, scores[row], _ROUNDING, _ROUNDING
        ):
            raise InputError(
                "the model answers a case differently alone and among others; export it in "
                "evaluation mode, with any softmax along the classes"
            )


def _order(theirs: list[str] | None, ours: list[str]) -> list[int] | None:
    spelled = list(map(loose_spelling, theirs or []))
    if sorted(spelled) != sorted(map(loose_spelling, ours)):
        return None
    return [spelled.index(loose_spelling(name)) for name in ours]


def _agreement(posteriors: Floats, data: Dataset) -> Floats:
    """The correlation of each observed class, a row, with each class's probability."""
    count = len(data.classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.corrcoef(data.members.T, posteriors.T)[:count, count:])


def _check_order(classifier: Imported, data: Dataset) -> None:
    agreement = _agreement(classifier.posteriors(data.values), data)
    rows, best = linear_sum_assignment(agreement, maximize=True)
    gain = agreement[rows, best].sum() - agreement.trace()
    if gain > _STANDARD_ERRORS * len(data.classes) / np.sqrt(len(data)):
        likely = np.array(data.classes)[np.argsort(np.take(classifier.order, best))]
        raise InputError(
            f"the model's columns fit the table better in the order {','.join(likely)}; "
            "if the predictors are in its order, state that of the columns",
            "--model-classes",
        )


def doubts(posteriors: Floats, fitted: Floats, data: Dataset) -> Iterator[str]:
    """What the table suggests is wrong, though a weak or a shifted model would look the same."""
    if _agreement(posteriors, data).diagonal().mean() < _STANDARD_ERRORS / np.sqrt(len(data)):
        yield "the model shows no skill on this table; check the order and units of --predictors"
    # Each class's mean posterior, mixed in the fitted shares, should give those shares back.
    weights = (fitted / data.frequencies)[data.labels] if data.task == "classes" else None
    means = np.average(posteriors, axis=0, weights=weights)
    if abs(means - fitted).max() > _NOTABLE_SHARE:
        yield (
            f"its mean probabilities are {listing(means.round(2))}, far from the shares "
            f"{listing(fitted.round(2))} that it is taken to be fitted on; if it was fitted on "
            "balanced or weighted classes, give --fitted-frequencies"
        )


def _fitted_frequencies(data: Dataset, options: ImportOptions) -> Floats:
    if options.fitted_frequencies is None:
        return data.frequencies
    shares = shares_in_order(options.fitted_frequencies, data, "--fitted-frequencies")
    if not ((shares > 0) & (shares < 1)).all():
        raise InputError("each must be above 0 and below 1", "--fitted-frequencies")
    return shares


def _around(classifier: Classifier, fitted: Floats, data: Dataset) -> FittedModel:
    """The classifier is given the predictors as they are."""
    terms: list[Term] = [[Factor(name, i, None, 0)] for i, name in enumerate(data.predictors)]
    raw = Features(data.predictors, terms, np.zeros(len(terms)), np.ones(len(terms)))
    return FittedModel(raw, classifier, _sizes(data), fitted, [], data.task)


def _sizes(data: Dataset) -> Sizes | None:
    if data.sizes_mm is None:
        return None
    if not data.counts.all():
        raise InputError("a class has no case to take its sizes from; add cases or merge classes")
    means, scales = data.values.mean(axis=0), spreads(data.values)
    weights, biases = fit_class_ridges((data.values - means) / scales, data)
    regression = Linear(weights / scales[:, np.newaxis], biases - (means / scales) @ weights)
    return Sizes(regression, class_quantiles_mm(data))
