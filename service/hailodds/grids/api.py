"""Forecasting from model grids, for HTTP, the command line and Python."""

import copy
import math
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self

import msgspec
import numpy as np
import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, count_of, listing
from hailodds.forecasting.api import Forecaster
from hailodds.forecasting.forecasts import as_dicts
from hailodds.forecasting.inputs import Cases
from hailodds.geo import wrapped
from hailodds.grids.blocks import Sink, computed, over_columns, run
from hailodds.grids.grid import Grid
from hailodds.grids.output import STATUS, Forecasting, Summary, as_dataset, writing
from hailodds.grids.points import Locator, columns_of, extent_of, nearest_column, pixel_columns
from hailodds.grids.schemas import GridOptions, GridReply, MapFrame
from hailodds.io.detect import ImageFormat, decoding
from hailodds.limits import Limits, local_limits
from hailodds.models.model import Model
from hailodds.models.priors import Places
from hailodds.models.registry import local_model
from hailodds.models.screening import STABLE_BELOW_J_KG, STATUS_NAMES, Status
from hailodds.soundings.api import beyond_a_sounding
from hailodds.soundings.predictors import PREDICTORS

if TYPE_CHECKING:
    import xarray as xr

    from hailodds.grids.grid import Grid
    from hailodds.grids.points import Sampled


_DECIMALS = 3  # further digits are single-precision noise
_REASONS = {
    Status.STABLE: f"the column is stable, with under {STABLE_BELOW_J_KG:g} J/kg of CAPE",
    Status.HIGH_GROUND: "the ground is above 700 hPa",
    Status.MISSING: "the column has missing or impossible values, or does not reach 9 km",
}


def forecasts_at(
    column: Grid,
    distance_km: float,
    forecasting: Forecasting,
    forecaster: Forecaster,
    scheduler: str | None,
) -> list[Any]:
    """A forecast for each time and member of a grid of one column."""
    values, statuses = forecasting.screen(columns_of(column, scheduler))
    values = values.round(_DECIMALS)
    latitude, longitude = (float(each.item()) for each in column.positions())
    longitude = wrapped(longitude)
    dated = column.times()
    times = [None] * len(values) if dated is None else dated.ravel().tolist()
    months = [np.nan if time is None else int(time[5:7]) for time in times]
    places = Places(np.full(len(times), latitude), np.full(len(times), longitude), np.array(months))
    answerable = np.where((statuses == Status.OK)[:, np.newaxis], values, np.nan)
    records: Any = as_dicts(forecaster.records(Cases(_labels(column, times), answerable, places)))
    for record, predictors, status, time in zip(records, values, statuses, times, strict=True):
        if status != Status.OK:
            record |= dict.fromkeys(record.keys() - {"id", "priors"})
            record |= {"status": STATUS_NAMES[status], "warnings": [_REASONS[status]]}
        named = dict(zip(forecasting.model.predictor_names, predictors.tolist(), strict=True))
        record |= {
            "predictors": named if status <= Status.STABLE else None,
            "time": time,
            "latitude": round(latitude, 4),
            "longitude": round(longitude, 4),
            "distance_km": round(distance_km, 1),
        }
    return list(records)


def _labels(column: Grid, times: list[Any]) -> list[Any]:
    """The valid time, and whatever else it takes to tell the steps apart."""
    if None not in times and len(set(times)) == len(times):
        return times
    words = []
    for dim in column.extra:
        known = dim in column.frame.coords
        values: Any = column.frame[dim].to_numpy() if known else np.arange(column.sizes[dim])
        if values.dtype.kind == "m":
            words.append([f"+{hours:g} h" for hours in values / np.timedelta64(1, "h")])
        else:
            words.append(["" if values.dtype.kind in "MO" else f"{dim} {n}" for n in values])
    steps = np.ndindex(*map(len, words))
    return [
        " ".join(filter(None, [time, *(each[at] for each, at in zip(words, step, strict=True))]))
        or None
        for time, step in zip(times, steps, strict=True)
    ]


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
        from hailodds.plots.maps import frame_of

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
        from hailodds.plots.maps import Picture, draw_map, frame_of
        from hailodds.plots.style import figure_bytes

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


File = str | PathLike[str]

_UPLOAD_THREADS = 2  # each takes memory, and a worker process has a fixed allowance


@contextmanager
def open_grid(
    source: "xr.Dataset | Sequence[Path]", variables: Mapping[str, str] | None, limits: Limits
) -> Iterator["Grid"]:
    from hailodds.grids.grid import read_grid
    from hailodds.grids.open import opened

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


def predict_grid(
    dataset_or_path: "xr.Dataset | File | Sequence[File]",
    *,
    scheduler: str | None = None,
    **options: Any,
) -> "xr.Dataset":
    """Forecast every column of an xarray Dataset, or of GRIB, NetCDF or Zarr files.

    The result has the input's coordinates. It is lazy if the Dataset is backed by Dask, unless
    `scheduler` gives the address of a cluster to compute it on. The options are `model`, `priors`,
    `exceed_mm`, `variables`, `time` and `at`; docs/grids.md describes them. Needs the extra `grid`.
    """
    import xarray as xr

    chosen = GridOptions.from_values(options)
    source: Any = dataset_or_path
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
    with open_grid(source, chosen.variables, limits) as grid:
        job = GridJob(grid, local_model(chosen.model), chosen, limits, scheduler=scheduler)
        return job.narrowed().dataset(lazy=lazy)


def answer_upload(
    path: Path,
    reply_format: Literal["netcdf", "png", "svg", "json"],
    sink: BinaryIO,
    *,
    options: GridOptions,
    model: Model,
    limits: Limits,
) -> int:
    """Write the reply to a stranger's file, and count the columns that were computed.

    Decoders are written in C: call this in a process that may die, under a limit of memory.
    """
    from hailodds.io.netcdf import vet

    vet(path, limits)
    with open_grid([path], options.variables, limits) as grid:
        job = GridJob(grid, model, options, limits, threads=_UPLOAD_THREADS)
        if reply_format == "json":
            reply = job.reply()
            sink.write(msgspec.json.encode(reply))
            return len(reply["forecasts"])
        if reply_format == "netcdf":
            with tempfile.TemporaryDirectory() as folder:
                summary = job.narrowed().run(output := Path(folder) / "reply.nc")
                with output.open("rb") as file:
                    shutil.copyfileobj(file, sink)
        else:
            summary = job.run()
            sink.write(job.map_of(summary, reply_format))
    return int(summary.counts.sum())


def example_file() -> bytes:
    """A small NetCDF file of a made-up atmosphere."""
    from hailodds.grids.example import made_up_grid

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
) -> "Sampled":
    """The predictors of the nearest column to each place, at the nearest time (datetime64, UTC)."""
    with open_grid(paths, variables, local_limits()) as grid:
        from hailodds.grids.points import sample

        return sample(grid, latitude, longitude, time, within_hours)
