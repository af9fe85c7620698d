"""The units that callers may use, and conversion between them."""

from typing import Literal, NamedTuple

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing, quote


class _Unit(NamedTuple):
    """A value in this unit, times `scale` plus `offset`, is in the `base` unit."""

    base: str
    scale: float
    offset: float = 0.0


Display = Literal["metric", "us"]  # mm and m/s, or inches and knots

KNOT_M_S = 1852 / 3600
INCH_MM = 25.4
ZERO_CELSIUS_K = 273.15
SIGNIFICANT_SIZE_MM = 2 * INCH_MM

_SPELLINGS = {
    ("m/s", "mps", "ms-1", "m s-1"): _Unit("m/s", 1),
    ("kt", "kts", "kn", "knot", "knots"): _Unit("m/s", KNOT_M_S),
    ("km/h", "kmh", "kph"): _Unit("m/s", 1 / 3.6),
    ("mph",): _Unit("m/s", 0.44704),
    ("°c", "c", "degc", "celsius"): _Unit("°C", 1),
    ("k", "kelvin"): _Unit("°C", 1, -ZERO_CELSIUS_K),
    ("°f", "f", "degf", "fahrenheit"): _Unit("°C", 5 / 9, -32 * 5 / 9),
    ("mm",): _Unit("mm", 1),
    ("cm",): _Unit("mm", 10),
    ("in", "inch", "inches"): _Unit("mm", INCH_MM),
    ("m",): _Unit("mm", 1e3),
    ("km",): _Unit("mm", 1e6),
    ("ft", "feet"): _Unit("mm", 12 * INCH_MM),
    ("fraction", "1"): _Unit("fraction", 1),
    ("percent", "%"): _Unit("fraction", 0.01),
    ("g/kg",): _Unit("g/kg", 1),
    ("kg/kg",): _Unit("g/kg", 1e3),
    ("k/km", "c/km", "°c/km"): _Unit("K/km", 1),
    ("m²/s²", "m2/s2", "m^2/s^2", "j/kg"): _Unit("J/kg", 1),
}
_UNITS = {spelling: unit for spellings, unit in _SPELLINGS.items() for spelling in spellings}


def base_unit(name: str) -> str | None:
    """The standard unit of the same quantity (mm for inches), or None for an unknown unit."""
    unit = _UNITS.get(name.strip().lower())
    return unit.base if unit else None


def is_percent(name: str | None) -> bool:
    return name is not None and _UNITS.get(name.strip().lower()) == _UNITS["percent"]


def convert(values: Floats, *, given: str, wanted: str | None, field: str) -> Floats:
    """Convert the values of `field` from the unit they were given in."""
    if given == wanted:
        return values
    source = _UNITS.get(given.strip().lower())
    target = _UNITS.get((wanted or "").lower())
    if source is None or target is None or source.base != target.base:
        fitting = [
            names[0] for names, unit in _SPELLINGS.items() if target and unit.base == target.base
        ]
        advice = f"use one of {listing(fitting)}" if fitting else "it has no other unit"
        raise InputError(f"{field} cannot be given in {quote(given)}; {advice}", "units")
    return (values * source.scale + source.offset - target.offset) / target.scale
