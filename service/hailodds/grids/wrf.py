"""WRF's own output, whose variables are staggered or are departures from a base state."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from hailodds.grids.chunks import in_blocks
from hailodds.grids.coordinates import with_projection

_STATE = {"P", "PB", "PH", "PHB", "T", "U", "V"}
_PLANE = ("south_north", "west_east", "south_north_stag", "west_east_stag")
_BASE_THETA_K = 300
_REFERENCE_PA = 100_000
_KAPPA = 2 / 7
_PROJECTIONS = {
    1: "+proj=lcc +lat_1={0} +lat_2={1} +lon_0={2} +lat_0={3}",
    2: "+proj=stere +lat_ts={0} +lon_0={2} +lat_0={4}",
    3: "+proj=merc +lat_ts={0} +lon_0={2}",
}
_PARAMETERS = ("TRUELAT1", "TRUELAT2", "STAND_LON", "MOAD_CEN_LAT")


def is_wrf(dataset: xr.Dataset) -> bool:
    return dataset.variables.keys() >= _STATE and "bottom_top" in dataset.dims


def from_wrf(dataset: xr.Dataset) -> xr.Dataset:
    """Put full pressure, temperature, geopotential and winds on the mass points."""

    def read(name: str) -> xr.DataArray:
        array = dataset[name].reset_coords(drop=True)
        vertical = next((dim for dim in array.dims if str(dim).startswith("bottom_top")), None)
        return in_blocks(array, _PLANE, vertical)

    pressure_pa = read("P") + read("PB")
    derived = {
        "P": (pressure_pa, "Pa"),
        "T": ((read("T") + _BASE_THETA_K) * (pressure_pa / _REFERENCE_PA) ** _KAPPA, "K"),
        "geopotential": (read("PH") + read("PHB"), "m2 s-2"),
        "U": (read("U"), "m s-1"),
        "V": (read("V"), "m s-1"),
    }
    for name, (array, unit) in derived.items():
        centred = _on_mass_points(array.variable).chunk(pressure_pa.chunksizes)
        dataset = dataset.assign({name: (centred.dims, centred.data, {"units": unit})})
    return _with_its_projection(dataset)


def _on_mass_points(variable: xr.Variable) -> xr.Variable:
    dims: list[Hashable] = []
    for dim in variable.dims:
        dims.append(str(dim).removesuffix("_stag"))
        if dims[-1] != dim:
            variable = (variable.isel({dim: slice(1, None)}) + variable.isel({dim: slice(-1)})) / 2
    return xr.Variable(dims, variable.data)


def _with_its_projection(dataset: xr.Dataset) -> xr.Dataset:
    attributes = dataset.attrs
    template = _PROJECTIONS.get(int(attributes.get("MAP_PROJ", 0)))
    if not template or not {*attributes, *dataset.variables} >= {*_PARAMETERS, "XLAT", "XLONG"}:
        return dataset
    numbers = [float(attributes[name]) for name in _PARAMETERS]
    definition = template.format(*numbers, np.copysign(90, numbers[0])) + " +R=6370000"
    first = dataset[["XLAT", "XLONG"]].isel(Time=0, missing_dims="ignore")
    return with_projection(dataset, definition, (first["XLAT"], first["XLONG"]))
