"""A table's times: in one column, as a date and a time of day, or in parts; and their zone."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Flags, Floats, Integers, Labels
from hailodds.errors import InputError, quote, refuse_rows, shorten
from hailodds.geo import wrapped
from hailodds.io.table import MISSING_TEXT, TEXT_TYPES, Table, Times, as_text, plain_heading
from hailodds.times import (
    ANY_ORDER,
    ZONES_H,
    Orders,
    excel_time,
    hours,
    is_clock,
    narrowed,
    parse_clock,
    parse_time,
    parse_zone,
    readings,
    split_time,
)

_ZONE_HEADINGS = ("tz", "timezone", "time_zone", "tzone", "utc_offset", "cz_timezone", "zone")
COMPLETING_HEADINGS = ("hour", "minute", *_ZONE_HEADINGS)  # read beside a time or a date
LONGITUDE_HEADINGS = ("longitude", "lon", "long", "lng", "slon", "begin_lon")
_DATE_PARTS = ("year", "month", "day")
_TELLING_WORDS = ("valid", "date", "day", "time")  # of a heading, the most telling first
_YEAR_LAST = r"^\D{0,12}(\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4})"
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?"
_CELLS_SAMPLED = 20
SPC_ZONES_H = {"3": ZONES_H["CST"], "9": 0}
_AMERICAS_EAST, _ALASKA_EAST = -30, -129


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
    first = first_cell(table.columns([time])[0]) if time else ""
    clock = time if is_clock(first) else None
    if date and (clock or not first):
        times = _dates_and_clocks(table, date, clock)
    else:
        assert time is not None
        fault = "is a time of day, but the table has no column of dates"
        refuse_cells(table, time, np.full(len(table), bool(clock)), fault)
        times = whole_times(table, time, midnights_are_dates=zone is None)
    is_unzoned = np.isnan(times.offset_h)
    offset_h: Floats | float = ZONES_H.get(zone_in_heading(time or date or ""), np.nan)
    if zone and np.isnan(offset_h):
        offset_h = zone_offsets_h(table, zone, times.written)
        fault = "is not a time zone that we know; write it as -6, +01:00 or America/Chicago"
        refuse_cells(table, zone, np.isnan(offset_h) & is_unzoned & ~np.isnat(times.written), fault)
    return times._replace(offset_h=np.where(is_unzoned, offset_h, times.offset_h))


def first_cell(column: pl.Series) -> str:
    """The first that has a digit, as a sample of how the column is written."""
    cells = as_text(column)
    return next(iter(cells.filter(cells.str.contains(r"\d")).head(1)), "")


def _first_values(column: pl.Series, count: int) -> pl.Series:
    return column.alias("").drop_nulls().head(count)  # polars takes a name like ^a$ for a pattern


# Dates.


def date_orders(table: Table) -> dict[str, Orders]:
    """For each column of dates that end with the year, the orders that this batch leaves open."""
    texts = (column for column in table.frame if isinstance(column.dtype, TEXT_TYPES))
    return {
        column.name: _orders(table, column)
        for column in texts
        if any(re.match(_YEAR_LAST, cell) for cell in _first_values(column, 3))
    }


def _orders(table: Table, column: pl.Series) -> Orders:
    dates = as_text(column).str.extract(_YEAR_LAST).drop_nulls().unique(maintain_order=True)
    return narrowed(table.date_orders.get(column.name, ANY_ORDER), dates)


def parse_times(table: Table, name: str) -> tuple[Labels, list[date | None]]:
    """A column's distinct cells, and the time that each stands for in the light of the others."""
    cells, orders = table.labels([name]), _orders(table, table.columns([name])[0])
    if _are_serials(name, cells.names):
        return cells, list(map(excel_time, cells.names))
    return cells, [parse_time(cell, orders) for cell in cells.names]


def _are_serials(heading: str, cells: list[str]) -> bool:
    """Whether they are Excel's dates. Whole numbers under `time` may as well count seconds."""
    if not all(map(excel_time, cells)):
        return False
    has_clocks = any(re.search(r"[.,]0*[1-9]", cell) for cell in cells)
    return bool(re.search("date|day|time|valid" if has_clocks else "date|day", heading.lower()))


def is_ambiguous(cell: str) -> bool:
    return len(set(readings(split_time(cell)[0]).values())) > 1


def refuse_ambiguous(table: Table, name: str, cells: Labels, times: Sequence[object]) -> None:
    doubtful = [not time and is_ambiguous(c) for c, time in zip(cells.names, times, strict=True)]
    if any(doubtful) and len(_orders(table, table.columns([name])[0])) > 1:
        fault = "could be day first or month first, and no other date shows which; write 2024-02-01"
        refuse_cells(table, name, np.array([*doubtful, False])[cells.codes], fault)


def whole_times(table: Table, name: str, *, midnights_are_dates: bool = False) -> TableTimes:
    """Spreadsheets and pandas write a date as its midnight."""
    column = _typed_if_iso(table.columns([name])[0])
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        written = column.to_numpy().astype("datetime64[s]")
        has_zone = np.full(len(table), bool(getattr(column.dtype, "time_zone", None)))
        has_clock = ~np.isnat(written) & (column.dtype == pl.Datetime)
    else:
        cells, times = parse_times(table, name)
        refuse_ambiguous(table, name, cells, times)
        codes, times = cells.codes, [*times, None]
        fault = "is not a time, or not in the order of the others; write it as 2024-02-01T21:00Z"
        refuse_cells(table, name, np.array([time is None for time in times])[codes], fault)
        has_clock = np.array([isinstance(time, datetime) for time in times])[codes]
        has_zone = np.array([bool(getattr(time, "tzinfo", None)) for time in times])[codes]
        naive = [
            time.replace(tzinfo=None) if isinstance(time, datetime) else time for time in times
        ]
        written = np.array(naive, dtype="datetime64[s]")[codes]
    if midnights_are_dates and not (has_zone | (written > written.astype("M8[D]"))).any():
        has_clock[:] = False
    return TableTimes(written, np.where(has_zone, 0, np.nan), has_clock)


def _typed_if_iso(column: pl.Series) -> pl.Series:
    """polars reads a column of the commonest spelling far faster than cell by cell."""
    if column.dtype == pl.String:
        text = as_text(column)
        for mark, zone in (("", None), ("Z", "UTC")):
            if text.str.contains(f"^{_ISO}{mark}$").all():
                with suppress(pl.exceptions.PolarsError):
                    return text.str.strip_suffix("Z").str.to_datetime(time_zone=zone)
    return column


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


# Days, by which cases are resampled and dealt into folds.


def day_columns(table: Table) -> list[str]:
    """The column that dates the rows, or their year, month and day. Empty if there is none."""
    once = [name for name in table.headings if table.headings.count(name) == 1]
    plain = {plain_heading(name): name for name in once}

    def rank(name: str) -> tuple[bool, ...]:
        is_start = bool(re.search("init|run|issue", name))  # of a forecast, and not its valid time
        return is_start, name != "day", name != "date", *(w not in name for w in _TELLING_WORDS)

    for name in sorted(plain, key=rank):
        if holds_dates(table, plain[name]):
            return [plain[name]]
        if name == "day" and plain.keys() >= set(_DATE_PARTS):
            return [plain[part] for part in _DATE_PARTS]
    return []


def holds_dates(table: Table, name: str) -> bool:
    """By its first cells. Bare numbers are dates only under a heading that says so."""
    (column,) = table.columns([name])
    if not (column.dtype.is_numeric() or isinstance(column.dtype, TEXT_TYPES)):
        return isinstance(column.dtype, pl.Date | pl.Datetime)
    is_told = re.search("valid|date|day|time|init|run", name.lower())
    if column.dtype.is_numeric() and not is_told:
        return False
    sample = (str(cell).strip() for cell in _first_values(column, _CELLS_SAMPLED))
    cells = [cell for cell in sample if cell.lower() not in MISSING_TEXT]
    written = (cell for cell in cells if is_told or not re.fullmatch(r"\d+(\.0)?", cell))
    dates = [cell for cell in written if parse_time(cell) or is_ambiguous(cell)]
    return bool(cells) and (2 * len(dates) > len(cells) or _are_serials(name, cells))


def days_of(table: Table, columns: Sequence[str]) -> Labels:
    """Each row's day. A date that cannot be read still groups its rows, as it is written."""
    if len(columns) > 1:
        with suppress(InputError):
            days = pl.Series(dates_from(table, *table.numbers(columns).T).astype("datetime64[D]"))
            return Table(days.to_frame("day"), ["day"]).labels(["day"])
        return table.labels(columns)
    cells, times = parse_times(table, columns[0])
    names = [
        time.isoformat()[:10] if time else split_time(cell)[0] or cell
        for cell, time in zip(cells.names, times, strict=True)
    ]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return Labels(np.array([*map(numbers.get, names), -1])[cells.codes], list(numbers))


# Times of day.


def _dates_and_clocks(table: Table, date: str, clock: str | None) -> TableTimes:
    if plain_heading(date) == "day" and all(map(table.has, _DATE_PARTS)):
        dates = dates_from(table, *table.numbers(_DATE_PARTS).T)
    else:
        whole = whole_times(table, date, midnights_are_dates=True)
        if whole.has_clock.any() and not clock:
            return whole
        dates = whole.written
    if clock:
        cells = [cell.removesuffix(".0") for cell in table.labels([clock]).names]
        if all(len(cell) <= 2 and cell.isdecimal() for cell in cells) and any(map(int, cells)):
            raise InputError("may be hours, or minutes past midnight; write 18:00 or 1800", clock)
        return with_clocks(table, dates, clock)
    clock_h = np.full(len(table), np.nan)
    if table.has("hour"):
        minutes = table.numbers(["minute"])[:, 0] if table.has("minute") else 0
        clock_h = table.numbers(["hour"])[:, 0] + np.nan_to_num(minutes) / 60
    return _dated(dates, clock_h)


def _dated(dates: Times, clock_h: Floats) -> TableTimes:
    written = dates.astype("datetime64[D]") + hours(np.nan_to_num(clock_h))
    return TableTimes(written, np.full(len(dates), np.nan), ~np.isnan(clock_h))


def with_clocks(table: Table, dates: Times, name: str) -> TableTimes:
    """Dates at the times of day in a column. Excel writes 0005 as 5."""
    codes, cells = table.labels([name])
    padded = (c.zfill(4) if c.isdecimal() else c for c in (c.removesuffix(".0") for c in cells))
    clocks = [parse_clock(cell) if is_clock(cell) else None for cell in padded]
    clock_h = np.array([c[0] / timedelta(hours=1) if c else np.nan for c in [*clocks, None]])[codes]
    refuse_cells(table, name, np.isnan(clock_h), "is not a time of day, such as 18:05 or 1805")
    times = _dated(dates, clock_h)
    zones = [clock[1] if clock else None for clock in clocks]
    return times._replace(offset_h=_offsets_h(zones, codes, times.written))


# Zones.


def zone_heading(table: Table) -> str | None:
    """A `zone` may as well be a district, so there the cells decide."""
    name = next(filter(table.has, _ZONE_HEADINGS), None)
    if name != "zone":
        return name
    cells = table.labels([name]).names
    is_of_time = all(parse_zone(cell) and not cell.isdecimal() for cell in cells)
    return name if is_of_time and set(map(str.upper, cells)) - {"WEST"} else None


def zone_in_heading(heading: str) -> str:
    """That of time_utc or Time (CST), or else nothing."""
    words = re.findall("[A-Z]{3,}", heading.upper())
    return "UTC" if "UTC" in heading.upper() else next(filter(ZONES_H.__contains__, words), "")


def zone_offsets_h(table: Table, name: str, written: Times) -> Floats:
    """How far the zones in a column are ahead of UTC at these times; NaN for an unknown one."""
    codes, cells = table.labels([name])
    offset_h = _offsets_h(list(map(parse_zone, cells)), codes, written)
    east = np.full(len(table), np.nan)
    with suppress(InputError, StopIteration):
        east = wrapped(table.numbers([next(filter(table.has, LONGITUDE_HEADINGS))])[:, 0])
    for code, cell in enumerate(each.upper().removesuffix(".0") for each in cells):
        if cell.isdecimal() and int(cell):  # in the Americas, a code and not hours ahead of UTC
            zone_h = SPC_ZONES_H.get(cell, np.nan)
            offset_h[(codes == code) & (east < _AMERICAS_EAST) & (east > -170)] = zone_h
        elif cell in ("AST", "ADT"):  # NCEI's older files mean Alaska's by it, too
            offset_h[(codes == code) & (east < _ALASKA_EAST)] = ZONES_H[f"AK{cell[1:]}"]
    return offset_h


def _offsets_h(zones: Sequence[tzinfo | None], codes: Integers, written: Times) -> Floats:
    """Of an hour that occurs twice as summer time ends, the first is taken."""
    offset_h = np.full(len(codes), np.nan)
    for zone in filter(None, set(zones)):
        rows = np.array([*(each == zone for each in zones), False])[codes]
        times, places = np.unique(written[rows], return_inverse=True)
        offsets = [zone.utcoffset(t if isinstance(t, datetime) else None) for t in times.tolist()]
        offset_h[rows] = (np.array(offsets, "timedelta64[s]") / np.timedelta64(1, "h"))[places]
    return offset_h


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
