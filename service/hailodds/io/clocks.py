"""Times of day, as archives of reports write them."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote, refuse_rows
from hailodds.io.table import Table, as_text

_CLOCK = re.compile(r"(?:(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?|(\d{1,4}))\s*(AM|PM|Z|UTC)?")


def hours(count: Floats | float) -> NDArray[np.timedelta64]:
    """As a time difference. NaN becomes NaT."""
    seconds: NDArray[np.timedelta64] = np.round(np.multiply(count, 3600)).astype("timedelta64[s]")
    return seconds


def clock_hours(table: Table, name: str) -> Floats:
    """Hours since midnight, from 18:05, 6:05 PM, 1805 or 18Z. A spreadsheet writes 0005 as 5."""
    return parsed(table, name, _clock_hours, "is not a time of day, such as 18:05 or 1805")


def unambiguous_clock_hours(table: Table, name: str) -> Floats:
    """The same for a table of no known format, where a column of 12 and 18 may be hours."""
    cells = [cell.removesuffix(".0") for cell in table.labels([name]).names]
    if all(len(cell) <= 2 and cell.isdecimal() for cell in cells) and any(map(int, cells)):
        raise InputError("may be hours, or minutes past midnight; write 18:00 or 1800", name)
    return clock_hours(table, name)


def parsed(table: Table, name: str, parse: Callable[[str], float], fault: str | None) -> Floats:
    """A column through `parse`, in capitals. Given a `fault`, a cell that gives NaN is refused."""
    codes, cells = table.labels([name])
    values: Floats = np.array([*(parse(cell.upper()) for cell in cells), np.nan])[codes]
    if fault:
        with table.located():
            unread = np.isnan(values) & (codes >= 0)
            refuse_rows(unread, name, lambda row: f"{quote(cells[codes[row]])} {fault}")
    return values


def holds_clocks(table: Table, name: str) -> bool:
    """Whether a column has times of day, and not whole times. Its first cell with a digit says."""
    cells = as_text(table.columns([name])[0])
    first = cells.filter(cells.str.contains(r"\d")).head(1).to_list()
    return any(_CLOCK.fullmatch(cell.strip().upper().removesuffix(".0")) for cell in first)


def _clock_hours(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text.removesuffix(".0"))):
        return np.nan
    if not found[3]:
        hour, minute = int(found[1]), int(found[2])
    elif found[4] and len(found[3]) <= 2:  # 18Z, 6 PM
        hour, minute = int(found[3]), 0
    else:
        hour, minute = divmod(int(found[3]), 100)
    if found[4] in ("AM", "PM"):
        if not 1 <= hour <= 12:
            return np.nan
        hour = hour % 12 + 12 * (found[4] == "PM")
    return hour + minute / 60 if minute < 60 and hour + minute / 60 <= 24 else np.nan
