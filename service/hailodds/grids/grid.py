"""A model's state, gathered from one or several data sets and ready to be read in columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError, count_of, listing, quote
from hailodds.core.limits import Limits
from hailodds.grids.axes import LEVEL, VALID_TIME
from hailodds.grids.coordinates import coordinates_of
from hailodds.grids.finding import Find, check_keys, find_variables
from hailodds.grids.joining import at_times_of, joined
from hailodds.grids.quantities import Conversion, Quantity
from hailodds.grids.wrf import from_wrf, is_wrf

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
    finds = find_variables(datasets, names, variables)
    limits.check("max_cells", sum(piece.array.size for piece in finds["temperature"]), "cells")
    notes = _start_at_the_ground(finds)
    first = finds["temperature"][0]
    arrays = {slot: joined(pieces, first.positions) for slot, pieces in finds.items()}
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
            slot: _reading(finds[slot][0].quantity, array, levels, notes)
            for slot, array in arrays.items()
        },
        pressures_hpa=levels if isobaric else None,
        frame=coordinates_of(reference, first),
        extra=extra,
        horizontal=horizontal,
        notes=notes,
        made_up=any(MADE_UP in dataset.attrs for dataset in datasets),
    )


def _start_at_the_ground(finds: dict[str, list[Find]]) -> list[str]:
    """Drop the surface fields that cannot be used, and say how columns will start."""
    if not finds.keys() & {"surface_pressure", "surface_height"}:
        unused = [finds.pop(slot) for slot in list(finds) if slot.startswith("surface_")]
        note = "There is no surface pressure or terrain, so columns start at the lowest level"
        if "pressure" not in finds:
            note += ", even where that is under the ground"
        return [note + (". The 2 m and 10 m fields were not used." if unused else ".")]
    if humidity := finds.get("surface_humidity"):
        needs = {"surface_dewpoint": None, "surface_relative_humidity": "surface_temperature"}
        if needs.get(humidity[0].quantity.name, "surface_pressure") not in (None, *finds):
            del finds["surface_humidity"]
    if not finds.keys() >= {"surface_u", "surface_v"}:
        finds.pop("surface_u", None)
        finds.pop("surface_v", None)
    wanted = {
        "pressure": "surface pressure",
        "height": "terrain",
        "temperature": "2 m temperature",
        "humidity": "2 m humidity",
        "u": "10 m wind",
    }
    absent = [text for part, text in wanted.items() if f"surface_{part}" not in finds]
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
