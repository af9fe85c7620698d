"""Dates, times of day and zones, written as text. `io.table_times` reads columns of them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats

TIME_ADVICE = "is not a time that starts with the year; write it as 2024-02-01 or 2024-02-01T21:00Z"
FIRST_YEAR = 1950  # of the records of hail, so that the year 55 is 1955 and 49 is 2049
ZONES_H = {"UTC": 0, "GMT": 0, "Z": 0, "AST": -4, "EST": -5, "CST": -6, "MST": -7, "PST": -8}
ZONES_H |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "AKST": -9, "HST": -10, "SST": -11}

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_COMPACT = re.compile(r"(\d{8})(\d\d(?:\d\d){0,2}Z?)")  # 2024020121, as model runs are named
_CLOCK = re.compile(r"(?:(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?|(\d{1,4}))\s*(AM|PM|Z|UTC)?")
_OFFSET = re.compile(r"[A-Z]*([-+]?)(\d\d?)(?::?(\d\d))?")


def parse_time(text: str) -> datetime | date | None:
    """ISO 8601 and its common spellings, which start with the year: 01/02/2024 is two dates.

    A date alone stays a date. A time that names its zone is given in UTC; any other is naive.
    """
    says_utc = text.upper().endswith("UTC")
    text = text.upper().removesuffix("UTC").strip()
    if day := _YEAR_FIRST.match(text):
        text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{text[day.end() :]}"
    elif compact := _COMPACT.fullmatch(text):
        text = "T".join(compact.groups())
    with suppress(ValueError, OverflowError):
        if len(text) <= len("2024-02-01"):
            return date.fromisoformat(text)
        time = datetime.fromisoformat(text)
        if time.tzinfo:
            return time.astimezone(UTC)
        return time.replace(tzinfo=UTC) if says_utc else time
    return None


def utc_time(text: str) -> datetime | None:
    """A time with no zone is in UTC, and a date is its midnight."""
    time = parse_time(text)
    if isinstance(time, datetime):
        return time.replace(tzinfo=UTC)
    return datetime(time.year, time.month, time.day, tzinfo=UTC) if time else None


def checked_utc_time(given: object) -> datetime:
    """The same, as the validator of an option."""
    if time := utc_time(str(given)):
        return time
    raise ValueError(TIME_ADVICE)


def time_in_layout(text: str, layout: str) -> datetime | None:
    """A time as one file format writes it, in `strptime`'s notation. It is labelled as UTC."""
    try:
        time = datetime.strptime(text, layout).replace(tzinfo=UTC)
    except ValueError:
        return None
    if "%y" in layout and time.year >= FIRST_YEAR + 100:
        return time.replace(year=time.year - 100)
    return time


def is_clock(text: str) -> bool:
    """Whether text has the look of a time of day, be it a possible one or not."""
    return _clock_parts(text) is not None


def clock_hours(text: str) -> float:
    """Hours since midnight or NaN, from 18:05, 6:05 PM, 1805 or 18Z. Excel writes 0005 as 5."""
    if not (found := _clock_parts(text)):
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


def _clock_parts(text: str) -> re.Match[str] | None:
    return _CLOCK.fullmatch(text.strip().upper().removesuffix(".0"))


def zone_offset_h(text: str) -> float:
    """Hours ahead of UTC or NaN, from CST, CST-6, GST10 or +01:00."""
    if not (found := _OFFSET.fullmatch(text.upper())):
        return ZONES_H.get(text.upper(), np.nan)
    offset = int(found[2]) + int(found[3] or 0) / 60
    return np.nan if offset > 14 else -offset if found[1] == "-" else offset


def hours(count: Floats | float) -> NDArray[np.timedelta64]:
    """As a time difference. NaN becomes NaT."""
    seconds: NDArray[np.timedelta64] = np.round(np.multiply(count, 3600)).astype("timedelta64[s]")
    return seconds


def iso_text(time: datetime | None) -> str | None:
    """A time in UTC as replies give it."""
    return time.isoformat(timespec="seconds").replace("+00:00", "Z") if time else None
