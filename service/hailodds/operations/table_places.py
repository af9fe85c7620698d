"""The position and time of a table's cases, from whichever columns give them."""

from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from hailodds.core.arrays import Floats, without_sentinels
from hailodds.core.errors import InputError
from hailodds.forecasting.priors import Places
from hailodds.operations.case_values import check_degrees, with_nulls
from hailodds.tables.clocks import holds_clocks, hours, unambiguous_clock_hours
from hailodds.tables.table import Table, Times

_HEADINGS = {
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon"),
    "time": ("time", "valid_time", "date"),
}
PLACE_HEADINGS = tuple(chain(*_HEADINGS.values()))


def places_in(table: Table, missing: list[float] | None) -> Places | None:
    headings = _headings_in(table)
    if len(headings) < len(_HEADINGS):
        return None
    latitude, longitude = (
        _degrees(table, headings[field], field, missing) for field in ("latitude", "longitude")
    )
    times = _times(table, headings["time"])
    months = times.astype("datetime64[M]").astype(np.int64) % 12 + 1
    return Places(latitude, longitude, np.where(np.isnat(times), np.nan, months))


def echoed_places(
    table: Table, missing: list[float] | None, *, predictors: Collection[str]
) -> dict[str, list[Any]]:
    """For the reply. A column that only shares its name with a place is left out."""
    echoed: dict[str, list[Any]] = {}
    for field, heading in _headings_in(table).items():
        if field in predictors:
            continue
        with suppress(InputError):
            if field == "time":
                texts = np.datetime_as_string(_times(table, heading), timezone="UTC").tolist()
                echoed[field] = [None if text == "NaT" else text for text in texts]
            else:
                echoed[field] = with_nulls(_degrees(table, heading, field, missing))
    return echoed


def _headings_in(table: Table) -> dict[str, str]:
    found = {field: next(filter(table.has, names), None) for field, names in _HEADINGS.items()}
    return {field: heading for field, heading in found.items() if heading}


def _degrees(table: Table, heading: str, field: str, missing: list[float] | None) -> Floats:
    degrees = without_sentinels(table.numbers([heading])[:, 0], missing)
    with table.located():
        return check_degrees(degrees, field)


def _times(table: Table, heading: str) -> Times:
    if heading == "date" or not (table.has("date") and holds_clocks(table, heading)):
        return table.times(heading)
    # A date without its time of day still gives the month.
    clock_h = np.nan_to_num(unambiguous_clock_hours(table, heading))
    times: Times = table.times("date").astype("datetime64[D]") + hours(clock_h)
    return times
