"""Observed fields in files of their own, matched with the forecasts by valid time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from hailodds.core.errors import InputError, count_of, listing
from hailodds.operations.archives import grids
from hailodds.operations.archives.inputs import Input
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.netcdf import unit_notes, variable


def valid_times(array: xr.DataArray, on: list[str] | None) -> list[str] | None:
    """The time of each of an array's fields, as ISO text."""
    name = next(
        (each for each in (*(on or ()), "valid_time", "time") if each in array.coords), None
    )
    if name is None:
        return None
    times = grids.stacked(array, array[name], per_time=True)
    return list(map(str, times.astype("datetime64[s]") if times.dtype.kind == "M" else times))


class ObservedFields:
    def __init__(self, inputs: Sequence[Input], options: TableVerifyOptions) -> None:
        self._options, self._name = options, (options.observations or [])[0]
        self._places: dict[str | None, tuple[Input, int]] = {}
        for source in inputs:
            with source.named(), source.dataset() as dataset:
                times = valid_times(variable(dataset, self._name), options.on)
                for place, time in enumerate(times or [None]):
                    if time in self._places:
                        when = time or "a time that no coordinate gives"
                        raise InputError(f"is observed twice at {when}", self._name)
                    self._places[time] = source, place

    def fields_for(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        times = valid_times(forecast, self._options.on)
        if None in self._places or times is None:
            return self._by_position(forecast)
        grid = grids.horizontal_dims(forecast, "forecasts")
        model = _field(forecast, 0)
        fields = np.full((len(times), *(forecast.sizes[dim] for dim in grid)), np.nan)
        notes: list[str] = []
        for at, time in enumerate(times):
            if time in self._places:
                source, place = self._places[time]
                with source.dataset() as dataset:
                    observed = _field(variable(dataset, self._name), place)
                    fields[at], notes = self._matched(model, observed)
        if absent := [time for time in times if time not in self._places]:
            notes.append(f"no observation at {count_of(len(absent), 'time')}: {listing(absent)}")
        return fields, notes

    def _by_position(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        sources = {id(source): source for source, _ in self._places.values()}
        if len(sources) > 1:
            raise InputError("several files are matched by a coordinate valid_time or time", "on")
        with next(iter(sources.values())).dataset() as dataset:
            fields, notes = self._matched(forecast, variable(dataset, self._name))
        return fields, [*notes, "fields were matched by position, for want of a time coordinate"]

    def _matched(self, model: xr.DataArray, observed: xr.DataArray) -> tuple[Any, list[str]]:
        fields = grids.stacked(model, grids.on_grid_of(model, observed, "observations"))
        return fields, [] if self._options.units else unit_notes(model, observed)


def _field(array: xr.DataArray, place: int) -> xr.DataArray:
    grid = grids.horizontal_dims(array, str(array.name))
    times = {dim: size for dim, size in array.sizes.items() if dim not in grid}
    indices = np.unravel_index(place, list(times.values())) if times else ()
    return array.isel(dict(zip(times, indices, strict=True)))
