"""Forecasting from model grids. The grid libraries are imported only when a function is called."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import msgspec

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError
from hailodds.core.extras import require_extra
from hailodds.core.limits import Limits, local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.forecasting.model import Model
from hailodds.grids.formats import decoding, recognise
from hailodds.operations.grid_schemas import GridOptions

if TYPE_CHECKING:
    import xarray as xr

    from hailodds.grids.grid import Grid
    from hailodds.grids.sampling import Sampled

File = str | PathLike[str]

_LIBRARIES = ("xarray", "cfgrib", "netCDF4", "h5py", "zarr", "dask", "numba", "pyproj")
_UPLOAD_THREADS = 2  # each takes memory, and a helper process has a fixed allowance


def require_grid_extra() -> None:
    require_extra("grid", "forecasting from a grid", *_LIBRARIES)


def is_grid_file(path: Path) -> bool:
    return recognise(path) is not None


@contextmanager
def open_grid(
    source: "xr.Dataset | Sequence[Path]", variables: Mapping[str, str] | None, limits: Limits
) -> Iterator["Grid"]:
    require_grid_extra()
    from hailodds.grids.grid import read_grid
    from hailodds.grids.opening import opened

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
    require_grid_extra()
    import xarray as xr

    from hailodds.operations.grid_job import GridJob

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
    require_grid_extra()
    from hailodds.grids.uploads import vet
    from hailodds.operations.grid_job import GridJob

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
    require_grid_extra()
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
        from hailodds.grids.sampling import sample

        return sample(grid, latitude, longitude, time, within_hours)
