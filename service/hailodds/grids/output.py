"""A forecast grid as a CF data set, and on disk."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from hailodds import __version__
from hailodds.core.errors import InputError
from hailodds.core.status import STATUS_NAMES
from hailodds.grids.blocks import Singles
from hailodds.grids.fields import STATUS, Field, Forecasting
from hailodds.grids.grid import MADE_UP, Grid
from hailodds.grids.running import Region, Sink
from hailodds.soundings.predictors import PREDICTORS

_CF_UNITS = {"°C": "degC", "m²/s²": "m2 s-2", "": "1"}
_COMPRESSION = {"zlib": True, "complevel": 1, "shuffle": True}


def as_dataset(grid: Grid, forecasting: Forecasting, fields: Any) -> xr.Dataset:
    """`fields` is a numpy or Dask array with a row per field."""
    mapping = {"grid_mapping": next(iter(grid.frame))} if grid.frame.data_vars else {}
    variables = {
        field.name: xr.Variable(
            list(grid.sizes),
            fields[row].astype(np.int8) if field.name == STATUS else fields[row],
            _attributes(field) | mapping,
        )
        for row, field in enumerate(forecasting.fields)
    }
    if taken := next((name for name in variables if name in grid.frame.variables), None):
        raise InputError(f"the coordinate {taken} has the name of a forecast field")
    return grid.frame.assign(variables).assign_attrs(_provenance(grid, forecasting))


def _attributes(field: Field) -> dict[str, Any]:
    if field.name == STATUS:
        return {
            "long_name": field.description,
            "standard_name": "status_flag",
            "flag_values": np.arange(len(STATUS_NAMES), dtype=np.int8),
            "flag_meanings": " ".join(STATUS_NAMES),
        }
    definition = PREDICTORS.get(field.name)
    return {
        "long_name": definition.description if definition else field.description,
        "units": _CF_UNITS.get(field.unit, field.unit),
        "ancillary_variables": STATUS,
    }


def _provenance(grid: Grid, forecasting: Forecasting) -> dict[str, str]:
    model, priors = forecasting.model, forecasting.priors
    used = (f"{each.quantity.name}:{each.name}" for each in grid.readings.values())
    attributes = {
        "Conventions": "CF-1.11",
        "title": "Hail-size guidance" + (" for a made-up atmosphere" if grid.made_up else ""),
        "source": f"hailodds {__version__}",
        "history": f"Computed by hailodds {__version__} with the model {model.name}",
        "model": model.name,
        "bundle_sha256": model.sha256,
        "priors": json.dumps(priors.shares),
        "priors_source": priors.source,
        "conditional_on": model.manifest.conditional_on,
        "input_variables": ",".join(used),
        "comment": " ".join(grid.notes),
        MADE_UP: "true" if grid.made_up else "",
    }
    return {key: text for key, text in attributes.items() if text}


@contextmanager
def writing(dataset: xr.Dataset, path: Path, *, zarr: bool) -> Iterator[Sink]:
    """Lay out the file of a Dask-backed forecast, and yield the sink that fills it in."""
    names = [name for name, each in dataset.data_vars.items() if each.chunks is not None]
    block = tuple(max(sizes) for sizes in dataset[STATUS].chunks or ())
    with (_zarr_store if zarr else _netcdf_file)(dataset, path, names, block) as store:

        def write(region: Region, fields: Singles) -> None:
            for name, values in zip(names, fields, strict=True):
                store(name, region, values.astype(dataset[name].dtype))

        yield write


@contextmanager
def _netcdf_file(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    import netCDF4
    from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

    encoding = {name: {"chunksizes": block, **_COMPRESSION} for name in names if block}
    dataset.to_netcdf(path, engine="netcdf4", compute=False, encoding=encoding)
    with netCDF4.Dataset(path, "r+") as file:
        file.set_auto_maskandscale(False)
        for name in encoding:
            file[name].set_var_chunk_cache(size=0)  # or memory would grow with the file

        def store(name: str, region: Region, values: Any) -> None:
            with NETCDF4_PYTHON_LOCK:  # other threads are reading, and the library is not safe
                file[name][region] = values

        yield store


@contextmanager
def _zarr_store(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    import zarr

    encoding = {name: {"chunks": block} for name in names}
    dataset.to_zarr(path, compute=False, encoding=encoding, safe_chunks=False, zarr_format=2)
    group: Any = zarr.open_group(path, mode="r+")
    arrays = {name: group[name] for name in names}
    yield lambda name, region, values: arrays[name].set_basic_selection(region, values)
