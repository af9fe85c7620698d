"""Anyone's table of reports, whose columns are found by their usual headings."""

import re
from dataclasses import replace

import numpy as np

from hailodds.core.arrays import Flags, Floats
from hailodds.core.errors import InputError, listing
from hailodds.core.units import convert
from hailodds.tables.clocks import holds_clocks, hours, unambiguous_clock_hours
from hailodds.tables.table import Table, Times, as_text, plain_heading
from hailodds_training.proximity.clocks import dates_from, zone_offsets_h
from hailodds_training.proximity.hail_reports import Written
from hailodds_training.proximity.options import CasesOptions, Role

HEADINGS: dict[Role, tuple[str, ...]] = {
    "time": ("time", "time_utc", "datetime", "date_time", "timestamp", "time_event", "valid"),
    "date": ("date", "day"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "size": (
        *("size", "hail_size", "max_size", "largest", "hail"),
        *("diameter", "hail_diameter", "max_hail_diameter", "magnitude", "mag"),
    ),
}
_ZONE_HEADINGS = ("tz", "timezone", "time_zone", "utc_offset")
_UNIT = re.compile(r"(.*?)_?[_(\[](mm|cm|in|inch|inches|utc|deg)[)\]]?")
_DATE_ALONE = r"^\s*[^\s:]{6,10}\s*$"
_YEAR_LAST = r"^\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})"
_COMPACT_HOUR = r"^\s*\d{10}"
_HAS_ZONE = r"(?i)(Z|UTC|:\d\d(\.\d+)?\s*[-+]\d\d(:?\d\d)?)\s*$"
# A median below the first is inches or centimetres; one above the second is in smaller units.
_PLAUSIBLE_MEDIAN_MM = (4, 150)


def heading_for(table: Table, role: Role, options: CasesOptions) -> str | None:
    if given := (options.columns or {}).get(role):
        table.columns([given])
        return given
    bare = {heading: _split_unit(heading)[0] for heading in table.headings}
    for usual in HEADINGS[role]:
        if found := [heading for heading in bare if bare[heading] == usual]:
            return found[0]
    return None


def _split_unit(heading: str) -> tuple[str, str | None]:
    found = _UNIT.fullmatch(plain_heading(heading))
    return (found[1], found[2]) if found else (plain_heading(heading), None)


def read_own(table: Table, options: CasesOptions, notes: list[str]) -> Written:
    found: dict[str, str | None] = {role: heading_for(table, role, options) for role in HEADINGS}
    lacking = [role for role in ("latitude", "longitude", "size") if not found[role]]
    lacking += [] if found["time"] or found["date"] else ["time"]
    if lacking:
        raise InputError(
            f"is not SPC's or NCEI's, and has no column that we know for {listing(lacking)}; its "
            f"columns are {listing(table.headings)}. Name yours with --columns {lacking[0]}:HEADING"
        )
    latitude, longitude = table.numbers([str(found["latitude"]), str(found["longitude"])]).T
    size_mm = _sizes_mm(table, str(found["size"]), options)
    times, timed, zoned = _times(table, found["date"], found["time"])
    if zone := next(filter(table.has, _ZONE_HEADINGS), None):
        offset_h = zone_offsets_h(table, zone, unknown_allowed=False)
    elif options.utc_offset is not None:
        offset_h = np.full(len(table), options.utc_offset)
    else:
        offset_h = np.where(timed, 0, np.nan)
        if (timed & ~zoned).any() and "utc" not in str(found["time"]).lower():
            notes.append("times without a zone were taken as UTC; see --utc-offset")
    return Written(latitude, longitude, size_mm, times, np.where(zoned, 0, offset_h), timed)


def _sizes_mm(table: Table, heading: str, options: CasesOptions) -> Floats:
    unit = _split_unit(heading)[1] or options.size_unit
    if unit is None:
        raise InputError("has no unit in its heading; give --size-unit mm, cm or in", heading)
    size_mm = convert(table.numbers([heading])[:, 0], given=unit, wanted="mm", field=heading)
    least, most = _PLAUSIBLE_MEDIAN_MM
    if (size_mm > 0).any() and not least <= (median := np.median(size_mm[size_mm > 0])) <= most:
        raise InputError(f"in {unit}, the median stone would be {median:g} mm; check that", heading)
    return size_mm


def _times(table: Table, date: str | None, time: str | None) -> tuple[Times, Flags, Flags]:
    """As written or, where a time names its zone, in UTC; which have a time; which a zone."""
    in_parts = all(map(table.has, ("year", "month", "day"))) and not table.has("date")
    clock = time if time and holds_clocks(table, time) else None
    if time and not clock and _matches(table, time, r"\d").any():
        return _whole_times(table, time, may_be_dates=False)
    if date is None:
        raise InputError("has times of day, but the table has no column of dates", time)
    if in_parts:
        dates = dates_from(table, *table.numbers(["year", "month", "day"]).T)
    else:
        dates, timed, zoned = _whole_times(table, date, may_be_dates=True)
        if timed.any() and not clock:
            return dates, timed, zoned
    clock_h, zoned = np.full(len(table), np.nan), np.zeros(len(table), dtype=bool)
    if clock:
        clock_h, zoned = unambiguous_clock_hours(table, clock), _matches(table, clock, _HAS_ZONE)
    elif table.has("hour"):
        minutes = table.numbers(["minute"])[:, 0] if table.has("minute") else 0
        clock_h = table.numbers(["hour"])[:, 0] + np.nan_to_num(minutes) / 60
    return dates.astype("M8[D]") + hours(np.nan_to_num(clock_h)), ~np.isnan(clock_h), zoned


def _whole_times(table: Table, name: str, *, may_be_dates: bool) -> tuple[Times, Flags, Flags]:
    table = _with_years_first(table, name)
    times, zoned = table.times(name), _matches(table, name, _HAS_ZONE)
    timed = ~_matches(table, name, _DATE_ALONE) | _matches(table, name, _COMPACT_HOUR)
    # Spreadsheets and pandas write a date as its midnight.
    if may_be_dates and not zoned.any() and not (times > times.astype("M8[D]")).any():
        timed[:] = False
    return times, timed, zoned


def _with_years_first(table: Table, name: str) -> Table:
    """Rewrite 24/06/2021 or 6/24/2021, where some date in the column shows which is the month."""
    (column,) = table.columns([name])
    text = as_text(column)
    parts = text.str.extract_groups(_YEAR_LAST).struct.unnest()
    day_first, day_second = ((parts[group].cast(int) > 12).any() for group in "12")
    if day_first == day_second:
        return table
    rewritten = text.str.replace(_YEAR_LAST, "$3-$2-$1" if day_first else "$3-$1-$2")
    return replace(table, frame=table.frame.with_columns(rewritten.alias(column.name)))


def _matches(table: Table, name: str, pattern: str) -> Flags:
    return as_text(table.columns([name])[0]).str.contains(pattern).fill_null(False).to_numpy()
