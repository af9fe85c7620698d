"""Labelled arrays as the engine's fields: in one order, and only if their grids are the same."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from hailodds.arrays import Labels
from hailodds.errors import InputError, listing
from hailodds.geo import wrapped
from hailodds.io.read import from_frame
from hailodds.verification.inputs import Data
from hailodds.verification.pairing import days_in, mapped

LATITUDES, LONGITUDES = ("latitude", "lat"), ("longitude", "lon")
_SAME_PLACE = 0.01  # of a cell: single precision and rounding move a coordinate less than this


def position(array: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray] | None:
    """The latitude and longitude of each cell, if it has them."""
    coordinates = {str(name).lower(): each for name, each in array.coords.items() if each.ndim}
    found = [
        next((coordinates[name] for name in names if name in coordinates), None)
        for names in (LATITUDES, LONGITUDES)
    ]
    if found[0] is None or found[1] is None:
        return None
    latitude, longitude = xr.broadcast(found[0], found[1])
    return latitude, longitude


def horizontal_dims(array: xr.DataArray, name: str) -> tuple[Hashable, ...]:
    place = position(array)
    dims = place[0].dims if place and place[0].ndim < 3 else array.dims[-2:]
    is_in_time = any(array[dim].dtype.kind in "mM" for dim in dims)
    if len(dims) != 2 or is_in_time:
        raise InputError(f"is not a grid of rows and columns: it has {_sizes(array)}", name)
    return dims


def _on_grid_of(model: xr.DataArray, other: xr.DataArray, name: str) -> xr.DataArray:
    """`other` under the dimensions of `model`. Another grid is refused, never interpolated."""
    dims = horizontal_dims(model, "forecasts")
    if not set(dims) & set(other.dims) and other.ndim >= 2:  # lat, lon for latitude, longitude
        other = other.rename(dict(zip(horizontal_dims(other, name), dims, strict=True)))
    for dim, size in other.sizes.items():
        if model.sizes.get(dim) != size:
            raise InputError(f"has {_sizes(other)}, but the forecasts have {_sizes(model)}", name)
    other = other.isel({dim: _order(model[dim], other[dim]) for dim in _indexed(model, other)})
    for key, mine in model.coords.items():
        if mine.ndim and key in other.coords and set(other[key].dims) == set(mine.dims):
            _check_coordinate(mine, other[key], name)
    if (mine_at := position(model)) and (other_at := position(other)):
        for mine, theirs in zip(mine_at, other_at, strict=True):
            if set(mine.dims) == set(theirs.dims):
                _check_coordinate(mine, theirs, name)
    return other


def _indexed(model: xr.DataArray, other: xr.DataArray) -> list[Hashable]:
    """The dimensions that both label, and not alike."""
    shared = (dim for dim in other.dims if dim in model.indexes and dim in other.indexes)
    return [dim for dim in shared if not model.indexes[dim].equals(other.indexes[dim])]


def _order(model: xr.DataArray, other: xr.DataArray) -> Any:
    """By rank, since two files round one coordinate differently."""
    mine, theirs = model.to_numpy(), other.to_numpy()
    if str(model.name).lower() in LONGITUDES:
        mine, theirs = (np.round(each, 3) % 360 for each in (mine, theirs))
    return theirs.argsort(kind="stable")[mine.argsort(kind="stable").argsort()]


def _check_coordinate(model: xr.DataArray, other: xr.DataArray, name: str) -> None:
    mine, theirs = model.to_numpy(), other.transpose(*model.dims).to_numpy()
    differs = mine != theirs
    if mine.dtype.kind in "fiu" and theirs.dtype.kind in "fiu":
        gap = mine.astype(float) - theirs
        if str(model.name).lower() in LONGITUDES:
            gap = wrapped(gap)
        steps = [np.abs(np.diff(mine, axis=axis)) for axis in range(mine.ndim)]
        cell = max((np.median(step) for step in steps if step.size), default=0)
        differs = np.abs(gap) > _SAME_PLACE * cell
    if differs.any():
        raise InputError(
            f"its {model.name} is {theirs[differs][0]} where the forecasts' is {mine[differs][0]}; "
            "put both on one grid",
            name,
        )


def _sizes(array: xr.DataArray) -> str:
    return listing(f"{dim}: {size:,}" for dim, size in array.sizes.items()) or "no dimension"


def time_sizes(array: xr.DataArray, name: str = "forecasts") -> dict[Hashable, int]:
    """All dimensions but the grid's count as times."""
    grid = horizontal_dims(array, name)
    return {dim: size for dim, size in array.sizes.items() if dim not in grid}


def matched(model: xr.DataArray, other: xr.DataArray, name: str, *, per_time: bool = False) -> Any:
    return stacked(model, _on_grid_of(model, other, name), per_time=per_time)


def stacked(model: xr.DataArray, array: xr.DataArray, *, per_time: bool = False) -> Any:
    """As (times, rows, columns), or one value `per_time`."""
    grid, sizes = horizontal_dims(model, "forecasts"), time_sizes(model)
    if not per_time:
        sizes |= {dim: model.sizes[dim] for dim in grid}
    elif set(array.dims) & set(grid):
        raise InputError("must have one value for each field, not for each cell", str(array.name))
    values = array.variable.set_dims(sizes).transpose(*sizes).to_numpy()
    return values.reshape(-1, *(() if per_time else values.shape[-2:]))


def aligned_fields(data: Data) -> Data:
    """The inputs of a Python call, in the order of the first that is a labelled array."""
    given = [*data.forecasts_by_field().values(), data.observations]
    model = next(each for each in given if isinstance(each, xr.DataArray))

    def aligned(name: str, value: Any) -> Any:
        if not isinstance(value, xr.DataArray):
            return value
        if dims := _indexed(model, value):
            data.conversions.append(f"{name} matched by the coordinates {listing(dims)}")
        if name in ("by", "blocks"):
            return labels_per_time(model, value, name)
        return matched(model, value, name)

    return replace(mapped(data, aligned), days=days_per_time(model))


def days_per_time(model: xr.DataArray) -> Labels | None:
    for name in ("valid_time", "time"):
        if name in model.coords and model[name].dtype.kind == "M":
            times = stacked(model, model[name], per_time=True)
            return days_in(xr.DataArray(times).to_dataframe("time"))
    return None


def labels_per_time(model: xr.DataArray, array: xr.DataArray, name: str) -> list[str | None]:
    frame = xr.DataArray(matched(model, array, name, per_time=True)).to_dataframe("label")
    codes, names = from_frame(frame).labels(["label"], literal=True)
    return [names[code] if code >= 0 else None for code in codes]
