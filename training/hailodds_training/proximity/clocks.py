"""Dates and time zones, as archives of reports write them."""

import re

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.earth import wrapped
from hailodds.core.errors import refuse_rows
from hailodds.tables.clocks import hours, parsed
from hailodds.tables.table import Table, Times

_OFFSET = re.compile(r"[A-Z]*([-+]?)(\d\d?)(?::?(\d\d))?")
_ZONES_H = {"UTC": 0, "GMT": 0, "Z": 0, "AST": -4, "EST": -5, "CST": -6, "MST": -7, "PST": -8}
_ZONES_H |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "AKST": -9, "HST": -10, "SST": -11}
_CENTRAL_LONGITUDES = (-130, -60)
_DAY_BEGINS_H = 6


def local_offset_h(longitude: Floats) -> Floats:
    """The zone of a longitude, with Central Standard Time all over the US, as SPC has it."""
    east = wrapped(longitude)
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


def zone_offsets_h(table: Table, name: str, *, unknown_allowed: bool) -> Floats:
    """Hours ahead of UTC, from CST, CST-6, GST10 or +01:00."""
    fault = None if unknown_allowed else "is not a time zone that we know; write it as -6 or +01:00"
    return parsed(table, name, _zone_offset_h, fault)


def _zone_offset_h(text: str) -> float:
    if not (found := _OFFSET.fullmatch(text)):
        return _ZONES_H.get(text, np.nan)
    offset = int(found[2]) + int(found[3] or 0) / 60
    return np.nan if offset > 14 else -offset if found[1] == "-" else offset
