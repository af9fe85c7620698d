"""Forecasting the rows of a table, a batch at a time and with no Python object per row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.core.units import is_percent
from hailodds.operations.cases import Cases, category_indices, located
from hailodds.operations.forecast_columns import forecast_columns
from hailodds.operations.forecast_columns import records_as_table as records_as_table
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import Answers, Record, to_records
from hailodds.operations.schemas import PredictOptions
from hailodds.tables.reading import read_batches
from hailodds.tables.table import Table


def forecast_records(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[list[Record]]:
    for table in read_batches(stream, forecaster.model.predictor_names, limits):
        answers = _answer(table, forecaster, options)
        named = answers.cases._replace(ids=table.ids() or [None] * len(table))
        yield to_records(forecaster.model, answers._replace(cases=named))


def forecast_tables(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    """The input's own columns, followed by the forecast's."""
    for table in read_batches(stream, forecaster.model.predictor_names, limits):
        yield with_forecasts(table, _answer(table, forecaster, options), forecaster)


def cases_as_tables(
    cases: Cases, forecaster: Forecaster, options: object = None
) -> Iterator[Table]:
    """The same for cases from JSON, whose columns are their fields as given."""
    model = forecaster.model
    for batch in cases.batches():
        columns = [pl.Series("id", [None if n is None else str(n) for n in batch.ids], pl.String)]
        for name, given in batch.echoed.items():
            columns.append(pl.Series(name, given, pl.String if name == "time" else pl.Float64))
        for name, values in zip(model.predictor_names, batch.values.T, strict=True):
            column = pl.Series(name, values, nan_to_null=True)
            if name in model.categories:
                column = pl.Series(name, model.categories[name]).gather(column.cast(pl.Int64))
            columns.append(column)
        frame = pl.DataFrame(columns)
        with located(batch.ids, batch.start):
            answers = forecaster.answer(batch)
        yield with_forecasts(Table(frame, frame.columns, batch.start), answers, forecaster)


def _answer(table: Table, forecaster: Forecaster, options: PredictOptions) -> Answers:
    model = forecaster.model
    units = model.units | (options.units or {})
    numeric = [name for name in model.predictor_names if name not in model.categories]
    values = table.numbers(numeric, percent=[n for n in numeric if is_percent(units.get(n))])
    for place, name in enumerate(model.predictor_names):
        if name in model.categories:
            codes, names = table.labels([name])
            with table.located():
                written = np.array([*names, None], dtype=object)[codes].tolist()
                indices = category_indices(written, model.categories[name], name)
            values = np.insert(values, place, indices, axis=1)
    with table.located():
        return forecaster.answer(Cases(range(len(table)), values))


def with_forecasts(table: Table, answers: Answers, forecaster: Forecaster) -> Table:
    model = forecaster.model
    added = forecast_columns(answers, forecaster, table.frame.columns)
    if taken := [column.name for column in added if column.name in table.frame.columns]:
        raise InputError(f"the table already has {listing(taken)}; rename or remove them")
    given = zip(
        model.predictor_names,
        table.columns(model.predictor_names),
        answers.cases.values.T,
        strict=True,
    )
    parsed = [
        pl.Series(column.name, numbers, nan_to_null=True)
        for name, column, numbers in given
        if column.dtype == pl.String and name not in model.categories
    ]
    return replace(table, frame=table.frame.hstack(added), parsed=parsed)
