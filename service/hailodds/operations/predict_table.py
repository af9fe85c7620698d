"""Forecasting the rows of a table, a batch at a time and with no Python object per row."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats, without_sentinels
from hailodds.core.errors import MAX_PROBLEMS, InputError
from hailodds.core.limits import Limits
from hailodds.core.units import is_percent
from hailodds.forecasting.model import Model
from hailodds.forecasting.priors import Places
from hailodds.operations.case_values import category_indices, check_degrees, with_nulls
from hailodds.operations.cases import PLACE_FIELDS, Cases, located
from hailodds.operations.forecast_columns import forecast_columns
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import Answers, Record, to_records
from hailodds.operations.schemas import PredictOptions, PredictTableOptions
from hailodds.tables.frames import from_frame
from hailodds.tables.reading import read_batches
from hailodds.tables.table import Table

_PLACE_HEADINGS = {
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon"),
    "time": ("time", "valid_time", "date"),
}


def forecast_records(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[list[Record]]:
    for table in _batches(stream, forecaster, options, limits):
        answers = _answer(table, forecaster, options)
        ids = table.ids() or [None] * len(table)
        cases = answers.cases._replace(ids=ids, echoed=_echoed(table, forecaster.model))
        yield to_records(forecaster.model, answers._replace(cases=cases))


def forecast_tables(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    """The input's own columns, followed by the forecast's."""
    for table in _batches(stream, forecaster, options, limits):
        yield _with_forecasts(table, _answer(table, forecaster, options), forecaster)


def forecast_frame(frame: Any, forecaster: Forecaster, options: PredictOptions) -> Any:
    """The same for a pandas or polars frame, as a new frame of its kind."""
    wanted = ["id", *forecaster.model.predictor_names, *chain(*_PLACE_HEADINGS.values())]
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


def _place_column(table: Table, field: str, missing: list[float] | None = None) -> Any:
    """Degrees or times, or None if the table has no such column."""
    heading = next(filter(table.has, _PLACE_HEADINGS[field]), None)
    if heading is None:
        return None
    if field == "time":
        return table.times(heading)
    degrees = without_sentinels(table.numbers([heading])[:, 0], missing)
    with table.located():
        return check_degrees(degrees, field)


def places_in(table: Table, missing: list[float] | None) -> Places | None:
    if not all(any(map(table.has, headings)) for headings in _PLACE_HEADINGS.values()):
        return None
    latitude, longitude, times = (_place_column(table, n, missing) for n in PLACE_FIELDS)
    months = times.astype("datetime64[M]").astype(np.int64) % 12 + 1
    return Places(latitude, longitude, np.where(np.isnat(times), np.nan, months))


def _echoed(table: Table, model: Model) -> dict[str, list[Any]]:
    """A column that only shares its name with a place, such as a time of day, is left out."""
    echoed: dict[str, list[Any]] = {}
    for field in (name for name in PLACE_FIELDS if name not in model.predictor_names):
        with suppress(InputError):
            if (column := _place_column(table, field)) is None:
                continue
            if field == "time":
                texts = np.datetime_as_string(column, timezone="UTC").tolist()
                echoed[field] = [None if text == "NaT" else text for text in texts]
            else:
                echoed[field] = with_nulls(column)
    return echoed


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
