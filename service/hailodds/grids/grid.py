"""A model's state, gathered from one or several data sets."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, count_of, listing, quote
from hailodds.grids.chunks import in_blocks
from hailodds.grids.coordinates import (
    LEVEL,
    MEMBER_NAMES,
    VALID_TIME,
    Positions,
    clock_of,
    grid_mapping_of,
    is_date,
    valid_time_of,
)
from hailodds.grids.variables import Quantity, VariableMatch, check_keys, find_variables
from hailodds.grids.wrf import from_wrf, is_wrf
from hailodds.limits import Limits
from hailodds.units import Conversion


def joined(pieces: Sequence[VariableMatch], positions: Positions) -> xr.DataArray:
    """One array in blocks, with the dimensions of `positions`, and its levels along `LEVEL`."""
    name = pieces[0].array.name
    if pieces[0].quantity.slot == "surface_height":  # the terrain of any time serves for all
        terrain = _on_common_axes(pieces[0], positions)
        first = {dim: 0 for dim in terrain.dims if dim not in positions.dims}
        return terrain.isel(first).reset_coords(drop=True)
    arrays = [_on_common_axes(piece, positions) for piece in pieces]
    if len(arrays) == 1:
        return arrays[0]
    if len({str(array.attrs.get("units")) for array in arrays}) > 1:
        raise InputError(f"the files give {name} in different units")
    arrays = [_with_date_dim_of(array, arrays[0]) for array in arrays]
    axes = [each for each in (*clock_of(arrays[0]), *MEMBER_NAMES) if each in arrays[0].coords]
    try:
        spread = [
            axis
            for axis in axes
            if any(not array[axis].variable.equals(arrays[0][axis].variable) for array in arrays)
        ]
        datasets = [_ready_to_join(array, axes, spread) for array in arrays]
        for dim in (LEVEL, *spread):
            datasets = _in_runs(datasets, dim)
        whole = xr.combine_by_coords(
            datasets, coords="minimal", compat="override", join="exact", combine_attrs="override"
        )["values"]
    except (KeyError, ValueError):
        whole = None
    if whole is None or not all(index.is_unique for index in whole.indexes.values()):
        raise InputError(
            f"the files' pieces of {name} overlap or do not fit together; files may differ in "
            "time, step, member, level or variable"
        )
    return whole.rename(name).chunk({LEVEL: -1} if LEVEL in whole.dims else {})


def _ready_to_join(array: xr.DataArray, axes: list[Hashable], spread: list[Hashable]) -> xr.Dataset:
    """Make a dimension of each single time or member that differs between the files."""
    array = array.drop_vars([name for name in array.coords if name not in (*axes, *array.dims)])
    array = array.expand_dims([axis for axis in spread if not array[axis].ndim])
    return array.to_dataset(name="values")


def _in_runs(pieces: list[xr.Dataset], dim: Hashable) -> list[xr.Dataset]:
    """Cut up pieces that interleave, as GFS's two sets of levels do, for xarray cannot."""
    first = pieces[0].indexes.get(dim)
    if first is None or all(first.equals(piece.indexes[dim]) for piece in pieces):
        return pieces
    every = np.unique(np.concatenate([piece[dim] for piece in pieces]))
    runs = []
    for piece in pieces:
        leaps = np.flatnonzero(np.abs(np.diff(np.searchsorted(every, piece[dim]))) > 1) + 1
        runs += [piece.isel({dim: slice(*ends)}) for ends in pairwise([0, *leaps, None])]
    return runs


def _on_common_axes(match: VariableMatch, positions: Positions) -> xr.DataArray:
    if not match.positions.coincide(positions):
        raise InputError(f"{match.array.name} is on another grid than the first temperature")
    own = {*match.positions.dims, match.vertical}
    timing = {*clock_of(match.array), *MEMBER_NAMES}
    unwanted = [
        name
        for name, each in match.array.coords.items()
        if own & set(each.dims) or not (each.ndim or name in timing or is_date(each))
    ]
    array = in_blocks(match.array.drop_vars(unwanted), match.positions.dims, match.vertical)
    new_dims = dict(zip(match.positions.dims, positions.dims, strict=True))
    if match.vertical:
        new_dims[match.vertical] = LEVEL
    array = array.rename({old: new for old, new in new_dims.items() if old != new})
    if match.quantity.at_surface:
        return array
    array = array if match.vertical else array.expand_dims(LEVEL)
    return array.assign_coords({LEVEL: match.levels})


def _date_dim(array: xr.DataArray) -> Hashable | None:
    return next((dim for dim in array.dims if is_date(array[dim])), None)


def _with_date_dim_of(array: xr.DataArray, reference: xr.DataArray) -> xr.DataArray:
    """THREDDS has time and time1; ERA5 had time, and has valid_time."""
    own, wanted = _date_dim(array), _date_dim(reference)
    if own is None or wanted in (None, own):
        return array
    return array.drop_vars([wanted], errors="ignore").rename({own: wanted})


def at_times_of(array: xr.DataArray, reference: xr.DataArray) -> xr.DataArray:
    """The part of `array` that has the times and members of `reference`."""
    mismatch = InputError(
        f"{array.name} is not given for every time and member that {reference.name} has"
    )
    array = _with_date_dim_of(array, reference)
    wanted = valid_time_of(reference)
    try:
        for dim in [each for each in array.dims if each != LEVEL]:
            if dim in array.indexes and dim in reference.coords:
                if not array[dim].variable.equals(reference[dim].variable):
                    array = array.sel({dim: reference[dim].to_numpy()})
            elif dim == _date_dim(array) and wanted is not None and not wanted.ndim:
                array = array.sel({dim: wanted.to_numpy()})
            elif dim not in reference.dims and array.sizes[dim] == 1:
                array = array.squeeze([dim])
            elif array.sizes[dim] != reference.sizes.get(dim):
                raise mismatch
    except (KeyError, ValueError):
        raise mismatch from None
    given = valid_time_of(array)
    if given is not None and wanted is not None and (given != wanted).any():
        raise mismatch
    return array


_POSITION_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east"}


def coordinates_of(temperature: xr.DataArray, first: VariableMatch) -> xr.Dataset:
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


MADE_UP = "made_up"  # the global attribute of a data set that is no model's
_LEAST_LEVELS = 5
_USUAL_BOTTOM_HPA = 925
_NEEDED_TOP_HPA = 250  # the 300 hPa surface is under 9 km wherever the ground is high or air cold
_COARSE_BELOW_LEVELS = 13


class Reading(NamedTuple):
    """How to read one variable. `levels` picks the grid's levels from its own; −1 is absent."""

    quantity: Quantity
    name: str
    unit: str
    conversion: Conversion
    levels: Integers | None


@dataclass(frozen=True)
class Grid:
    """`arrays` and `readings` are by slot. `frame` has the coordinates, and no data."""

    arrays: dict[str, xr.Variable]
    readings: dict[str, Reading]
    pressures_hpa: Floats | None
    frame: xr.Dataset
    extra: tuple[Hashable, ...]
    horizontal: tuple[Hashable, ...]
    notes: list[str]
    made_up: bool

    @property
    def sizes(self) -> dict[Hashable, int]:
        return {dim: self.arrays["temperature"].sizes[dim] for dim in self.extra + self.horizontal}

    def spread(self, variable: xr.Variable, dims: Sequence[Hashable]) -> Any:
        """A coordinate's values, repeated to fill `dims`."""
        sizes = {dim: self.sizes[dim] for dim in dims}
        return variable.to_base_variable().set_dims(sizes).to_numpy()

    def positions(self) -> tuple[Floats, Floats]:
        """The latitude and longitude of every column."""
        return (
            self.spread(self.frame["latitude"].variable, self.horizontal),
            self.spread(self.frame["longitude"].variable, self.horizontal),
        )

    def times(self) -> Any:
        """The valid time of each step in ISO 8601, shaped as the extra dimensions, or None."""
        if VALID_TIME not in self.frame.coords:
            return None
        texts = self.frame[VALID_TIME].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        return self.spread(texts.variable, self.extra).astype(str)

    def select(self, indexers: Mapping[Hashable, Any]) -> Self:
        arrays = {
            slot: array.isel(indexers, missing_dims="ignore") for slot, array in self.arrays.items()
        }
        frame = self.frame.isel(indexers, missing_dims="ignore")
        return replace(self, arrays=arrays, frame=frame)

    def at_time(self, time: str) -> Self:
        """The steps that are valid at `time`. Of several runs that reach it, the last."""
        times = self.times()
        if times is None or time not in times:
            known = "no time" if times is None else listing(np.unique(times))
            raise InputError(f"the grid has no {quote(time)}; it has {known}", "time")
        last = np.argwhere(times == time)[-1]
        timed = self.frame[VALID_TIME].dims
        steps = zip(self.extra, last.tolist(), strict=True)
        return self.select({dim: slice(at, at + 1) for dim, at in steps if dim in timed})


def read_grid(
    datasets: Sequence[xr.Dataset],
    names: Sequence[str],
    variables: Mapping[str, str],
    limits: Limits,
) -> Grid:
    """`names` are those of all the files' variables, for the message if one is missing."""
    check_keys(variables)
    datasets = [from_wrf(dataset) if is_wrf(dataset) else dataset for dataset in datasets]
    matches = find_variables(datasets, names, variables)
    limits.check("max_cells", sum(piece.array.size for piece in matches["temperature"]), "cells")
    notes = _start_at_the_ground(matches)
    first = matches["temperature"][0]
    arrays = {slot: joined(pieces, first.positions) for slot, pieces in matches.items()}
    reference = arrays["temperature"]
    if not reference.size:
        raise InputError(f"{reference.name} has no values")
    arrays = {slot: at_times_of(array, reference) for slot, array in arrays.items()}
    isobaric = "pressure" not in arrays
    levels = _common_levels(arrays, notes, isobaric=isobaric)
    horizontal = tuple(dim for dim in reference.dims if dim in first.positions.dims)
    extra = tuple(dim for dim in reference.dims if dim not in (LEVEL, *horizontal))
    return Grid(
        arrays={slot: array.variable for slot, array in arrays.items()},
        readings={
            slot: _reading(matches[slot][0].quantity, array, levels, notes)
            for slot, array in arrays.items()
        },
        pressures_hpa=levels if isobaric else None,
        frame=coordinates_of(reference, first),
        extra=extra,
        horizontal=horizontal,
        notes=notes,
        made_up=any(MADE_UP in dataset.attrs for dataset in datasets),
    )


def _start_at_the_ground(matches: dict[str, list[VariableMatch]]) -> list[str]:
    """Drop the surface fields that cannot be used, and say how columns will start."""
    if not matches.keys() & {"surface_pressure", "surface_height"}:
        unused = [matches.pop(slot) for slot in list(matches) if slot.startswith("surface_")]
        note = "There is no surface pressure or terrain, so columns start at the lowest level"
        if "pressure" not in matches:
            note += ", even where that is under the ground"
        return [note + (". The 2 m and 10 m fields were not used." if unused else ".")]
    if humidity := matches.get("surface_humidity"):
        needs = {"surface_dewpoint": None, "surface_relative_humidity": "surface_temperature"}
        if needs.get(humidity[0].quantity.name, "surface_pressure") not in (None, *matches):
            del matches["surface_humidity"]
    if not matches.keys() >= {"surface_u", "surface_v"}:
        matches.pop("surface_u", None)
        matches.pop("surface_v", None)
    wanted = {
        "pressure": "surface pressure",
        "height": "terrain",
        "temperature": "2 m temperature",
        "humidity": "2 m humidity",
        "u": "10 m wind",
    }
    absent = [text for part, text in wanted.items() if f"surface_{part}" not in matches]
    return [f"Taken from the levels nearest the ground: {', '.join(absent)}."] if absent else []


def _common_levels(arrays: Mapping[str, xr.DataArray], notes: list[str], *, isobaric: bool) -> Any:
    """The levels that have everything, but perhaps humidity."""
    own = {slot: array[LEVEL].to_numpy() for slot, array in arrays.items() if LEVEL in array.dims}
    levels = own["temperature"]
    for slot in own.keys() - {"humidity"}:
        levels = levels[np.isin(levels, own[slot])]
    if len(np.unique(levels)) < len(levels):
        raise InputError(f"{arrays['temperature'].name} has the same level twice")
    if len(levels) < _LEAST_LEVELS:
        raise InputError(
            f"temperature, height and wind share {count_of(len(levels), 'level')}; "
            f"at least {_LEAST_LEVELS} are needed"
        )
    if isobaric:
        levels = np.sort(levels)[::-1]
        if levels[0] < _USUAL_BOTTOM_HPA:
            notes.append(f"There is no level below {levels[0]:g} hPa.")
        if levels[-1] > _NEEDED_TOP_HPA:
            notes.append(
                f"The levels stop at {levels[-1]:g} hPa. A column must reach 300 hPa and 9 km "
                "above the ground, and CAPE above the top level is not counted."
            )
    if len(levels) < _COARSE_BELOW_LEVELS:
        notes.append(f"There are only {len(levels)} levels, so the predictors are rough.")
    return levels


def _reading(quantity: Quantity, array: xr.DataArray, levels: Any, notes: list[str]) -> Reading:
    name, unit = listing([array.name]), str(array.attrs.get("units", "")).strip()
    if not unit:
        unit = quantity.usual_unit
        notes.append(f"{name} has no unit, and was taken to be in {unit}.")
    conversion = quantity.measure.conversion(unit)
    if conversion is None:
        raise InputError(
            f"{name} is in {quote(unit)}, which is no unit of this quantity, as "
            f"{quantity.usual_unit} is. If another variable is meant, name it in `variables`",
            quantity.name,
        )
    if quantity.at_surface:
        return Reading(quantity, name, unit, conversion, None)
    places = {level: place for place, level in enumerate(array[LEVEL].to_numpy().tolist())}
    picks = np.array([places.get(level, -1) for level in levels.tolist()])
    return Reading(quantity, name, unit, conversion, picks)
