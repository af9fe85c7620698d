"""The University of Wyoming's CSV. Each heading ends with its unit, as in `wind speed_m/s`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from hailodds.core.delimited import Row, separator_of, split_rows
from hailodds.core.errors import InputError, quote
from hailodds.core.limits import Limits
from hailodds.core.units import KNOT_M_S
from hailodds.soundings.levels import (
    Levels,
    Sounding,
    numbered_lines,
    parse_levels,
    parse_position,
    unreadable,
)

SIGNATURE = re.compile(r"geopotential[ _\xa0]height[ _\xa0(]+m", re.IGNORECASE)

_NEEDED = (
    "pressure_hPa",
    "geopotential height_m",
    "temperature_C",
    "dew point temperature_C",
    "wind direction_degree",
)
_TOP_CHARACTERS = 2000
_SPEED_UNITS_M_S = {"wind speed_m/s": 1.0, "wind speed_knot": KNOT_M_S, "wind speed_kt": KNOT_M_S}


def soundings(text: str) -> Iterator[Sounding]:
    line, previous = 1, 0
    for header in SIGNATURE.finditer(text):
        start = text.rfind("\n", previous, header.start()) + 1 or previous
        following = SIGNATURE.search(text, header.end())
        end = text.rfind("\n", header.end(), following.start()) if following else len(text)
        line += text.count("\n", previous, header.start())
        previous = header.start()
        section = text[start : max(end, header.end())]
        time, warnings = _launch(section)
        yield Sounding(partial(_levels, section, line), None, time, *_position(section), warnings)


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def _table(section: str, first_line: int) -> tuple[list[str], Iterator[Row]]:
    lines = [line for _, line in numbered_lines(section, first_line)]
    rows = split_rows(lines, separator_of(lines[0]), first_line=first_line)
    _, header = next(rows, (first_line, []))
    return list(map(_letters, header)), rows


def _launch(section: str) -> tuple[datetime | None, list[str]]:
    """The first level's time, or a warning. A spreadsheet's 05/06/2023 could be either month."""
    try:
        headings, rows = _table(section[:_TOP_CHARACTERS], 1)
        written = dict(zip(headings, next(rows)[1], strict=False))["time"].strip()
    except (InputError, StopIteration, KeyError):
        return None, []  # if it matters, reading the levels will say what is wrong
    try:
        time = datetime.fromisoformat(written.replace("/", "-"))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC), []
    except (ValueError, OverflowError):
        return None, [f"left out the time, because {quote(written)} is not year-month-day"]


def _position(section: str) -> tuple[float, float] | tuple[None, None]:
    try:
        headings, rows = _table(section[:_TOP_CHARACTERS], 1)
        first = dict(zip(headings, next(rows)[1], strict=False))
        return parse_position(
            *(first[name].replace(",", ".") for name in ("latitude", "longitude"))
        )
    except (InputError, StopIteration, KeyError):
        return None, None


def _levels(section: str, first_line: int, limits: Limits) -> Levels:
    headings, rows = _table(section, first_line)
    speed = next(
        (name for name in _SPEED_UNITS_M_S if _letters(name) in headings), "wind speed_m/s"
    )
    for name in (*_NEEDED, speed):
        if headings.count(_letters(name)) != 1:
            raise unreadable(first_line, f"there must be one column named {quote(name)}")
    wanted = [headings.index(_letters(name)) for name in (*_NEEDED, speed)]

    def picked() -> Iterator[Row]:
        for number, cells in rows:
            if len(cells) != len(headings):
                raise unreadable(number, f"expected {len(headings)} values, but found {len(cells)}")
            # With a thousands mark read as a decimal, pressures and heights no longer agree.
            yield number, [cells[column].replace(",", ".") for column in wanted]

    return parse_levels(picked(), limits, speed_unit_m_s=_SPEED_UNITS_M_S[speed])
