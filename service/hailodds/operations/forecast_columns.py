"""Forecasts as the columns of a table."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, listing
from hailodds.core.status import STATUS_NAMES
from hailodds.forecasting.model import Model
from hailodds.forecasting.screening import Findings
from hailodds.forecasting.sizes import exceedance_name
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import Answers
from hailodds.tables.table import Table


def _exceedance_names(sizes_mm: Sequence[float] | None) -> list[str]:
    return list(map(exceedance_name, sizes_mm or ()))


def _prior_names(model: Model) -> list[str]:
    return [f"prior_{name}" for name in model.classes]


def _explanation_names(model: Model) -> list[str]:
    return ["baseline_size_mm", *(f"contribution_{name}_mm" for name in model.predictor_names)]


def forecast_columns(
    answers: Answers, forecaster: Forecaster, taken: Collection[str]
) -> list[pl.Series]:
    """What is added to a table that has the columns `taken`."""
    model = forecaster.model
    figures, findings, local_shares = answers.forecasts
    findings = findings or Findings.none(figures.shape[1])
    missing, classes, named = findings.missing, len(model.classes), len(model.figure_names)
    has_gaps = bool(missing.any())

    def numbers(names: Sequence[str], rows: Floats) -> list[pl.Series]:
        return [pl.Series(*each, nan_to_null=has_gaps) for each in zip(names, rows, strict=True)]

    columns = numbers(model.figure_names, figures[:named])
    if classes:
        likeliest = np.where(missing, classes, figures[:classes].argmax(axis=0))
        columns.insert(classes, pl.Series("most_likely", [*model.classes, None])[likeliest])
    warnings = pl.Series("warnings", list(map("; ".join, findings.warning_lists)))
    # A status of the user's own, such as a station's, is common enough not to be refused.
    status = pl.Series("forecast_status" if "status" in taken else "status", STATUS_NAMES)
    columns += [warnings[findings.warning_codes], status[findings.statuses]]
    columns += numbers(_exceedance_names(forecaster.options.exceed_mm), figures[named:])
    if local_shares is not None:
        columns += numbers(_prior_names(model), local_shares)
    if answers.explanations is not None and model.size_fields:
        names = _explanation_names(model)
        explained_mm = np.full((len(names), len(missing)), np.nan)
        for case, (baseline_mm, contributions_mm, _) in enumerate(answers.explanations):
            if contributions_mm:
                explained_mm[:, case] = [baseline_mm, *contributions_mm.values()]
        columns += numbers(names, explained_mm)
    if repeated := [column.name for column in columns if column.name in taken]:
        raise InputError(f"the table already has {listing(repeated)}; rename or remove them")
    return columns


def records_as_table(
    records: Sequence[Any], model: Model, exceed_mm: Sequence[float] | None = None
) -> Table:
    """Forecasts from soundings, with their predictors, in the columns that tables get."""
    text, number = pl.String(), pl.Float64()
    classes = model.figure_names[: len(model.classes)]
    schema = {
        **dict.fromkeys(("id", "station", "time"), text),
        **dict.fromkeys((*model.predictor_names, *classes), number),
        **({"most_likely": text} if classes else {}),
        **dict.fromkeys(model.size_fields, number),
        **dict.fromkeys(("warnings", "status"), text),
        **dict.fromkeys(("latitude", "longitude", *_exceedance_names(exceed_mm)), number),
    }
    rows = []
    for record in records:
        further = dict(zip(_prior_names(model), record.get("priors", {}).values(), strict=False))
        if contributions_mm := record.get("contributions_mm"):
            explained_mm = [record["baseline_size_mm"], *contributions_mm.values()]
            further |= zip(_explanation_names(model), explained_mm, strict=True)
        further |= record.get("indices") or {}
        schema |= dict.fromkeys(further, number)
        row = {**record, **further, **(record["predictors"] or {})}
        row |= zip(classes, (record["probabilities"] or {}).values(), strict=False)
        row |= zip(_exceedance_names(exceed_mm), record.get("p_exceed") or (), strict=False)
        rows.append(row | {"warnings": "; ".join(record["warnings"])})
    return Table(pl.DataFrame(rows, schema=schema), list(schema))
