"""Any delimited table of levels, such as Wyoming's CSV or Vaisala's MW41 export."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, quote
from hailodds.io.csv import read_below
from hailodds.io.read import joined
from hailodds.io.rows import Candidate, separator_of, split_rows
from hailodds.io.table import Table, plain_heading
from hailodds.io.table_times import zone_heading
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    BLANKS,
    COLUMNS,
    DEWPOINT,
    DIRECTION,
    PRESSURE,
    TEMPERATURE,
    Levels,
    Sounding,
    dewpoint_of_humidity,
    direction_and_speed,
    is_comment,
    levels_from,
    limited,
    numbered_lines,
    parse_position,
    unreadable,
)
from hailodds.times import TIME_ADVICE, excel_time, is_clock, parse_time, utc_time
from hailodds.units import KNOT_M_S, Conversion, conversion, spellings

_NOT_SPELLING = re.compile(r"[^a-z0-9%]")


def spelled(text: str) -> str:
    """Names and units are compared in lower case, with nothing but letters, digits and %."""
    return _NOT_SPELLING.sub("", text.lower())


class Heading(NamedTuple):
    quantity: str
    unit: Conversion | None


class Column(NamedTuple):
    place: int
    name: str
    quantity: str
    unit: Conversion | None

    def converted(self, values: Floats) -> Floats:
        """With no unit stated, pascals and kelvin are told by their size."""
        unit = self.unit
        if unit is None:
            least, large = _UNMISTAKABLE.get(self.quantity, (np.inf, Conversion()))
            unit = (
                large
                if np.count_nonzero(values > least) > np.count_nonzero(values <= least)
                else Conversion()
            )
        with np.errstate(over="ignore"):
            return unit.apply(values)


def _units(ours: str, *others: str) -> dict[str, Conversion]:
    return {
        spelled(spelling): found
        for unit in (ours, *others)
        for spelling in spellings(unit)
        if (found := conversion(unit, ours))
    }


_PRESSURES = _units("hPa", "Pa", "kPa")
_HEIGHTS = _units("m", "km", "ft")
_TEMPERATURES = _units("°C", "K", "°F")
_SPEEDS = _units("m/s", "kt", "km/h", "mph")
_DEGREES = dict.fromkeys(("deg", "degree", "degrees"), Conversion())

_QUANTITIES = {
    "pressure": ("p pres press prs pressure airpressure", _PRESSURES),
    "height": (
        "geopotentialheight z hght hgt gph height heightmsl heightagl alt altitude",
        _HEIGHTS,
    ),
    "temperature": ("t temp temperature airtemperature", _TEMPERATURES),
    "dewpoint": ("td dwpt dewp dewpt dewpoint dewpointtemperature", _TEMPERATURES),
    "humidity": ("rh relh humidity relativehumidity", _units("percent")),
    "direction": ("dir drct wdir wd direction winddir winddirection windfromdirection", _DEGREES),
    "speed": ("spd wspd ws speed windspd windspeed", _SPEEDS),
    "u": ("u uwind windu uwnd eastwardwind", _SPEEDS),
    "v": ("v vwind windv vwnd northwardwind", _SPEEDS),
    "latitude": ("lat latitude", _DEGREES),
    "longitude": ("lon long longitude", _DEGREES),
    "time": ("time datetime validtime", {"utc": Conversion()}),
    "station": ("station stid", {}),
}
_HEADINGS = {
    name + spelling: Heading(quantity, unit)
    for quantity, (names, units) in _QUANTITIES.items()
    for name in names.split()
    for spelling, unit in {"": None, **units}.items()
} | {  # GEMPAK's names, which settle the unit
    "tmpc": Heading("temperature", Conversion()),
    "dwpc": Heading("dewpoint", Conversion()),
    "sknt": Heading("speed", Conversion(KNOT_M_S)),
    "sped": Heading("speed", Conversion()),
}
_UNMISTAKABLE = {
    "pressure": (1100, _PRESSURES["pa"]),
    **dict.fromkeys(("temperature", "dewpoint"), (100, _TEMPERATURES["k"])),
}
_EXAMPLES = dict(
    zip(
        ("pressure", "height", "temperature", "dewpoint", "direction", "speed"),
        COLUMNS,
        strict=True,
    )
)
_SOUNDERPY = {"p", "z", "t", "td", "u", "v"}


def heading_of(text: str) -> Heading | None:
    """Vaisala puts `Filtered` before each quantity that is fit for use."""
    return _HEADINGS.get(spelled(text).removeprefix("filtered"))


def unit_of(quantity: str, text: str) -> Conversion | None:
    return _QUANTITIES[quantity][1].get(spelled(text))


def find_columns(
    headings: Sequence[str], units: Sequence[str] | None, line: int
) -> tuple[list[Column], list[str]]:
    """The six columns that stand for `COLUMNS`, and warnings. `units` is a row under the header."""
    if units and (len(units) < len(headings) or "".join(units[len(headings) :]).strip()):
        raise unreadable(line, "the row of units under it must have one for each heading")
    found: dict[str, list[Column]] = {}
    for place, text in enumerate(headings):
        if heading := heading_of(text):
            name = _EXAMPLES.get(heading.quantity, heading.quantity)
            found.setdefault(heading.quantity, []).append(Column(place, name, *heading))
    moisture = "humidity" if "humidity" in found and "dewpoint" not in found else "dewpoint"
    by_components = {"u", "v"} <= found.keys() and not {"direction", "speed"} <= found.keys()
    wind = ("u", "v") if by_components else ("direction", "speed")
    columns = [
        _the_one(quantity, found.get(quantity, []), headings, line)
        for quantity in ("pressure", "height", "temperature", moisture, *wind)
    ]
    if units:
        columns = [_with_unit(column, units[column.place], line) for column in columns]
    unitless = [each for each in columns if each.quantity in ("speed", "u", "v") and not each.unit]
    if not unitless:
        return columns, []
    if len(unitless) == 2 and {spelled(headings[each.place]) for each in columns} == _SOUNDERPY:
        in_knots = [each._replace(unit=_SPEEDS["kt"]) for each in unitless]
        return [*columns[:-2], *in_knots], [
            "took u and v as knots, as SounderPy writes them; if they are in m/s, "
            "name them u_m_s and v_m_s"
        ]
    written = headings[unitless[0].place].strip()
    raise unreadable(
        line,
        f"{quote(written)} could be in knots or m/s; "
        f"name it {quote(written + '_kt')} or {quote(written + '_m_s')}",
    )


def _the_one(quantity: str, named: list[Column], headings: Sequence[str], line: int) -> Column:
    if not named:
        example = quote(_EXAMPLES[quantity])
        raise unreadable(
            line, f"no heading names the {quantity} in a known unit, as {example} does"
        )
    stated = [each for each in named if each.unit]
    distinct = {spelled(headings[each.place]) for each in stated}
    if len(named) > 1 and (not stated or len(distinct) < len(stated)):
        both = " and ".join(quote(headings[each.place]) for each in named[:2])
        raise unreadable(line, f"{both} could each be the {quantity}; keep one")
    return (stated or named)[0]


def _with_unit(column: Column, written: str, line: int) -> Column:
    if not spelled(written):
        return column
    if unit := unit_of(column.quantity, written):
        return column._replace(unit=unit)
    raise unreadable(line, f"{quote(written)} is not a known unit of {column.quantity}")


_SHORTEST_DATE = len("1/1/23")
_LABELS = {"latitude", "longitude", "time", "station"}
_TELLING_QUANTITIES = 4
_LINES_ABOVE, _TOP_CHARACTERS, _HEADER_CHARACTERS = 200, 2**16, 2000
_SAME_HEADER_CHARACTERS, _STATION_CHARACTERS = 12, 40
_ANOTHER_SOUNDING_HPA = 300
_LINE = re.compile(r"\S.*")
_DEFAULT_LIMITS = Limits.model_construct()


def header_in(text: str) -> re.Match[str] | None:
    """The first line that names several of a sounding's quantities."""
    for line in islice(_LINE.finditer(text, 0, _TOP_CHARACTERS), _LINES_ABOVE):
        named = {found.quantity for found in map(heading_of, headings_of(line[0])) if found}
        if len(named - _LABELS) >= _TELLING_QUANTITIES:
            return line
    return None


def headings_of(line: str) -> list[str]:
    line = line[:_HEADER_CHARACTERS].removeprefix("#")
    try:
        return next(split_rows([line], separator_of(line), first_line=1), (1, []))[1]
    except InputError:
        return []


def soundings(text: str) -> Iterator[Sounding]:
    """A header that comes again, as where files were joined, starts another profile."""
    if not (header := header_in(text)):
        return
    mark = header[0][:_SAME_HEADER_CHARACTERS]
    start, line, counted_to = text.rfind("\n", 0, header.start()) + 1, 1, 0
    while start < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        again = text.find(mark, text.find("\n", start) + 1 or len(text))
        end = len(text) if again < 0 else text.rfind("\n", start, again) + 1
        yield _labelled(text[start:end], line)
        start = end


def _table(
    section: str, first_line: int, limits: Limits, *, most_lines: int | None = None
) -> tuple[Table, list[str] | None]:
    """The levels, and the row of units that may stand between them and the header."""
    (_, header), *below = numbered_lines(section, first_line)
    headings, separator = headings_of(header), separator_of(header)
    lines = ["\n" if _is_comment_or_rule(line) else f"{line}\n" for _, line in below]
    rows = split_rows(lines, separator, first_line=first_line + 1)
    filled = limited(islice(rows, most_lines), limits, "max_levels", "levels")
    units = filled[0][1] if filled and _holds_units(filled[0][1], headings) else None
    if units:
        lines[filled.pop(0)[0] - first_line - 1] = "\n"
    if not filled:
        raise unreadable(first_line, "is a header with no levels under it")
    width = max(len(filled[0][1]), len(headings))
    for line, cells in filled:
        if len(cells) > width:  # a stray separator, which an empty last column would hide
            raise unreadable(line, f"expected {width} values, but found {len(cells)}")
    if _is_vaisala(headings):  # whose rows run on past their headings
        headings += ["?"] * (width - len(headings))
    row = Candidate(first_line, headings, separator=separator)
    lines = lines[: filled[-1][0] - first_line]
    return joined(list(read_below(row, lines, io.StringIO(), limits))), units


def _is_comment_or_rule(line: str) -> bool:
    return is_comment(line) or not line.strip("-=|:+ ")


def _is_vaisala(headings: Sequence[str]) -> bool:
    return any(spelled(each).startswith("filteredpressure") for each in headings)


def _holds_units(cells: list[str], headings: list[str]) -> bool:
    named = zip(map(heading_of, headings), cells, strict=False)
    return any(heading and unit_of(heading.quantity, cell) for heading, cell in named) and not any(
        cell.strip().lstrip("-")[:1].isdigit() for cell in cells
    )


def _labelled(section: str, first_line: int) -> Sounding:
    """The station, time and position are those of the first level."""
    read = partial(_levels, section, first_line)
    try:
        table, _ = _table(section, first_line, _DEFAULT_LIMITS, most_lines=2)
    except InputError:
        return Sounding(read)  # if it matters, reading the levels will say what is wrong
    cells = zip(map(heading_of, table.headings), table.frame.row(0), strict=True)
    first = {heading.quantity: cell.strip() for heading, cell in cells if heading and cell}
    time, warnings = _launch(table, first.get("time", ""))
    written = {name: first.get(name, "") for name in ("latitude", "longitude")}
    position = parse_position(*(each.replace(",", ".") for each in written.values()))
    warnings += [
        f"left out the {name}, because {quote(text)} is not a number of degrees"
        for (name, text), degrees in zip(written.items(), position, strict=True)
        if text.strip("0.,") and degrees is None
    ]
    station = first.get("station", "")[:_STATION_CHARACTERS] or None
    return Sounding(read, station, time, *position, warnings)


def _launch(table: Table, written: str) -> tuple[datetime | None, list[str]]:
    """A short entry with no date beside it is only the time elapsed."""
    row = dict(zip(map(plain_heading, table.headings), table.frame.row(0), strict=True))
    written, day, zone = written.strip("[]"), row.get("date"), row.get(zone_heading(table) or "")
    written, day = (str(excel_time(cell or "") or cell or "") for cell in (written, day))
    if day and len(written) > 2 and is_clock(written):
        written = f"{day.removesuffix(' 00:00:00')} {written}"
    elif day and len(written) < _SHORTEST_DATE:
        written = day
    if zone and isinstance(time := parse_time(written), datetime) and not time.tzinfo:
        written += f" {zone}"
    if time := utc_time(written):
        return time.replace(microsecond=0), []
    if len(written) < _SHORTEST_DATE:
        return None, []
    return None, [f"left out the time: {quote(written)} {TIME_ADVICE}"]


def _levels(section: str, first_line: int, limits: Limits) -> Levels:
    table, units = _table(section, first_line, limits)
    assert table.lines is not None
    columns, warnings = find_columns(table.headings, units, first_line)
    written = levels_from(_numbers(table, columns), None, speed_unit_m_s=1).values
    values = _in_our_units(written, columns)
    _refuse_a_second_sounding(values[:, PRESSURE], table)
    if _is_vaisala(table.headings) and not np.isnan(values[:, PRESSURE]).all():
        values = values[: np.nanargmin(values[:, PRESSURE]) + 1]  # not the fall after the burst
    return Levels(values, table.lines.tolist(), warnings)


def _numbers(table: Table, columns: Sequence[Column]) -> Floats:
    """Unlike other tables, soundings write M for missing, and may mark thousands."""
    thousands = rf"(\d)[{'.' if table.decimal_comma else ','}\s'](\d{{3}})\b"
    cells = (pl.nth(each.place).alias(each.name) for each in columns)
    frame = table.frame.select(
        pl.when(~each.str.strip_chars().str.to_lowercase().is_in(BLANKS)).then(
            each.str.replace_all(thousands, "$1$2")
        )
        for each in cells
    )
    names = frame.columns
    return replace(table, frame=frame, headings=names).numbers(names, percent=["humidity"])


def _in_our_units(values: Floats, columns: Sequence[Column]) -> Floats:
    values = np.column_stack(
        [each.converted(series) for each, series in zip(columns, values.T, strict=True)]
    )
    if columns[DEWPOINT].quantity == "humidity":
        percent = values[:, DEWPOINT]
        if not (percent > 2).any() or ((percent < 0) | (percent > 110)).any():
            raise InputError("must be in per cent, from 0 to 100", columns[DEWPOINT].name)
        values[:, DEWPOINT] = dewpoint_of_humidity(values[:, TEMPERATURE], percent)
    if columns[DIRECTION].quantity == "u":
        values[:, DIRECTION:] = np.transpose(direction_and_speed(*values[:, DIRECTION:].T))
    return values


def _refuse_a_second_sounding(pressure_hpa: Floats, table: Table) -> None:
    """Sorted into one, two soundings' levels would make a plausible profile."""
    labels = [
        column
        for column, found in zip(table.frame, map(heading_of, table.headings), strict=True)
        if found and found.quantity in ("time", "station")
    ]
    with np.errstate(invalid="ignore"):
        leaps = np.flatnonzero(np.abs(np.diff(pressure_hpa)) > _ANOTHER_SOUNDING_HPA)
    for row in leaps.tolist():
        if any(column[row] != column[row + 1] for column in labels):
            message = "starts another sounding; repeat the header above each one"
            with table.located():
                raise InputError([Problem(message, index=row + 1)])
