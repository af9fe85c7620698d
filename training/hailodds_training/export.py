"""Compiling a fitted model to ONNX, and proving that the service will reproduce it."""

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.models.graph import CLASS_SIZES, POSTERIORS, SIZE, Graph
from hailodds_training.graph_builder import GraphBuilder
from hailodds_training.model import FittedModel

TOLERANCE = 1e-4
_CHECKED_CASES = 5000
_FAR_OUT_CASES = 500
_FAR_OUT_RANGES = 5


def export(model: FittedModel, values: Floats, *, beyond: bool = True) -> tuple[bytes, float]:
    """The graph, and its largest departure from the model on and `beyond` the `values`."""
    graph = _compile(model)
    gaps = model.features.fills is not None
    rows = _trial_rows(values, gaps=gaps) if beyond else values[:_CHECKED_CASES]
    opened = Graph(graph, sizes=model.sizes is not None, classes=model.classifier is not None)
    served = opened.run(rows)
    error = float(np.abs(np.array(served) - np.array(model.outputs(rows))).max())
    if not error <= TOLERANCE:
        raise InputError(
            f"onnxruntime differs from the fitted model by {error:.2g}, more than {TOLERANCE:g}, "
            "so nothing was written; try stronger regularisation or another family"
        )
    return graph, error


def _compile(model: FittedModel) -> bytes:
    graph = GraphBuilder()
    features = model.features.compile(graph)
    outputs = {}
    if model.classifier:
        outputs[POSTERIORS] = model.classifier.compile(graph, features)
    if model.sizes:
        outputs[CLASS_SIZES if outputs else SIZE] = model.sizes.regression.compile(graph, features)
    columns = len(model.fitted_frequencies) or 1
    return graph.finish(outputs, predictors=len(model.features.predictors), classes=columns)


def _trial_rows(values: Floats, *, gaps: bool) -> Floats:
    """Training rows; the same rounded, which land on a tree's splits; and rows far outside."""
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
