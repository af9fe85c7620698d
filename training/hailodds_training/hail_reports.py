"""Hail reports from any archive, in one form."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Flags, Floats
from hailodds.errors import InputError, count_of, listing, quote, refuse_rows
from hailodds.geo import wrapped
from hailodds.io.clocks import clock_hours, holds_clocks, hours, parsed, unambiguous_clock_hours
from hailodds.io.detect import NoRowsError, TableFormat, recognise
from hailodds.io.files import open_text
from hailodds.io.hail_reports import FIRST_YEAR, daily_reports, hail_section
from hailodds.io.read import read_batches
from hailodds.io.table import Table, Times, as_text, plain_heading
from hailodds.limits import local_limits
from hailodds.soundings.readers import unpacked
from hailodds.units import INCH_MM, convert
from hailodds_training.options import CasesOptions, Role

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


LARGEST_SIZE_MM = 250  # the largest stone ever measured had 203 mm


class Written(NamedTuple):
    """Reports as their table has them. Where the offset is NaN, the zone is not known."""

    latitude: Floats
    longitude: Floats
    size_mm: Floats
    times: Times  # on the table's own clock
    offset_h: Floats
    timed: Flags  # false where there is a date alone
    is_hail: Flags | bool = True


class HailReports(NamedTuple):
    """A report fell between `first` and `last`, in UTC: an instant, or a whole local day."""

    latitude: Floats
    longitude: Floats
    size_mm: Floats
    first: Times
    last: Times


def joined(parts: Sequence[HailReports]) -> HailReports:
    return HailReports(*map(np.concatenate, zip(*parts, strict=True)))


def check_positions(table: Table, latitude: Floats, longitude: Floats) -> None:
    with table.located():
        refuse_rows(
            abs(latitude) > 90,
            "latitude",
            lambda row: f"{latitude[row]:g} is not from -90 to 90; is it the longitude?",
        )
        refuse_rows(
            (longitude < -180) | (longitude > 360),
            "longitude",
            lambda row: f"{longitude[row]:g} is not from -180 to 360",
        )


def usable(written: Written, left_out: Counter[str], *, whole_days: bool) -> HailReports:
    """The reports that can be matched. The others are counted in `left_out`, by their reason."""
    latitude, longitude, size_mm, times, offset_h, timed, is_hail = written
    faults = {
        "no position": np.isnan(latitude + longitude) | ((latitude == 0) & (longitude == 0)),
        "no date": np.isnat(times),
        "no size": ~(size_mm > 0),
        f"a size over {LARGEST_SIZE_MM} mm": size_mm > LARGEST_SIZE_MM,
    }
    kept = np.full(len(times), is_hail)
    for reason, rows in faults.items():
        left_out += Counter({reason: np.count_nonzero(rows & kept)})
        kept &= ~rows
    local_h = local_offset_h(longitude)
    instant = timed & ~np.isnan(offset_h)
    first = times - hours(offset_h)
    # A report that is written in UTC has another local date than the one beside it.
    dates = np.where(instant & (offset_h == 0), first + hours(local_h), times).astype("M8[D]")
    midnight = dates - hours(np.where(timed | np.isnan(offset_h), local_h, offset_h))
    instant &= not whole_days
    last = np.where(instant, first, midnight + hours(24) - np.timedelta64(1, "s"))
    columns = (latitude, longitude, size_mm.round(2), np.where(instant, first, midnight), last)
    return HailReports(*(column[kept] for column in columns))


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


# The archives of US hail reports, but for SPC's daily files, which the service reads too.
#
# - SPC's yearly files have sizes in inches, and times in CST (zone 3) or UTC (zone 9).
# - NCEI's Storm Events details have every kind of event, sizes in inches, and local standard time.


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


_START_CHARACTERS = 2**14


def files_in(
    paths: Iterable[Path], is_whole: Callable[[Path], bool] = lambda folder: False
) -> list[Path]:
    """Each file once, with the files under a folder in its place."""
    found: list[Path] = []
    for path in paths:
        opens = path.is_dir() and not is_whole(path)
        found += files_in(sorted(path.glob("[!.]*")), is_whole) if opens else [path]
    return list({path.resolve(): path for path in found}.values())


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_reports(paths: Sequence[Path], options: CasesOptions, notes: list[str]) -> HailReports:
    parts = []
    left_out: Counter[str] = Counter()
    for path in files_in(paths):
        with about(path):
            for table, written in _read(path, options, notes):
                check_positions(table, written.latitude, written.longitude)
                parts.append(usable(written, left_out, whole_days=options.whole_days))
                notes += (f"{path.name}: {note}" for note in table.notes)
    reasons = [f"{count_of(count, 'report')} with {reason}" for reason, count in left_out.items()]
    if not any(len(part.size_mm) for part in parts):
        found = f", only {' and '.join(reasons)}" if reasons else ""
        raise InputError(f"there is no usable hail report{found}", "--reports")
    notes += (f"left out {reason}" for reason in reasons)
    return joined(parts)


def _read(path: Path, options: CasesOptions, notes: list[str]) -> Iterator[tuple[Table, Written]]:
    content = _content(path)
    try:
        daily = hail_section(io.BytesIO(content), local_limits())
    except NoRowsError:  # a quiet day
        return
    if daily:
        reports = daily_reports(daily, path.name)
        yield daily, Written(*reports, np.zeros(len(daily)), ~np.isnat(reports.times))
        return
    if recognise(content[:8]) is TableFormat.CSV:
        with open_text(io.BytesIO(content)) as text:
            start = text.readline(_START_CHARACTERS)
        if header := missing_yearly_header(start):
            for table in _tables(header.encode() + content, YEARLY_COLUMNS, shift=-1):
                yield table, read_yearly(table, path.name)
            return
    for table in _any_tables(content, options):
        if all(map(table.has, STORM_EVENTS_COLUMNS)):
            yield table, read_storm_events(table)
        elif all(map(table.has, YEARLY_COLUMNS)):
            yield table, read_yearly(table, path.name)
        else:
            yield table, read_own(table, options, notes)


def _content(path: Path) -> bytes:
    content = path.read_bytes()
    if path.suffix.lower() not in (".gz", ".zip"):
        return content
    members = list(unpacked(content, local_limits()))
    if len(members) != 1:
        raise InputError(f"holds {count_of(len(members), 'file')}; unpack it, and name the folder")
    return members[0]


def _tables(content: bytes, wanted: Sequence[str], shift: int = 0) -> Iterator[Table]:
    """`shift` takes a line's number in `content` to its number in the file."""
    for table in read_batches(io.BytesIO(content), wanted, local_limits()):
        yield table if table.lines is None else replace(table, lines=table.lines + shift)


def _any_tables(content: bytes, options: CasesOptions) -> Iterator[Table]:
    known = [
        *(options.columns or {}).values(),
        *chain(*HEADINGS.values(), STORM_EVENTS_COLUMNS, YEARLY_COLUMNS),
    ]
    tables = _tables(content, known)
    try:
        return chain([next(tables)], tables)
    except InputError:  # perhaps no heading is known: read it all the same, to list those it has
        return _tables(content, [])
