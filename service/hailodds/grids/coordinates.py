"""The coordinates of a forecast: the input's own, and three under fixed names."""

from typing import Any

import xarray as xr

from hailodds.core.errors import InputError
from hailodds.grids.axes import LEVEL, VALID_TIME, is_date, valid_time_of
from hailodds.grids.finding import Find
from hailodds.grids.projections import grid_mapping_of

_POSITION_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east"}


def coordinates_of(temperature: xr.DataArray, first: Find) -> xr.Dataset:
    """A data set of coordinates and the projection. `first` is a piece of the temperature."""
    plane = set(first.positions.dims)
    own = {name: each.variable for name, each in temperature.coords.items() if name != LEVEL}
    own |= {
        name: each.variable
        for name, each in first.array.coords.items()
        if each.dims and set(each.dims) <= plane
    }
    for (name, unit), position in zip(_POSITION_UNITS.items(), first.positions, strict=True):
        attributes = {"standard_name": name, "long_name": name, "units": unit}
        for each in {name, position.name} & {name, *own}:
            own[each] = xr.Variable(position.dims, position.to_numpy(), attributes)
    if (valid := valid_time_of(temperature)) is not None:
        if valid.isnull().any():
            raise InputError("some of the valid times are missing", "time")
        attributes = {"standard_name": "time", "long_name": "valid time"}
        own[VALID_TIME] = xr.Variable(valid.dims, valid.data, attributes)
    frame = xr.Dataset(coords=own).drop_encoding().compute()
    for coordinate in frame.coords.values():
        coordinate.attrs = _cf_attributes(coordinate)
        if coordinate.dtype.kind == "f":
            coordinate.encoding["_FillValue"] = None  # CF allows a coordinate no missing values
    mapping = grid_mapping_of(first.dataset)
    return frame if mapping is None else frame.assign({mapping.name: mapping})


def _cf_attributes(coordinate: xr.DataArray) -> dict[str, Any]:
    attributes = {"long_name": str(coordinate.name)}
    if is_date(coordinate):
        attributes["standard_name"] = "time"
    if coordinate.dtype.kind == "M":
        attributes["units_metadata"] = "leap_seconds: none"
    # The variable that `bounds` names is not carried over.
    return attributes | {key: value for key, value in coordinate.attrs.items() if key != "bounds"}
