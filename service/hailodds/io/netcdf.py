"""NetCDF files: vetting an upload, opening one, and station data as a table."""

import math
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hailodds.errors import InputError, listing, quote
from hailodds.io.detect import decoding, recognise_grid
from hailodds.io.grid_files import unzipped
from hailodds.io.read import from_frame
from hailodds.io.rows import expand
from hailodds.io.table import Table, check_shape, plain_heading
from hailodds.limits import Limits

if TYPE_CHECKING:
    import xarray as xr


def check_whole(path: Path) -> None:
    """Past the end of a classic NetCDF file the library reads zeros; of one in memory, it fails."""
    import netCDF4

    with path.open("rb") as file:
        content: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with netCDF4.Dataset(path.name, memory=content) as dataset:
        dataset.set_auto_maskandscale(False)
        for variable in dataset.variables.values():
            if variable.size:
                variable[(-1,) * variable.ndim]


def vet(path: Path, limits: Limits) -> None:
    """Refuse a file that points outside itself, is cut short, or declares too many cells."""
    found = recognise_grid(path)
    if found is None:
        raise InputError("the file is not GRIB or NetCDF; if it is compressed, unpack it")
    if found in ("zarr", "zipped zarr"):
        # A Zarr store names the code that decodes it, and pickle is among the choices.
        raise InputError("Zarr cannot be uploaded; send GRIB or NetCDF, or use `hailodds grid`")
    if found == "zip":
        with unzipped(path, limits) as grids:
            for each in grids:
                vet(each, limits)
    with decoding(path):
        if found == "netcdf4":
            _vet_hdf5(path, limits)
        elif found == "netcdf3":
            _vet_classic(path, limits)


def _vet_classic(path: Path, limits: Limits) -> None:
    import netCDF4

    check_whole(path)
    with netCDF4.Dataset(path) as dataset:
        for variable in dataset.variables.values():
            limits.check("max_cells", math.prod(variable.shape), "cells")


def _vet_hdf5(path: Path, limits: Limits) -> None:
    """HDF5 has three ways to name another file: links, external storage and virtual data sets."""
    import h5py

    with h5py.File(path, "r") as file:
        links: list[tuple[bytes, int]] = []
        file.id.links.visit(lambda name, link: links.append((name, link.type)), info=True)
        for name, kind in links:
            if kind != h5py.h5l.TYPE_HARD:
                raise _points_elsewhere(name)
        for name, _ in links:
            item = h5py.h5o.open(file.id, name)
            if isinstance(item, h5py.h5d.DatasetID):
                _vet_variable(name, item, limits)


def _vet_variable(name: bytes, variable: Any, limits: Limits) -> None:
    import h5py

    storage = variable.get_create_plist()
    # Even asking a virtual data set for its shape may open its sources.
    if storage.get_layout() == h5py.h5d.VIRTUAL or storage.get_external_count():
        raise _points_elsewhere(name)
    limits.check("max_cells", math.prod(variable.shape or ()), "cells")


def _points_elsewhere(name: bytes) -> InputError:
    return InputError(
        f"{quote(name.decode(errors='replace'))} is a link, or keeps its values in another file; "
        "an upload must hold all its own data"
    )


@contextmanager
def open_netcdf(path: Path) -> Iterator["xr.Dataset"]:
    import xarray as xr

    with reading_netcdf():
        dataset = xr.open_dataset(path, engine="netcdf4", cache=False, decode_timedelta=True)
    with dataset:
        yield dataset


@contextmanager
def reading_netcdf() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the file cannot be read as NetCDF: {str(error)[:200]}") from error


def names_in(dataset: "xr.Dataset") -> list[str]:
    """Its variables, and its dimensions, which number their places if they have no coordinate."""
    return list(map(str, dict.fromkeys([*dataset.dims, *dataset.variables])))


def variable(dataset: "xr.Dataset", name: str) -> "xr.DataArray":
    names = names_in(dataset)
    alike = [each for each in names if plain_heading(each) == plain_heading(name)]
    if name not in names and len(alike) != 1:
        raise InputError(f"no variable is named {listing([name])}; there are {listing(names)}")
    return dataset[name if name in names else alike[0]]


def station_table(dataset: "xr.Dataset", wanted: Sequence[str], limits: Limits) -> Table:
    """A row for each combination of the wanted variables' dimensions, with their coordinates."""
    import xarray as xr

    names = names_in(dataset)
    plain = set(map(plain_heading, expand(wanted, names)))
    chosen: dict[Any, Any] = {name: dataset[name] for name in names if plain_heading(name) in plain}
    if not any(each.ndim for each in chosen.values()):
        raise InputError(f"no variable is named {listing(wanted)}; there are {listing(names)}")
    part = xr.Dataset({name: each for name, each in chosen.items() if name in dataset.data_vars})
    part = part.assign_coords({name: each for name, each in chosen.items() if name not in part})
    check_shape(limits, rows=math.prod(part.sizes.values()), columns=len(names_in(part)))
    with reading_netcdf():
        table = from_frame(part.to_dataframe().reset_index())
    sizes = " × ".join(f"{size:,} {name}" for name, size in part.sizes.items())
    notes = [f"the file was read as rows of {sizes}"] * (len(part.sizes) > 2)
    return replace(table, notes=tuple(notes))


def stated_unit(array: "xr.DataArray") -> str | None:
    return str(array.attrs.get("units", "")).strip() or None
