"""Each case's date, and the cases that are held out by it."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hailodds.core.errors import InputError, count_of, listing, quote, refuse_rows
from hailodds.tables.table import Table
from hailodds_training.dataset.cases import Dataset

_USUAL_COLUMNS = (["year", "month", "day"], ["date"], ["day"], ["time"], ["year"])
# Only year first, since 01/02/2024 has two readings. A time of day may follow.
_SPELLINGS = (r"^(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)(?:$|[T _])", r"^(\d{4})(\d\d)(\d\d)")


def date_columns(table: Table, named: list[str] | None) -> list[str]:
    found = named or next((names for names in _USUAL_COLUMNS if all(map(table.has, names))), None)
    if found is None:
        message = "needs a column named date, day, time or year; or name it in --date-column"
        raise InputError(message, "--holdout-after")
    return found


def read_dates(table: Table, columns: list[str]) -> NDArray[np.datetime64]:
    """Days as they are written, or years where the table has nothing finer."""
    codes, cells = table.labels(columns)
    texts = pl.Series(cells, dtype=pl.String).str.replace_all(r"\.0\b( |$)", "$1")
    if texts.str.contains(r"^\d{4}$").all():
        return np.array([*texts, "NaT"], dtype="datetime64[Y]")[codes]
    spelled = (texts.str.extract_groups(each).struct.unnest() for each in _SPELLINGS)
    iso = pl.coalesce(each.select(pl.concat_str(pl.all(), separator="-"))[:, 0] for each in spelled)
    days = pl.select(iso.str.to_date("%Y-%m-%d", strict=False)).to_series().to_numpy()
    dates: NDArray[np.datetime64] = np.append(days, np.datetime64("NaT", "D"))[codes]
    with table.located():
        refuse_rows(
            np.isnat(dates) & (codes >= 0),
            listing(columns),
            lambda row: (
                f"{quote(cells[codes[row]])} is not a date such as 2024-05-21; see --date-column"
            ),
        )
    return dates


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
