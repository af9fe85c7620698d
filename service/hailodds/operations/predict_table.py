"""Forecasting the rows of a table, a batch at a time and with no Python object per row."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats
from hailodds.core.errors import MAX_PROBLEMS, InputError
from hailodds.core.limits import Limits
from hailodds.core.units import is_percent
from hailodds.forecasting.model import Model
from hailodds.operations.case_values import category_indices
from hailodds.operations.cases import Cases, located
from hailodds.operations.forecast_columns import forecast_columns
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import Answers, Record, to_records
from hailodds.operations.schemas import PredictOptions, PredictTableOptions
from hailodds.operations.table_places import PLACE_HEADINGS, echoed_places, places_in
from hailodds.tables.frames import from_frame
from hailodds.tables.reading import read_batches
from hailodds.tables.table import Table


def forecast_records(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[list[Record]]:
    for table in _batches(stream, forecaster, options, limits):
        answers = _answer(table, forecaster, options)
        ids = table.ids() or [None] * len(table)
        echoed = echoed_places(table, options.missing, predictors=forecaster.model.predictor_names)
        cases = answers.cases._replace(ids=ids, echoed=echoed)
        yield to_records(forecaster.model, answers._replace(cases=cases))


def forecast_tables(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    """The input's own columns, followed by the forecast's."""
    for table in _batches(stream, forecaster, options, limits):
        yield _with_forecasts(table, _answer(table, forecaster, options), forecaster)


def forecast_frame(frame: Any, forecaster: Forecaster, options: PredictOptions) -> Any:
    """The same for a pandas or polars frame, as a new frame of its kind."""
    wanted = ["id", *forecaster.model.predictor_names, *PLACE_HEADINGS]
    table = from_frame(frame, wanted)
    added = forecast_columns(_answer(table, forecaster, options), forecaster, table.headings)
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(added)
    extended = frame.assign(**{column.name: column.to_numpy() for column in added})
    extended.attrs["hailodds"] = deepcopy(forecaster.provenance())
    return extended


def cases_as_tables(cases: Cases, forecaster: Forecaster) -> Iterator[Table]:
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
        yield _with_forecasts(Table(frame, frame.columns, batch.start), answers, forecaster)


def _batches(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    sheet = options.sheet if isinstance(options, PredictTableOptions) else None
    for table in read_batches(stream, forecaster.model.predictor_names, limits, sheet=sheet):
        forecaster.warnings += table.notes[: MAX_PROBLEMS - len(forecaster.warnings)]
        yield table


def _answer(table: Table, forecaster: Forecaster, options: PredictOptions) -> Answers:
    values = table_values(table, forecaster.model, options.units)
    places = places_in(table, options.missing) if forecaster.priors.local else None
    with table.located():
        return forecaster.answer(Cases(range(len(table)), values, places))


def table_values(table: Table, model: Model, units: Mapping[str, str] | None) -> Floats:
    """The model's predictors as given, with each category as its index."""
    units = {**model.units, **(units or {})}
    numeric = [name for name in model.predictor_names if name not in model.categories]
    percent = [name for name in numeric if is_percent(units.get(name))]
    # A predictor without a unit may be a yes or a no. A quantity may not.
    for name, column in zip(numeric, table.columns(numeric), strict=True):
        if name in model.units and column.dtype == pl.Boolean:
            raise InputError(f"holds true and false, not numbers in {model.units[name]}", name)
    values = table.numbers(numeric, percent=percent, booleans=True)
    for place, name in enumerate(model.predictor_names):
        if name in model.categories:
            codes, names = table.labels([name])
            with table.located():
                written = np.array([*names, None], dtype=object)[codes].tolist()
                indices = category_indices(written, model.categories[name], name)
            values = np.insert(values, place, indices, axis=1)
    return values


def _with_forecasts(table: Table, answers: Answers, forecaster: Forecaster) -> Table:
    model = forecaster.model
    added = forecast_columns(answers, forecaster, table.frame.columns)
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
