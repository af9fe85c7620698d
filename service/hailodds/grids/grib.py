"""GRIB files, as one data set for each parameter that a column needs.

A GRIB file is a heap of fields on many kinds of level, which xarray cannot open as one. So the
fields are sorted here, across all the files, and cfgrib is given one parameter at a time.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import cfgrib
import xarray as xr
from cfgrib.xarray_plugin import CfGribBackend

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.grids.formats import decoding
from hailodds.grids.projections import with_projection
from hailodds.grids.quantities import QUANTITIES

_Address = tuple[str, Any]  # a file, and cfgrib's offset of a field in it

_ISOBARIC = "isobaricInhPa"
_ALOFT = (_ISOBARIC, "hybrid", "generalVerticalLayer", "sigma")
_NEAR_GROUND_M = (1, 2, 10)  # ecCodes gives 1.5 m as 1 or 2
_ON_GROUND = {"sp": "sp", "pres": "sp", "orog": "orog", "gh": "orog", "h": "orog", "z": "z"}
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
        with decoding(path), _SEEKING:
            for offset, field in cfgrib.FileStream(str(path), errors="raise").items():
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


def _is_of_a_column(field: Any, level_type: str) -> bool:
    if level_type == "heightAboveGround":
        return field["level"] in _NEAR_GROUND_M and field["stepType"] == "instant"
    return level_type in (*_ALOFT, "surface")


def _dataset(name: str, addresses: list[_Address]) -> xr.Dataset:
    path, fields = Path(addresses[0][0]), _Fields(addresses)
    with decoding(path):
        first = fields[addresses[0]]
        _refuse_unreadable_layout(first)
        try:
            dataset: xr.Dataset = CfGribBackend().open_dataset(
                fields,
                indexpath=None,
                ignore_keys=_UNINDEXED,
                errors="raise",
                lock=nullcontext(),
                decode_timedelta=True,
            )
        except cfgrib.DatasetBuildError:
            raise InputError(f"the fields of {name} are not all of one grid and kind") from None
        (variable,) = dataset.data_vars.values()
        plane = variable.dims[-dataset["latitude"].ndim - ("latitude" in variable.dims) :]
        variable.attrs["GRIB_shortName"] = name
        variable.encoding = {
            "source": str(path)
            if len({*next(zip(*addresses, strict=True))}) == 1
            else "a GRIB file",
            "preferred_chunks": {dim: variable.sizes[dim] for dim in plane},
        }
        dataset = variable.to_dataset(name=name)
        if plane == ("y", "x") and "rotated" not in first["gridType"]:
            position = dataset["latitude"], dataset["longitude"]
            if definition := first.get("projString"):
                dataset = with_projection(dataset, definition, position)
    return dataset


def _refuse_unreadable_layout(field: Any) -> None:
    if field["gridType"] == "sh":
        raise InputError("the fields are spherical harmonics; ask for them on a grid")
    # cfgrib would put such values in the wrong places.
    regular = field["gridType"].startswith("regular")
    if field.get("jPointsAreConsecutive") or (regular and field.get("iScansNegatively")):
        raise InputError("the fields are not stored in rows from west to east")
