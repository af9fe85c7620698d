"""Dates, times of day and time zones, as archives of reports write them."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Floats
from hailodds.core.errors import quote, refuse_rows
from hailodds.tables.table import Table
from hailodds.tables.times import Times

_CLOCK = re.compile(r"(?:(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?|(\d{1,4}))\s*(AM|PM|Z|UTC)?")
_OFFSET = re.compile(r"[A-Z]*([-+]?)(\d\d?)(?::?(\d\d))?")
_ZONES_H = {"UTC": 0, "GMT": 0, "Z": 0, "AST": -4, "EST": -5, "CST": -6, "MST": -7, "PST": -8}
_ZONES_H |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "AKST": -9, "HST": -10, "SST": -11}
_CENTRAL_LONGITUDES = (-130, -60)
_DAY_BEGINS_H = 6


def hours(count: Floats | float) -> NDArray[np.timedelta64]:
    """As a time difference. NaN becomes NaT."""
    seconds: NDArray[np.timedelta64] = np.round(np.multiply(count, 3600)).astype("timedelta64[s]")
    return seconds


def local_offset_h(longitude: Floats) -> Floats:
    """The zone of a longitude, with Central Standard Time all over the US, as SPC has it."""
    east = (longitude + 180) % 360 - 180
    central = (east >= _CENTRAL_LONGITUDES[0]) & (east <= _CENTRAL_LONGITUDES[1])
    return np.where(central, _ZONES_H["CST"], np.round(east / 15))


def storm_days(times: Times, longitude: Floats) -> Times:
    """An evening and its night are one day, from 06 local time: in the US, from 12 UTC."""
    days: Times = (times + hours(local_offset_h(longitude) - _DAY_BEGINS_H)).astype("datetime64[D]")
    return days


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


def clock_hours(table: Table, name: str) -> Floats:
    """Hours since midnight, from 18:05, 6:05 PM or 1805. A spreadsheet writes 0005 as 5."""
    return _parsed(table, name, _clock_hours, "is not a time of day, such as 18:05 or 1805")


def zone_offsets_h(table: Table, name: str, *, unknown_allowed: bool) -> Floats:
    """Hours ahead of UTC, from CST, CST-6, GST10 or +01:00."""
    fault = None if unknown_allowed else "is not a time zone that we know; write it as -6 or +01:00"
    return _parsed(table, name, _zone_offset_h, fault)


def _parsed(table: Table, name: str, parse: Callable[[str], float], fault: str | None) -> Floats:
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


def _zone_offset_h(text: str) -> float:
    if not (found := _OFFSET.fullmatch(text)):
        return _ZONES_H.get(text, np.nan)
    offset = int(found[2]) + int(found[3] or 0) / 60
    return np.nan if offset > 14 else -offset if found[1] == "-" else offset
