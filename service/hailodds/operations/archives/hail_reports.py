"""A table of hail reports as observed fields: the largest size in each cell, and 0 elsewhere."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from hailodds.core.arrays import Flags, Floats, without_sentinels
from hailodds.core.errors import InputError, count_of, listing, refuse_rows
from hailodds.core.limits import Limits
from hailodds.core.times import utc_time
from hailodds.core.units import base_unit
from hailodds.operations.archives import grids
from hailodds.operations.archives.chunks import InputNotes
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.observed_fields import valid_times
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.formats import NoRowsError
from hailodds.tables.spc_daily import daily_reports, hail_section
from hailodds.tables.table import Table, Times

_TIMES = ("time", "valid_time", "date")
_RANGES = ((0, 1000), (-90, 90), (-180, 360))  # of a size, a latitude and a longitude
_MOST_INCHES, _FEWEST_HUNDREDTHS = 9, 75
_WITHIN_HOURS = 3
_HOUR_S, _DAY_S = 3600, 86_400


class HailReports:
    def __init__(
        self,
        inputs: Sequence[Input],
        options: TableVerifyOptions,
        limits: Limits,
        notes: InputNotes,
    ) -> None:
        self._options = options
        files = [np.empty((0, 5))]
        for source in inputs:
            with suppress(NoRowsError), source.named():  # a day with no hail
                reports, found = _read(source, options, limits)
                files.append(reports)
                notes.add(map(source.about, found))
        self._size, latitude, longitude, self._from_s, self._to_s = np.concatenate(files).T
        self._points = _on_sphere(latitude, longitude)
        if 0 < self._size.max(initial=0) < _MOST_INCHES and not options.unit_of("observations"):
            notes.add(["the reports' sizes look like inches; if so, pass units=observations:in"])
        notes.add(["a cell with no report counts as no hail, though hail goes unreported"])

    def fields_for(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        place = grids.position(forecast)
        if place is None or place[0].ndim != 2:
            raise InputError("needs coordinates named latitude and longitude", "forecasts")
        unit = str(forecast.attrs.get("units", "mm"))
        if base_unit(unit) == "fraction":
            raise InputError("must be a size, to which the thresholds apply too", "forecasts")
        cells, is_inside = self._nearest(place[0].to_numpy(), place[1].to_numpy())
        count = forecast.size // place[0].size
        fields, used = np.zeros((count, place[0].size)), np.zeros(len(cells), dtype=bool)
        for field, in_time in zip(fields, self._in_time(forecast, count), strict=True):
            chosen = in_time & is_inside
            np.maximum.at(field, cells[chosen], self._size[chosen])
            used |= in_time
        notes = [
            f"used {np.count_nonzero(used & is_inside):,} of {count_of(len(cells), 'report')}: "
            f"left {np.count_nonzero(~used):,} of other times and "
            f"{np.count_nonzero(used & ~is_inside):,} outside the grid"
        ]
        if "conditional_on" in forecast.attrs or str(forecast.name).endswith("_mm"):
            notes.append("sizes that hold only if hail falls cover more ground than reports do")
        return fields.reshape(count, *place[0].shape), notes

    def _nearest(self, latitude: Floats, longitude: Floats) -> tuple[Any, Flags]:
        """Each report's cell. One farther from its centre than a corner is, lies outside."""
        centres = _on_sphere(latitude, longitude)
        if not np.isfinite(centres).all() or min(latitude.shape) < 2:
            raise InputError("needs a position for each cell of at least 2 × 2", "forecasts")
        diagonal = np.sqrt(
            sum((step**2).sum(axis=-1) for step in np.gradient(centres, axis=(0, 1)))
        )
        distances, cells = KDTree(centres.reshape(-1, 3)).query(self._points)
        return cells, distances <= 0.51 * diagonal.ravel()[cells]

    def _in_time(self, forecast: xr.DataArray, count: int) -> list[Flags]:
        times = valid_times(forecast, None)
        is_undated = np.isinf(self._from_s)
        if is_undated.all() and len(set(times or range(count))) == 1:
            return [is_undated] * count
        seconds = [time.timestamp() for time in map(utc_time, times or ()) if time]
        if len(seconds) < count or is_undated.any():
            raise InputError(
                f"reports are matched by time: the table needs a column {listing(_TIMES)} (or one "
                "named by on), and the forecasts a coordinate valid_time or time"
            )
        return [(self._from_s <= second) & (second <= self._to_s) for second in seconds]


def _read(source: Input, options: TableVerifyOptions, limits: Limits) -> tuple[Floats, list[str]]:
    """Rows of size, latitude, longitude, and the first and last valid time that each counts for."""
    daily = None
    if source.is_file and not options.on:
        with source.stream() as stream:
            daily = hail_section(stream, limits)
    table = daily or source.table(options.observations or [], options, limits)
    names = [
        (options.observations or [])[0],
        _first(table, grids.LATITUDES),
        _first(table, grids.LONGITUDES),
    ]
    notes = [*table.notes, *table.gaps(names, options.missing)]
    if daily:
        if options.unit_of("observations") not in (None, "mm"):
            raise InputError("SPC's sizes are converted to mm, so need no other unit", "units")
        spc = daily_reports(table, PurePath(source.name).name)
        values = np.column_stack([spc.size_mm, spc.latitude, spc.longitude])
        spans_s = _around(spc.times, options)
        notes.append("SPC's sizes were converted from hundredths of an inch to mm")
    else:
        values = without_sentinels(table.numbers(names), options.missing)
        spans_s, found = _spans_s(table, options)
        notes += found
        if len(table) > 1 and np.all(values[:, 0] >= _FEWEST_HUNDREDTHS):
            notes.append("the reports' sizes look like hundredths of an inch; if so, convert them")
    with table.located():
        for name, numbers, (low, high) in zip(names, values.T, _RANGES, strict=True):
            _check_range(numbers, name, low, high)
    reports = np.column_stack([values, spans_s])
    return reports[~np.isnan(reports).any(axis=1)], notes


def _spans_s(table: Table, options: TableVerifyOptions) -> tuple[Floats, list[str]]:
    column = options.on[0] if options.on else next(filter(table.has, _TIMES), None)
    if column is None:
        return np.tile([-np.inf, np.inf], (len(table), 1)), []
    times, notes = table.times(column), table.gaps([column])
    if options.within_hours or np.nansum(_seconds(times) % _DAY_S):
        return _around(times, options), notes
    notes.append(
        f"{column} has no time but midnight, so a report counts for its whole UTC day; "
        "if midnight is meant, give within_hours"
    )
    return np.add.outer(_seconds(times), [0, _DAY_S - 1]), notes


def _around(times: Times, options: TableVerifyOptions) -> Floats:
    within_s = _HOUR_S * (options.within_hours or _WITHIN_HOURS)
    return np.add.outer(_seconds(times), [-within_s, within_s])


def _seconds(times: Times) -> Floats:
    return np.where(np.isnat(times), np.nan, times.astype(np.int64))


def _check_range(numbers: Floats, name: str, low: float, high: float) -> None:
    refuse_rows((numbers < low) | (numbers > high), name, lambda _: f"must be from {low} to {high}")


def _first(table: Table, names: tuple[str, ...]) -> str:
    return next(filter(table.has, names), names[0])


def _on_sphere(latitude: Floats, longitude: Floats) -> Floats:
    north, east = np.radians(latitude, dtype=float), np.radians(longitude, dtype=float)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)
