"""Map projections, as CF grid mappings."""

from typing import Any

import numpy as np
import xarray as xr

_METRES_PER_UNIT = {"km": 1000.0, "kilometers": 1000.0}
_NAMES = (
    "reference_ellipsoid_name",
    "prime_meridian_name",
    "horizontal_datum_name",
    "geographic_crs_name",
    "projected_crs_name",
)
_AXIS_NAMES = {
    "x": ("projection_x_coordinate", "grid_longitude"),
    "y": ("projection_y_coordinate", "grid_latitude"),
}


def grid_mapping_of(dataset: xr.Dataset) -> xr.DataArray | None:
    for name, variable in dataset.variables.items():
        if "grid_mapping_name" in variable.attrs:
            return xr.DataArray(np.int32(0), name=name, attrs=variable.attrs)
    return None


def with_projection(dataset: xr.Dataset, definition: str, position: tuple[Any, Any]) -> xr.Dataset:
    """Add the grid mapping of a PROJ string, and the axes that `position` has in it.

    `position` is the latitude and longitude, each with the dimensions (y, x).
    """
    import pyproj

    system = pyproj.CRS(definition)
    attributes = system.to_cf()
    if not system.is_projected or "grid_mapping_name" not in attributes:
        return dataset
    latitude, longitude = position
    project = pyproj.Proj(system)
    x_m = project(longitude[0].to_numpy(), latitude[0].to_numpy())[0]
    y_m = project(longitude[:, 0].to_numpy(), latitude[:, 0].to_numpy())[1]
    axes = {
        dim: (
            dim,
            values,
            {"standard_name": _AXIS_NAMES[axis][0], "units": "m", "axis": axis.upper()},
        )
        for axis, dim, values in zip("yx", latitude.dims, (y_m, x_m), strict=True)
    }
    # A PROJ string has no names for its ellipsoid, datum and so on, and CF wants all or none.
    known = {key: value for key, value in attributes.items() if key not in _NAMES}
    return dataset.assign_coords(axes).assign(crs=xr.DataArray(np.int32(0), attrs=known))


def positions_from_projection(dataset: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray] | None:
    """Latitude and longitude, for a file that gives only its projection and axes."""
    import pyproj

    mapping = grid_mapping_of(dataset)
    axes = {
        axis: dataset[dim]
        for dim in dataset.indexes
        for axis, names in _AXIS_NAMES.items()
        if str(dataset[dim].attrs.get("standard_name")) in names
    }
    if mapping is None or len(axes) < 2:
        return None
    # A PROJ string or WKT can name files and addresses, so only CF's own parameters are read.
    parameters = {
        key: value
        for key, value in mapping.attrs.items()
        if key == "grid_mapping_name" or not isinstance(value, str)
    }
    try:
        system = pyproj.CRS.from_cf(parameters)
        plain = system.source_crs if system.is_geographic else system.geodetic_crs
        transformer = pyproj.Transformer.from_crs(system, plain, always_xy=True)
    except (pyproj.exceptions.ProjError, KeyError, TypeError, ValueError):
        return None
    x, y = (
        axes[axis].to_numpy() * _METRES_PER_UNIT.get(str(axes[axis].attrs.get("units")), 1.0)
        for axis in "xy"
    )
    longitude, latitude = transformer.transform(*np.meshgrid(x, y))
    dims = (*axes["y"].dims, *axes["x"].dims)
    return (
        xr.DataArray(latitude, dims=dims, name="latitude"),
        xr.DataArray(longitude, dims=dims, name="longitude"),
    )
