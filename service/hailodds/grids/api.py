"""Forecasting from model grids, for HTTP, the command line and Python."""

import copy
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing
from hailodds.forecasting.forecasts import Forecaster
from hailodds.grids.blocks import Sink, computed, over_columns, run
from hailodds.grids.example import made_up_grid
from hailodds.grids.grid import Grid, read_grid
from hailodds.grids.open import opened
from hailodds.grids.output import GridFields, Summary, as_dataset, writing
from hailodds.grids.points import Sampled, forecasts_at, nearest_column, sample
from hailodds.grids.schemas import ColumnForecast, GridOptions, GridReply, MapFrame
from hailodds.io.detect import decoding
from hailodds.limits import Limits, local_limits
from hailodds.models.model import Model
from hailodds.models.registry import local_model
from hailodds.soundings.api import beyond_a_sounding


@contextmanager
def open_grid(
    source: xr.Dataset | Sequence[Path], variables: Mapping[str, str] | None, limits: Limits
) -> Iterator[Grid]:
    variables = variables or {}
    if isinstance(source, Sequence):
        if not source:
            raise InputError("name at least one file")
        with opened(source, variables.values(), limits) as (datasets, names):
            with decoding(source[0] if len(source) == 1 else Path("input")):
                grid = read_grid(datasets, names, variables, limits)
            yield grid
    else:
        # Columns that were stacked keep their latitude and longitude, as plain coordinates.
        indexed = [dim for dim in source.dims if dim in source.xindexes]
        flat = source.reset_index([dim for dim in indexed if source.xindexes.is_multi(dim)])
        yield read_grid([flat], list(map(str, source.data_vars)), variables, limits)


class GridJob:
    """An open grid and a model, under one request's options."""

    def __init__(
        self,
        grid: Grid,
        model: Model,
        options: GridOptions,
        limits: Limits,
        *,
        scheduler: str | None = None,
        threads: int | None = None,
    ) -> None:
        if lacking := beyond_a_sounding(model):
            raise InputError(f"{model.name} needs {listing(lacking)}, which no grid gives", "model")
        if options.explain and options.at is None:
            raise InputError("is for one column; give `at` too", "explain")
        self.forecaster = Forecaster(model, options, limits)
        self._fields = GridFields(model, self.forecaster.priors, options.exceed_mm or ())
        self._row = self._fields.row_of(options.field)
        self.mapped_field = self._fields.fields[self._row]
        self._whole, self._at, self._limits = grid, options.at, limits
        self.grid = grid.at_time(options.time) if options.time else grid
        self._running: dict[str, Any] = {"scheduler": scheduler, "threads": threads}

    def narrowed(self) -> Self:
        """The same job for the column nearest to `at`, if that was given."""
        job = copy.copy(self)
        if self._at:
            job.grid, _ = nearest_column(self.grid, *self._at)
        return job

    def _graph(self) -> Any:
        return over_columns(self.grid, self._fields, len(self._fields.fields))

    def dataset(self, *, lazy: bool) -> xr.Dataset:
        values = self._graph()
        if not lazy:
            values = computed(values, extra_dims=len(self.grid.extra), **self._running)
        return as_dataset(self.grid, self._fields, values)

    def run(
        self, output: Path | None = None, *, zarr: bool = False, sinks: Sequence[Sink] = ()
    ) -> Summary:
        """Compute block by block, into a NetCDF file or a Zarr store if there is an `output`."""
        values, summary = self._graph(), Summary(self.grid, self._row)
        with ExitStack() as stack:
            if output is not None:
                dataset = as_dataset(self.grid, self._fields, values)
                sinks = [stack.enter_context(writing(dataset, output, zarr=zarr)), *sinks]
            run(values, [summary, *sinks], extra_dims=len(self.grid.extra), **self._running)
        return summary

    def forecasts(self) -> list[ColumnForecast]:
        """A forecast for each time and member of the column nearest to `at`."""
        if self._at is None:
            return []
        column, distance_km = nearest_column(self.grid, *self._at)
        self._limits.check("max_profiles", math.prod(column.sizes.values()), "times and members")
        scheduler = self._running["scheduler"]
        return forecasts_at(
            column, distance_km, self._fields, self.forecaster, scheduler
        ).to_dicts()

    def reply(self, map_frame: MapFrame) -> GridReply:
        return {
            **self.forecaster.provenance(),
            "made_up": self.grid.made_up,
            "notes": self.grid.notes,
            "fields": [
                {"name": name, "description": description, "unit": unit}
                for name, description, unit in self._fields.fields
            ],
            "times": distinct_times(self._whole),
            "map": map_frame,
            "forecasts": self.forecasts(),
        }


def distinct_times(grid: Grid) -> list[str]:
    times = grid.times()
    return [] if times is None else np.unique(times).tolist()


def forecast_dataset(source: object, options: GridOptions, scheduler: str | None) -> xr.Dataset:
    """The work of `hailodds.predict_grid`."""
    lazy = False
    if isinstance(source, xr.Dataset):
        lazy = scheduler is None and any(each.chunks for each in source.data_vars.values())
    elif isinstance(source, str | PathLike):
        source = [Path(source)]
    elif isinstance(source, Sequence) and all(isinstance(n, str | PathLike) for n in source):
        source = list(map(Path, source))
    else:
        raise InputError(f"give a Dataset or the names of files, not a {type(source).__name__}")
    limits = local_limits()
    with open_grid(source, options.variables, limits) as grid:
        job = GridJob(grid, local_model(options.model), options, limits, scheduler=scheduler)
        return job.narrowed().dataset(lazy=lazy)


def example_file() -> bytes:
    """A small NetCDF file of a made-up atmosphere."""
    with tempfile.TemporaryDirectory() as folder:
        dataset, path = made_up_grid(), Path(folder) / "example.nc"
        dataset.to_netcdf(path, encoding={name: {"zlib": True} for name in dataset.data_vars})
        return path.read_bytes()


def predictors_at(
    paths: Sequence[Path],
    latitude: Floats,
    longitude: Floats,
    time: Any,
    *,
    variables: Mapping[str, str] | None = None,
    within_hours: float = 3,
) -> Sampled:
    """The predictors of the nearest column to each place, at the nearest time (datetime64, UTC)."""
    with open_grid(paths, variables, local_limits()) as grid:
        return sample(grid, latitude, longitude, time, within_hours)
