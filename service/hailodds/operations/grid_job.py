"""One grid with one request's model and options, and each thing that can be made of them."""

import copy
import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.limits import Limits
from hailodds.forecasting.model import Model
from hailodds.grids.columns import over_columns
from hailodds.grids.fields import STATUS, Forecasting
from hailodds.grids.grid import Grid
from hailodds.grids.output import as_dataset, writing
from hailodds.grids.places import Locator, extent_of, pixel_columns
from hailodds.grids.running import Sink, computed, run
from hailodds.grids.sampling import nearest_column
from hailodds.grids.summary import Summary
from hailodds.operations.grid_point import forecasts_at
from hailodds.operations.grid_schemas import GridOptions, GridReply, MapFrame
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import beyond_a_sounding
from hailodds.reports.names import ImageFormat
from hailodds.soundings.predictors import PREDICTORS


class GridJob:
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
        self.forecasting = Forecasting(model, self.forecaster.priors, options.exceed_mm or ())
        self._row = self.forecasting.row_of(options.field)
        self._whole, self._options, self._limits = grid, options, limits
        self.grid = grid.at_time(options.time) if options.time else grid
        self._workers: dict[str, Any] = {"scheduler": scheduler, "threads": threads}

    def narrowed(self) -> Self:
        """The same job for the column nearest to `at`, if that was given."""
        job = copy.copy(self)
        if self._options.at:
            job.grid, _ = nearest_column(self.grid, *self._options.at)
        return job

    def _graph(self) -> Any:
        return over_columns(self.grid, self.forecasting, len(self.forecasting.fields))

    def dataset(self, *, lazy: bool) -> xr.Dataset:
        fields = self._graph()
        if not lazy:
            fields = computed(fields, extra_dims=len(self.grid.extra), **self._workers)
        return as_dataset(self.grid, self.forecasting, fields)

    def run(
        self, output: Path | None = None, *, zarr: bool = False, sinks: Sequence[Sink] = ()
    ) -> Summary:
        """Compute block by block, into a NetCDF file or a Zarr store if there is an `output`."""
        fields, summary = self._graph(), Summary(self.grid, self._row)
        with ExitStack() as stack:
            if output is not None:
                dataset = as_dataset(self.grid, self.forecasting, fields)
                sinks = [stack.enter_context(writing(dataset, output, zarr=zarr)), *sinks]
            run(fields, [summary, *sinks], extra_dims=len(self.grid.extra), **self._workers)
        return summary

    def forecasts(self) -> list[Any]:
        """The usual forecasts for the column nearest to `at`."""
        if self._options.at is None:
            return []
        column, distance_km = nearest_column(self.grid, *self._options.at)
        self._limits.check("max_profiles", math.prod(column.sizes.values()), "times and members")
        scheduler = self._workers["scheduler"]
        return forecasts_at(column, distance_km, self.forecasting, self.forecaster, scheduler)

    def reply(self) -> GridReply:
        from hailodds.reports.maps import frame_of

        extent = extent_of(*self.grid.positions())
        left, right, top, bottom, *_ = frame_of(extent)
        west, east, south, north = extent
        return {
            **self.forecaster.provenance(),
            "made_up": self.grid.made_up,
            "notes": self.grid.notes,
            "fields": [
                {"name": name, "description": description, "unit": unit}
                for name, description, unit in self.forecasting.fields
            ],
            "times": _distinct_times(self._whole),
            "map": MapFrame(
                left=left,
                right=right,
                top=top,
                bottom=bottom,
                west=west,
                east=east,
                south=south,
                north=north,
            ),
            "forecasts": self.forecasts(),
        }

    def map_of(self, summary: Summary, image_format: ImageFormat) -> bytes:
        from hailodds.reports.drawing import figure_bytes
        from hailodds.reports.maps import Picture, draw_map, frame_of

        positions = self.grid.positions()
        extent = extent_of(*positions)
        column, inside, _ = pixel_columns(Locator(*positions), extent, *frame_of(extent).pixels)
        field, model = self.forecasting.fields[self._row], self.forecasting.model
        values = np.where(inside, summary.largest.ravel()[column], np.nan)
        subtitle = _validity(self.grid, "Best" if field.name == STATUS else "Largest")
        condition = _condition(model.manifest.conditional_on)
        footnotes = [f"Model {model.name}. Priors: {self.forecasting.priors.source}"]
        if field.name in (*PREDICTORS, STATUS):
            footnotes = [f"Hail forecasts from these hold {condition}."]
            if field.name == "srh_0_3km" and extent.south < 0:
                footnotes.append("South of the equator: the left mover's, with the sign reversed.")
        else:
            subtitle += f"; {condition}"
        picture = Picture(
            values=None if field.name == STATUS else values,
            status=np.where(inside, summary.status.ravel()[column], -1),
            box=extent,
            title=field.description,
            subtitle=subtitle,
            unit=field.unit,
            footnotes=[*self.grid.notes, *footnotes],
            classes=model.classes,
            edges_mm=model.manifest.edges or (),
            made_up=self.grid.made_up,
        )
        return figure_bytes(draw_map(picture), image_format)


def _distinct_times(grid: Grid) -> list[str]:
    times = grid.times()
    return [] if times is None else np.unique(times).tolist()


def _validity(grid: Grid, extreme: str) -> str:
    """Such as "Valid 2018-09-17 00:00 UTC", or what the map is the largest of."""
    times = [time[:16].replace("T", " ") for time in _distinct_times(grid)]
    steps = math.prod(grid.sizes[dim] for dim in grid.extra)
    if not times:
        return f"{extreme} of {steps} undated steps" if steps > 1 else "No valid time is given"
    if len(times) > 1:
        what = count_of(steps, "time" if steps == len(times) else "forecast")
        return f"{extreme} of {what}, valid {times[0]} to {times[-1]} UTC"
    return f"{f'{extreme} of {steps} members, valid' if steps > 1 else 'Valid'} {times[0]} UTC"


def _condition(conditional_on: str) -> str:
    if conditional_on.startswith("a storm that produces severe hail"):
        return "if a storm produces severe hail"
    return f"given {conditional_on}"
