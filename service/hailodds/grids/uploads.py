"""Vetting a stranger's file, before any library follows what it says."""

import math
from pathlib import Path
from typing import Any

from hailodds.core.errors import InputError, quote
from hailodds.core.limits import Limits
from hailodds.grids.formats import decoding, recognise
from hailodds.grids.opening import check_whole


def vet(path: Path, limits: Limits) -> None:
    """Refuse a file that points outside itself, is cut short, or declares too many cells."""
    found = recognise(path)
    if found is None:
        raise InputError("the file is not GRIB or NetCDF; if it is compressed, unpack it")
    if found in ("zarr", "zipped zarr"):
        # A Zarr store names the code that decodes it, and pickle is among the choices.
        raise InputError("Zarr cannot be uploaded; send GRIB or NetCDF, or use `hailodds grid`")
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
