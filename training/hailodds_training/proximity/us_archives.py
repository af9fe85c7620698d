"""The three archives of US hail reports.

- SPC's daily files run from 12 UTC on the date in their name to 12 UTC on the next. Sizes are in
  hundredths of an inch. One file may hold tornadoes, wind and hail, each under its own header.
- SPC's yearly files have sizes in inches, and times in CST (zone 3) or UTC (zone 9).
- NCEI's Storm Events details have every kind of event, sizes in inches, and local standard time.
"""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from hailodds.core.errors import InputError, quote, refuse_rows
from hailodds.core.units import INCH_MM
from hailodds.tables.table import Table, as_text
from hailodds.tables.times import Times
from hailodds_training.proximity.clocks import clock_hours, dates_from, hours, zone_offsets_h
from hailodds_training.proximity.hail_reports import Written

DAILY_COLUMNS = ("time", "size", "lat", "lon")
YEARLY_COLUMNS = ("yr", "mo", "dy", "time", "tz", "mag", "slat", "slon")
STORM_EVENTS_COLUMNS = ("event_type", "cz_timezone", "magnitude", "begin_lat", "begin_lon")

# These headings in any order, and none for a date, which would make it somebody's own table.
_DAILY_HEADER = re.compile(
    "^"
    + "".join(rf"(?=.*\b{name}\b)" for name in ("time", "location", "county", "lat", "lon"))
    + r"(?=.*\b(size|speed|e?f.?scale)\b)(?!.*(date|day|year)).*$",
    re.IGNORECASE | re.MULTILINE,
)
_DATE_IN_NAME = re.compile(r"(?<!\d)(\d\d)?(\d\d)-?(\d\d)-?(\d\d)(?!\d)")
_YEARLY_ROW = re.compile(r"\d+,\d{4},\d\d?,\d\d?,\d{4}-\d\d-\d\d,\d\d:\d\d:\d\d,.*")
_YEARLY_HEADER = "om,yr,mo,dy,date,time,tz,st,stf,stn,mag,inj,fat,loss,closs,slat,slon"
_YEARLY_ZONES_H = {"3": -6, "9": 0}
_SURELY_NOT_HAIL_ROWS = 20
_FIRST_YEAR = 1950


def is_daily(start: str) -> bool:
    return bool(_DAILY_HEADER.search(start))


def daily_hail_section(text: str) -> tuple[str, int]:
    """The hail reports' header and rows, and the number of lines above them."""
    headers = list(_DAILY_HEADER.finditer(text))
    for header, following in zip(headers, [*headers[1:], None], strict=True):
        if header[1].lower() == "size":
            rows = text[header.end() : following.start() if following else None]
            heading = re.sub(r"\(.*?\)", "", header[0])
            if heading.lower().rstrip().endswith((",comments", ",remarks")):
                # Drop the comments, unless they are in quotes: SPC leaves their commas bare.
                cells = rf'^((?:[^,"\n]*,){{{heading.count(",")}}})(?!").*'
                rows = re.sub(cells, r"\1", rows, flags=re.MULTILINE)
            return heading + rows, text.count("\n", 0, header.start())
    raise InputError("holds SPC's reports of wind or tornadoes, and no section for hail")


def read_daily(table: Table, file_name: str) -> Written:
    clock_h = clock_hours(table, "time")
    times = _date_in(file_name) + hours(np.where(clock_h < 12, clock_h + 24, clock_h))
    (size,) = table.columns(["size"])
    known = pl.when(size.str.strip_chars().str.to_uppercase() != "UNK").then(size)
    table = replace(table, frame=table.frame.with_columns(known.alias(size.name)))
    latitude, longitude, hundredths = table.numbers(["lat", "lon", "size"]).T
    with table.located():
        refuse_rows(
            (hundredths > 0) & (hundredths < 10),
            size.name,
            lambda row: f"{hundredths[row]:g} is not in hundredths of an inch, as SPC writes sizes",
        )
    size_mm = hundredths / 100 * INCH_MM
    return Written(latitude, longitude, size_mm, times, np.zeros(len(table)), ~np.isnat(times))


def _date_in(file_name: str) -> np.datetime64:
    for found in _DATE_IN_NAME.finditer(file_name):
        year, month, day = map(int, found.groups()[1:])
        century = int(found[1] or (19 if 1900 + year >= _FIRST_YEAR else 20))
        try:
            return np.datetime64(datetime(100 * century + year, month, day), "s")
        except ValueError:
            continue
    raise InputError(
        "one of SPC's daily files has its date only in its name; call it YYMMDD_rpts_hail.csv"
    )


def missing_yearly_header(start: str) -> str | None:
    """SPC's older yearly files have no header. This is the one that they would have."""
    first = _YEARLY_ROW.match(start)
    unnamed = range(_YEARLY_HEADER.count(","), first[0].count(",")) if first else ()
    return _YEARLY_HEADER + "".join(f",_{place}" for place in unnamed) + "\n" if first else None


def read_yearly(table: Table, file_name: str) -> Written:
    latitude, longitude, inches = table.numbers(["slat", "slon", "mag"]).T
    whole_numbers = len(table) >= _SURELY_NOT_HAIL_ROWS and not (inches % 1 > 0).any()
    if whole_numbers or re.search(r"(?<![a-z])(torn|wind)", file_name.lower()):
        raise InputError("seems to be SPC's file of tornadoes or wind, whose mag is not a size")
    codes, zones = table.labels(["tz"])
    offset_h = np.array([_YEARLY_ZONES_H.get(zone, np.nan) for zone in [*zones, ""]])[codes]
    dates = dates_from(table, *table.numbers(["yr", "mo", "dy"]).T)
    clock_h = clock_hours(table, "time")
    times = dates + hours(np.nan_to_num(clock_h))
    return Written(latitude, longitude, inches * INCH_MM, times, offset_h, ~np.isnan(clock_h))


def read_storm_events(table: Table) -> Written:
    latitude, longitude, inches = table.numbers(["begin_lat", "begin_lon", "magnitude"]).T
    codes, kinds = table.labels(["event_type"])
    is_hail = np.array([kind.lower() in ("hail", "marine hail") for kind in [*kinds, ""]])[codes]
    offset_h = zone_offsets_h(table, "cz_timezone", unknown_allowed=True)
    times = _beginnings(table)
    return Written(
        latitude, longitude, inches * INCH_MM, times, offset_h, ~np.isnat(times), is_hail
    )


def _beginnings(table: Table) -> Times:
    if table.has("begin_yearmonth") or not table.has("begin_date_time"):
        year_month, day = table.numbers(["begin_yearmonth", "begin_day"]).T
        dates = dates_from(table, year_month // 100, year_month % 100, day)
        return dates + hours(clock_hours(table, "begin_time"))
    text = as_text(table.columns(["begin_date_time"])[0])
    times = text.str.to_datetime("%d-%b-%y %H:%M:%S", strict=False)
    with table.located():
        refuse_rows(
            (times.is_null() & text.is_not_null()).to_numpy(),
            "begin_date_time",
            lambda row: f"{quote(text[row])} is not written as NCEI does: 28-APR-50 14:45:00",
        )
    earlier = pl.when(times.dt.year() >= _FIRST_YEAR + 100).then(times.dt.offset_by("-100y"))
    return pl.select(earlier.otherwise(times)).to_series().to_numpy().astype("datetime64[s]")
