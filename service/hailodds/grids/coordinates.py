"""What a data set's dimensions are (places, levels, times or members), and its map projection."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyproj
import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing, quote
from hailodds.geo import wrapped
from hailodds.grids.cf_units import cf_conversion
from hailodds.io.forecast_times import FORECAST, is_date

LEVEL = "level"
MEMBER_NAMES = ("number", "member", "realization", "ens", "ensemble")
POSITION_NAMES = {
    "latitude": ["latitude", "lat", "lats", "XLAT", "nav_lat", "gridlat_0"],
    "longitude": ["longitude", "lon", "lons", "XLONG", "nav_lon", "gridlon_0"],
}
_VERTICAL_STEMS = ("lev", "plev", "isobaric", "pres", "hybrid", "bottom_top", "height", "sigma")
_VERTICAL_MEANINGS = ("height", "altitude", "air_pressure", "model_level_number", "atmosphere_")
_SAME_PLACE_DEGREES = 1e-3


class Positions(NamedTuple):
    """Each is one-dimensional on a regular grid, and otherwise has all the grid's dimensions."""

    latitude: xr.DataArray
    longitude: xr.DataArray

    @property
    def dims(self) -> tuple[Hashable, ...]:
        return tuple(dict.fromkeys([*self.latitude.dims, *self.longitude.dims]))

    def coincide(self, other: "Positions") -> bool:
        return self is other or (
            len(self.dims) == len(other.dims)
            and all(
                mine.shape == theirs.shape and _same_angles(mine.to_numpy(), theirs.to_numpy())
                for mine, theirs in zip(self, other, strict=True)
            )
        )


def _same_angles(one: Floats, other: Floats) -> bool:
    if np.array_equal(one, other, equal_nan=True):
        return True
    return bool((np.abs(wrapped(one - other)) < _SAME_PLACE_DEGREES).all())


def positions_of(dataset: xr.Dataset, variables: Mapping[str, str]) -> Positions:
    latitude, longitude = (_position(dataset, key, variables.get(key)) for key in POSITION_NAMES)
    if latitude is not None and longitude is not None:
        if (np.abs(latitude) > 90.001).any():
            raise InputError(f"{latitude.name} passes 90°, so it is no latitude", "latitude")
        return Positions(latitude, longitude)
    if projected := _positions_from_projection(dataset):
        return Positions(*projected)
    absent = "latitude" if latitude is None else "longitude"
    raise InputError(
        f"is missing. Tried: {listing(POSITION_NAMES[absent])}, the CF standard name, and a grid "
        f"mapping. Found: {listing(dataset.variables)}",
        absent,
    )


def _position(dataset: xr.Dataset, key: str, asked: str | None) -> xr.DataArray | None:
    present = {str(name).lower(): name for name in dataset.variables}
    names = [present.get(name.lower()) for name in [asked or key, *POSITION_NAMES[key]]]
    names += [n for n, v in dataset.variables.items() if str(v.attrs.get("standard_name")) == key]
    for name in names:
        if name is not None and dataset[name].dtype.kind in "fiu":
            position = xr.DataArray(dataset[name].variable.to_base_variable(), name=name)
            extra = [dim for dim in position.dims if is_extra(dataset, dim)]
            first, last = (position.isel(dict.fromkeys(extra, at)) for at in (0, -1))
            if extra and not first.equals(last):
                raise InputError("changes with time; give one time of a moving grid", key)
            return first.compute()
    return None


def is_extra(dataset: xr.Dataset, dim: Hashable) -> bool:
    """Whether a dimension is surely one of time or of an ensemble."""
    name = str(dim).lower()
    timed = dataset[dim].dtype.kind == "m" or is_date(dataset[dim])
    return timed or "time" in name or name in ("step", FORECAST, *MEMBER_NAMES)


def pressures_hpa(coordinate: xr.DataArray) -> Floats | None:
    """The coordinate's values, if they are pressure levels."""
    unit, meaning = coordinate.attrs.get("units"), _meaning(coordinate)
    nominal = "formula_terms" in coordinate.attrs or meaning.startswith(_VERTICAL_MEANINGS[3:])
    if nominal or coordinate.dtype.kind not in "fiu" or not coordinate.size:
        return None
    named = not meaning and str(coordinate.name).lower().startswith(_VERTICAL_STEMS[:4])
    if not unit and (named or meaning == "air_pressure"):
        # Numbered model levels stop well short of 500.
        lowest = float(coordinate.max())
        unit = "hPa" if 500 <= lowest <= 1100 else "Pa" if 50_000 <= lowest <= 110_000 else None
    if (to_hpa := cf_conversion(str(unit or ""), "hPa")) is None:
        return None
    return np.round(to_hpa.apply(coordinate.to_numpy().astype(np.float64)), 3)


def heights_m(coordinate: xr.DataArray) -> Floats | None:
    """The coordinate's values, if they are heights. ICON's `height` only numbers its levels."""
    downward = str(coordinate.attrs.get("positive")).lower() == "down"
    if downward or coordinate.ndim > 1 or coordinate.dtype.kind not in "fiu" or not coordinate.size:
        return None
    values = coordinate.to_numpy().astype(np.float64)
    several = values.size > 2  # more than 2 m and 10 m, which may come without a unit
    to_metres = cf_conversion(str(coordinate.attrs.get("units", "" if several else "m")), "m")
    if to_metres is None:
        return None
    metres = to_metres.apply(values)
    return None if several and (np.abs(np.diff(metres)) == 1).all() else metres


def _meaning(variable: xr.DataArray) -> str:
    return str(variable.attrs.get("standard_name", ""))


def vertical_dims(dataset: xr.Dataset, positions: Positions) -> dict[Hashable, Floats | None]:
    """Each vertical dimension, with its pressures if it has fixed ones."""
    found: dict[Hashable, Floats | None] = {}
    unknown = []
    for dim in dataset.sizes:
        if dim in positions.dims or is_extra(dataset, dim):
            continue
        along = [dataset[name] for name, each in dataset.coords.items() if each.dims == (dim,)]
        pressures = [hpa for hpa in map(pressures_hpa, along) if hpa is not None]
        marked = "positive" in dataset[dim].attrs or str(dataset[dim].attrs.get("axis")) == "Z"
        marked |= any(_meaning(each).startswith(_VERTICAL_MEANINGS) for each in along)
        if pressures or marked or str(dim).lower().startswith(_VERTICAL_STEMS):
            found[dim] = pressures[0] if pressures else None
        else:
            unknown.append(dim)
    if not found:
        # Model levels under a name of the file's own: the dimension that pressure varies along.
        for variable in (dataset[name] for name in dataset.variables):
            dims = [dim for dim in variable.dims if dim in unknown]
            if len(dims) != 1 or str(variable.name).lower() in ("sp", "ps"):
                continue
            if cf_conversion(str(variable.attrs.get("units", "")), "hPa"):
                found[dims[0]] = None
    return found


# Map projections, as CF grid mappings.

_DATUM_NAMES = (
    "reference_ellipsoid_name",
    "prime_meridian_name",
    "horizontal_datum_name",
    "geographic_crs_name",
    "projected_crs_name",
)
_FALSE_ORIGIN = {"x": "false_easting", "y": "false_northing"}
_ROUND_THE_EARTH_M = 4e7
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
    known = {key: value for key, value in attributes.items() if key not in _DATUM_NAMES}
    return dataset.assign_coords(axes).assign(crs=xr.DataArray(np.int32(0), attrs=known))


def _positions_from_projection(dataset: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray] | None:
    """Latitude and longitude, for a file that gives only its projection and axes."""
    mapping = grid_mapping_of(dataset)
    axes = {
        axis: dataset[dim]
        for dim in dataset.indexes
        for axis, names in _AXIS_NAMES.items()
        if _meaning(dataset[dim]) in names
    }
    if mapping is None or len(axes) < 2:
        return None
    # A PROJ string or WKT can name files and addresses, so only CF's own parameters are read.
    parameters = {
        key: value
        for key, value in mapping.attrs.items()
        if key == "grid_mapping_name" or not isinstance(value, str)
    }
    scales = {axis: _metres_or_degrees_per_unit(each) for axis, each in axes.items()}
    try:
        # CF gives the false origin in the axes' unit. Some files keep PROJ's metres all the same.
        for axis, key in _FALSE_ORIGIN.items():
            if key in parameters and abs(parameters[key]) * scales[axis] < _ROUND_THE_EARTH_M:
                parameters[key] = float(parameters[key]) * scales[axis]
        system = pyproj.CRS.from_cf(parameters)
        plain = system.source_crs if system.is_geographic else system.geodetic_crs
        transformer = pyproj.Transformer.from_crs(system, plain, always_xy=True)
    except (pyproj.exceptions.ProjError, KeyError, TypeError, ValueError):
        return None
    x, y = (scales[axis] * axes[axis].to_numpy() for axis in "xy")
    longitude, latitude = transformer.transform(*np.meshgrid(x, y))
    dims = (*axes["y"].dims, *axes["x"].dims)
    return (
        xr.DataArray(latitude, dims=dims, name="latitude"),
        xr.DataArray(longitude, dims=dims, name="longitude"),
    )


def _metres_or_degrees_per_unit(axis: xr.DataArray) -> float:
    unit, rotated = str(axis.attrs.get("units", "")), _meaning(axis).startswith("grid_")
    if rotated and (not unit or unit.startswith("degree")):
        return 1
    if not unit and np.abs(axis).max() > _ROUND_THE_EARTH_M / 1000:  # too far for kilometres
        return 1
    if (found := cf_conversion(unit, "degree" if rotated else "m")) is None:
        raise InputError(f"the projection's axis {axis.name} has no known unit: {quote(unit)}")
    return found.scale
