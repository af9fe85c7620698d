"""Units as model files write them, and as pint's arrays carry them."""

import re
import sys
from contextlib import suppress
from functools import lru_cache

import xarray as xr

from hailodds.units import Conversion, base_unit, conversion

# A factor, and names with small powers. pint would work out any arithmetic that a file asked for.
_PRODUCT = re.compile(
    r"([\d.]{1,9}(e-?\d\d?)?)?([\s*/.]{0,3}+[a-z_°%]{1,30}+(\s?(\*\*|\^)?\s?-?\d)?){0,4}", re.I
)


@lru_cache  # each of many files asks again
def cf_conversion(given: str, wanted: str) -> Conversion | None:
    """None if `given` is unknown or measures something else. pint must know `wanted`."""
    # pint would take "degrees Kelvin" for an angle times a temperature.
    given = re.sub(r"^(deg|degrees?|geopotential)[ _]+", "", given, flags=re.I)
    # ARCO-ERA5 writes Hectopascal(hPa).
    for spelling in (given, *re.findall(r"[(\[]([^()\[\]]+)[)\]]$", given), given.lower()):
        if base_unit(spelling):
            return conversion(spelling, wanted)
        if spelling and _PRODUCT.fullmatch(spelling) and (found := _by_pint(spelling, wanted)):
            return found
    return None


def _by_pint(given: str, wanted: str) -> Conversion | None:
    from metpy.units import units  # half a second, which files with the usual spellings are spared

    with suppress(Exception):  # pint's parser fails in many ways
        unit = units.Quantity(given)
        zero, one = (units.Quantity(n * unit.magnitude, unit.units).m_as(wanted) for n in (0, 1))
        return Conversion(one - zero, zero) if one > zero else None
    return None


def dequantified(dataset: xr.Dataset) -> xr.Dataset:
    """With plain arrays, and the units that pint held in the attribute `units`."""
    if "pint" not in sys.modules:
        return dataset
    # MetPy's own method would load every variable that is still on disk. An empty part loads none.
    plain = {
        name: xr.Variable(each.dims, each.data.magnitude, each.attrs | {"units": f"{unit:D}"})
        for name, each in dataset.variables.items()
        if (unit := getattr(each[(slice(0),) * each.ndim].data, "units", None)) is not None
    }
    coordinates = {name: plain.pop(name) for name in dataset.coords if name in plain}
    return dataset.assign_coords(coordinates).assign(plain)
