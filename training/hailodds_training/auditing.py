"""A look at the cases before any model is fitted, or beside a bundle's."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.stats import chi2

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.forecasting.tables import given_predictors, table_values
from hailodds.models.drift import Binned, bin_cases
from hailodds.models.model import Model
from hailodds.models.registry import local_model
from hailodds_training.dataset import (
    Dataset,
    bin_edges,
    class_correlations,
    collinear_pairs,
    constant_predictors,
    outlying,
)
from hailodds_training.options import TableOptions
from hailodds_training.reading import load, open_table, without_missing

_BINS = 20
MODERATE, LARGE = 0.1, 0.25
_CHANCE = 0.01
_FEW_CASES = 100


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
class Description:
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


@dataclass(frozen=True)
class Shift:
    """`shares` and `training_shares` are of the bins that `edges` divide."""

    cases: int
    stability_index: float | None
    change: Literal["none shown", "moderate", "large"]
    edges: list[float]
    shares: list[float]
    training_shares: list[float]


@dataclass(frozen=True)
class Drift:
    model: str
    cases: int
    predictors: dict[str, Shift]
    forecasts: dict[str, Shift]  # under the default priors
    outside_training: dict[str, int]
    notes: list[str]


@dataclass(frozen=True)
class Audit:
    description: Description | None
    drift: Drift | None


def audit_table(table: Any, options: TableOptions, against: str | None = None) -> Audit:
    """`against` names a bundle to look for drift from. The table then needs no target."""
    description = None
    if options.target or not against:
        description = _description(load(table, options)[0], options.collinearity)
    return Audit(description, _drift(table, local_model(against), options) if against else None)


def _description(table: Dataset, collinearity: float) -> Description:
    data = table.complete().hail
    numbers = np.flatnonzero(~(table.incomplete() | table.misses)) + 1
    return Description(
        cases=len(table),
        missing={name: int(rows.sum()) for name, rows in table.missing().items()},
        class_counts=data.by_class(data.counts),
        groups=None if data.groups is None else len(np.unique(data.groups)),
        size_histogram_mm=None if data.sizes_mm is None else _histogram(data.sizes_mm, data),
        predictors={name: _predictor(name, data) for name in data.predictors},
        constant=constant_predictors(data),
        correlations=data.by_class(class_correlations(data)),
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


def _predictor(name: str, data: Dataset) -> PredictorAudit:
    values = data.columns([name])[:, 0]
    parts = _by_class(values, data).items()
    return PredictorAudit(
        unit=data.units.get(name),
        minimum=float(values.min()),
        maximum=float(values.max()),
        medians={label: float(np.median(part)) if len(part) else None for label, part in parts},
        histogram=_histogram(values, data),
    )


def _drift(source: Any, model: Model, options: TableOptions) -> Drift:
    if not model.manifest.predictor_deciles:
        message = f"{model.name} has no deciles, since its bundle is of format 1; fit it again"
        raise InputError(message, "--against")
    table = open_table(source, model.predictor_names, options.sheet)
    units = {n: unit for n, unit in (options.units or {}).items() if n != options.target}
    values = table_values(table, model, units).copy()
    notes = [*table.notes]
    for name in given_predictors(table, model):
        column = values[:, model.predictor_names.index(name)]
        column[:] = without_missing(table, name, column, options.missing, notes)
    with table.located():
        values = model.in_own_units(values, units)
        binned = bin_cases(model, values)
    if len(table) < _FEW_CASES:
        notes.append(f"with fewer than {_FEW_CASES} cases, only a very large change can show")
    return Drift(
        model=model.name,
        cases=len(table),
        predictors={each.name: _shift(each) for each in binned if not each.is_forecast},
        forecasts={each.name: _shift(each) for each in binned if each.is_forecast},
        outside_training=_outside_training(model, values),
        notes=notes,
    )


def _shift(binned: Binned) -> Shift:
    cases, index = int(binned.counts.sum()), binned.stability_index
    # With no change, cases × index is about chi-squared, so a small table's index runs high.
    is_shown = cases * index > chi2.isf(_CHANCE, len(binned.deciles.edges)) and index > MODERATE
    return Shift(
        cases=cases,
        stability_index=index if cases else None,
        change=("large" if index > LARGE else "moderate") if is_shown else "none shown",
        edges=binned.deciles.edges,
        shares=(binned.counts / max(cases, 1)).tolist(),
        training_shares=binned.deciles.shares,
    )


def _outside_training(model: Model, values: Floats) -> dict[str, int]:
    return {
        each.name: int(((column < each.training_minimum) | (column > each.training_maximum)).sum())
        for each, column in zip(model.manifest.predictors, values.T, strict=True)
    }
