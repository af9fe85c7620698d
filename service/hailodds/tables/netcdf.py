"""NetCDF files: opening one, and station data as a table. The caller checks for xarray."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hailodds.core.errors import InputError, listing, shorten
from hailodds.core.limits import Limits
from hailodds.tables.frames import from_frame
from hailodds.tables.header import expand
from hailodds.tables.table import Table, check_shape, plain_heading

if TYPE_CHECKING:
    import xarray as xr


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
    units = {str(each.attrs["units"]) for each in part.values() if "units" in each.attrs} - {"1"}
    if len(units) > 1:
        notes.append(f"the variables are in different units, {listing(sorted(units))}; see units")
    return replace(table, notes=tuple(notes))


def unit_notes(forecast: "xr.DataArray", observed: "xr.DataArray") -> list[str]:
    units = [shorten(str(each.attrs.get("units", ""))) for each in (forecast, observed)]
    if not all(units) or units[0].lower() == units[1].lower():
        return []
    return [f"the forecasts are in {units[0]} and the observations in {units[1]}; see units"]
