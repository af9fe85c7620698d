"""A look at the cases before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from hailodds.core.arrays import Floats
from hailodds_training.cleaning import (
    bin_edges,
    class_correlations,
    collinear_pairs,
    constant_predictors,
    outlying,
)
from hailodds_training.dataset import Dataset

_BINS = 20


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    counts: dict[str, list[int]]  # by class


@dataclass(frozen=True)
class PredictorAudit:
    unit: str | None
    minimum: float
    maximum: float
    medians: dict[str, float | None]  # by class
    histogram: Histogram


@dataclass(frozen=True)
class Outlier:
    case: int  # counted from 1, in the table's order
    label: str
    predictor: str
    value: float


@dataclass(frozen=True)
class Audit:
    """Apart from `cases` and `missing`, it describes the complete cases, which `fit` would use."""

    cases: int
    missing: dict[str, int]
    class_counts: dict[str, int]
    groups: int | None
    size_histogram_mm: Histogram | None
    predictors: dict[str, PredictorAudit]
    constant: list[str]
    correlations: dict[str, list[list[float]]]  # by class, in the order of `predictors`
    collinearity: float
    collinear: list[tuple[str, str]]
    outliers: list[Outlier]
    notes: list[str]


def audit(table: Dataset, collinearity: float) -> Audit:
    data = table.complete()
    numbers = np.flatnonzero(~table.incomplete()) + 1
    return Audit(
        cases=len(table),
        missing={name: int(rows.sum()) for name, rows in table.missing().items()},
        class_counts=dict(zip(data.classes, data.counts.tolist(), strict=True)),
        groups=None if data.groups is None else len(np.unique(data.groups)),
        size_histogram_mm=None if data.sizes_mm is None else _histogram(data.sizes_mm, data),
        predictors={name: _describe(name, data) for name in data.predictors},
        constant=constant_predictors(data),
        correlations=dict(zip(data.classes, class_correlations(data).tolist(), strict=True)),
        collinearity=collinearity,
        collinear=collinear_pairs(data, collinearity),
        outliers=[
            Outlier(
                case=int(numbers[row]),
                label=data.classes[data.labels[row]],
                predictor=data.predictors[column],
                value=float(data.values[row, column]),
            )
            for row, column in np.argwhere(outlying(data))
        ],
        notes=list(data.notes),
    )


def _by_class(values: Floats, data: Dataset) -> dict[str, Floats]:
    return {name: values[data.labels == label] for label, name in enumerate(data.classes)}


def _histogram(values: Floats, data: Dataset) -> Histogram:
    edges = bin_edges(values.min(), values.max(), _BINS)
    parts = _by_class(values, data).items()
    return Histogram(
        edges.tolist(), {n: np.histogram(part, edges)[0].tolist() for n, part in parts}
    )


def _describe(name: str, data: Dataset) -> PredictorAudit:
    values = data.columns([name])[:, 0]
    parts = _by_class(values, data).items()
    return PredictorAudit(
        unit=data.units.get(name),
        minimum=float(values.min()),
        maximum=float(values.max()),
        medians={label: float(np.median(part)) if len(part) else None for label, part in parts},
        histogram=_histogram(values, data),
    )
