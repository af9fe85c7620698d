"""A model's state, gathered from one or several data sets."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, count_of, listing, quote
from hailodds.grids.coordinates import LEVEL, grid_mapping_of
from hailodds.grids.joining import at_times_of, joined
from hailodds.grids.variables import (
    ABOVE_GROUND,
    ABSENT_FIELDS,
    Quantity,
    VariableMatch,
    check_keys,
    find_variables,
)
from hailodds.grids.wrf import from_wrf, is_wrf
from hailodds.io.forecast_times import VALID_TIME, chosen_steps, is_date, valid_time_of, with_times
from hailodds.limits import Limits
from hailodds.soundings.profile import NEEDED_TOP_HPA, UPPER_HPA, WHOLE_AT_HPA
from hailodds.units import Conversion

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
_ISO = "%Y-%m-%dT%H:%M:%SZ"
_LEAST_LEVELS = 5
_USUAL_BOTTOM_HPA = 925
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
    def template(self) -> xr.Variable:
        """An array that has every time, member and column."""
        return self.arrays["temperature"]

    @property
    def sizes(self) -> dict[Hashable, int]:
        return {dim: self.template.sizes[dim] for dim in self.extra + self.horizontal}

    @property
    def plane(self) -> tuple[int, ...]:
        """The shape of one field at one step."""
        return tuple(self.template.sizes[dim] for dim in self.horizontal)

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
        texts = self.frame[VALID_TIME].dt.strftime(_ISO)
        return self.spread(texts.variable, self.extra).astype(str)

    def dates(self, option: str) -> Any:
        """The same as datetime64, which `option` cannot do without."""
        if VALID_TIME not in self.frame.coords or self.frame[VALID_TIME].dtype.kind != "M":
            raise InputError("the grid has no valid time in the ordinary calendar", option)
        return self.spread(self.frame[VALID_TIME].variable, self.extra)

    def select(self, indexers: Mapping[Hashable, Any]) -> Self:
        arrays = {
            slot: array.isel(indexers, missing_dims="ignore") for slot, array in self.arrays.items()
        }
        frame = self.frame.isel(indexers, missing_dims="ignore")
        return replace(self, arrays=arrays, frame=frame)

    def _chosen(self, among: xr.Variable | None = None) -> xr.Variable:
        return chosen_steps(xr.DataArray(self.template, self.frame.coords), among)

    def chosen(self) -> Any:
        """Flags, shaped as the extra dimensions, for the one run that stands for each time."""
        return self.spread(self._chosen(), self.extra)

    def at_time(self, time: str) -> Self:
        """Every member of the run that is chosen for `time`."""
        times = self.times()
        if times is not None:
            texts = self.frame[VALID_TIME].dt.strftime(_ISO).variable
            if (chosen := self._chosen(texts == time)).any():
                steps = zip(chosen.dims, np.argwhere(chosen.to_numpy())[-1].tolist(), strict=True)
                return self.select({dim: slice(at, at + 1) for dim, at in steps})
        known = "no time" if times is None else listing(np.unique(times[times != time]))
        raise InputError(f"the grid has no {quote(time)}; it has {known}", "time")


def read_grid(
    datasets: Sequence[xr.Dataset],
    names: Sequence[str],
    variables: Mapping[str, str],
    limits: Limits,
) -> Grid:
    """`names` are those of all the files' variables, for the message if one is missing."""
    check_keys(variables)
    datasets = [with_times(dataset) for dataset in datasets]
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
    notes, wanted = [], {"pressure": "surface pressure", "height": "terrain"}
    if not matches.keys() & {"surface_pressure", "surface_height"}:
        lack = "There is no surface pressure or terrain, so"
        if "pressure" in matches and matches["height"][0].quantity.name != ABOVE_GROUND:
            for slot in [slot for slot in matches if slot.startswith("surface_")]:
                del matches[slot]
            return [f"{lack} columns start at the lowest model level, without 2 m or 10 m fields."]
        notes, wanted = [f"{lack} the ground is that of hailodds's own elevation grid."], {}
    if humidity := matches.get("surface_humidity"):
        needs = {"surface_dewpoint": None, "surface_relative_humidity": "surface_temperature"}
        if needs.get(humidity[0].quantity.name, "surface_pressure") not in (None, *matches):
            del matches["surface_humidity"]
    if not matches.keys() >= {"surface_u", "surface_v"}:
        matches.pop("surface_u", None)
        matches.pop("surface_v", None)
    wanted |= {"temperature": "2 m temperature", "humidity": "2 m humidity", "u": "10 m wind"}
    absent = [text for part, text in wanted.items() if f"surface_{part}" not in matches]
    if absent:
        notes.append(f"Taken from the levels nearest the ground: {', '.join(absent)}.")
    return notes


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
        notes += _lacking_levels(own, levels)
        if levels[0] < _USUAL_BOTTOM_HPA:
            notes.append(f"There is no level below {levels[0]:g} hPa.")
        stop = f"The levels stop at {levels[-1]:g} hPa"
        if levels[-1] > NEEDED_TOP_HPA:
            notes.append(f"{stop}, and must reach {NEEDED_TOP_HPA} hPa.")
        elif levels[-1] > WHOLE_AT_HPA:
            notes.append(f"{stop}, so temperatures up to {UPPER_HPA[-1]:g} hPa were estimated.")
    if len(levels) < _COARSE_BELOW_LEVELS:
        notes.append(f"There are only {len(levels)} levels, so the predictors are rough.")
    return levels


def _lacking_levels(own: Mapping[str, Floats], levels_hpa: Floats) -> Iterator[str]:
    """Name the levels that a download missed, or that a damaged GRIB header moved."""
    every = np.concatenate([each for slot, each in own.items() if slot != "humidity"])
    for words, lacking in {
        "Levels left out for lack of temperature, height or wind": np.setdiff1d(every, levels_hpa),
        "Levels without humidity": np.setdiff1d(
            levels_hpa[levels_hpa > own["humidity"].min()], own["humidity"]
        ),
    }.items():
        if named := [f"{hpa:g}" for hpa in lacking[::-1] if hpa >= UPPER_HPA[-1]]:
            yield f"{words}: {listing(named)} hPa."


def _reading(quantity: Quantity, array: xr.DataArray, levels: Any, notes: list[str]) -> Reading:
    name, unit = listing([array.name]), str(array.attrs.get("units", "")).strip()
    if not unit:
        unit = quantity.usual_unit
        notes.append(f"{name} has no unit, and was taken to be in {unit}.")
    if absent := array.attrs.get(ABSENT_FIELDS):
        notes.append(f"Some time or member lacks {name} ({count_of(absent, 'field')} in all).")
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
