"""GRIB files, as one data set for each parameter that a column needs.

A GRIB file is a heap of fields on many kinds of level, which xarray cannot open as one. So the
fields are sorted here, across all the files, and cfgrib is given one parameter at a time.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import cfgrib
import eccodes
import numpy as np
import xarray as xr
from cfgrib.dataset import get_values_in_order
from cfgrib.xarray_plugin import CfGribDataStore

from hailodds.errors import InputError
from hailodds.grids.coordinates import with_projection
from hailodds.grids.variables import QUANTITIES
from hailodds.io.detect import decoding
from hailodds.limits import Limits

_Address = tuple[str, Any]  # a file, and cfgrib's offset of a field in it

_ISOBARIC = "isobaricInhPa"
_ALOFT = (_ISOBARIC, "hybrid", "generalVerticalLayer", "sigma")
_NEAR_GROUND_M = (1, 2, 10)  # ecCodes gives 1.5 m as 1 or 2
# ECMWF's GRIB 1 puts the 2 m and 10 m fields at the surface too. The t there is the skin's.
_ON_GROUND = {"pres": "sp", "gh": "orog", "h": "orog"} | {
    name: name for each in QUANTITIES.values() if each.at_surface for name in each.usual_names
}
_IDENTITY = ("dataDate", "dataTime", "endStep:int", "level:float", "number")
# Members of one ensemble differ in the first. Reading the others for every field takes time.
_UNINDEXED = ("dataType", "centre", "centreDescription", "subCentre", "edition", "stepUnits")
# To reach the second field of a message, cfgrib turns on a switch of the whole process.
_SEEKING = threading.Lock()


class _Fields(Mapping[_Address, Any]):
    """Fields for cfgrib to index and decode, fetched from their files when it asks."""

    def __init__(self, addresses: list[_Address]) -> None:
        self._addresses = addresses

    def __iter__(self) -> Iterator[_Address]:
        return iter(self._addresses)

    def __len__(self) -> int:
        return len(self._addresses)

    def __getitem__(self, address: _Address) -> Any:
        with _SEEKING:
            return cfgrib.FileStream(address[0])[address[1]]


class _Values:
    """cfgrib's array of fields, with a block copy in place of its loop over the values.

    That loop took more than half as long as the decoding itself.
    """

    def __init__(self, stored: Any) -> None:
        self._stored = stored
        self.shape, self.dtype, self.geo_ndim = stored.shape, stored.dtype, stored.geo_ndim

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        stored, split = self._stored, len(self.shape) - self.geo_ndim
        steps, plane = self.shape[:split], self.shape[split:]
        numbers = np.arange(math.prod(steps)).reshape(steps)[key[:split]]
        values = np.empty((*numbers.shape, *plane), self.dtype)
        for place, number in np.ndenumerate(numbers):
            if addresses := stored.field_id_index.get(np.unravel_index(number, steps)):
                field = stored.index.get_field(addresses[0])
                values[place] = np.reshape(get_values_in_order(field, plane), plane)
                values[place][values[place] == stored.missing_value] = np.nan
            else:
                values[place] = np.nan
        return values[..., *key[split:]]


def open_grib(
    paths: Sequence[Path], asked_names: Iterable[str], limits: Limits
) -> tuple[list[xr.Dataset], list[str]]:
    """The data sets, and the name of every parameter in the files."""
    usual = (name for quantity in QUANTITIES.values() for name in quantity.usual_names)
    asked = {name.lower() for name in asked_names}
    wanted = {name.lower() for name in usual} | asked
    groups: dict[tuple[str, str], dict[Any, _Address]] = defaultdict(dict)
    cells: dict[tuple[str, str], int] = defaultdict(int)
    names: dict[str, None] = {}
    for path in paths:
        with decoding(path), _scanning(path) as fields:
            for offset, field in fields:
                name, level_type = field["shortName"], field["typeOfLevel"]
                names[name] = None
                if level_type == "surface" and name.lower() not in asked:
                    name = _ON_GROUND.get(name, "")
                if name.lower() not in wanted or not _is_of_a_column(field, level_type):
                    continue
                group = name, level_type
                cells[group] += field["numberOfPoints"]
                limits.check("max_cells", cells[group], "cells")
                identity = tuple(field.get(key) for key in _IDENTITY)
                first, _ = groups[group].setdefault(identity, (str(path), offset))
                if first != str(path) and level_type in _ALOFT:
                    raise InputError(
                        f"{Path(first).name} and {path.name} both have {name} for one time, "
                        "level and member"
                    )
    try:
        return [_dataset(name, list(each.values())) for (name, _), each in groups.items()], [*names]
    finally:
        cfgrib.dataset.GEOCACHE.clear()  # or a server would keep the positions of every upload


@contextmanager
def _scanning(path: Path) -> Iterator[Iterable[tuple[Any, Any]]]:
    with _SEEKING:
        try:
            yield cfgrib.FileStream(str(path), errors="raise").items()
        finally:
            eccodes.codes_grib_multi_support_off()  # cfgrib leaves it on if a scan is cut short


def _is_of_a_column(field: Any, level_type: str) -> bool:
    if level_type == "heightAboveGround":
        return field["level"] in _NEAR_GROUND_M and field["stepType"] == "instant"
    return level_type in (*_ALOFT, "surface")


def _dataset(name: str, addresses: list[_Address]) -> xr.Dataset:
    fields, files = _Fields(addresses), {file for file, _ in addresses}
    source = Path(files.pop() if len(files) == 1 else "GRIB input")
    with decoding(source):
        first = fields[addresses[0]]
        _refuse_unreadable_layout(first)
        try:
            # ecCodes decodes in several threads at once, so cfgrib's lock is not needed.
            store = CfGribDataStore(
                fields, lock=nullcontext(), ignore_keys=_UNINDEXED, errors="raise"
            )
        except cfgrib.DatasetBuildError:
            raise InputError(f"the fields of {name} are not all of one grid and kind") from None
        (stored,) = (
            each for each in store.ds.variables.values() if "coordinates" in each.attributes
        )
        stored.data = _Values(stored.data)
        plane = stored.dimensions[-stored.data.geo_ndim :]
        (variable,) = xr.open_dataset(
            store, engine="store", cache=False, decode_timedelta=True
        ).values()
        store.ds.variables = {}  # or every task sent to a cluster would carry the positions
        variable.attrs["GRIB_shortName"] = name
        variable.encoding = {
            "source": str(source),
            "preferred_chunks": {dim: variable.sizes[dim] for dim in plane},
        }
        dataset = variable.to_dataset(name=name)
        projected = plane == ("y", "x") and "rotated" not in first["gridType"]
        if projected and (definition := first.get("projString")):
            return with_projection(dataset, definition, (dataset["latitude"], dataset["longitude"]))
    return dataset


def _refuse_unreadable_layout(field: Any) -> None:
    if field["gridType"] == "sh":
        raise InputError("the fields are spherical harmonics; ask for them on a grid")
    if field["gridType"] == "unstructured_grid":
        raise InputError("the grid's positions are in another file; remap it to a regular grid")
    # cfgrib would put such values in the wrong places.
    regular = field["gridType"].startswith("regular")
    if field.get("jPointsAreConsecutive") or (regular and field.get("iScansNegatively")):
        raise InputError("the fields are not stored in rows from west to east")
