"""The cases in a table or a frame, and the same table with their forecasts beside them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from hailodds.arrays import Floats, without_sentinels
from hailodds.errors import InputError, listing
from hailodds.forecasting.forecasts import Forecaster, Forecasts
from hailodds.forecasting.inputs import Cases, category_indices, check_degrees, with_nulls
from hailodds.forecasting.schemas import PredictOptions
from hailodds.io.table import Table, Times
from hailodds.io.table_times import COMPLETING_HEADINGS, day_columns, read_times
from hailodds.models.model import Model
from hailodds.models.priors import Places
from hailodds.units import is_percent

_HEADINGS = {"latitude": ("latitude", "lat"), "longitude": ("longitude", "lon")}
_TIME_HEADINGS = ("time", "valid_time", "time_utc")
PLACE_HEADINGS = (*chain(*_HEADINGS.values()), *_TIME_HEADINGS, "date", *COMPLETING_HEADINGS)


def cases_in(table: Table, forecaster: Forecaster, options: PredictOptions) -> Cases:
    """Only what the model needs, which is enough where the reply repeats the table."""
    cases = Cases(range(len(table)), table_values(table, forecaster.model, options.units))
    is_used = forecaster.model.uses_places(forecaster.priors)
    try:
        cases = cases._replace(places=_positions_in(table, options.missing))
        return cases._replace(places=_dated(cases.places, table)) if is_used else cases
    except InputError as error:
        if forecaster.priors.needs_places or (is_used and cases.places is None):
            raise
        return cases._replace(warning=f"the month was not used: {error.problems[0]}" * is_used)


def labelled_cases_in(table: Table, forecaster: Forecaster, options: PredictOptions) -> Cases:
    """The same with each case's id, position and time, for a reply of records."""
    return cases_in(table, forecaster, options)._replace(
        ids=table.ids() or [None] * len(table),
        echoed=_echoed_places(table, options.missing, predictors=forecaster.model.predictor_names),
    )


def given_predictors(table: Table, model: Model) -> list[str]:
    """The required predictors, and those optional ones that the table has a column for."""
    return [n for n in model.predictor_names if n in model.required_names or table.has(n)]


def table_values(table: Table, model: Model, units: Mapping[str, str] | None) -> Floats:
    """The model's predictors as given, with each category as its index."""
    units = {**model.units, **(units or {})}
    given = given_predictors(table, model)
    numeric = [name for name in given if name not in model.categories]
    percent = [name for name in numeric if is_percent(units.get(name))]
    # A predictor without a unit may be a yes or a no. A quantity may not.
    for name, column in zip(numeric, table.columns(numeric), strict=True):
        if name in model.units and column.dtype == pl.Boolean:
            raise InputError(f"holds true and false, not numbers in {model.units[name]}", name)
    values = table.numbers(numeric, percent=percent, booleans=True)
    for index, name in enumerate(model.predictor_names):
        if name not in given:
            values = np.insert(values, index, np.nan, axis=1)
        elif name in model.categories:
            codes, names = table.labels([name])
            with table.located():
                written = np.array([*names, None], dtype=object)[codes].tolist()
                indices = category_indices(written, model.categories[name], name)
            values = np.insert(values, index, indices, axis=1)
    return values


def places_in(table: Table, missing: list[float] | None) -> Places | None:
    return _dated(_positions_in(table, missing), table)


def _positions_in(table: Table, missing: list[float] | None) -> Places | None:
    headings, unknown = _headings_in(table), np.full(len(table), np.nan)
    if "latitude" not in headings:
        return None
    degrees = {field: _degrees(table, name, field, missing) for field, name in headings.items()}
    return Places(degrees["latitude"], degrees.get("longitude", unknown), unknown)


def _dated(places: Places | None, table: Table) -> Places | None:
    """The month is of no use without a position."""
    if not places or np.isnan(places.longitude).all() or (times := _times(table)) is None:
        return places
    months = times.astype("datetime64[M]").astype(np.int64) % 12 + 1
    return places._replace(month=np.where(np.isnat(times), np.nan, months))


def _echoed_places(
    table: Table, missing: list[float] | None, *, predictors: Collection[str]
) -> dict[str, list[Any]]:
    """For the reply. A column that only shares its name with a place is left out."""
    echoed: dict[str, list[Any]] = {}
    for field, heading in _headings_in(table).items():
        with suppress(InputError):
            echoed[field] = with_nulls(_degrees(table, heading, field, missing))
    with suppress(InputError):
        if (times := _times(table)) is not None:
            texts = np.datetime_as_string(times, timezone="UTC").tolist()
            echoed["time"] = [None if text == "NaT" else text for text in texts]
    return {field: cells for field, cells in echoed.items() if field not in predictors}


def _headings_in(table: Table) -> dict[str, str]:
    found = {field: next(filter(table.has, names), None) for field, names in _HEADINGS.items()}
    return {field: heading for field, heading in found.items() if heading}


def _degrees(table: Table, heading: str, field: str, missing: list[float] | None) -> Floats:
    degrees = without_sentinels(table.numbers([heading])[:, 0], missing)
    with table.located():
        return check_degrees(degrees, field)


def _times(table: Table) -> Times | None:
    time = next(filter(table.has, _TIME_HEADINGS), None)
    date = "date" if table.has("date") else next(reversed(day_columns(table)), None)
    return read_times(table, time=time, date=date).utc if time or date else None


def as_table(cases: Cases, model: Model) -> Table:
    """Cases from JSON, with a column for each field that they were given."""
    columns = [pl.Series("id", [None if n is None else str(n) for n in cases.ids], pl.String)]
    for name, given in cases.echoed.items():
        columns.append(pl.Series(name, given, pl.String if name == "time" else pl.Float64))
    for name, values in zip(model.predictor_names, cases.values.T, strict=True):
        column = pl.Series(name, values, nan_to_null=True)
        if name in model.categories:
            column = pl.Series(name, model.categories[name]).gather(column.cast(pl.Int64))
        columns.append(column)
    frame = pl.DataFrame(columns)
    return Table(frame, frame.columns, cases.start)


def added_columns(forecasts: Forecasts, taken: Collection[str]) -> pl.DataFrame:
    """What is added to a table that has the columns `taken`."""
    added = forecasts.to_frame()
    # A status of the user's own, such as a station's, is common enough not to be refused.
    if "status" in taken:
        added = added.rename({"status": "forecast_status"})
    if repeated := [name for name in added.columns if name in taken]:
        raise InputError(f"the table already has {listing(repeated)}; rename or remove them")
    return added


def with_forecasts(table: Table, cases: Cases, forecasts: Forecasts, model: Model) -> Table:
    """The table's own columns, followed by the forecast's."""
    added = added_columns(forecasts, table.frame.columns)
    names = given_predictors(table, model)
    numbers = dict(zip(model.predictor_names, cases.values.T, strict=True))
    parsed = [
        pl.Series(column.name, numbers[name], nan_to_null=True)
        for name, column in zip(names, table.columns(names), strict=True)
        if column.dtype == pl.String and name not in model.categories
    ]
    return replace(table, frame=table.frame.hstack(added), parsed=parsed)
