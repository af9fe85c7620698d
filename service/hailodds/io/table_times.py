"""A table's times: in one column, as a date and a time of day, or in parts; and their zone."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Flags, Floats
from hailodds.errors import InputError, quote, refuse_rows, shorten
from hailodds.io.table import Table, Times, as_text, plain_heading
from hailodds.times import TIME_ADVICE, clock_hours, hours, is_clock, parse_time, zone_offset_h

_ZONE_HEADINGS = ("tz", "timezone", "time_zone", "utc_offset")
COMPLETING_HEADINGS = ("hour", "minute", *_ZONE_HEADINGS)  # read beside a time or a date
_DATE_PARTS = ("year", "month", "day")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})")


class TableTimes(NamedTuple):
    written: Times  # on the table's own clock, with NaT for missing
    offset_h: Floats  # how far that clock is ahead of UTC; NaN where nothing says
    has_clock: Flags  # false for a date alone

    @property
    def utc(self) -> Times:
        """A time with no zone is in UTC, and a date alone is its midnight there."""
        times: Times = self.written - hours(np.nan_to_num(self.offset_h) * self.has_clock)
        return times


def read_times(table: Table, *, time: str | None = None, date: str | None = None) -> TableTimes:
    """The times under one or both of these headings.

    `time` holds whole times, or the times of day of `date`. Columns named year, month, hour and
    minute complete a `date`. A zone in the cell or its heading comes before a column of zones.
    """
    zone = zone_heading(table)
    cells = as_text(table.columns([time])[0]) if time else pl.Series(dtype=pl.String)
    first = next(iter(cells.filter(cells.str.contains(r"\d")).head(1)), None)
    clock = time if first and is_clock(first) else None
    if date and (clock or not first):
        times = _dates_and_clocks(table, date, clock)
    else:
        assert time is not None
        fault = "is a time of day, but the table has no column of dates"
        refuse_cells(table, time, np.full(len(table), bool(clock)), fault)
        times = _whole_times(table, time, midnights_are_dates=zone is None)
    if "utc" in plain_heading(time or date or ""):
        return times._replace(offset_h=np.zeros(len(table)))
    if zone is None:
        return times
    offset_h = np.where(times.offset_h == 0, 0, parsed(table, zone, zone_offset_h))
    fault = "is not a time zone that we know; write it as -6 or +01:00"
    refuse_cells(table, zone, np.isnan(offset_h), fault)
    return times._replace(offset_h=offset_h)


def zone_heading(table: Table) -> str | None:
    return next(filter(table.has, _ZONE_HEADINGS), None)


def _whole_times(table: Table, name: str, *, midnights_are_dates: bool) -> TableTimes:
    """Spreadsheets and pandas write a date as its midnight."""
    (column,) = table.columns([name])
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        written = column.to_numpy().astype("datetime64[s]")
        has_zone = np.full(len(table), bool(getattr(column.dtype, "time_zone", None)))
        has_clock = ~np.isnat(written) & (column.dtype == pl.Datetime)
    else:
        codes, cells = table.labels([name])
        times = [*map(parse_time, _with_years_first(cells)), None]
        unread = np.array([time is None for time in times])[codes]
        refuse_cells(table, name, unread, TIME_ADVICE)
        has_clock = np.array([isinstance(time, datetime) for time in times])[codes]
        has_zone = np.array([bool(getattr(time, "tzinfo", None)) for time in times])[codes]
        naive = [
            time.replace(tzinfo=None) if isinstance(time, datetime) else time for time in times
        ]
        written = np.array(naive, dtype="datetime64[s]")[codes]
    if midnights_are_dates and not (has_zone | (written > written.astype("M8[D]"))).any():
        has_clock[:] = False
    return TableTimes(written, np.where(has_zone, 0, np.nan), has_clock)


def _with_years_first(cells: list[str]) -> list[str]:
    """Rewrite 24/06/2021 or 6/24/2021, where some date among them shows which is the month."""
    dates = list(map(_YEAR_LAST.match, cells))
    day_first, day_second = (any(int(each[at]) > 12 for each in dates if each) for at in (1, 2))
    if day_first == day_second:
        return cells
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    return [
        found.expand(order) + cell[found.end() :] if found else cell
        for found, cell in zip(dates, cells, strict=True)
    ]


def _dates_and_clocks(table: Table, date: str, clock: str | None) -> TableTimes:
    offset_h = np.full(len(table), np.nan)
    if plain_heading(date) == "day" and all(map(table.has, _DATE_PARTS)):
        dates = dates_from(table, *table.numbers(_DATE_PARTS).T)
    else:
        whole = _whole_times(table, date, midnights_are_dates=True)
        if whole.has_clock.any() and not clock:
            return whole
        dates = whole.written
    if clock:
        cells = [cell.removesuffix(".0") for cell in table.labels([clock]).names]
        if all(len(cell) <= 2 and cell.isdecimal() for cell in cells) and any(map(int, cells)):
            raise InputError("may be hours, or minutes past midnight; write 18:00 or 1800", clock)
        clock_h = clocks_h(table, clock)
        offset_h = parsed(table, clock, _clock_zone_h)
    elif table.has("hour"):
        minutes = table.numbers(["minute"])[:, 0] if table.has("minute") else 0
        clock_h = table.numbers(["hour"])[:, 0] + np.nan_to_num(minutes) / 60
    else:
        clock_h = np.full(len(table), np.nan)
    return dated(dates, clock_h, offset_h)


def _clock_zone_h(cell: str) -> float:
    return 0 if cell.upper().endswith(("Z", "UTC")) else np.nan


def dated(dates: Times, clock_h: Floats, offset_h: Floats) -> TableTimes:
    """Dates with their hours since midnight, which are NaN for a date alone."""
    written = dates.astype("datetime64[D]") + hours(np.nan_to_num(clock_h))
    return TableTimes(written, offset_h, ~np.isnan(clock_h))


def dates_from(table: Table, year: Floats, month: Floats, day: Floats) -> Times:
    months = ((year - 1970) * 12 + month - 1).astype("timedelta64[M]") + np.datetime64("1970-01")
    dates: Times = months.astype("datetime64[s]") + hours(24 * (day - 1))
    wrong = (dates.astype("datetime64[M]") != months) | (month < 1) | (month > 12) | (year < 1000)
    with table.located():
        refuse_rows(
            wrong & ~np.isnat(dates),
            "date",
            lambda row: f"there is no day {day[row]:g} in month {month[row]:g} of {year[row]:g}",
        )
    return dates


def clocks_h(table: Table, name: str) -> Floats:
    """A column of times of day, as hours since midnight."""
    clock_h = parsed(table, name, clock_hours)
    refuse_cells(table, name, np.isnan(clock_h), "is not a time of day, such as 18:05 or 1805")
    return clock_h


def parsed(table: Table, name: str, parse: Callable[[str], float]) -> Floats:
    """A column through `parse`, which sees each distinct cell once. An empty cell is NaN."""
    codes, cells = table.labels([name])
    values: Floats = np.array([*map(parse, cells), np.nan])[codes]
    return values


def refuse_cells(table: Table, name: str, at_fault: Flags, fault: str) -> None:
    """Quote the cells at fault, with their lines. An empty one is missing, and never at fault."""
    if at_fault.any():
        codes, cells = table.labels([name])
        with table.located():
            rows = at_fault & (codes >= 0)
            refuse_rows(rows, shorten(name), lambda row: f"{quote(cells[codes[row]])} {fault}")
