"""What a column of a table of levels holds, and in which unit, as its heading tells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import quote
from hailodds.core.units import KNOT_M_S, ZERO_CELSIUS_K
from hailodds.soundings.levels import COLUMNS, unreadable


class Unit(NamedTuple):
    """A value, times `scale` plus `offset`, is in our own unit."""

    scale: float = 1.0
    offset: float = 0.0


class Heading(NamedTuple):
    quantity: str
    unit: Unit | None


class Column(NamedTuple):
    place: int
    name: str
    quantity: str
    unit: Unit | None

    def converted(self, values: Floats) -> Floats:
        """With no unit stated, pascals and kelvin are told by their size."""
        unit = self.unit
        if unit is None:
            least, large = _UNMISTAKABLE.get(self.quantity, (np.inf, Unit()))
            unit = (
                large
                if np.count_nonzero(values > least) > np.count_nonzero(values <= least)
                else Unit()
            )
        with np.errstate(over="ignore"):
            return values * unit.scale + unit.offset


def _each(spellings: dict[str, Unit]) -> dict[str, Unit]:
    return {name: unit for names, unit in spellings.items() for name in names.split()}


_PRESSURES = _each({"hpa mb mbar": Unit(), "pa": Unit(0.01), "kpa": Unit(10)})
_HEIGHTS = _each({"m gpm meters metres": Unit(), "km": Unit(1000), "ft feet": Unit(0.3048)})
_TEMPERATURES = _each(
    {
        "c degc celsius": Unit(),
        "k degk kelvin": Unit(1, -ZERO_CELSIUS_K),
        "f degf fahrenheit": Unit(5 / 9, -32 * 5 / 9),
    }
)
_SPEEDS = _each(
    {
        "ms ms1 mps": Unit(),
        "kt kts kn knot knots": Unit(KNOT_M_S),
        "kmh kph": Unit(1 / 3.6),
        "mph": Unit(0.44704),
    }
)
_DEGREES = _each({"deg degree degrees": Unit()})

# Names and units are spelled in lower case, with nothing but letters, digits and %.
_QUANTITIES = {
    "pressure": ("p pres press prs pressure airpressure", _PRESSURES),
    "height": (
        "geopotentialheight z hght hgt gph height heightmsl heightagl alt altitude",
        _HEIGHTS,
    ),
    "temperature": ("t temp temperature airtemperature", _TEMPERATURES),
    "dewpoint": ("td dwpt dewp dewpt dewpoint dewpointtemperature", _TEMPERATURES),
    "humidity": ("rh relh humidity relativehumidity", _each({"% percent pct": Unit()})),
    "direction": ("dir drct wdir wd direction winddir winddirection windfromdirection", _DEGREES),
    "speed": ("spd wspd ws speed windspd windspeed", _SPEEDS),
    "u": ("u uwind windu uwnd eastwardwind", _SPEEDS),
    "v": ("v vwind windv vwnd northwardwind", _SPEEDS),
    "latitude": ("lat latitude", _DEGREES),
    "longitude": ("lon long longitude", _DEGREES),
    "time": ("time datetime validtime", _each({"utc": Unit()})),
    "station": ("station stid", {}),
}
_HEADINGS = {
    name + spelling: Heading(quantity, unit)
    for quantity, (names, units) in _QUANTITIES.items()
    for name in names.split()
    for spelling, unit in {"": None, **units}.items()
} | {  # GEMPAK's names, which settle the unit
    "tmpc": Heading("temperature", Unit()),
    "dwpc": Heading("dewpoint", Unit()),
    "sknt": Heading("speed", Unit(KNOT_M_S)),
    "sped": Heading("speed", Unit()),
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
_NOT_SPELLING = re.compile(r"[^a-z0-9%]")


def spelled(text: str) -> str:
    return _NOT_SPELLING.sub("", text.lower())


def heading_of(text: str) -> Heading | None:
    """Vaisala puts `Filtered` before each quantity that is fit for use."""
    return _HEADINGS.get(spelled(text).removeprefix("filtered"))


def unit_of(quantity: str, text: str) -> Unit | None:
    return _QUANTITIES[quantity][1].get(spelled(text))


def find_columns(
    headings: Sequence[str], units: Sequence[str] | None, line: int
) -> tuple[list[Column], list[str]]:
    """The six columns that stand for `COLUMNS`, and warnings. `units` is a row under the header."""
    if units and len(units) != len(headings):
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
    spellings = {spelled(headings[each.place]) for each in stated}
    if len(named) > 1 and (not stated or len(spellings) < len(stated)):
        both = " and ".join(quote(headings[each.place]) for each in named[:2])
        raise unreadable(line, f"{both} could each be the {quantity}; keep one")
    return (stated or named)[0]


def _with_unit(column: Column, written: str, line: int) -> Column:
    if not spelled(written):
        return column
    if unit := unit_of(column.quantity, written):
        return column._replace(unit=unit)
    raise unreadable(line, f"{quote(written)} is not a known unit of {column.quantity}")
