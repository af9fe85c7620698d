"""The University of Wyoming's fixed-width table, alone or inside its saved HTML page.

A missing value is blank, so cells are found by position: each ends where its heading ends.
The row of units gives the wind's; without that row, SKNT is knots and SPED is m/s.
"""

import re
from collections.abc import Iterator
from functools import partial

from hailodds.io.rows import Row
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    SPEED_UNITS_M_S,
    Levels,
    Sounding,
    numbered_lines,
    parse_levels,
    parse_position,
    unreadable,
)
from hailodds.times import time_in_layout
from hailodds.units import KNOT_M_S

SIGNATURE = re.compile(r"PRES[^\S\n]+HGHT[^\S\n]+TEMP[^\S\n]+DWPT", re.IGNORECASE)

_TITLES = (
    (
        re.compile(r"\b(\d{5}) (?:([A-Z]{3,4}) )?.{0,60}?at (\d\dZ \d\d \w{3} \d{4})"),
        "%HZ %d %b %Y",
    ),
    (re.compile(r"Station (\w{1,12}) ()at (\d\d UTC \d\d \w{3} \d{4})"), "%H UTC %d %b %Y"),
)
_TITLE_CHARACTERS = 2000
_END = re.compile(
    r"</|<h\d|^.{0,80}?(?:Station|Observations|Description|```)", re.IGNORECASE | re.MULTILINE
)
_POSITION = re.compile(
    r"latitude:\s*([-−+.\d]{1,20})[^:]{0,40}?longitude:\s*([-−+.\d]{1,20})", re.IGNORECASE
)
_WORD = re.compile(r"\S+")
_STATED_UNIT = re.compile(r"^\s*(?:hPa|mb)\s.*?\b(?:(m/s)|knots?|kts?)\b", re.I | re.M)
_NEEDED = ("PRES", "HGHT", "TEMP", "DWPT", "DRCT")


def lacks_its_end(text: str) -> bool:
    upper = text.upper()
    return upper.rfind("</PRE") < upper.rfind("<PRE")


def soundings(text: str) -> Iterator[Sounding]:
    line, previous = 1, 0
    position_follows = True
    for count, header in enumerate(SIGNATURE.finditer(text)):
        start = text.rfind("\n", previous, header.start()) + 1 or previous
        following = SIGNATURE.search(text, header.end())
        end = following.start() if following else len(text)
        closing = _END.search(text, header.end(), end)
        section = text[start : closing.start() if closing else end]
        line += text.count("\n", previous, header.start())
        above = text[max(previous, start - _TITLE_CHARACTERS) : start].replace("\xa0", " ")
        if not count:
            # The older pages give the position under each table, and the newer ones above it.
            position_follows = not _POSITION.search(above)
        placed = (
            _POSITION.search(text, header.end(), end)
            if position_follows
            else _POSITION.search(above)
        )
        previous = header.start()
        station = time = None
        for pattern, layout in _TITLES:
            for title in pattern.finditer(above):
                station, time = title[2] or title[1], time_in_layout(title[3], layout)
        position = parse_position(placed[1], placed[2]) if placed else (None, None)
        yield Sounding(partial(_levels, section, line), station, time, *position)


def _levels(section: str, first_line: int, limits: Limits) -> Levels:
    lines = numbered_lines(section, first_line)
    _, header = next(lines)
    headings = header.upper().split()
    speed = next((name for name in SPEED_UNITS_M_S if name in headings), None)
    if speed is None or not set(_NEEDED) <= set(headings):
        raise unreadable(first_line, f"expected the columns {' '.join(_NEEDED)} and SKNT or SPED")
    unit_m_s = SPEED_UNITS_M_S[speed]
    if stated := _STATED_UNIT.search(section, 0, 3 * len(header)):
        unit_m_s = 1.0 if stated[1] else KNOT_M_S
    wanted = [headings.index(name) for name in (*_NEEDED, speed)]
    rows = ((line, [cells[column] for column in wanted]) for line, cells in _rows(header, lines))
    return parse_levels(rows, limits, speed_unit_m_s=unit_m_s)


def _rows(header: str, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    ends = [word.end() for word in _WORD.finditer(header)]
    for number, line in lines:
        cells = line.split()
        if not line.strip().strip("- ") or cells[0].lower() in ("hpa", "mb"):
            continue
        if len(cells) == len(ends):
            yield number, cells
        elif line.count("\t") == header.count("\t") == len(ends) - 1:  # pasted from a spreadsheet
            yield number, line.split("\t")
        else:
            placed = {word.end(): word[0] for word in _WORD.finditer(line)}
            if not placed.keys() <= set(ends):
                raise unreadable(
                    number,
                    "its values do not line up with the headings, so the blank ones are unknown; "
                    "save the table with its spacing unchanged",
                )
            yield number, [placed.get(end, "") for end in ends]
