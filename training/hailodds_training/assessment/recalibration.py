"""Recalibrating a graph's outputs, with few enough parameters for a small table.

The posteriors get one slope on their logarithms and a shift for each class. Each class's sizes
move towards the table's, and one more slope says how much of the size regression still holds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.models.graph import CLASS_SIZES, POSTERIORS, Graph
from hailodds.models.sizes import SizeMixture
from hailodds_training.assessment.trial import Trial, guidance_from
from hailodds_training.crossval import Guidance
from hailodds_training.export import TOLERANCE
from hailodds_training.logits import SMALLEST_PROBABILITY, Logits, fit_logits, log_term

_SLOPE_PENALTY = 1  # towards a slope of 1; it matters only where the classes separate perfectly
_OWN_SIZES_CASES = 10  # in each class, the bundle's own sizes weigh as much as this many cases


@dataclass(frozen=True)
class Resizing:
    quantiles_mm: Floats
    slope: float
    shifts_mm: Floats


@dataclass(frozen=True)
class Recalibration:
    logits: Logits
    sizes: Resizing | None

    def outputs(self, old: list[Floats], offsets: Floats | float = 0) -> list[Floats]:
        posteriors = self.logits.probabilities(log_term(old[0]), offsets)
        if self.sizes is None:
            return [posteriors, *old[1:]]
        return [posteriors, old[1] * self.sizes.slope + self.sizes.shifts_mm]


class Recalibrator:
    """Fits recalibrations to any rows of a trial, whose bundle it runs only once."""

    def __init__(self, trial: Trial, *, by_place: bool) -> None:
        """With `by_place`, the bundle's local priors stay in force over the recalibration."""
        self._trial, self._data, manifest = trial, trial.data, trial.model.manifest
        self._has_sizes = manifest.edges is not None
        self._old = Graph(trial.bundle.graph, sizes=self._has_sizes).run(trial.data.values)
        self._offsets = np.zeros_like(self._old[0])
        if by_place and trial.places and manifest.local_priors:
            default = trial.model.as_column(manifest.default_priors).T
            local = manifest.local_priors.shares(*trial.places)
            self._offsets = np.nan_to_num(np.log(local / default))

    def fit(self, rows: NDArray[Any] | slice = slice(None)) -> Recalibration:
        terms, labels = log_term(self._old[0][rows]), self._data.labels[rows]
        offsets = self._offsets[rows]
        change = fit_logits(terms, labels, penalty=_SLOPE_PENALTY, offsets=offsets + terms[..., 0])
        logits = Logits(1 + change.weights, change.shifts)
        if logits.weights[0] < 0:  # no skill: give the class shares, not the bundle reversed
            logits = fit_logits(0 * terms, labels, penalty=1, offsets=offsets)
        return Recalibration(logits, self._fit_sizes(rows))

    def _fit_sizes(self, rows: NDArray[Any] | slice) -> Resizing | None:
        own = self._trial.model.manifest.size_quantiles_mm
        if own is None or self._data.sizes_mm is None:
            return None
        sizes_mm, members = self._data.sizes_mm[rows], self._data.members[rows]
        quantiles_mm = np.array(
            [
                _blended(np.array(own[name]), sizes_mm[inside])
                for name, inside in zip(self._data.classes, members.T, strict=True)
            ]
        )
        regressed_mm = self._old[1][rows]
        centres_mm = (regressed_mm * members).sum(axis=0) / members.sum(axis=0).clip(1)
        departures_mm = (regressed_mm - centres_mm)[members]
        variation = departures_mm @ departures_mm
        slope = (
            float(np.clip(departures_mm @ sizes_mm / variation, 0, 1)) if variation > 1e-6 else 0
        )
        return Resizing(quantiles_mm, slope, quantiles_mm.mean(axis=1) - slope * centres_mm)

    def cross_validated(self) -> Guidance:
        """Each case's forecast by a recalibration that never saw its group."""
        parts = []
        for rows in (folds := self._trial.folds):
            fit = self.fit(~rows)
            new = fit.outputs([output[rows] for output in self._old], self._offsets[rows])
            figures = [new[0].T]
            if fit.sizes:
                figures.append(SizeMixture(fit.sizes.quantiles_mm).describe(new[0].T, new[1]))
            parts.append(np.vstack(figures))
        order = np.concatenate([np.flatnonzero(rows) for rows in folds]).argsort()
        return guidance_from(np.hstack(parts)[:, order], self._data)

    def graph(self, fit: Recalibration) -> bytes:
        """The bundle's graph with `fit` appended, once onnxruntime is shown to agree."""
        model = onnx.load_from_string(self._trial.bundle.graph)
        steps = [("Max", SMALLEST_PROBABILITY), ("Log", None), ("Mul", fit.logits.weights)]
        _extend(model.graph, POSTERIORS, [*steps, ("Add", fit.logits.shifts), ("Softmax", None)])
        if sizes := fit.sizes:
            _extend(model.graph, CLASS_SIZES, [("Mul", sizes.slope), ("Add", sizes.shifts_mm)])
        graph: bytes = model.SerializeToString(deterministic=True)
        served = Graph(graph, sizes=self._has_sizes).run(self._data.values)
        if not (error := np.abs(np.subtract(served, fit.outputs(self._old))).max()) <= TOLERANCE:
            raise InputError(f"onnxruntime differs by {error:.2g}, so nothing was written")
        return graph


def _blended(own_mm: Floats, seen_mm: Floats) -> Floats:
    levels = (np.arange(len(own_mm)) + 0.5) / len(own_mm)
    weights = np.repeat([_OWN_SIZES_CASES / len(own_mm), 1], [len(own_mm), len(seen_mm)])
    return np.quantile(np.append(own_mm, seen_mm), levels, method="inverted_cdf", weights=weights)


def _extend(graph: onnx.GraphProto, output: str, steps: list[tuple[str, Any]]) -> None:
    """Pass an output through operators, each perhaps with a constant, and keep its name."""
    prefix = f"recalibration_{len(graph.node)}"  # a graph can be recalibrated again
    tensor = f"{prefix}_before"
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [tensor if name == output else name for name in names]
    for number, (operator, constant) in enumerate(steps, start=1):
        inputs, tensor = [tensor], output if number == len(steps) else f"{prefix}_{number}"
        if constant is not None:
            inputs.append(f"{prefix}_constant_{number}")
            array = np.asarray(constant, dtype=np.float64)
            graph.initializer.append(numpy_helper.from_array(array, inputs[-1]))
        graph.node.append(helper.make_node(operator, inputs, [tensor]))
