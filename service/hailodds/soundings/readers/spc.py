"""SPC and SHARPpy text: a %TITLE%, then comma-separated levels from %RAW% to %END%, in knots."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from hailodds.arrays import Floats
from hailodds.io.rows import Row
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    COLUMNS,
    Levels,
    Sounding,
    is_comment,
    levels_from,
    numbered_lines,
    parse_levels,
    parse_position,
    sections,
    unreadable,
)
from hailodds.times import time_in_layout
from hailodds.units import KNOT_M_S

SIGNATURE = re.compile(r"%RAW%", re.IGNORECASE)

_MARKER = re.compile(r"%(TITLE|RAW|END)%", re.IGNORECASE)
_TITLE = re.compile(r"(?:^|\s)(?:([\w#]{1,12})[^\S\n]+)?(\d{6}/\d{4})")
_DEGREES = r"([-−+]?\d{1,4}(?:\.\d+)?)"
_POSITION = re.compile(rf"(?<!\S){_DEGREES} *[,;] *{_DEGREES}(?!\S)")
_HEADINGS = ("LEVEL", "HGHT", "TEMP", "DWPT", "WDIR", "WSPD")
_WIDTHS = (6, 7, 8)  # model soundings add vertical motion
_TITLE_CHARACTERS = 2000


def lacks_its_end(text: str) -> bool:
    upper = text.upper()
    return upper.rfind("%END%") < max(upper.rfind("%RAW%"), upper.rfind("%TITLE%"))


def soundings(text: str) -> Iterator[Sounding]:
    title = ""
    for marker, line, section in sections(_MARKER, text):
        if marker[1].upper() == "TITLE":
            title = section[:_TITLE_CHARACTERS].upper()
        elif marker[1].upper() == "RAW":
            named = _TITLE.search(title)
            placed = _POSITION.search(title)
            yield Sounding(
                partial(_levels, section, line, title),
                named[1] if named else None,
                time_in_layout(named[2], "%y%m%d/%H%M") if named else None,
                *(parse_position(placed[1], placed[2]) if placed else (None, None)),
            )
            title = ""


def _levels(section: str, first_line: int, title: str, limits: Limits) -> Levels:
    headings = tuple(word for word in title.split() if word in _HEADINGS)
    if len(headings) == len(_HEADINGS) and headings != _HEADINGS:
        raise unreadable(first_line, f"the columns must be in the order {' '.join(_HEADINGS)}")
    if (values := _if_regular(section, limits)) is None:
        return parse_levels(_rows(section, first_line), limits, speed_unit_m_s=KNOT_M_S)
    lines = range(first_line + 1, first_line + 1 + len(values))
    return levels_from(values[:, : len(COLUMNS)], lines, speed_unit_m_s=KNOT_M_S)


def _if_regular(section: str, limits: Limits) -> Floats | None:
    """Most files have only numbers, a level to a line. numpy reads those much faster."""
    if not section.startswith("\n") or not 0 < section.count(",") <= 5 * limits.max_levels:
        return None
    lines = section.rstrip().split("\n")[1:]
    try:
        values = np.loadtxt(lines, delimiter=",", comments=None, ndmin=2)
    except ValueError:
        return None
    return values if len(values) == len(lines) and values.shape[1] in _WIDTHS else None


def _rows(section: str, first_line: int) -> Iterator[Row]:
    needed, width = len(COLUMNS), 0
    for number, line in numbered_lines(section, first_line):
        line = line.strip()
        if not line or line[0] == "%" or is_comment(line):
            continue
        cells = line.split(",") if "," in line else line.split()
        if len(cells) != width:
            cells = cells if cells[-1] or len(cells) <= needed else cells[:-1]
            width = width or (len(cells) if len(cells) in _WIDTHS else needed)
            # A stray or decimal comma would shift every column after it.
            if len(cells) != width:
                raise unreadable(number, f"expected {width} values, but found {len(cells)}")
        yield number, cells[:needed]
