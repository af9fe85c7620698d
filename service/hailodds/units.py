"""The units that callers and their files may use, and conversion between them."""

import re
from typing import Literal, NamedTuple

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing, quote

Display = Literal["metric", "us"]  # mm and m/s, or inches and knots

KNOT_M_S = 1852 / 3600
INCH_MM = 25.4
ZERO_CELSIUS_K = 273.15
SEVERE_SIZE_MM = INCH_MM
SIGNIFICANT_SIZE_MM = 2 * INCH_MM


class Conversion(NamedTuple):
    """A value, times `scale` plus `offset`, is in the unit that is wanted."""

    scale: float = 1.0
    offset: float = 0.0

    def apply(self, values: Floats) -> Floats:
        return values * self.scale + self.offset


class _Unit(NamedTuple):
    """A value in this unit, times `scale` plus `offset`, is in the `base` unit."""

    spellings: str  # the usual one first
    base: str
    scale: float = 1.0
    offset: float = 0.0


_TABLE = [
    _Unit("m/s mps ms-1 m/sec meter/second meters/second", "m/s"),
    _Unit("kt kts kn knot knots", "m/s", KNOT_M_S),
    _Unit("km/h kmh kph", "m/s", 1 / 3.6),
    _Unit("mph", "m/s", 0.44704),
    _Unit("°C degC celsius degree_C degrees_C degree_Celsius degrees_Celsius", "°C"),
    _Unit("K degK kelvin degree_K degrees_K", "°C", 1, -ZERO_CELSIUS_K),
    _Unit("°F degF fahrenheit", "°C", 5 / 9, -32 * 5 / 9),
    _Unit("mm", "mm"),
    _Unit("cm", "mm", 10),
    _Unit("in inch inches", "mm", INCH_MM),
    _Unit("m gpm meter meters metre metres", "mm", 1e3),
    _Unit("dam", "mm", 1e4),
    _Unit("km", "mm", 1e6),
    _Unit("ft feet", "mm", 304.8),
    _Unit("hPa hectopascal hectopascals mb mbar millibar millibars", "hPa"),
    _Unit("Pa pascal pascals", "hPa", 0.01),
    _Unit("kPa", "hPa", 10),
    _Unit("fraction 1 0-1 dimensionless", "fraction"),
    _Unit("percent % pct", "fraction", 0.01),
    _Unit("g/kg gkg-1", "g/kg"),
    _Unit("kg/kg kgkg-1 g/g", "g/kg", 1e3),
    _Unit("K/km °C/km", "K/km"),
    _Unit("m²/s² m2/s2 m2s-2 J/kg Jkg-1", "J/kg"),
]
_ORNAMENTS = re.compile(r"[\s*^_.()+°]")  # so that m**2 s**-2 is m2s-2


def _plain(name: str) -> str:
    return _ORNAMENTS.sub("", name.lower())


_UNITS = {_plain(name): unit for unit in _TABLE for name in unit.spellings.split()}


def spellings(name: str) -> list[str]:
    """Every spelling of a known unit."""
    return _UNITS[_plain(name)].spellings.split()


def base_unit(name: str) -> str | None:
    """The standard unit of the same quantity (mm for inches), or None for an unknown unit."""
    unit = _UNITS.get(_plain(name))
    return unit.base if unit else None


def conversion(given: str, wanted: str) -> Conversion | None:
    """None if they are spelled apart and either is unknown, or they measure different things."""
    if _ORNAMENTS.sub("", given) == _ORNAMENTS.sub("", wanted):
        return Conversion()
    source, target = _UNITS.get(_plain(given)), _UNITS.get(_plain(wanted))
    if source is None or target is None or source.base != target.base:
        return None
    return Conversion(source.scale / target.scale, (source.offset - target.offset) / target.scale)


def is_percent(name: str | None) -> bool:
    return conversion(name or "", "percent") == Conversion()


def convert(values: Floats, *, given: str, wanted: str | None, field: str) -> Floats:
    """Convert the values of `field` from the unit they were given in."""
    if wanted is not None and (found := conversion(given, wanted)):
        return values if found == Conversion() else found.apply(values)
    base = base_unit(wanted or "")
    fitting = [unit.spellings.split()[0] for unit in _TABLE if unit.base == base]
    advice = f"use one of {listing(fitting)}" if fitting else "it has no other unit"
    raise InputError(f"{field} cannot be given in {quote(given)}; {advice}", "units")
