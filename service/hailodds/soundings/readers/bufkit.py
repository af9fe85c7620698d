"""BUFKIT: GEMPAK listings, one per valid time, whose levels wrap over several lines.

SNPARM names the columns. A table of surface values, headed STN, follows the last profile.
"""

import re
from collections.abc import Iterator
from functools import partial

from hailodds.errors import InputError
from hailodds.io.rows import Row
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    SPEED_UNITS_M_S,
    Levels,
    Sounding,
    numbered_lines,
    parse_levels,
    parse_position,
    sections,
    unreadable,
)
from hailodds.times import time_in_layout

SIGNATURE = re.compile(r"SNPARM\s*=\s*([A-Z0-9;]{1,2000})", re.IGNORECASE)

_BOUNDARY = re.compile(r"\b(?:STID\s*=|STN\s+YYMMDD|SNPARM\s*=)", re.IGNORECASE)
_STATION = re.compile(r"(?:STID|STNM)\s*=\s*(?!STNM)(\w{1,12})", re.IGNORECASE)
_TIME = re.compile(r"TIME\s*=\s*(\d{6}/\d{4})", re.IGNORECASE)
_POSITION = re.compile(r"SLAT\s*=\s*(\S{1,20})\s+SLON\s*=\s*(\S{1,20})", re.IGNORECASE)
_NEEDED = ("PRES", "HGHT", "TMPC", "DWPC", "DRCT")


def lacks_its_end(text: str) -> bool:
    """GEMPAK's own listings have no forecast hour, STIM, and no table of surface values."""
    upper = text.upper()
    return "STIM" in upper and upper.rfind("YYMMDD") < upper.rfind("STID")


def soundings(text: str) -> Iterator[Sounding]:
    declared = SIGNATURE.search(text)
    names = declared[1].upper().strip(";").split(";") if declared else []
    speed = next((name for name in SPEED_UNITS_M_S if name in names), "SKNT")
    if absent := [name for name in (*_NEEDED, speed) if name not in names]:
        raise InputError(f"SNPARM lacks {', '.join(absent)}")
    for start, line, rest in sections(_BOUNDARY, text):
        if start[0].upper().startswith("STID"):
            section = start[0] + rest
            station, time = _STATION.search(section), _TIME.search(section)
            placed = _POSITION.search(section)
            yield Sounding(
                partial(_levels, section, line, names, speed),
                station[1] if station else None,
                time_in_layout(time[1], "%y%m%d/%H%M") if time else None,
                *(parse_position(placed[1], placed[2]) if placed else (None, None)),
            )


def _levels(section: str, first_line: int, names: list[str], speed: str, limits: Limits) -> Levels:
    wanted = [names.index(name) for name in (*_NEEDED, speed)]
    rows = _rows(section.upper().rstrip(), first_line, names)
    picked = ((line, [cells[column] for column in wanted]) for line, cells in rows)
    return parse_levels(picked, limits, speed_unit_m_s=SPEED_UNITS_M_S[speed])


def _rows(section: str, first_line: int, names: list[str]) -> Iterator[Row]:
    last_line = first_line + section.count("\n")
    widths: list[int] = []  # the headings wrap as the levels do
    level: list[str] = []
    headed = part = began = 0
    for number, line in numbered_lines(section, first_line):
        cells = line.split()
        if not cells or (headed < len(names) and "=" in line):
            continue
        if headed < len(names):
            if cells != names[headed : headed + len(cells)]:
                raise unreadable(number, "expected the column headings that SNPARM names")
            widths.append(len(cells))
            headed += len(cells)
            continue
        if len(cells) != widths[part]:
            if number == last_line and cells[0][0].isalpha():
                break  # the title of the next ensemble member
            if number == last_line and len(cells) < widths[part]:
                break  # which of its values are absent cannot be told, so none is used
            raise unreadable(number, f"expected {widths[part]} values, but found {len(cells)}")
        began = began if level else number
        level += cells
        part = (part + 1) % len(widths)
        if part == 0:
            yield began, level
            level = []
    if level:  # a top level often lacks its last line, which holds the height
        yield began, level + [""] * (len(names) - len(level))
