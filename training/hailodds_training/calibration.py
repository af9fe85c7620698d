"""Recalibrating a bundle, with few enough parameters for a small table.

The posteriors get one slope on their logarithms and a shift for each class. Each class's sizes
move towards the table's, and one more slope says how much of the size regression still holds.
"""

import hashlib
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.models.graph import CLASS_SIZES, POSTERIORS, Graph
from hailodds.models.manifest import FORMAT_VERSION, Manifest
from hailodds.models.sizes import SizeMixture
from hailodds.options import as_input_error
from hailodds.verification.results import Scores
from hailodds_training.assessment import Assessed, Assessment, Versus, open_assessment
from hailodds_training.bundle import GIVEN, default_priors, example_of, named_priors, with_cases
from hailodds_training.crossval import describe_folds, in_table_order
from hailodds_training.dataset import FEWEST_CASES
from hailodds_training.export import checked_error
from hailodds_training.families import require_cases
from hailodds_training.logits import SMALLEST_PROBABILITY, Logits, fit_logits, log_term
from hailodds_training.options import CalibrateOptions
from hailodds_training.scoring import Predictions, estimates

_SLOPE_PENALTY = 1  # towards a slope of 1; it matters only where the classes separate perfectly
_OWN_SIZES_CASES = 10  # in each class, the bundle's own sizes weigh as much as this many cases
_UNCALIBRATED = {"multilabel": "has labels that occur together", "regression": "has no classes"}


@dataclass(frozen=True)
class Calibrated(Assessed):
    """`model` is the new bundle, whose `scores` are cross-validated."""

    original: str
    before: Versus
    slope: float
    size_slope: float | None
    manifest: Manifest
    graph: bytes


def calibrate_bundle(
    bundle: str | PathLike[str], table: Any, options: CalibrateOptions, name: str
) -> Calibrated:
    """`name` is the new bundle's."""
    assessment = open_assessment(bundle, table, options)
    data, model = assessment.data, assessment.model
    if reason := _UNCALIBRATED.get(data.task):
        raise InputError(f"{model.name} {reason}, so it cannot be recalibrated; use fit")
    require_cases(
        data.labels,
        data.classes,
        FEWEST_CASES,
        data.shortage or "add cases, or give the bundle priors",
    )
    by_place = model.manifest.local_by_default and not isinstance(options.priors, dict)
    recalibrator = Recalibrator(assessment, by_place=by_place)
    predictions, fit = recalibrator.cross_validated(), recalibrator.fit()
    scores, graph = assessment.scores(predictions), recalibrator.graph(fit)
    changes = _changes(assessment, options, fit, scores)
    changes |= _kept_priors(assessment, options, by_place)
    changes |= {"name": name, "graph_sha256": hashlib.sha256(graph).hexdigest()}
    with as_input_error():
        manifest = Manifest.model_validate(dict(model.manifest) | changes)
    return Calibrated(
        assessment,
        predictions,
        model=name,
        scores=scores,
        ship=assessment.against_ship(predictions),
        original=model.name,
        before=assessment.against(predictions, assessment.forecast(model.priors(None))),
        slope=float(fit.logits.weights[0]),
        size_slope=fit.sizes.slope if fit.sizes else None,
        manifest=with_cases(manifest, graph, assessment.cases, options),
        graph=graph,
    )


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
    """Fits recalibrations to any rows of an assessment, whose bundle it runs only once."""

    def __init__(self, assessment: Assessment, *, by_place: bool) -> None:
        """With `by_place`, the bundle's local priors stay in force over the recalibration."""
        self._assessment, self._data = assessment, assessment.data
        manifest = assessment.model.manifest
        self._has_sizes = manifest.edges is not None
        self._old = Graph(assessment.bundle.graph, sizes=self._has_sizes).run(self._data.values)
        self._offsets = np.zeros_like(self._old[0])
        if by_place and assessment.places and manifest.local_priors:
            default = assessment.model.as_column(manifest.default_priors).T
            local = manifest.local_priors.at(assessment.places, default[0]).shares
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
        own = self._assessment.model.manifest.size_quantiles_mm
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

    def cross_validated(self) -> Predictions:
        """Each case's forecast by a recalibration that never saw its group."""
        parts = []
        for rows in (folds := self._assessment.folds):
            fit = self.fit(~rows)
            new = fit.outputs([output[rows] for output in self._old], self._offsets[rows])
            forecasts = [new[0].T]
            if fit.sizes:
                forecasts.append(SizeMixture(fit.sizes.quantiles_mm).describe(new[0].T, new[1]))
            parts.append(np.vstack(forecasts).T)
        return Predictions.from_forecast(in_table_order(parts, folds), self._data)

    def graph(self, fit: Recalibration) -> bytes:
        """The bundle's graph with `fit` appended, once onnxruntime is shown to agree."""
        model = onnx.load_from_string(self._assessment.bundle.graph)
        steps = [("Max", SMALLEST_PROBABILITY), ("Log", None), ("Mul", fit.logits.weights)]
        _extend(model.graph, POSTERIORS, [*steps, ("Add", fit.logits.shifts), ("Softmax", None)])
        if sizes := fit.sizes:
            _extend(model.graph, CLASS_SIZES, [("Mul", sizes.slope), ("Add", sizes.shifts_mm)])
        graph: bytes = model.SerializeToString(deterministic=True)
        served = Graph(graph, sizes=self._has_sizes).run(self._data.values)
        checked_error(served, fit.outputs(self._old))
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


def _changes(
    assessment: Assessment, options: CalibrateOptions, fit: Recalibration, scores: Scores
) -> dict[str, Any]:
    """The fields of the manifest that now describe the table."""
    data, old = assessment.data, assessment.model.manifest
    source = GIVEN if isinstance(options.priors, dict) else "the cases of the recalibration"
    validation = describe_folds(data, assessment.options, " of the recalibration")
    quantiles_mm = data.by_class(fit.sizes.quantiles_mm) if fit.sizes else old.size_quantiles_mm
    settings = {"recalibrated_from": old.name, "slope": round(float(fit.logits.weights[0]), 4)}
    return {
        "format_version": FORMAT_VERSION,
        "settings": old.settings | settings,
        "training_frequencies": data.by_class(data.frequencies),
        "fitted_frequencies": data.by_class(data.frequencies),
        "default_priors": data.by_class(default_priors(data, options)),
        "priors_source": options.priors_source or source,
        "conditional_on": options.conditional_on or old.conditional_on,
        "use_when": options.use_when
        or f"Cases like the {len(data):,} that it was recalibrated on.",
        "credit": " ".join(filter(None, [old.credit, options.credit])),
        "size_quantiles_mm": quantiles_mm,
        "cases": len(data),
        "example": example_of(data, options),
        "validation": f"{validation}, under the training priors",
        "scores": estimates(scores) | {n: e for n, e in old.scores.items() if "severe_hail" in n},
        "independent_scores": [],
        "tested_area": None,
        "seed": options.seed,
    }


def _kept_priors(
    assessment: Assessment, options: CalibrateOptions, by_place: bool
) -> dict[str, Any]:
    """Class shares of other cases still hold. Local ones that were in force follow the table's."""
    old, local = assessment.model.manifest, assessment.model.manifest.local_priors
    if by_place and local and local.monthly_shares:
        ratios = assessment.data.frequencies / assessment.model.as_column(old.default_priors)[:, 0]
        monthly = np.array(local.monthly_shares) * ratios
        monthly /= monthly.sum(axis=1, keepdims=True)
        local = local.model_validate(local.model_dump() | {"monthly_shares": monthly.tolist()})
    return {
        "named_priors": old.named_priors | named_priors(assessment.data, options),
        "local_priors": local,
        "local_by_default": by_place,
    }
