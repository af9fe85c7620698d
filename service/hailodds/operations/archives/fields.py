"""Gridded forecasts in NetCDF files, scored a few times at once."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.limits import Limits
from hailodds.core.status import Status
from hailodds.operations.archives import grids
from hailodds.operations.archives.chunks import Chunk, InputNotes, Task
from hailodds.operations.archives.columns import GROUPINGS, Column, find_columns, has, sources_of
from hailodds.operations.archives.hail_reports import HailReports
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.observed_fields import ObservedFields
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.netcdf import names_in, reading_netcdf, unit_notes, variable
from hailodds.verification.kinds import Data
from hailodds.verification.labels import as_number
from hailodds.verification.statistics import accumulate

_CHUNK_CELLS = 2_000_000
_AREA_WEIGHTS = "cos_latitude"


class Observations(Protocol):
    """Observations that are not in the forecasts' file."""

    def fields_for(self, forecast: Any) -> tuple[Any, list[str]]:
        """As (times, rows, columns) on the forecast's grid, with notes."""


def field_tasks(
    inputs: Sequence[Input],
    observed: Sequence[Input],
    options: TableVerifyOptions,
    limits: Limits,
    notes: InputNotes,
) -> Iterator[Task]:
    if options.systems and options.forecasts:
        raise InputError(
            "for fields, name one variable for each system, and no forecasts", "systems"
        )
    observations = _observations(observed, options, limits, notes)
    for source in inputs:
        with source.named():
            if not source.is_dataset:
                raise InputError(f"kind {options.kind} needs NetCDF or JSON arrays, not a table")
            with source.dataset() as dataset:
                columns = find_columns(names_in(dataset), options)
                spans = _spans(variable(dataset, columns[0].name), len(columns), limits)
        for span in spans:
            yield partial(_score, source, span, columns, observations, options, limits)


def _observations(
    observed: Sequence[Input], options: TableVerifyOptions, limits: Limits, notes: InputNotes
) -> Observations | None:
    are_reports = any(not each.is_dataset for each in observed)
    if options.within_hours and not are_reports:
        raise InputError("applies only to a table of hail reports", "within_hours")
    if are_reports:
        return HailReports(observed, options, limits, notes)
    return ObservedFields(observed, options) if observed else None


def _spans(forecast: Any, variables: int, limits: Limits) -> list[dict[Any, slice]]:
    """Slices along the first dimension that is not the grid's."""
    limits.check("max_cells", forecast.size * variables, "cells")
    grid = grids.horizontal_dims(forecast, forecast.name)
    if not forecast.size:
        raise InputError("has no cells", forecast.name)
    dim = next((each for each in forecast.dims if each not in grid), None)
    if dim is None:
        return [{}]
    step = math.ceil(_CHUNK_CELLS * forecast.sizes[dim] / forecast.size)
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
        numbered = {dim: np.arange(whole.sizes[dim]) for dim in span if dim not in whole.coords}
        dataset = whole.assign_coords(numbered).isel(span)
        with reading_netcdf():
            fields, notes = _fields(dataset, columns, observations, options)
        data = Data(**fields, sources=sources_of(columns))
        return Chunk(accumulate(data, options, limits), list(map(source.about, notes)))


def _fields(
    dataset: Any,
    columns: list[Column],
    observations: Observations | None,
    options: TableVerifyOptions,
) -> tuple[dict[str, Any], list[str]]:
    model = variable(dataset, columns[0].name)
    if "valid_time" in dataset.data_vars:
        model = model.assign_coords(valid_time=dataset["valid_time"])
    fields: dict[str, Any] = {}
    notes: list[str] = []
    for column in [*columns, *[Column("mask", options.mask or "")] * bool(options.mask)]:
        if column.field == "observations" and observations:
            fields[column.field], notes = observations.fields_for(model)
        elif column.field in GROUPINGS:
            labels = grids.labels_per_time(model, variable(dataset, column.name), column.field)
            fields.setdefault(column.field, {})[column.name] = labels
        else:
            array = _array(dataset, column, model)
            if column.field == "observations":
                notes += [] if options.units else unit_notes(model, array)
            values = grids.stacked(model, grids.on_grid_of(model, array, column.role))
            if column.system is None:
                fields[column.field] = values
            else:
                fields.setdefault("systems", {})[column.system] = values
    if options.reference and "reference" not in fields:
        if (fixed := as_number(",".join(options.reference))) is None:
            raise InputError(f"no variable is named {listing(options.reference)}", "reference")
        fields["reference"] = np.full_like(fields["observations"], fixed, dtype=float)
    if _is_guidance(dataset, columns[0].name):
        stable = count_of((dataset["status"] == Status.STABLE).sum(), "stable cell")
        notes.append(f"{stable} counted as a forecast of 0")
    return fields, notes


def _array(dataset: Any, column: Column, model: Any) -> Any:
    is_area = column[:2] == ("weights", _AREA_WEIGHTS) and not has(names_in(dataset), column.name)
    if is_area:
        if (place := grids.position(model)) is None:
            raise InputError("needs coordinates named latitude and longitude", "weights")
        return np.cos(np.radians(place[0].astype(float))).clip(min=0)
    array = variable(dataset, column.name)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{column.name} does not hold numbers", column.role)
    if column.field == "mask":
        return array.fillna(0) != 0
    if column.field != "weights" and _is_guidance(dataset, column.name):
        return array.where(dataset["status"] != Status.STABLE, 0)
    return array


def _is_guidance(dataset: Any, name: str) -> bool:
    """`hailodds grid` leaves a stable column empty, and means by it that no hail is expected."""
    is_ours = "bundle_sha256" in dataset.attrs and "status" in dataset
    return is_ours and (name.startswith("p_") or name.endswith("_mm"))
