"""SPC's daily files of storm reports.

One runs from 12 UTC on the date in its name to 12 UTC on the next. Sizes are in hundredths of an
inch. It may hold tornadoes, wind and hail, each under its own header.
"""

import io
import re
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats
from hailodds.errors import InputError, refuse_rows
from hailodds.io.clocks import clock_hours, hours
from hailodds.io.detect import TableFormat, recognise
from hailodds.io.files import open_text
from hailodds.io.read import read_table
from hailodds.io.table import Table, Times
from hailodds.limits import Limits
from hailodds.units import INCH_MM

# These headings in any order, and none for a date, which would make it somebody's own table.
_HEADER = re.compile(
    "^"
    + "".join(rf"(?=.*\b{name}\b)" for name in ("time", "location", "county", "lat", "lon"))
    + r"(?=.*\b(size|speed|e?f.?scale)\b)(?!.*(date|day|year)).*$",
    re.IGNORECASE | re.MULTILINE,
)
_DATE_IN_NAME = re.compile(r"(?<!\d)(\d\d)?(\d\d)-?(\d\d)-?(\d\d)(?!\d)")
_START_CHARACTERS = 2**14
FIRST_YEAR = 1950


class DailyReports(NamedTuple):
    latitude: Floats
    longitude: Floats
    size_mm: Floats
    times: Times  # in UTC


def hail_section(stream: BinaryIO, limits: Limits) -> Table | None:
    """None if this is another kind of file. A day with no hail raises `NoRowsError`."""
    is_text = recognise(stream.read(8)) is TableFormat.CSV
    stream.seek(0)
    if not is_text:
        return None
    with open_text(stream) as text:
        start = text.read(_START_CHARACTERS)
        if not _HEADER.search(start):
            return None
        section, lines_above = _hail_lines(start + text.read())
    table = read_table(io.BytesIO(section.encode()), ("time", "size", "lat", "lon"), limits)
    assert table.lines is not None
    return replace(table, lines=table.lines + lines_above)


def _hail_lines(text: str) -> tuple[str, int]:
    """The hail reports' header and rows, and the number of lines above them."""
    headers = list(_HEADER.finditer(text))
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


def daily_reports(table: Table, file_name: str) -> DailyReports:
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
    return DailyReports(latitude, longitude, hundredths / 100 * INCH_MM, times)


def _date_in(file_name: str) -> np.datetime64:
    for found in _DATE_IN_NAME.finditer(file_name):
        year, month, day = map(int, found.groups()[1:])
        century = int(found[1] or (19 if 1900 + year >= FIRST_YEAR else 20))
        try:
            return np.datetime64(datetime(100 * century + year, month, day), "s")
        except ValueError:
            continue
    raise InputError(
        "one of SPC's daily files has its date only in its name; call it YYMMDD_rpts_hail.csv"
    )
