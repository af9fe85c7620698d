"""Opening a Dataset, or files and folders, as a grid. No field is read until it is needed."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

import xarray as xr
from zarr.storage import LocalStore, ZipStore

from hailodds.errors import InputError
from hailodds.grids.cf_units import dequantified
from hailodds.grids.grib import open_grib
from hailodds.grids.grid import Grid, read_grid
from hailodds.grids.stored import is_forecast, read_forecast
from hailodds.io.detect import Format, decoding, format_of
from hailodds.io.grid_files import files_in, unzipped
from hailodds.io.netcdf import check_whole
from hailodds.limits import Limits

# Each open NetCDF file keeps a cache of decoded chunks for each of its variables.
_OPEN_FILES = 4


@contextmanager
def open_grid(
    source: object, variables: Mapping[str, str] | None, limits: Limits
) -> Iterator[Grid]:
    """A model's state or a forecast of ours, from a Dataset, or from files and folders."""
    variables = variables or {}
    if isinstance(source, xr.Dataset):
        # Columns that were stacked keep their latitude and longitude, as plain coordinates.
        indexed = [dim for dim in source.dims if dim in source.xindexes]
        flat = source.reset_index([dim for dim in indexed if source.xindexes.is_multi(dim)])
        yield _read([dequantified(flat)], list(map(str, source.data_vars)), variables, limits)
        return
    named = [source] if isinstance(source, str | PathLike) else source
    if not (isinstance(named, Sequence) and all(isinstance(n, str | PathLike) for n in named)):
        raise InputError(f"give a Dataset or the names of files, not a {type(source).__name__}")
    if not (paths := list(files_in(list(map(Path, named))))):
        raise InputError("name at least one file, or a folder that has one")
    with _opened(paths, variables.values(), limits) as (datasets, names):
        with decoding(paths[0] if len(paths) == 1 else Path("input")):
            grid = _read(datasets, names, variables, limits)
        yield grid


def _read(
    datasets: list[xr.Dataset], names: list[str], variables: Mapping[str, str], limits: Limits
) -> Grid:
    states = [each for each in datasets if not is_forecast(each)]  # ours may lie in a run's folder
    if states or not datasets:
        return read_grid(states, names, variables, limits)
    if len(datasets) > 1:
        raise InputError("give one forecast file at a time, or all the model's files")
    return read_forecast(datasets[0], limits)


@contextmanager
def _opened(
    paths: Sequence[Path], asked_names: Iterable[str], limits: Limits
) -> Iterator[tuple[list[xr.Dataset], list[str]]]:
    """The files' data sets, and the names of all their variables."""
    datasets: list[xr.Dataset] = []
    names: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(xr.set_options(file_cache_maxsize=_OPEN_FILES))
        files: list[Path] = []
        for path in dict.fromkeys(path.resolve() for path in paths):
            is_zip = format_of(path) == "zip"
            files += stack.enter_context(unzipped(path, limits)) if is_zip else [path]
        formats = {path: format_of(path) for path in files}
        if gribs := [path for path, found in formats.items() if found == "grib"]:
            datasets, names = open_grib(gribs, asked_names, limits)
        for path, found in formats.items():
            if found != "grib":
                with decoding(path):
                    datasets.append(stack.enter_context(_open(path, found)))
                names += map(str, datasets[-1].data_vars)
        yield datasets, list(dict.fromkeys(names))


def _open(path: Path, found: Format) -> xr.Dataset:
    dataset: xr.Dataset
    with warnings.catch_warnings():
        # These are about the conventions of variables that may never be read.
        warnings.simplefilter("ignore", xr.SerializationWarning)
        if found in ("zarr", "zipped zarr"):
            store = LocalStore(path, read_only=True) if found == "zarr" else ZipStore(path)
            dataset = xr.open_zarr(store, chunks=None, consolidated=False, decode_timedelta=True)
        else:
            if found == "netcdf3":
                check_whole(path)
            dataset = xr.open_dataset(path, engine="netcdf4", cache=False, decode_timedelta=True)
    for variable in dataset.variables.values():
        variable.encoding["source"] = str(path)
    return dataset
