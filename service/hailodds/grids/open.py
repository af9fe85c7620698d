"""Opening model files with xarray's back ends. No field is read until it is needed."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import xarray as xr
from zarr.storage import LocalStore, ZipStore

from hailodds.grids.grib import open_grib
from hailodds.io.detect import Format, decoding, format_of
from hailodds.io.netcdf import check_whole
from hailodds.io.zipped_grids import unzipped
from hailodds.limits import Limits

# Each open NetCDF file keeps a cache of decoded chunks for each of its variables.
_OPEN_FILES = 4


@contextmanager
def opened(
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
