"""A table's predictors and forecasts against the deciles of a bundle's training cases."""

from dataclasses import dataclass
from typing import Any, Literal

from scipy.stats import chi2

from hailodds.core.arrays import Floats, without_sentinels
from hailodds.core.errors import InputError
from hailodds.forecasting.drift import Binned, bin_cases
from hailodds.forecasting.model import Model
from hailodds.operations.predict_table import table_values
from hailodds_training.dataset import open_table
from hailodds_training.options import TableOptions

MODERATE, LARGE = 0.1, 0.25
_CHANCE = 0.01
_FEW_CASES = 100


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


def drift(source: Any, model: Model, options: TableOptions) -> Drift:
    if not model.manifest.predictor_deciles:
        message = f"{model.name} has no deciles, since its bundle is of format 1; fit it again"
        raise InputError(message, "--against")
    table = open_table(source, model.predictor_names, options.sheet)
    units = {n: unit for n, unit in (options.units or {}).items() if n != options.target}
    values = table_values(table, model, units)
    with table.located():
        values = model.in_own_units(without_sentinels(values, options.missing), units)
        binned = bin_cases(model, values)
    notes = [*table.notes, *table.gaps(model.predictor_names, options.missing)]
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
