"""The archives of US hail reports, but for SPC's daily files, which the service reads too.

- SPC's yearly files have sizes in inches, and times in CST (zone 3) or UTC (zone 9).
- NCEI's Storm Events details have every kind of event, sizes in inches, and local standard time.
"""

import re

import numpy as np
import polars as pl

from hailodds.core.errors import InputError, quote, refuse_rows
from hailodds.core.units import INCH_MM
from hailodds.tables.clocks import clock_hours, hours
from hailodds.tables.spc_daily import FIRST_YEAR
from hailodds.tables.table import Table, Times, as_text
from hailodds_training.proximity.clocks import dates_from, zone_offsets_h
from hailodds_training.proximity.hail_reports import Written

YEARLY_COLUMNS = ("yr", "mo", "dy", "time", "tz", "mag", "slat", "slon")
STORM_EVENTS_COLUMNS = ("event_type", "cz_timezone", "magnitude", "begin_lat", "begin_lon")

_YEARLY_ROW = re.compile(r"\d+,\d{4},\d\d?,\d\d?,\d{4}-\d\d-\d\d,\d\d:\d\d:\d\d,.*")
_YEARLY_HEADER = "om,yr,mo,dy,date,time,tz,st,stf,stn,mag,inj,fat,loss,closs,slat,slon"
_YEARLY_ZONES_H = {"3": -6, "9": 0}
_SURELY_NOT_HAIL_ROWS = 20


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
    earlier = pl.when(times.dt.year() >= FIRST_YEAR + 100).then(times.dt.offset_by("-100y"))
    return pl.select(earlier.otherwise(times)).to_series().to_numpy().astype("datetime64[s]")
