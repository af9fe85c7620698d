"""From a block of stored values to the kernel's predictors."""

import math
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError
from hailodds.forecasting.priors import Places
from hailodds.grids.axes import LEVEL, VALID_TIME
from hailodds.grids.blocks import Singles
from hailodds.grids.grid import Grid, Reading
from hailodds.grids.kernel import Air, Columns, column_predictors
from hailodds.grids.quantities import Quantity
from hailodds.soundings.moisture import EPSILON, MAGNUS_C, MAGNUS_HPA, MAGNUS_SLOPE

Finish = Callable[[Columns, Places], Singles]  # returns a row per field

_BATCH_COLUMNS = 4000  # stays in the processor's cache; a power of two would collide in it
_DRIEST = 1e-10  # of saturation at 0 °C: a dew point near −138 °C
_STRAY_SHARE = 0.1
_SCALE_HEIGHT_M = 7600


def over_columns(grid: Grid, finish: Finish, fields: int) -> da.Array:
    """The graph that gives `finish` every column. Its dimensions are the field, then the grid's."""
    dims = list(grid.sizes)
    timed = VALID_TIME in grid.frame.coords
    month = grid.frame[VALID_TIME].dt.month.variable if timed else xr.Variable((), np.nan)
    places = {name: grid.frame[name].variable for name in ("latitude", "longitude")}
    axes = [f"axis {number}" for number in range(len(dims))]
    chunks = grid.arrays["temperature"].chunksizes
    arguments: list[Any] = []
    variables = {**grid.arrays, **places, "month": month}
    for slot, variable in variables.items():
        variable = variable.to_base_variable()
        own = {dim: chunks[dim] for dim in variable.dims if dim != LEVEL}
        level = [LEVEL] if LEVEL in variable.dims else []
        if variable.chunks is None:
            data = da.from_array(variable.to_numpy(), tuple(own.values()), name=False)
            variable = xr.Variable(variable.dims, data)
        data = variable.chunk(own | dict.fromkeys(level, -1)).set_dims([*level, *dims]).data
        arguments += [data, (*[f"{slot} levels"] * len(level), *axes)]
    return da.blockwise(  # type: ignore[no-any-return]
        _Block(list(variables), grid.readings, grid.pressures_hpa, finish, fields),
        ("field", *axes),
        *arguments,
        name=f"forecast-{uuid.uuid4().hex}",
        new_axes={"field": fields},
        meta=np.empty((0,) * (1 + len(dims)), np.float32),
    )


@dataclass(frozen=True)
class _Block:
    """The work on one block. A cluster sends it to its workers."""

    slots: list[str]
    readings: Mapping[str, Reading]
    pressures_hpa: Floats | None
    finish: Finish
    fields: int

    def __call__(self, *blocks: Any) -> Singles:
        # Dask wraps the levels' one block in a list. Asking it to join the list would copy it.
        unwrapped = (block[0] if isinstance(block, list) else block for block in blocks)
        by_slot = dict(zip(self.slots, unwrapped, strict=True))
        shape = by_slot["temperature"].shape[1:]
        flat = {}
        for slot, block in by_slot.items():
            levels = block.shape[: block.ndim - len(shape)]
            flat[slot] = np.broadcast_to(block, (*levels, *shape)).reshape(*levels, -1)
        result = np.empty((self.fields, math.prod(shape)), np.float32)
        for start in range(0, result.shape[1], _BATCH_COLUMNS):
            batch = slice(start, start + _BATCH_COLUMNS)
            result[:, batch] = self._batch({slot: each[..., batch] for slot, each in flat.items()})
        return result.reshape(self.fields, *shape)

    def _batch(self, stored: Mapping[str, Any]) -> Singles:
        with np.errstate(all="ignore"):
            values = {slot: _read(stored[slot], each) for slot, each in self.readings.items()}
            if self.pressures_hpa is not None:
                values["pressure"] = self.pressures_hpa.astype(np.float32)[:, np.newaxis]
            _refuse_misread_heights(values, self.readings["height"])
            levels, surface = self._air(values, ""), self._air(values, "surface_")
        places = Places(*(stored[name].astype(np.float64) for name in Places._fields))
        columns = column_predictors(
            Air(*(each.T for each in levels)), Air(*surface), places.latitude < 0
        )
        return self.finish(columns, places)

    def _air(self, values: Mapping[str, Singles], prefix: str) -> list[Any]:
        parts = ("pressure", "height", "temperature", "humidity", "u", "v")
        pressure, height, temperature, humidity, u, v = (values.get(prefix + p) for p in parts)
        if humidity is not None:
            quantity = self.readings[f"{prefix}humidity"].quantity
            humidity = dewpoint_c(quantity, humidity, temperature, pressure)
        return [pressure, height, temperature, humidity, u, v]


def _read(stored: Any, reading: Reading) -> Singles:
    """The values on the grid's levels, in the kernel's unit, with NaN for the impossible."""
    picks, measure = reading.levels, reading.quantity.measure
    values: Singles = (stored if picks is None else stored[picks]).astype(
        np.float32, copy=picks is None
    )
    if reading.conversion.scale != 1:
        values *= reading.conversion.scale
    if reading.conversion.offset:
        values += reading.conversion.offset
    if picks is not None:
        values[picks < 0] = np.nan
    if np.fmin.reduce(values, None) < measure.least or np.fmax.reduce(values, None) > measure.most:
        impossible = (values < measure.least) | (values > measure.most)
        # One number over and over marks missing values. Many different ones mean a wrong unit.
        strays = values[impossible]
        if len(strays) > _STRAY_SHARE * values.size and np.ptp(strays) > 0:
            example = (strays[0] - reading.conversion.offset) / reading.conversion.scale
            raise InputError(
                f"{reading.name} has values such as {example:.6g}, which are impossible in "
                f"{reading.unit}; is its unit right?",
                reading.quantity.name,
            )
        values[impossible] = np.nan
    if reading.quantity.name == "relative_humidity" and 0 < np.fmax.reduce(values, None) < 0.015:
        raise InputError(
            f"{reading.name} is nowhere above 1.5 %; is it a fraction, and its unit wrong?",
            reading.quantity.name,
        )
    return values


def _refuse_misread_heights(values: Mapping[str, Singles], reading: Reading) -> None:
    """Geopotential, metres and decametres are all possible heights, but not at one pressure."""
    pressure_hpa, height_m = values["pressure"][:, 0], values["height"][:, 0]
    middle = (pressure_hpa > 200) & (pressure_hpa < 600) & np.isfinite(height_m)
    ratios = height_m[middle] / (_SCALE_HEIGHT_M * np.log(1013 / pressure_hpa[middle]))
    if len(ratios) > 2 and np.ptp(height_m[middle]) and not 0.3 < np.median(ratios) < 3:
        raise InputError(
            f"{reading.name}, read in {reading.unit}, puts {pressure_hpa[middle][0]:.0f} hPa at "
            f"{height_m[middle][0]:,.0f} m; is its unit right?",
            reading.quantity.name,
        )


def dewpoint_c(quantity: Quantity, humidity: Singles, temperature_c: Any, pressure_hpa: Any) -> Any:
    """The dew point, over water, from any of the measures of humidity."""
    kind = quantity.name.removeprefix("surface_")
    if kind == "dewpoint":
        return humidity
    if kind == "relative_humidity":
        exponent = np.log(np.maximum(humidity, _DRIEST))
        exponent += MAGNUS_SLOPE * temperature_c / (temperature_c + MAGNUS_C)
    else:
        weight = 1 - EPSILON if kind == "specific_humidity" else 1
        vapour = humidity * (pressure_hpa / MAGNUS_HPA) / (EPSILON + weight * humidity)
        exponent = np.log(np.maximum(vapour, _DRIEST))
    return MAGNUS_C * exponent / (MAGNUS_SLOPE - exponent)
