"""Times of day, as archives of reports write them."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Floats
from hailodds.core.errors import quote, refuse_rows
from hailodds.tables.table import Table

_CLOCK = re.compile(r"(?:(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?|(\d{1,4}))\s*(AM|PM|Z|UTC)?")


def hours(count: Floats | float) -> NDArray[np.timedelta64]:
    """As a time difference. NaN becomes NaT."""
    seconds: NDArray[np.timedelta64] = np.round(np.multiply(count, 3600)).astype("timedelta64[s]")
    return seconds


def clock_hours(table: Table, name: str) -> Floats:
    """Hours since midnight, from 18:05, 6:05 PM or 1805. A spreadsheet writes 0005 as 5."""
    return parsed(table, name, _clock_hours, "is not a time of day, such as 18:05 or 1805")


def parsed(table: Table, name: str, parse: Callable[[str], float], fault: str | None) -> Floats:
    """A column through `parse`, in capitals. Given a `fault`, a cell that gives NaN is refused."""
    codes, cells = table.labels([name])
    values: Floats = np.array([*(parse(cell.upper()) for cell in cells), np.nan])[codes]
    if fault:
        with table.located():
            unread = np.isnan(values) & (codes >= 0)
            refuse_rows(unread, name, lambda row: f"{quote(cells[codes[row]])} {fault}")
    return values


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text.upper()))


def _clock_hours(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text.removesuffix(".0"))):
        return np.nan
    hour, minute = divmod(int(found[3]), 100) if found[3] else (int(found[1]), int(found[2]))
    if found[4] in ("AM", "PM"):
        if not 1 <= hour <= 12:
            return np.nan
        hour = hour % 12 + 12 * (found[4] == "PM")
    return hour + minute / 60 if minute < 60 and hour + minute / 60 <= 24 else np.nan
