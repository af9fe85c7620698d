"""Forecasting the rows of a table, a batch at a time and with no Python object per row."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.core.units import is_percent
from hailodds.forecasting.model import Forecasts, Model
from hailodds.operations.json_cases import Cases, Record, to_records
from hailodds.operations.predict import Forecaster
from hailodds.operations.schemas import PredictOptions, SoundingForecast
from hailodds.tables.packed import BATCH_ROWS
from hailodds.tables.reading import read_batches
from hailodds.tables.table import Table


def _forecast_batches(
    tables: Iterable[Table], forecaster: Forecaster, options: PredictOptions
) -> Iterator[tuple[Table, Floats, Forecasts]]:
    """Each batch, its predictors as given, and its forecasts."""
    names = forecaster.model.predictor_names
    units = forecaster.model.units | (options.units or {})
    percent = [name for name in names if is_percent(units.get(name))]
    for table in tables:
        given = table.numbers(names, percent=percent)
        with table.located():
            forecasts = forecaster.forecast(forecaster.prepare(given, options))
        yield table, given, forecasts


def forecast_records(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[list[Record]]:
    tables = read_batches(stream, forecaster.model.predictor_names, limits)
    for table, _, forecasts in _forecast_batches(tables, forecaster, options):
        yield to_records(forecaster.model, table.ids() or [None] * len(table), forecasts)


def forecast_tables(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    """The input's own columns, followed by the forecast's."""
    tables = read_batches(stream, forecaster.model.predictor_names, limits)
    return _with_forecasts(tables, forecaster, options)


def cases_as_tables(
    cases: Cases, forecaster: Forecaster, options: PredictOptions
) -> Iterator[Table]:
    """The same for cases from JSON, whose columns are id and the predictors as given."""
    ids = pl.Series("id", [None if name is None else str(name) for name in cases.ids], pl.String)
    columns = zip(forecaster.model.predictor_names, cases.values.T, strict=True)
    frame = pl.DataFrame([ids, *(pl.Series(*column, nan_to_null=True) for column in columns)])
    tables = (
        Table(frame.slice(start, BATCH_ROWS), frame.columns, start)
        for start in range(0, frame.height or 1, BATCH_ROWS)
    )
    return _with_forecasts(tables, forecaster, options)


def _with_forecasts(
    tables: Iterable[Table], forecaster: Forecaster, options: PredictOptions
) -> Iterator[Table]:
    names = forecaster.model.predictor_names
    for table, given, forecasts in _forecast_batches(tables, forecaster, options):
        added = _columns(forecaster.model, forecasts)
        if taken := [column.name for column in added if column.name in table.frame.columns]:
            raise InputError(f"the table already has {listing(taken)}; rename or remove them")
        parsed = [
            pl.Series(column.name, numbers, nan_to_null=True)
            for column, numbers in zip(table.columns(names), given.T, strict=True)
            if column.dtype == pl.String
        ]
        yield replace(table, frame=table.frame.hstack(added), parsed=parsed)


def _columns(model: Model, forecasts: Forecasts) -> list[pl.Series]:
    figures, findings, _ = forecasts
    count = len(model.classes)
    names = [*(f"p_{name}" for name in model.classes), *model.size_fields]
    unanswered = findings is not None and findings.missing.any()
    numbers = [
        pl.Series(name, row, nan_to_null=bool(unanswered))
        for name, row in zip(names, figures, strict=True)
    ]
    likeliest = figures[:count].argmax(axis=0)
    warnings, codes = [""], np.zeros(len(likeliest), dtype=np.intp)
    if findings:
        likeliest[findings.missing] = count
        warnings, codes = list(map("; ".join, findings.warning_lists)), findings.warning_codes
    return [
        *numbers[:count],
        pl.Series("most_likely", [*model.classes, None]).gather(likeliest),
        *numbers[count:],
        pl.Series("warnings", warnings).gather(codes),
    ]


def records_as_table(records: list[SoundingForecast], model: Model) -> Table:
    """Forecasts from soundings, with their predictors, in the columns that tables get."""
    text, number = pl.String(), pl.Float64()
    schema = {
        **dict.fromkeys(("id", "station", "time"), text),
        **dict.fromkeys(model.predictor_names, number),
        **dict.fromkeys((f"p_{name}" for name in model.classes), number),
        "most_likely": text,
        **dict.fromkeys(model.size_fields, number),
        "warnings": text,
    }
    rows = [
        {
            **record,
            **(record["predictors"] or {}),
            **{f"p_{name}": p for name, p in (record["probabilities"] or {}).items()},
            "warnings": "; ".join(record["warnings"]),
        }
        for record in records
    ]
    return Table(pl.DataFrame(rows, schema=schema), list(schema))
