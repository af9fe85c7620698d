"""The one reader of hail reports, for verification and for training.

A publisher's table is known by its columns, and named in `_PUBLISHED`. Any other is the user's own.
"""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import BinaryIO, Literal

import numpy as np
import polars as pl

from hailodds.arrays import Flags, Floats, without_sentinels
from hailodds.errors import InputError, count_of, refuse_rows
from hailodds.geo import wrapped
from hailodds.io.detect import TableFormat, recognise
from hailodds.io.files import gunzipped, open_text
from hailodds.io.read import read_table
from hailodds.io.table import Table, Times, as_text, plain_heading
from hailodds.io.table_times import (
    LONGITUDE_HEADINGS,
    SPC_ZONES_H,
    TableTimes,
    date_orders,
    dates_from,
    day_columns,
    parsed,
    read_times,
    refuse_cells,
    whole_times,
    with_clocks,
    zone_heading,
    zone_offsets_h,
)
from hailodds.limits import Limits
from hailodds.plausibility import sentinels_in
from hailodds.times import ZONES_H, hours, time_in_layout
from hailodds.units import INCH_MM, convert

Role = Literal["time", "date", "latitude", "longitude", "size"]

_CENTRAL_LONGITUDES = (-130, -60)
_LARGEST_MM = 250  # the largest stone ever measured had 203 mm


def local_offset_h(longitude: Floats) -> Floats:
    """The zone of a longitude, with Central Standard Time all over the US, as SPC has it."""
    east = wrapped(longitude)
    central = (east >= _CENTRAL_LONGITUDES[0]) & (east <= _CENTRAL_LONGITUDES[1])
    return np.where(central, ZONES_H["CST"], np.round(east / 15))


@dataclass(frozen=True)
class RawReports:
    """A report for each row of `table`, usable or not."""

    table: Table
    latitude: Floats
    longitude: Floats
    size_mm: Floats
    times: TableTimes | None  # None if the user's own table has none
    is_hail: Flags | bool = True
    size_unit: str = "inches"  # as the file has them
    assumed_utc: bool = False

    def __post_init__(self) -> None:
        check_positions(self.table, self.latitude, self.longitude)

    def usable(self) -> tuple[Flags, dict[str, Flags]]:
        """The rows of hail that lack nothing, and the other rows of hail by what they lack."""
        north, east = self.latitude, self.longitude
        lacking = {
            "no position": np.isnan(north + east) | ((north == 0) & (east == 0)),
            "no date": np.isnat(self.times.written) if self.times else np.zeros(len(north), bool),
            "no size": ~(self.size_mm > 0),
            f"a size over {_LARGEST_MM} mm": self.size_mm > _LARGEST_MM,
        }
        kept = np.full(len(north), self.is_hail)
        for reason, rows in lacking.items():
            lacking[reason], kept = rows & kept, kept & ~rows
        return kept, lacking

    def spans(self, *, whole_days: bool = False) -> tuple[Times, Times]:
        """The first and last time in UTC at which each can have fallen: an instant, or a day.

        A date alone is a day in its zone. If that is not known, or `whole_days`, it is a local day.
        """
        assert self.times is not None
        written, offset_h, has_clock = self.times
        local_h, utc = local_offset_h(self.longitude), self.times.utc
        instant = has_clock & ~np.isnan(offset_h)
        # A report that is written in UTC has another local date than the one beside it.
        dates = np.where(instant & (offset_h == 0), utc + hours(local_h), written).astype("M8[D]")
        midnight = dates - hours(np.where(has_clock | np.isnan(offset_h), local_h, offset_h))
        instant &= not whole_days
        day_end = midnight + hours(24) - np.timedelta64(1, "s")
        return np.where(instant, utc, midnight), np.where(instant, utc, day_end)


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


@dataclass(frozen=True)
class OwnTable:
    """What the user says of a table that is no publisher's."""

    columns: Mapping[Role, str] = field(default_factory=dict)
    utc_offset: float | None = None  # by default times are in UTC, and dates alone are local
    missing: Sequence[float] | None = None
    size_unit: str | None = None  # if the heading has none
    assumes_mm: bool = False  # failing both, and if the sizes allow
    unit_advice: str = "give --size-unit mm, cm or in"


def reports_in(table: Table, file_name: str, own: OwnTable) -> RawReports:
    """Rows of other events are blanked first, since their magnitudes need not even be numbers."""
    is_hail = _hail_rows(table)
    hail = table.frame.select(pl.when(pl.Series(is_hail)).then(pl.all()).name.keep())
    others = f"left out {count_of((~is_hail).sum(), 'row')} of events other than hail"
    notes = table.notes if is_hail.all() else (*table.notes, others)
    table = replace(table, frame=hail, date_orders=date_orders(table), notes=notes)
    for columns, read in _PUBLISHED.items():
        if all(map(table.has, columns)):
            return replace(read(table, file_name), is_hail=is_hail)
    return replace(_own_reports(table, own), is_hail=is_hail)


_EVENT_HEADINGS = ("event_type", "typetext", "typecode", "evtype")
_VAGUER_HEADINGS = ("type", "report_type", "event", "type_event", "hazard", "phenomenon")
_HAIL = re.compile(r"h$|(?!no\b).*\bhail", re.IGNORECASE)
_EVENT = re.compile(r"hail|wi?nd|torn|rain|snow|flood|gust|^[hw]$", re.IGNORECASE)


def _hail_rows(table: Table) -> Flags:
    """A `type` may as well be "measured" or "estimated", so there the cells decide."""
    for name in filter(table.has, (*_EVENT_HEADINGS, *_VAGUER_HEADINGS)):
        if name in _EVENT_HEADINGS or any(map(_EVENT.search, table.labels([name]).names)):
            is_hail: Flags = parsed(table, name, lambda kind: bool(_HAIL.match(kind))) == 1
            return is_hail
    return np.ones(len(table), dtype=bool)


def _sizes(table: Table, name: str) -> Floats:
    """Publishers have their own words for a size that is not known."""
    (column,) = table.columns([name])
    words = as_text(column).str.strip_chars().str.to_uppercase()
    known = pl.when(~words.is_in(["UNK", "NONE"])).then(column).alias(column.name)
    return replace(table, frame=table.frame.with_columns(known)).numbers([name])[:, 0]


def is_published(table: Table) -> bool:
    return any(all(map(table.has, columns)) for columns in _PUBLISHED)


# The user's own table.

HEADINGS: dict[Role, tuple[str, ...]] = {
    "time": (
        *("time", "valid_time", "time_utc", "datetime"),
        *("date_time", "timestamp", "time_event", "valid"),
    ),
    "date": ("date", "day"),
    "latitude": ("latitude", "lat", "slat", "begin_lat"),
    "longitude": LONGITUDE_HEADINGS,
    "size": (
        *("size", "hail_size", "max_size", "largest", "hail"),
        *("diameter", "hail_diameter", "max_hail_diameter", "magnitude", "mag"),
    ),
}
_ZONES = "|".join(ZONES_H).lower()
_UNIT = re.compile(rf"(.*?)_?[_(\[](mm|cm|in|inch|inches|deg|{_ZONES})[)\]]?")
# A median below the first is inches or centimetres; one above the second is in smaller units.
_PLAUSIBLE_MEDIAN_MM = (4, 150)
_FEWEST_HUNDREDTHS = 75


def split_unit(heading: str) -> tuple[str, str | None]:
    """A heading's name, and the unit that ends it, as in size_cm or Diameter (mm)."""
    found = _UNIT.fullmatch(plain_heading(heading))
    return (found[1], found[2]) if found else (plain_heading(heading), None)


def headings_in(table: Table, named: Mapping[Role, str]) -> dict[Role, str]:
    """The heading of each role that the table has: the one `named`, or else a usual one."""
    table.columns(list(named.values()))
    bare = {split_unit(heading)[0]: heading for heading in reversed(table.headings)}
    usual = {role: [bare[name] for name in HEADINGS[role] if name in bare] for role in HEADINGS}
    return {role: found[0] for role, found in usual.items() if found} | dict(named)


def _own_reports(table: Table, own: OwnTable) -> RawReports:
    found = headings_in(table, own.columns)
    roles: list[Role] = ["latitude", "longitude", "size"]
    names = [found.get(role, role) for role in roles]  # the table names any that it lacks
    values = table.numbers(names)
    usual = [each for column in values.T for each in sentinels_in(column) if abs(each) > 360]
    latitude, longitude, size = without_sentinels(
        values, usual if own.missing is None else own.missing
    ).T
    times, assumed_utc = None, False
    if found.keys() & {"time", "date"}:
        times = read_times(table, time=found.get("time"), date=found.get("date"))
        # A gap in a column of zones is a zone that is not known, so it takes no default.
        unzoned = np.isnan(times.offset_h) & (zone_heading(table) is None)
        default_h = np.where(times.has_clock, 0, np.nan)
        if own.utc_offset is None:
            assumed_utc = bool((unzoned & times.has_clock).any())
        else:
            default_h[:] = own.utc_offset
        times = times._replace(offset_h=np.where(unzoned, default_h, times.offset_h))
    elif dated := day_columns(table):  # or reports of every day would count for any one
        advice = "call it date or time, with any zone after it, as in time (CDT)"
        raise InputError(f"holds dates under a heading that we do not know; {advice}", dated[0])
    size_mm, unit = _in_mm(size, names[2], own)
    return RawReports(table, latitude, longitude, size_mm, times, True, unit, assumed_utc)


def _in_mm(size: Floats, heading: str, own: OwnTable) -> tuple[Floats, str]:
    unit, stones = split_unit(heading)[1] or own.size_unit, size > 0
    may_be_hundredths = stones.sum() > 1 and size[stones].min() >= _FEWEST_HUNDREDTHS
    if unit is None and (may_be_hundredths or not own.assumes_mm):
        raise InputError(f"has no unit in its heading; {own.unit_advice}", heading)
    size_mm = convert(size, given=unit or "mm", wanted="mm", field=heading)
    least, most = _PLAUSIBLE_MEDIAN_MM
    if stones.any() and not least <= (median := np.median(size_mm[stones])) <= most:
        fault = f"in {unit or 'mm'}, the median stone would be {median:g} mm"
        raise InputError(f"{fault}; {'check that' if unit else own.unit_advice}", heading)
    return size_mm, unit or "mm"


# SPC's daily files. One runs from 12 UTC on the date in its name to 12 UTC on the next. Sizes are
# in hundredths of an inch. It may hold tornadoes, wind and hail, each under its own header.

# These headings in any order, and none for a date, which would make it somebody's own table.
_HEADER = re.compile(
    r"^(?!.*\d[.,]\d)"  # a report has a position, whatever words its remark has
    + "".join(rf"(?=.*\b{name}\b)" for name in ("time", "location", "county", "lat", "lon"))
    + r"(?=.*\b(size|speed|e?f.?scale)\b)(?!.*(date|day|year)).*$",
    re.IGNORECASE | re.MULTILINE,
)
_DATE_IN_NAME = re.compile(r"(?<!\d)(\d{4}|\d\d)-?(\d\d)-?(\d\d)(?!\d)")
_START_CHARACTERS = 2**14


def reports_in_spc_text(stream: BinaryIO, file_name: str, limits: Limits) -> RawReports | None:
    """Read those of SPC's files that are no plain table: daily ones, and old yearly ones.

    None if this is another kind of file. A day with no hail raises `NoRowsError`.
    """
    with gunzipped(stream, limits) as plain:
        is_text = recognise(plain.read(8)) is TableFormat.CSV
        plain.seek(0)
        reports = _spc_text_reports(plain, file_name, limits) if is_text else None
    stream.seek(0)
    return reports


def _spc_text_reports(stream: BinaryIO, file_name: str, limits: Limits) -> RawReports | None:
    with open_text(stream) as text:
        start = text.read(_START_CHARACTERS)
        if _HEADER.search(start):
            section, lines_above = _hail_lines(start + text.read())
            table = _table(section, ("time", "size", "lat", "lon"), lines_above, limits)
            return _daily_reports(table, file_name)
        if header := _missing_yearly_header(start):
            table = _table(header + start + text.read(), _YEARLY_COLUMNS, -1, limits)
            return _yearly_reports(table, file_name)
    return None


def _table(text: str, wanted: Sequence[str], shift: int, limits: Limits) -> Table:
    """`shift` takes a line's number in `text` to its number in the file."""
    table = read_table(io.BytesIO(text.encode()), wanted, limits)
    assert table.lines is not None
    return replace(table, lines=table.lines + shift)


def _hail_lines(text: str) -> tuple[str, int]:
    """The hail reports' header and rows, and the number of lines above them."""
    headers = list(_HEADER.finditer(text))
    for header, following in zip(headers, [*headers[1:], None], strict=True):
        if header[1].lower() == "size":
            rows = text[header.end() : following.start() if following else None]
            rows = re.sub(r"(?m)^Raw .* LSR .*", "", rows)  # the title of the next section
            heading = re.sub(r"\(.*?\)", "", header[0])
            if heading.lower().rstrip().endswith((",comments", ",remarks")):
                # Drop the comments, unless they are in quotes: SPC leaves their commas bare.
                cells = rf'^((?:[^,"\n]*,){{{heading.count(",")}}})(?!").*'
                rows = re.sub(cells, r"\1", rows, flags=re.MULTILINE)
            return heading + rows, text.count("\n", 0, header.start())
    raise InputError("holds SPC's reports of wind or tornadoes, and no section for hail")


def _daily_reports(table: Table, file_name: str) -> RawReports:
    noon = date_in(file_name) + hours(12)
    written, _, has_clock = with_clocks(table, np.full(len(table), noon), "time")
    written[written < noon] += hours(24)
    written[~has_clock] = np.datetime64("NaT")
    latitude, longitude = table.numbers(["lat", "lon"]).T
    hundredths = _sizes(table, "size")
    fault = "is not in hundredths of an inch, as SPC writes sizes"
    refuse_cells(
        table, table.columns(["size"])[0].name, (hundredths > 0) & (hundredths < 10), fault
    )
    times = TableTimes(written, np.zeros(len(table)), ~np.isnat(written))
    return RawReports(table, latitude, longitude, hundredths / 100 * INCH_MM, times)


def date_in(file_name: str) -> np.datetime64:
    for found in _DATE_IN_NAME.finditer(file_name):
        layout = "%y %m %d" if len(found[1]) == 2 else "%Y %m %d"
        if day := time_in_layout(" ".join(found.groups()), layout):
            return np.datetime64(day.date(), "s")
    raise InputError(
        "one of SPC's daily files has its date only in its name; call it YYMMDD_rpts_hail.csv"
    )


# SPC's yearly files. Sizes are in inches, and times in CST (zone 3) or UTC (zone 9).

_YEARLY_COLUMNS = ("yr", "mo", "dy", "time", "tz", "mag", "slat", "slon")
_YEARLY_ROW = re.compile(r"\d+,\d{4},\d\d?,\d\d?,\d{4}-\d\d-\d\d,\d\d:\d\d:\d\d,.*")
_YEARLY_HEADER = "om,yr,mo,dy,date,time,tz,st,stf,stn,mag,inj,fat,loss,closs,slat,slon"
_SURELY_NOT_HAIL_ROWS = 20


def _missing_yearly_header(start: str) -> str | None:
    """The older files have no header. This is the one that they would have."""
    if not (first := _YEARLY_ROW.match(start)):
        return None
    unnamed = range(_YEARLY_HEADER.count(","), first[0].count(","))
    return _YEARLY_HEADER + "".join(f",_{place}" for place in unnamed) + "\n"


def _yearly_reports(table: Table, file_name: str) -> RawReports:
    latitude, longitude, inches = table.numbers(["slat", "slon", "mag"]).T
    whole_numbers = len(table) >= _SURELY_NOT_HAIL_ROWS and not (inches % 1 > 0).any()
    if whole_numbers or re.search(r"(?<![a-z])(torn|wind)", file_name.lower()):
        raise InputError("seems to be SPC's file of tornadoes or wind, whose mag is not a size")
    offset_h = parsed(table, "tz", lambda zone: SPC_ZONES_H.get(zone, np.nan))
    dates = dates_from(table, *table.numbers(["yr", "mo", "dy"]).T)
    times = with_clocks(table, dates, "time")._replace(offset_h=offset_h)
    return RawReports(table, latitude, longitude, inches * INCH_MM, times)


# NCEI's Storm Events, as details or as search results: sizes in inches, and local standard time.

_STORM_EVENTS_COLUMNS = ("event_type", "cz_timezone", "magnitude", "begin_lat", "begin_lon")


def _storm_events_reports(table: Table, file_name: str) -> RawReports:
    latitude, longitude, inches = table.numbers(["begin_lat", "begin_lon", "magnitude"]).T
    times = _beginnings(table)
    times = times._replace(offset_h=zone_offsets_h(table, "cz_timezone", times.written))
    return RawReports(table, latitude, longitude, inches * INCH_MM, times)


def _beginnings(table: Table) -> TableTimes:
    if table.has("begin_yearmonth") or not any(map(table.has, ("begin_date", "begin_date_time"))):
        year_month, day = table.numbers(["begin_yearmonth", "begin_day"]).T
        dates = dates_from(table, year_month // 100, year_month % 100, day)
        return with_clocks(table, dates, "begin_time")
    if table.has("begin_date_time"):
        return whole_times(table, "begin_date_time")
    # Search results are written month first, unless a spreadsheet has plainly turned them.
    orders = {name: each & {"mdy"} or each for name, each in date_orders(table).items()}
    dates = whole_times(replace(table, date_orders=orders), "begin_date").written
    return with_clocks(table, dates, "begin_time")


# Local storm reports from the Iowa Environmental Mesonet: sizes in inches, and times in UTC.

_STORM_REPORT_COLUMNS = ("valid", "lat", "lon", "mag", "typetext")


def _local_storm_reports(table: Table, file_name: str) -> RawReports:
    latitude, longitude = table.numbers(["lat", "lon"]).T
    # A spreadsheet rounds the first, 202405202305, to 2.02405E+11.
    times = whole_times(table, "valid2" if table.has("valid2") else "valid")
    times = times._replace(offset_h=np.zeros(len(table)))
    return RawReports(table, latitude, longitude, _sizes(table, "mag") * INCH_MM, times)


_PUBLISHED: dict[tuple[str, ...], Callable[[Table, str], RawReports]] = {
    _STORM_EVENTS_COLUMNS: _storm_events_reports,
    _STORM_REPORT_COLUMNS: _local_storm_reports,
    _YEARLY_COLUMNS: _yearly_reports,
}
PUBLISHED_HEADINGS = tuple(chain(*_PUBLISHED))
