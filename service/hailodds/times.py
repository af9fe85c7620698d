"""Dates, times of day and zones, written as text. `io.table_times` reads columns of them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats

Orders = frozenset[str]  # those that the day, month and year of a date such as 01/02/24 may have

ANY_ORDER: Orders = frozenset({"dmy", "mdy", "ymd"})
_FIRST_YEAR = 1950  # of the records of hail, so that the year 55 is 1955 and 49 is 2049
TIME_ADVICE = (
    "is not a time, or its day and month could be swapped; write it as 2024-02-01 or "
    "2024-02-01T21:00Z"
)
ZONES_H: dict[str, float] = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2},
    **{"EEST": 3, "SAST": 2, "JST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10},
    **{"AEDT": 11, "GST10": 10, "CHST": 10, "NZST": 12, "NZDT": 13, "SST": -11, "HST": -10},
    **{"AKST": -9, "PST": -8, "MST": -7, "CST": -6, "EST": -5, "AST": -4, "NST": -3.5},
    **{"AKDT": -8, "PDT": -7, "MDT": -6, "CDT": -5, "EDT": -4, "ADT": -3, "NDT": -2.5},
}

_ISO = re.compile(r"\d{4}-(\d\d-\d\d[T ]|W)")
_PART = r"(?:\d{1,4}(?:ST|ND|RD|TH)?|[A-Z]{3,9})"
_TIME = re.compile(
    r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]{0,6}[.,]? )?"
    r"(?P<date>(?:18|19|2[01])\d{6}"  # 2024020121, as model runs are named
    rf"|(?:{_PART}(?:[-/., ]{{1,2}}{_PART}){{2}}|\d\d?[A-Z]{{3}}\d{{2,4}})(?!\d|:\d\d$))"
    r"(?:,? AT |, |[-/:T_ ])?(?P<clock>.*)"
)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?(?P<second>[0-5]\d(?:\.\d+)?))?)?"
    r" ?(?:(?P<half>[AP])\.?M\b\.?)? ?(?P<zone>[-+−(A-Z].*)?"
)
_LIKE_A_CLOCK = re.compile(r"\d\d?:\d\d.*|\d{1,4}(\.0)? ?([AP]\.?M\.?)? ?(Z|UTC|[A-Z]{2,3}T)?")
_EXCEL_SERIAL = re.compile(r"([34]\d|5[0-4])\d{3}([.,]\d+)?")  # from 1982 to 2050
_OFFSET = re.compile(r"(?:(?:UTC|[A-Z]{2,3}T)(?=[-+]))?([-+]?)(\d\d?(?:\.\d+)?):?(\d\d)?(?:UTC)?")


def parse_time(text: str, orders: Orders = ANY_ORDER) -> datetime | date | None:
    """A time as people write it. None also if two of the `orders` make two dates of it.

    A date alone stays a date. A time that names its zone is given in UTC; any other is naive.
    """
    with suppress(ValueError, OverflowError):
        if _ISO.match(text):  # several times as fast
            return _in_utc(datetime.fromisoformat(text))
    written, clock = split_time(text)
    days = {day for order, day in readings(written).items() if order in orders}
    if len(days) != 1:
        return None
    midnight = days.pop()
    if clock in ("", "Z", "UTC"):
        return midnight.date()
    with suppress(OverflowError):
        if found := parse_clock(clock):
            return _in_utc((midnight + found[0]).replace(tzinfo=found[1]))
    return None


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time


def split_time(text: str) -> tuple[str, str]:
    """The date, and whatever follows it. Both are empty if the text starts with no date."""
    whole = re.sub(r"^(\d+)\.0$", r"\1", text)  # 20240201 in a column of floats
    found = _TIME.fullmatch(" ".join(whole.upper().split()))
    return (found["date"], found["clock"]) if found else ("", "")


@lru_cache(maxsize=2**15)
def readings(written: str) -> dict[str, datetime]:
    """The midnight that a date stands for in each order. Most spellings are the same in all."""
    parts = [part[:3] if part.isalpha() else part for part in re.findall(r"\d+|[A-Z]{3,}", written)]
    if len(parts) == 1:
        parts = [written[:4], written[4:6], written[6:]]
    if len(parts) != 3:
        return {}
    year = "%Y" if len(parts[2]) == 4 else "%y"
    if len(parts[0]) == 4:
        layouts = dict.fromkeys(ANY_ORDER, "%Y %b %d" if parts[1].isalpha() else "%Y %m %d")
    elif parts[0].isalpha() or parts[1].isalpha():
        layouts = dict.fromkeys(ANY_ORDER, ("%b %d " if parts[0].isalpha() else "%d %b ") + year)
    else:
        layouts = {"dmy": f"%d %m {year}", "mdy": f"%m %d {year}"}
        if "-" in written:  # ISO without its century
            layouts["ymd"] = "%y %m %d"
    times = {layout: time_in_layout(" ".join(parts), layout) for layout in set(layouts.values())}
    return {order: time for order, layout in layouts.items() if (time := times[layout])}


def narrowed(orders: Orders, dates: Iterable[str]) -> Orders:
    """Those that fit the dates. A date that fits none is left for its reader to refuse."""
    for written in dates:
        orders = orders.intersection(readings(written)) or orders
    return orders


def excel_time(text: str) -> datetime | None:
    """Excel counts days, from an epoch of its own."""
    if not _EXCEL_SERIAL.fullmatch(text):
        return None
    return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))


def utc_time(text: str, orders: Orders = ANY_ORDER) -> datetime | None:
    """A time with no zone is in UTC, and a date is its midnight."""
    time = parse_time(text, orders)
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
    if "%y" in layout and time.year >= _FIRST_YEAR + 100:
        return time.replace(year=time.year - 100)
    return time


def is_clock(text: str) -> bool:
    """Whether text has the look of a time of day, be it a possible one or not."""
    return bool(_LIKE_A_CLOCK.fullmatch(text.strip().upper()))


def parse_clock(text: str) -> tuple[timedelta, tzinfo | None] | None:
    """The time since midnight and any zone, from 18:05, 6:05 PM CDT, 1805 or 18Z."""
    if not (found := _CLOCK.fullmatch(" ".join(text.upper().split()))):
        return None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (found["half"] == "P")
    clock = timedelta(hours=hour, minutes=minute, seconds=float(found["second"] or 0))
    zone = parse_zone(found["zone"]) if found["zone"] else None
    if minute >= 60 or clock > timedelta(days=1) or (found["zone"] and not zone):
        return None
    return clock, zone


def parse_zone(text: str) -> tzinfo | None:
    """From CST, CST-6, +01:00, -3.5 or America/Chicago."""
    name = text.upper().replace("−", "-").replace(" ", "").strip("()")
    if name in ZONES_H:
        return timezone(timedelta(hours=ZONES_H[name]))
    if found := _OFFSET.fullmatch(name):
        offset_h = float(found[1] + "1") * (float(found[2]) + int(found[3] or 0) / 60)
        return timezone(timedelta(hours=offset_h)) if abs(offset_h) <= 14 else None
    key = _zone_keys().get(name.replace("_", "")) if "/" in name else None
    return ZoneInfo(key) if key else None


@cache
def _zone_keys() -> dict[str, str]:
    return {key.upper().replace("_", ""): key for key in available_timezones()}


def hours(count: Floats | float) -> NDArray[np.timedelta64]:
    """As a time difference. NaN becomes NaT."""
    seconds: NDArray[np.timedelta64] = np.round(np.multiply(count, 3600)).astype("timedelta64[s]")
    return seconds


def iso_text(time: datetime | None) -> str | None:
    """A time in UTC as replies give it."""
    return time.isoformat(timespec="seconds").replace("+00:00", "Z") if time else None
