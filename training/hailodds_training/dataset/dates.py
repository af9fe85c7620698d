"""Each case's date, and the cases that are held out by it."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.times import utc_time
from hailodds.tables.table import Table
from hailodds_training.dataset.cases import Dataset

_IN_PARTS = ["year", "month", "day"]


def date_columns(table: Table, named: list[str] | None) -> list[str]:
    """A day may also be that of the month, and a time that of the day, so look at the cells."""
    if named:
        return named
    if all(map(table.has, _IN_PARTS)):
        return _IN_PARTS
    for name in filter(table.has, ("date", "day", "time")):
        if any(map(utc_time, table.labels([name]).names)):
            return [name]
    message = "needs dates such as 2024-05-21 under date, day or time; or give --date-column"
    raise InputError(message, "--holdout-after")


def read_dates(table: Table, columns: list[str]) -> NDArray[np.datetime64]:
    """Days in UTC, or years where the table has nothing finer."""
    codes, cells = table.labels(columns)
    cells = ["-".join(part.removesuffix(".0") for part in cell.split()) for cell in cells]
    if all(re.fullmatch(r"[0-9]{4}", cell) for cell in cells):
        return np.array([*cells, "NaT"], dtype="datetime64[Y]")[codes]
    if len(columns) > 1:
        name = "-".join(columns)
        joined = pl.Series(name, [*cells, None], pl.String).gather(codes)
        table, columns = replace(table, frame=joined.to_frame(), headings=[name]), [name]
    return table.times(columns[0]).astype("datetime64[D]")


def split_after(data: Dataset, last: date) -> tuple[Dataset, Dataset]:
    """The cases up to and including a date, and those after it."""
    assert data.dates is not None
    if data.dates.dtype == "datetime64[Y]" and (last.month, last.day) != (12, 31):
        message = f"the cases have only a year, so end one: {last.year}-12-31"
        raise InputError(message, "--holdout-after")
    is_later = data.dates > np.datetime64(last)
    if is_later.all() or not is_later.any():
        side = "up to" if is_later.all() else "after"
        span = f"they run from {data.dates.min()} to {data.dates.max()}"
        raise InputError(f"no case is {side} {last}; {span}", "--holdout-after")
    earlier, later = _with_earlier_categories(data.take(~is_later), data.take(is_later))
    groups = data.groups
    if groups is not None and (shared := len(np.intersect1d(groups[is_later], groups[~is_later]))):
        later = later.with_notes(f"{last} divides {count_of(shared, 'group')}")
    return earlier, later


def _with_earlier_categories(earlier: Dataset, later: Dataset) -> tuple[Dataset, Dataset]:
    """The bundle will not know a category that only later cases have, so there it is missing."""
    later = replace(later, notes=())
    categories = {}
    for name, names in earlier.categories.items():
        place = earlier.predictors.index(name)
        seen = np.intersect1d(earlier.values[:, place], np.arange(len(names)))
        categories[name] = [names[int(index)] for index in seen]
        for column in (earlier.values[:, place], later.values[:, place]):
            column[:] = np.where(np.isin(column, seen), np.searchsorted(seen, column), np.nan)
        if new := [each for each in names if each not in categories[name]]:
            later = later.with_notes(f"{name} counts as missing where it is new: {listing(new)}")
    return replace(earlier, categories=categories), replace(later, categories=categories).complete()
