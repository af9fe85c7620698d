"""A sounding as its file wrote it, in our units but not yet checked."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, quote
from hailodds.geo import DEGREES
from hailodds.io.rows import Row
from hailodds.io.table import MISSING_TEXT
from hailodds.limits import Limits
from hailodds.units import KNOT_M_S

DRY_DEWPOINT_C = -120
EPSILON = 0.62197  # the molar mass of water ÷ that of dry air
MAGNUS_HPA, MAGNUS_SLOPE, MAGNUS_C = 6.112, 17.67, 243.5  # his equation 10


def vapour_hpa(dewpoint_c: Floats | float) -> Floats:
    pressure: Floats = MAGNUS_HPA * np.exp(MAGNUS_SLOPE * dewpoint_c / (dewpoint_c + MAGNUS_C))
    return pressure


def dewpoint_of_vapour(pressure_hpa: Floats) -> Floats:
    exponent = np.log(np.maximum(pressure_hpa, vapour_hpa(DRY_DEWPOINT_C)) / MAGNUS_HPA)
    dewpoint_c: Floats = MAGNUS_C * exponent / (MAGNUS_SLOPE - exponent)
    return dewpoint_c


def dewpoint_of_humidity(temperature_c: Floats, percent: Floats) -> Floats:
    with np.errstate(all="ignore"):  # an impossible temperature is refused later, by its line
        return dewpoint_of_vapour(vapour_hpa(temperature_c) * percent / 100)


COLUMNS = (
    "pressure_hpa",
    "height_m",
    "temperature_c",
    "dewpoint_c",
    "wind_direction_deg",
    "wind_speed_m_s",
)
PRESSURE, HEIGHT, TEMPERATURE, DEWPOINT, DIRECTION, SPEED = range(len(COLUMNS))
SPEED_UNITS_M_S = {"SKNT": KNOT_M_S, "SPED": 1.0}  # by GEMPAK's names, which Wyoming also uses
_Item = TypeVar("_Item")
BLANKS = [*MISSING_TEXT, "none", "m"]
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]{3,6}[!?])[,;\t|]")
_LONGEST_LINE = 2000


class Levels(NamedTuple):
    """`values` has one row per level and one column per name in `COLUMNS`; NaN is missing."""

    values: Floats
    lines: Sequence[int] | None = None
    warnings: Sequence[str] = ()


@dataclass
class Remarks:
    """All that a reader should be told. `notes` repeats those warnings that are mere routine."""

    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, text: str, *, matters: bool) -> None:
        self.warnings.append(text)
        if not matters:
            self.notes.append(text)

    def note(self, text: str) -> None:
        self.add(text, matters=False)


@dataclass(frozen=True)
class Sounding:
    """One profile in a file. It is parsed on demand, so that a bad one spares the others."""

    read: Callable[[Limits], Levels]
    station: str | None = None
    time: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    warnings: Sequence[str] = ()


def levels_from(values: Floats, lines: Sequence[int] | None, *, speed_unit_m_s: float) -> Levels:
    """Blank the sentinels, then convert the wind: afterwards they could not be recognised."""
    sentinel = (values <= -999) | (values == 99999)
    sentinel[:, 2:] |= (values[:, 2:] == 999) | (values[:, 2:] == 9999)
    values = np.where(sentinel, np.nan, values)
    values[:, -1] *= speed_unit_m_s
    return Levels(values, lines)


def direction_and_speed(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    with np.errstate(over="ignore"):
        return np.degrees(np.arctan2(-u, -v)) % 360, np.hypot(u, v)


def limited(items: Iterable[_Item], limits: Limits, limit: str, what: str) -> list[_Item]:
    """List the items, stopping at the first that is past the limit of that name."""
    remaining = iter(items)
    taken = [*islice(remaining, getattr(limits, limit)), *islice(remaining, 1)]
    limits.check(limit, len(taken), what)
    return taken


def sections(marker: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int, str]]:
    """Each match, the number of its line, and the text from its end to the next match."""
    line, counted_to = 1, 0
    for found, following in pairwise(chain(marker.finditer(text), [None])):
        assert found is not None
        line += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        yield found, line, text[found.end() : following.start() if following else None]


def numbered_lines(section: str, first_line: int) -> Iterator[tuple[int, str]]:
    lines = section.split("\n")
    if len(longest := max(lines, key=len)) > _LONGEST_LINE:
        message = f"is longer than the limit of {_LONGEST_LINE:,} characters"
        raise unreadable(first_line + lines.index(longest), message)
    return enumerate(lines, first_line)


def parse_levels(
    rows: Iterable[Row], limits: Limits, *, speed_unit_m_s: float, names: Sequence[str] = COLUMNS
) -> Levels:
    """Read numbered rows of six text cells."""
    taken = limited(rows, limits, "max_levels", "levels")
    try:
        values = np.array([cell for _, cells in taken for cell in cells], dtype=np.float64)
    except ValueError:
        values = np.array([_parse_row(cells, line, names) for line, cells in taken])
    lines = [line for line, _ in taken]
    return levels_from(values.reshape(-1, len(COLUMNS)), lines, speed_unit_m_s=speed_unit_m_s)


def _parse_row(cells: Sequence[str], line: int, names: Sequence[str]) -> list[float]:
    numbers = []
    for column, cell in zip(names, map(str.strip, cells), strict=True):
        try:
            numbers.append(np.nan if cell.lower() in BLANKS else float(cell.replace("−", "-")))
        except ValueError:
            raise unreadable(line, f"{quote(cell)} is not a number", column) from None
    return numbers


def unreadable(line: int, message: str, field: str | None = None) -> InputError:
    return InputError([Problem(message, field, line=line)])


def parse_position(latitude: str, longitude: str) -> tuple[float | None, float | None]:
    """Degrees north, and east from −180 to 180. A placeholder such as −9999 is no position."""
    north, east = _degrees(latitude, "latitude"), _degrees(longitude, "longitude")
    return (None, None) if north == east == 0 else (north, from_greenwich(east))


def _degrees(text: str, name: str) -> float | None:
    least, most = DEGREES[name]
    try:
        degrees = float(text.replace("−", "-"))
    except ValueError:
        return None
    return degrees if least <= degrees <= most else None


def from_greenwich(east: float | None) -> float | None:
    return round(east - 360, 6) if east is not None and east > 180 else east


def is_comment(line: str) -> bool:
    """A spreadsheet's error, such as #N/A, stands for a value."""
    return line.startswith("#") and not _SPREADSHEET_ERROR.match(line)
