"""When a field is valid. Forecasting, training and verification all follow this one rule.

A field has a reference time (its run's start), a lead and a valid time, and any two give the
third. CF states the valid time as `time`; GRIB, and data sets that follow it, state the start.
"""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import xarray as xr

from hailodds.errors import InputError

VALID_TIME = "valid_time"
FORECAST = "forecast"  # the one dimension of runs and leads that do not fill a rectangle
LEAD_ATTRIBUTES = {"standard_name": "forecast_period"}
_VALID_NAMES = (VALID_TIME, "verifying_time", "datetime")
_REFERENCE = re.compile(r"(forecast_)?ref(erence)?_?time\d*|init.*|(run|start|base)(_?time)?", re.I)
_LEAD = re.compile(r"steps?|tau|fhr|lead.*|forecast_(period|time|hour).*|prediction_time.*", re.I)
_SECONDS = {"d|days?": 86_400, "h|hrs?|hours?": 3600, "min|minutes?": 60, "s|seconds?": 1}


class Clock(NamedTuple):
    """The names of an array's coordinates of time."""

    reference: Hashable | None
    lead: Hashable | None
    valid: Hashable | None


def is_date(variable: xr.DataArray) -> bool:
    """Climate models' calendars come as objects from cftime."""
    if variable.dtype.kind == "O" and variable.size:
        return hasattr(variable.to_numpy().flat[0], "calendar")
    return variable.dtype.kind == "M"


def _is_called(array: xr.DataArray, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(str(n)) for n in (array.name, array.attrs.get("standard_name")))


def with_times(dataset: xr.Dataset) -> xr.Dataset:
    """Make coordinates of WRF's text, of leads that are numbers, and of times among the data."""
    if "Times" in dataset.variables and dataset["Times"].dtype.kind in "SU":
        texts = np.char.replace(dataset["Times"].to_numpy().astype(str), "_", "T")
        dates = (dataset["Times"].dims, texts.astype("datetime64[ns]"), {"standard_name": "time"})
        dataset = dataset.drop_vars(["Times", "XTIME"], errors="ignore").assign_coords(Time=dates)
    small = [dataset[name] for name, each in dataset.variables.items() if each.ndim < 3]
    starts = [each.name for each in small if _is_called(each, _REFERENCE) and is_date(each)]
    leads = [each.name for each in small if starts and _is_called(each, _LEAD)]
    dataset = dataset.set_coords({*starts, *leads, *_VALID_NAMES} & dataset.variables.keys())
    for name, each in dict(dataset.coords).items():
        unit = str(each.attrs.get("units")).lower()
        seconds = next(
            (size for pattern, size in _SECONDS.items() if re.fullmatch(pattern, unit)), 0
        )
        if seconds and each.dtype.kind in "fiu" and (name == "time" or _is_called(each, _LEAD)):
            lead = np.round(each.to_numpy().astype(float) * seconds).astype("m8[s]")
            dataset = dataset.assign_coords({name: (each.dims, lead, LEAD_ATTRIBUTES)})
    return dataset


def clock_of(array: xr.DataArray) -> Clock:
    coordinates = list(array.coords.values())
    coordinates.sort(key=lambda each: (each.name not in _VALID_NAMES, each.name not in array.dims))
    leads = [each for each in coordinates if _is_called(each, _LEAD)]
    leads += [each for each in coordinates if each.name in ("time", *array.dims)]
    lead = next((each for each in leads if each.dtype.kind == "m"), None)
    dates = list(filter(is_date, coordinates))
    reference = next((each for each in dates if _is_called(each, _REFERENCE)), None)
    valid = next((each for each in dates if not _is_called(each, _REFERENCE)), None)
    if reference is None and valid is not None and lead is not None and _is_start(valid, lead):
        reference, valid = valid, None
    if lead is None and (date := reference if valid is None else valid) is not None:
        for each in filter(lambda each: _is_called(each, _LEAD), coordinates):
            if valid is None or not set(each.dims) <= set(date.dims):
                raise InputError(
                    "is a lead without a unit; give it one, such as hours", str(each.name)
                )
    return Clock(*(None if each is None else each.name for each in (reference, lead, valid)))


def _is_start(date: xr.DataArray, lead: xr.DataArray) -> bool:
    """Whether the one date beside a lead, which does not call itself a start, is one."""
    if date.name in _VALID_NAMES or lead.name == "prediction_timedelta":  # WeatherBench's name
        return date.name not in _VALID_NAMES
    is_cf = date.attrs.get("standard_name") == "time"
    if not set(lead.dims) <= set(date.dims):  # one date for several leads
        return not (is_cf and (lead.size == 1 or (date.ndim and lead.name == "forecast_period")))
    return not (is_cf or lead.ndim or lead.name == "forecast_period")


def _values(array: xr.DataArray) -> list[xr.Variable | None]:
    return [
        None if name is None else array[name].variable.to_base_variable().compute()
        for name in clock_of(array)
    ]


def valid_time_of(array: xr.DataArray) -> xr.Variable | None:
    reference, lead, valid = _values(array)
    if reference is None or lead is None:
        return reference if valid is None else valid
    summed = reference + lead
    is_stated = valid is not None and set(summed.dims) <= set(valid.dims) and valid.notnull().all()
    return valid if is_stated else summed


def lead_of(array: xr.DataArray) -> xr.Variable:
    """Zero, as for an analysis, if the array does not say."""
    reference, lead, valid = _values(array)
    if reference is not None and valid is not None:
        lead = (valid - reference).astype("m8[s]")
    return xr.Variable((), np.timedelta64(0, "s")) if lead is None else lead


def chosen_steps(array: xr.DataArray, among: xr.Variable | None = None) -> xr.Variable:
    """Flags along the dimensions of time: of the runs that reach a valid time, the latest.

    A rectangle of runs and leads may have empty slots, so its values are read, if `among` flags
    them.
    """
    if (valid := valid_time_of(array)) is None:
        return xr.Variable((), data=True)
    hours = lead_of(array) / np.timedelta64(1, "h")
    sizes = {**valid.sizes, **hours.sizes}
    if among is not None:
        hours = hours.where(among)
    hours_each = hours.set_dims(sizes).to_numpy().astype(float)
    if sum(size > 1 for size in sizes.values()) > 1:
        for slot in map(tuple, np.argwhere(np.isfinite(hours_each))):
            if not array.variable.isel(dict(zip(sizes, slot, strict=True))).count().to_numpy():
                hours_each[slot] = np.nan
    times, which = np.unique(valid.set_dims(sizes).to_numpy(), return_inverse=True)
    shortest = np.full(len(times), np.nan)
    np.fmin.at(shortest, which.ravel(), hours_each.ravel())
    return xr.Variable(list(sizes), hours_each == shortest[which].reshape(hours_each.shape))
