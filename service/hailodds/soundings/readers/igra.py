"""NCEI's Integrated Global Radiosonde Archive, version 2: fixed-width integers under a header.

Pressure is in pascals. Temperature, humidity, dewpoint depression and speed are in tenths.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from hailodds.errors import InputError
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    Levels,
    Sounding,
    dewpoint_of_humidity,
    limited,
    numbered_lines,
    parse_position,
    sections,
    unreadable,
)
from hailodds.soundings.profile import NEEDED_TOP_HPA
from hailodds.times import time_in_layout

SIGNATURE = re.compile(
    r"#(?P<station>\w{11}) (?P<date>\d{4} \d\d \d\d) (?P<hour>\d\d) (?P<release>\d\d)\d\d"
    r" +(?P<levels>\d{1,4})\b(?P<rest>.{0,60})"
)

_POSITION = re.compile(r" (-?\d{1,6}) +(-?\d{1,7}) *$")
_FIVE = r"([ \d-]{4}\d)"
_LEVEL = re.compile(
    rf"[123][012] .{{5}} ([ \d-]{{5}}\d)[ AB]{_FIVE}[ AB]{_FIVE}[ AB]"
    rf"{_FIVE} {_FIVE} {_FIVE} {_FIVE}",
    re.IGNORECASE,
)
_UNITS = np.array([100, 1, 10, 10, 10, 1, 10])
_MISSING = (-9999, -8888)  # the second was removed by NCEI's checks
_UNKNOWN_HOUR = "99"


def soundings(text: str) -> Iterator[Sounding]:
    for header, line, section in sections(SIGNATURE, text):
        hour = header["release" if header["hour"] == _UNKNOWN_HOUR else "hour"]
        placed = _POSITION.search(header["rest"])
        yield Sounding(
            partial(_levels, section, line, int(header["levels"])),
            header["station"].upper(),
            time_in_layout(f"{header['date']} {hour}", "%Y %m %d %H"),
            *(parse_position(f"{placed[1]}e-4", f"{placed[2]}e-4") if placed else (None, None)),
        )


def _levels(section: str, first_line: int, announced: int, limits: Limits) -> Levels:
    filled = (row for row in numbered_lines(section, first_line) if row[1].strip())
    rows = limited(filled, limits, "max_levels", "levels")
    if rows and len(rows) <= announced and not _LEVEL.fullmatch(rows[-1][1].rstrip()):
        rows.pop()  # the line in which the file was cut
    if len(rows) > announced:
        raise unreadable(rows[announced][0], f"follows the {announced} levels that were announced")
    numbers = np.array([_numbers(*row) for row in rows], dtype=np.float64).reshape(-1, len(_UNITS))
    numbers[np.isin(numbers, _MISSING)] = np.nan
    hpa, metres, celsius, percent, depression_k, direction_deg, speed_m_s = (numbers / _UNITS).T
    warnings = []
    if len(rows) < announced:
        warnings.append(f"the sounding is cut short: it has {len(rows)} of its {announced} levels")
        if not (hpa <= NEEDED_TOP_HPA).any():
            raise InputError(f"{warnings[0]}, and does not reach {NEEDED_TOP_HPA} hPa")
    dewpoint_c = np.where(
        np.isnan(depression_k), dewpoint_of_humidity(celsius, percent), celsius - depression_k
    )
    # Many winds are reported by height alone.
    both = np.flatnonzero((hpa > 0) & ~np.isnan(metres))
    if len(both):
        both = both[np.argsort(metres[both])]
        by_height = np.interp(metres, metres[both], np.log(hpa[both]), left=np.nan, right=np.nan)
        hpa = np.where(np.isnan(hpa), np.exp(by_height), hpa)
    values = np.column_stack([hpa, metres, celsius, dewpoint_c, direction_deg, speed_m_s])
    kept = np.flatnonzero(~(np.isnan(hpa) & np.isnan(celsius)))  # not the winds above the top
    return Levels(values[kept], [rows[each][0] for each in kept], warnings)


def _numbers(number: int, line: str) -> list[int]:
    level = _LEVEL.fullmatch(line.rstrip())
    try:
        return [int(cell) for cell in (level.groups() if level else ("",))]
    except ValueError:
        message = "is not an IGRA2 level; keep the file's spacing unchanged"
        raise unreadable(number, message) from None
