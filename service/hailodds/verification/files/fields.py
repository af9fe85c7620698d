"""Gridded forecasts, scored against observed fields or hail reports."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import scipy
import xarray as xr

from hailodds.arrays import Flags, Floats, as_number
from hailodds.errors import InputError, count_of, listing
from hailodds.geo import EARTH_RADIUS_KM, directions
from hailodds.io.detect import NoRowsError
from hailodds.io.forecast_times import (
    VALID_TIME,
    chosen_steps,
    clock_of,
    lead_of,
    valid_time_of,
    with_times,
)
from hailodds.io.hail_reports import (
    PUBLISHED_HEADINGS,
    OwnTable,
    RawReports,
    Role,
    reports_in,
    reports_in_spc_text,
)
from hailodds.io.netcdf import names_in, reading_netcdf, stated_unit, variable
from hailodds.limits import Limits
from hailodds.models.screening import Status
from hailodds.times import utc_time
from hailodds.units import base_unit, convert
from hailodds.verification.engine import accumulate
from hailodds.verification.files import labelled
from hailodds.verification.files.columns import GROUPINGS, Column, find_columns, has, sources_of
from hailodds.verification.files.sources import Chunk, Input, Job, Task
from hailodds.verification.inputs import Data
from hailodds.verification.schemas import TableVerifyOptions

CHUNK_CELLS = 2_000_000
_AREA_WEIGHTS = "cos_latitude"
_LATEST_RUN = "each valid time was scored in its latest run; name the lead in `by` to score all"


def _dated(dataset: xr.Dataset, name: str) -> xr.DataArray:
    """The variable, with its valid time as a coordinate."""
    array, valid = variable(dataset, name), valid_time_of(variable(with_times(dataset), name))
    return array if valid is None else array.assign_coords({VALID_TIME: valid})


def _leads(dataset: xr.Dataset, name: str) -> Floats:
    """The lead of each field in hours; NaN if it is empty, or a later run has its valid time."""
    array = variable(with_times(dataset), name)
    if _is_hail_forecast(dataset, name):  # in which a stable field has no values
        status = with_times(dataset)["status"].chunk("auto")
        array = status.where(status != Status.MISSING)
    hours = (lead_of(array) / np.timedelta64(1, "h")).where(chosen_steps(array))
    leads: Floats = labelled.stacked(array, xr.DataArray(hours), per_time=True)
    return leads


def valid_times(array: xr.DataArray, on: list[str] | None) -> list[str] | None:
    """The time of each field of a dated array, as ISO text."""
    own = [each for each in on or () if each != "time"]  # which may be the run's start
    name = next((each for each in (*own, VALID_TIME, "time") if each in array.coords), None)
    if name is None:
        return None
    times = labelled.stacked(array, array[name], per_time=True)
    return list(map(str, times.astype("datetime64[s]") if times.dtype.kind == "M" else times))


class ObservedFields:
    """Fields in files of their own, found by their time."""

    def __init__(self, inputs: Sequence[Input], options: TableVerifyOptions) -> None:
        self._options, self._name = options, (options.observations or [])[0]
        self._places: dict[str | None, tuple[Input, int]] = {}
        units = set()
        for source in inputs:
            with source.named(), source.dataset() as dataset:
                units.add(stated_unit(variable(dataset, self._name)))
                times = valid_times(_dated(dataset, self._name), options.on)
                for place in (
                    np.flatnonzero(~np.isnan(_leads(dataset, self._name))) if times else [0]
                ):
                    time = times[place] if times else None
                    if time in self._places:
                        when = time or "a time that no coordinate gives"
                        raise InputError(f"is observed twice at {when}", self._name)
                    self._places[time] = source, int(place)
        if len(units) > 1 and not options.unit_of("observations"):
            raise InputError("the files differ in its unit; convert them to one", self._name)
        self._unit = units.pop()

    def unit_for(self, forecast: xr.DataArray) -> str | None:
        return self._unit

    def fields_for(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        times = valid_times(forecast, self._options.on)
        if None in self._places or times is None:
            return self._by_position(forecast)
        grid = labelled.horizontal_dims(forecast, "forecasts")
        model = _field(forecast, 0)
        fields = np.full((len(times), *(forecast.sizes[dim] for dim in grid)), np.nan)
        notes: list[str] = []
        for at, time in enumerate(times):
            if time in self._places:
                source, place = self._places[time]
                with source.dataset() as dataset:
                    observed = _field(variable(dataset, self._name), place)
                    fields[at] = labelled.matched(model, observed, "observations")
        if absent := [time for time in times if time not in self._places]:
            notes.append(f"no observation at {count_of(len(absent), 'time')}: {listing(absent)}")
        return fields, notes

    def _by_position(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        sources = {id(source): source for source, _ in self._places.values()}
        if len(sources) > 1:
            raise InputError("several files are matched by a coordinate valid_time or time", "on")
        with next(iter(sources.values())).dataset() as dataset:
            fields = labelled.matched(forecast, variable(dataset, self._name), "observations")
        return fields, ["fields were matched by position, for want of a time coordinate"]


def _field(array: xr.DataArray, place: int) -> xr.DataArray:
    times = labelled.time_sizes(array, str(array.name))
    indices = np.unravel_index(place, list(times.values())) if times else ()
    return array.isel(dict(zip(times, indices, strict=True)))


_WITHIN_HOURS = 3
_OCCURRENCE, _REACH_KM = "p_severe_hail", 40
_HOUR_S, _DAY_S = 3600, 86_400


class HailReports:
    """Reports as fields of the largest size in each cell."""

    def __init__(self, job: Job) -> None:
        options, notes = job.options, job.notes
        self._options = options
        files = [np.empty((0, 5))]
        for source in job.observed:
            with suppress(NoRowsError), source.named():  # a day with no hail
                reports, found = _read(source, options, job.limits)
                files.append(reports)
                notes.add(map(source.about, found))
        self._size_mm, latitude, longitude, self._from_s, self._to_s = np.concatenate(files).T
        self._points = directions(latitude, longitude)
        notes.add(["a cell with no report counts as no hail, though hail goes unreported"])

    def unit_for(self, forecast: xr.DataArray) -> str:
        """Without `units`, the forecast's own unit of size stands."""
        unit = stated_unit(forecast) or "mm"
        if self._options.units or base_unit(unit) != "mm":
            return self._options.unit_of("observations") or "mm"
        return unit

    def fields_for(self, forecast: xr.DataArray) -> tuple[Any, list[str]]:
        place = labelled.position(forecast)
        if place is None or place[0].ndim != 2:
            raise InputError("needs coordinates named latitude and longitude", "forecasts")
        sizes = convert(
            self._size_mm, given="mm", wanted=self.unit_for(forecast), field="observations"
        )
        centres = directions(place[0].to_numpy(), place[1].to_numpy())
        cells, is_inside = self._nearest(centres)
        count = forecast.size // place[0].size
        fields, used = np.zeros((count, place[0].size)), np.zeros(len(cells), dtype=bool)
        reports, near = np.flatnonzero(is_inside), cells[is_inside]
        if is_occurrence := forecast.name == _OCCURRENCE:
            reports, near = self._within_reach(centres)
        for field, in_time in zip(fields, self._in_time(forecast, count), strict=True):
            chosen = in_time[reports]
            np.maximum.at(field, near[chosen], sizes[reports[chosen]])
            used |= in_time
        notes = [
            f"used {np.count_nonzero(used & is_inside):,} of {count_of(len(cells), 'report')}: "
            f"left {np.count_nonzero(~used):,} of other times and "
            f"{np.count_nonzero(used & ~is_inside):,} outside the grid"
        ]
        if is_occurrence:
            notes.append(
                f"a report counts for every cell within {_REACH_KM} km; {_OCCURRENCE} assumes a "
                "thunderstorm, so it runs high unless a mask keeps the cells that had one"
            )
        elif "conditional_on" in forecast.attrs or str(forecast.name).endswith("_mm"):
            notes.append("sizes that hold only if hail falls cover more ground than reports do")
        return fields.reshape(count, *place[0].shape), notes

    def _within_reach(self, centres: Floats) -> tuple[Any, Any]:
        """Each pair of a report and a cell near it."""
        reports, cells = map(scipy.spatial.KDTree, (self._points, centres.reshape(-1, 3)))
        reach = _REACH_KM / EARTH_RADIUS_KM
        pairs = reports.sparse_distance_matrix(cells, reach, output_type="ndarray")
        return pairs["i"], pairs["j"]

    def _nearest(self, centres: Floats) -> tuple[Any, Flags]:
        """Each report's cell. One farther from its centre than a corner is, lies outside."""
        if not np.isfinite(centres).all() or min(centres.shape) < 2:
            raise InputError("needs a position for each cell of at least 2 × 2", "forecasts")
        diagonal = np.sqrt(
            sum((step**2).sum(axis=-1) for step in np.gradient(centres, axis=(0, 1)))
        )
        distances, cells = scipy.spatial.KDTree(centres.reshape(-1, 3)).query(self._points)
        return cells, distances <= 0.51 * diagonal.ravel()[cells]

    def _in_time(self, forecast: xr.DataArray, count: int) -> list[Flags]:
        times = valid_times(forecast, None)
        is_undated = np.isinf(self._from_s)
        if is_undated.all() and len(set(times or range(count))) == 1:
            return [is_undated] * count
        seconds = [time.timestamp() for time in map(utc_time, times or ()) if time]
        if len(seconds) < count or is_undated.any():
            raise InputError(
                "reports are matched by time: the table needs a column time or date (or one "
                "named by on), and the forecasts a coordinate valid_time or time"
            )
        if forecast.name == _OCCURRENCE and not self._options.within_hours:  # that day, from 12 UTC
            days = ((self._from_s + self._to_s + 1) / 2 - _DAY_S / 2) // _DAY_S
            return [days == (second - _DAY_S / 2) // _DAY_S for second in seconds]
        return [(self._from_s <= second) & (second <= self._to_s) for second in seconds]


def _read(source: Input, options: TableVerifyOptions, limits: Limits) -> tuple[Floats, list[str]]:
    """Rows of size, latitude, longitude, and the first and last valid time that each counts for."""
    raw = _raw_reports(source, options, limits)
    notes = list(raw.table.notes)
    if raw.size_unit != "mm":
        notes.append(f"the reports' sizes were converted to mm from {raw.size_unit}")
    kept, lacking = raw.usable()
    for reason, flags in lacking.items():
        if len(rows := np.flatnonzero(flags)):
            count = count_of(len(rows), "report")
            notes.append(f"left out {count} with {reason}: {raw.table.places(rows)}")
    spans_s = _spans_s(raw, kept, options.within_hours, notes)
    reports = np.column_stack([raw.size_mm, raw.latitude, raw.longitude])[kept]
    return np.hstack([reports, spans_s]), notes


def _raw_reports(source: Input, options: TableVerifyOptions, limits: Limits) -> RawReports:
    name, size = PurePath(source.name).name, (options.observations or [])[0]
    if source.is_file and not options.on:
        with source.stream() as stream:
            if raw := reports_in_spc_text(stream, name, limits):
                return raw
    named: dict[Role, str] = {"size": size, "time": options.on[0]} if options.on else {"size": size}
    table = source.table([size, *PUBLISHED_HEADINGS], options, limits)
    own = OwnTable(
        named,
        utc_offset=0 if options.within_hours else None,  # then a date alone is midnight UTC
        missing=options.missing,
        size_unit=options.unit_of("observations"),
        assumes_mm=True,
        unit_advice="say which unit it has, as in units=observations:in",
    )
    return reports_in(table, name, own)


def _spans_s(raw: RawReports, kept: Flags, within_hours: float | None, notes: list[str]) -> Floats:
    if raw.times is None:
        return np.tile([-np.inf, np.inf], (int(kept.sum()), 1))
    spans_s: Floats = np.column_stack(raw.spans())[kept].astype(np.int64).astype(np.float64)
    first_s, last_s = spans_s.T
    if within_hours and not (first_s % _DAY_S).any():  # midnight is meant
        last_s[:] = first_s
    is_day = last_s > first_s
    if is_day.any():
        notes.append(
            "a report with a date alone, or an unknown zone, counts for its local day; if "
            "midnight UTC is meant, give within_hours"
        )
    within_s = _HOUR_S * (within_hours or _WITHIN_HOURS)
    spans_s[~is_day] += [-within_s, within_s]
    return spans_s


Observations = HailReports | ObservedFields  # where they are not in the forecasts' file


class _Run(NamedTuple):
    time: str
    lead: float
    span: dict[Any, slice]


def field_tasks(job: Job) -> Iterator[Task]:
    options, limits = job.options, job.limits
    if options.systems and options.forecasts:
        raise InputError(
            "for fields, name one variable for each system, and no forecasts", "systems"
        )
    observations = _observations(job)
    files = []
    for source in job.inputs:
        with source.named():
            if not source.is_dataset:
                raise InputError(f"kind {options.kind} needs NetCDF or JSON arrays, not a table")
            with source.dataset() as dataset:
                columns = find_columns(names_in(dataset), options)
                spans = _spans(variable(dataset, columns[0].name), len(columns), limits)
                runs = _runs(dataset, columns[0].name, options) if observations else []
        files.append((source, columns, spans, runs))
    shortest: dict[str, float] = {}
    for run in (run for *_, runs in files for run in runs):
        shortest[run.time] = np.fmin(run.lead, shortest.get(run.time, np.nan))
    for source, columns, spans, runs in files:
        chosen = [run.span for run in runs if run.lead == shortest[run.time]]
        if len(chosen) < len(runs):
            job.notes.add([_LATEST_RUN])
        for span in chosen if len(chosen) < len(runs) else spans:
            yield partial(_score, source, span, columns, observations, options, limits)


def _runs(dataset: xr.Dataset, name: str, options: TableVerifyOptions) -> list[_Run]:
    """Each field, unless it has no time or the scores are to be by run or lead."""
    array = _dated(dataset, name)
    clock = clock_of(variable(with_times(dataset), name))
    times = valid_times(array, options.on)
    if times is None or {clock.reference, clock.lead, "time"} & set(options.by or ()):
        return []
    sizes = labelled.time_sizes(array, name)
    spans = (
        {dim: slice(at, at + 1) for dim, at in zip(sizes, place, strict=True)}
        for place in np.ndindex(*sizes.values())
    )
    return list(map(_Run, times, _leads(dataset, name), spans))


def _observations(job: Job) -> Observations | None:
    observed, options = job.observed, job.options
    are_reports = any(not each.is_dataset for each in observed)
    if options.within_hours and not are_reports:
        raise InputError("applies only to a table of hail reports", "within_hours")
    if are_reports:
        return HailReports(job)
    return ObservedFields(observed, options) if observed else None


def _spans(forecast: xr.DataArray, variables: int, limits: Limits) -> list[dict[Any, slice]]:
    """Slices along the first dimension that is not the grid's."""
    limits.check("max_cells", forecast.size * variables, "cells")
    dim = next(iter(labelled.time_sizes(forecast, str(forecast.name))), None)
    if not forecast.size:
        raise InputError("has no cells", str(forecast.name))
    if dim is None:
        return [{}]
    step = math.ceil(CHUNK_CELLS * forecast.sizes[dim] / forecast.size)
    return [{dim: slice(start, start + step)} for start in range(0, forecast.sizes[dim], step)]


def _score(
    source: Input,
    span: dict[Any, slice],
    columns: list[Column],
    observations: Observations | None,
    options: TableVerifyOptions,
    limits: Limits,
) -> Chunk:
    with source.named(), source.dataset() as whole:
        added: dict[Any, Any] = {
            dim: np.arange(whole.sizes[dim]) for dim in span if dim not in whole.coords
        }
        if observations:  # before the cut, since one lead alone may not show what a date means
            added |= _dated(whole, columns[0].name).coords.variables
        dataset = whole.assign_coords(added).isel(span)
        with reading_netcdf():
            fields, notes = _fields(dataset, columns, observations, options)
        data = Data(**fields, sources=sources_of(columns))
        return Chunk(accumulate(data, options, limits), list(map(source.about, notes)))


def _fields(
    dataset: xr.Dataset,
    columns: list[Column],
    observations: Observations | None,
    options: TableVerifyOptions,
) -> tuple[dict[str, Any], list[str]]:
    model = variable(dataset, columns[0].name)
    fields: dict[str, Any] = {}
    units: dict[str, str | None] = {}
    notes: list[str] = []
    for column in [*columns, *[Column("mask", options.mask or "")] * bool(options.mask)]:
        if column.field == "observations" and observations:
            fields[column.field], notes = observations.fields_for(model)
            units[column.field] = observations.unit_for(model)
        elif column.field in GROUPINGS:
            labels = labelled.labels_per_time(model, variable(dataset, column.name), column.field)
            fields.setdefault(column.field, {})[column.name] = labels
        else:
            array = _array(dataset, column, model)
            if column.field not in ("weights", "mask"):
                units[column.role] = stated_unit(variable(dataset, column.name))
            values = labelled.matched(model, array, column.role)
            if column.system is None:
                fields[column.field] = values
            else:
                fields.setdefault("systems", {})[column.system] = values
    if options.reference and "reference" not in fields:
        if (fixed := as_number(",".join(options.reference))) is None:
            raise InputError(f"no variable is named {listing(options.reference)}", "reference")
        fields["reference"] = np.full_like(fields["observations"], fixed, dtype=float)
    if _is_hail_forecast(dataset, columns[0].name):
        stable = count_of((dataset["status"] == Status.STABLE).sum().item(), "stable cell")
        notes.append(f"{stable} counted as a forecast of 0")
    if not options.blocks:
        fields["days"] = labelled.days_per_time(_dated(dataset, columns[0].name))
    fields["units"] = {field: unit for field, unit in units.items() if unit}
    return fields, notes


def _array(dataset: xr.Dataset, column: Column, model: xr.DataArray) -> Any:
    is_area = column[:2] == ("weights", _AREA_WEIGHTS) and not has(names_in(dataset), column.name)
    if is_area:
        if (place := labelled.position(model)) is None:
            raise InputError("needs coordinates named latitude and longitude", "weights")
        return np.cos(np.radians(place[0].astype(float))).clip(min=0)
    array = variable(dataset, column.name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{column.name} does not hold numbers", column.role)
    if column.field == "mask":
        return array.fillna(0) != 0
    if column.field != "weights" and _is_hail_forecast(dataset, column.name):
        return array.where(dataset["status"] != Status.STABLE, 0)
    return array


def _is_hail_forecast(dataset: xr.Dataset, name: str) -> bool:
    """`hailodds grid` leaves a stable column empty, and means by it that no hail is expected."""
    is_ours = "bundle_sha256" in dataset.attrs and "status" in dataset
    return is_ours and (name.startswith("p_") or name.endswith("_mm"))
