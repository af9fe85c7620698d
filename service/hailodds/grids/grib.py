"""GRIB files, as one lazy data set for each parameter that a column needs.

A GRIB file is a heap of fields on many kinds of level. They are sorted here, across all the files,
by parameter, member, time and level.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj
import xarray as xr
from xarray.core import indexing  # which xarray documents for lazy back ends

from hailodds.errors import InputError
from hailodds.grids.coordinates import with_projection
from hailodds.grids.grib_messages import Field, Header, fields_in, require, shape_of
from hailodds.grids.variables import ABSENT_FIELDS, QUANTITIES
from hailodds.io.detect import decoding
from hailodds.io.forecast_times import FORECAST, LEAD_ATTRIBUTES
from hailodds.limits import Limits

_ISOBARIC, _NEAR_GROUND = "isobaricInhPa", "heightAboveGround"
_ALOFT = (_ISOBARIC, "hybrid", "generalVerticalLayer", "sigma")
_NEAR_GROUND_M = (1, 2, 10)  # ecCodes gives 1.5 m as 1 or 2
# ECMWF's GRIB 1 puts the 2 m and 10 m fields at the surface too. The t there is the skin's.
_ON_GROUND = {"pres": "sp", "gh": "orog", "h": "orog"} | {
    name: name for each in QUANTITIES.values() if each.at_surface for name in each.usual_names
}
# Each centre names its terrain in its own way. These are discipline, category and number.
_TERRAIN = ((0, 3, 5), (0, 3, 6), (2, 0, 7))
_REGULAR = ("regular_ll", "regular_gg")
_PROJECTED = ("lambert", "polar_stereographic", "mercator", "lambert_azimuthal_equal_area")
_OTHER_GRIDS = ("rotated_ll", "rotated_gg", "reduced_ll", "reduced_gg", "lambert_lam", "healpix")
_GRID_NAMES = {"sh": "spherical harmonics", "ncep_32769": "NCEP's rotated grid 32769"}
_MOST_GAUSSIAN_ROWS = 8000  # from pole to equator; their latitudes take long to find


class _Place(NamedTuple):
    """Where a field belongs. A deterministic model's is member 0."""

    member: int
    valid: datetime
    lead: timedelta
    level: float


class _Parameter(NamedTuple):
    attributes: dict[str, Any]
    plane: xr.Dataset
    fields: dict[_Place, Field]


class _Index:
    """The fields that are wanted, by their name and kind of level."""

    def __init__(self, asked_names: Iterable[str], limits: Limits) -> None:
        self._asked, self._limits = {name.lower() for name in asked_names}, limits
        usual = (name for quantity in QUANTITIES.values() for name in quantity.usual_names)
        self._wanted = {name.lower() for name in usual} | self._asked
        self._planes: dict[str, xr.Dataset] = {}
        self.parameters: dict[tuple[str, str], _Parameter] = {}
        self.names: dict[str, None] = {}
        self.files_by_member: dict[int | None, Path] = {}

    def add(self, field: Field) -> None:
        with field.opened() as header:
            if (key := self._key(header)) is None:
                return
            place, plane = _place_of(header), self._plane(header, field)
            if key not in self.parameters:
                attributes = {
                    "units": "m" if key[0] == "orog" else header.get("units"),
                    "standard_name": header.get("cfName"),
                    "GRIB_shortName": key[0],
                    "GRIB_typeOfLevel": key[1],
                }
                self.parameters[key] = _Parameter(attributes, plane, {})
            if key[1] in _ALOFT:
                self.files_by_member.setdefault(header.get("number"), field.path)
        parameter = self.parameters[key]
        first = parameter.fields.setdefault(place, field)
        if plane is not parameter.plane and not plane.equals(parameter.plane):
            raise InputError(f"{field.path.name} has {key[0]} on a second grid; give one grid")
        if first is not field and not _agree(first, field):
            files = " and ".join(dict.fromkeys([first.path.name, field.path.name]))
            raise InputError(
                f"{files}: there are two different fields of {key[0]} for one time, level and "
                "member; give one model at a time"
            )

    def _key(self, header: Header) -> tuple[str, str] | None:
        name, level_type = header.get("shortName"), header.get("typeOfLevel")
        self.names[name] = None
        numbers = tuple(
            header.get(key, int) for key in ("discipline", "parameterCategory", "parameterNumber")
        )
        is_terrain = numbers in _TERRAIN and header.get("typeOfFirstFixedSurface", int) == 1
        level_type = "surface" if is_terrain else level_type
        if level_type == "surface" and name.lower() not in self._asked:
            name = "orog" if is_terrain else _ON_GROUND.get(name, "")
        if name.lower() not in self._wanted:
            return None
        is_near = level_type == _NEAR_GROUND and header.get("level") in _NEAR_GROUND_M
        is_near = is_near and header.get("stepType") == "instant"  # not the hour's largest wind
        return (name, level_type) if is_near or level_type in (*_ALOFT, "surface") else None

    def _plane(self, header: Header, field: Field) -> xr.Dataset:
        if (digest := header.get("md5GridSection")) not in self._planes:
            kind = header.get("gridType")
            if kind not in (*_REGULAR, *_PROJECTED, *_OTHER_GRIDS):
                raise InputError(
                    f"{field.path.name}: the positions of its grid ({_GRID_NAMES.get(kind, kind)}) "
                    "cannot be computed; fetch the fields on a latitude–longitude or Lambert grid, "
                    "or remap them with wgrib2 or CDO"
                )
            shape = shape_of(header)
            self._limits.check("max_cells", header.get("numberOfDataPoints"), "cells")
            self._planes[digest] = _plane_of(header, shape)
        return self._planes[digest]


def _place_of(header: Header) -> _Place:
    day, clock = header.get("dataDate"), header.get("dataTime")
    start = datetime.strptime(f"{day:08}{clock:04}", "%Y%m%d%H%M")
    header.set("stepUnits", "s")
    lead = timedelta(seconds=header.get("endStep", int))
    return _Place(header.get("number") or 0, start + lead, lead, header.get("level", float))


def _agree(one: Field, other: Field) -> bool:
    """Whether two fields are the same, but for the rounding of their packing."""
    rounding = 0.0
    for field in (one, other):
        with field.opened() as header:
            if header.get("bitsPerValue") and header.get("packingType") != "grid_ieee":
                binary, decimal = header.get("binaryScaleFactor"), header.get("decimalScaleFactor")
                rounding += 2.0**binary / 10.0**decimal
    return np.allclose(one.values(), other.values(), rtol=1e-6, atol=rounding, equal_nan=True)


def _plane_of(header: Header, shape: tuple[int, ...]) -> xr.Dataset:
    """The positions of a field's values, and its projection."""
    kind, dims = header.get("gridType"), ("y", "x") if len(shape) == 2 else ("values",)
    if kind in _PROJECTED:
        # ecCodes takes some of these to run north and east, whatever the header says.
        project = pyproj.Proj(header.get("projString"))
        corner = project(
            *(header.get(f"{each}OfFirstGridPointInDegrees") for each in ("longitude", "latitude"))
        )
        east_m = header.get("DxInMetres") or header.get("DiInMetres")
        north_m = header.get("DyInMetres") or header.get("DjInMetres")
        x_m = corner[0] + np.arange(shape[1]) * (
            -east_m if header.get("iScansNegatively") else east_m
        )
        y_m = corner[1] + np.arange(shape[0]) * (
            north_m if header.get("jScansPositively") else -north_m
        )
        x_m, y_m = np.meshgrid(x_m, y_m)
        longitude, latitude = project(x_m, y_m, inverse=True)
        longitude %= 360
    else:
        require((header.get("N") or 0) <= _MOST_GAUSSIAN_ROWS or not kind.endswith("gg"))
        for end in ("First", "Last"):
            require(abs(header.get(f"longitudeOf{end}GridPointInDegrees") or 0) <= 720)
        for flag in ("jPointsAreConsecutive", "alternativeRowScanning"):
            if header.get(flag):
                header.set(flag, 0)  # as the values will be
        latitude, longitude = (
            header.array(key).reshape(shape) for key in ("latitudes", "longitudes")
        )
    require((np.abs(latitude) < 90.001).all())
    if kind in _REGULAR:
        return xr.Dataset(
            coords={"latitude": latitude[:, 0].copy(), "longitude": longitude[0].copy()}
        )
    plane = xr.Dataset(coords={"latitude": (dims, latitude), "longitude": (dims, longitude)})
    if kind in _PROJECTED:
        return with_projection(plane, header.get("projString"), (plane.latitude, plane.longitude))
    return plane


class _Values(xr.backends.BackendArray):
    """An array of fields, each decoded when it is asked for. A field that is absent is NaN."""

    def __init__(self, fields: Any, plane: tuple[int, ...]) -> None:
        self._fields, self.shape, self.dtype = fields, (*fields.shape, *plane), np.dtype(np.float32)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._decode)

    def _decode(self, key: tuple[Any, ...]) -> Any:
        split = self._fields.ndim
        fields = self._fields[*key[:split], ...]
        values = np.full(np.broadcast_to(0, self.shape)[key].shape, np.nan, self.dtype)
        for place, field in np.ndenumerate(fields):
            if field is not None:
                with decoding(field.path), np.errstate(over="ignore"):
                    values[place] = field.values()[key[split:]]
        return values


def open_grib(
    paths: Sequence[Path], asked_names: Iterable[str], limits: Limits
) -> tuple[list[xr.Dataset], list[str]]:
    """The data sets, and the name of every parameter in the files."""
    index = _Index(asked_names, limits)
    for path in paths:
        with decoding(path):
            for field in fields_in(path):
                index.add(field)
    files = index.files_by_member
    if None in files and any(files):
        raise InputError(
            f"{files[None].name} is deterministic, and {files[max(filter(None, files))].name} has "
            "members of an ensemble; give one or the other"
        )
    # Surface fields may come more often than the levels, which alone say what times there are.
    aloft = [
        place
        for (_, kind), each in index.parameters.items()
        if kind in _ALOFT
        for place in each.fields
    ]
    datasets = [_dataset(each, aloft, limits) for each in index.parameters.values()]
    if not files.keys() - {None}:
        datasets = [each.drop_vars("number") for each in datasets]
    return datasets, list(index.names)


def _dataset(parameter: _Parameter, aloft: list[_Place], limits: Limits) -> xr.Dataset:
    attributes, plane, fields = parameter
    name, kind = attributes["GRIB_shortName"], attributes["GRIB_typeOfLevel"]
    times = {(place.valid, place.lead) for place in aloft}
    is_terrain = kind == "surface" and name.lower() in ("orog", "z", "hsurf")
    if is_terrain or times.isdisjoint((place.valid, place.lead) for place in fields):
        aloft = list(fields)[:1]
    members = sorted({place.member for place in aloft})
    steps, time_axes = _time_axes({(place.valid, place.lead) for place in aloft})
    levels = sorted({place.level for place in fields}, reverse=kind == _ISOBARIC)
    level_attributes = {"positive": "up" if kind == _NEAR_GROUND else "down"}
    level_attributes["units"] = {_ISOBARIC: "hPa", _NEAR_GROUND: "m"}.get(kind, "1")
    axes = {"number": ("number", members, {"standard_name": "realization"}), **time_axes}
    frame = plane.assign_coords(axes | {kind: (kind, levels, level_attributes)})
    dims = ["number", *dict.fromkeys(axis[0] for axis in time_axes.values()), kind]
    horizontal = list(dict.fromkeys([*plane.latitude.dims, *plane.longitude.dims]))
    sizes = {dim: frame.sizes[dim] for dim in (*dims, *horizontal)}
    limits.check("max_cells", math.prod(sizes.values()), "cells")
    places = itertools.product(members, steps, levels)
    table = np.fromiter(
        (fields.get(_Place(n, valid, lead, at)) for n, (valid, lead), at in places), object
    )
    attributes[ABSENT_FIELDS] = sum(field is None for field in table)
    values = _Values(
        table.reshape([sizes[dim] for dim in dims]), tuple(sizes[dim] for dim in horizontal)
    )
    encoding = {"preferred_chunks": {dim: sizes[dim] for dim in horizontal}}
    frame[name] = xr.Variable(
        list(sizes), indexing.LazilyIndexedArray(values), attributes, encoding
    )
    return frame.squeeze([dim for dim in dims if sizes[dim] == 1])


def _time_axes(steps: set[tuple[datetime, timedelta]]) -> tuple[list[Any], dict[str, Any]]:
    """The valid times and leads in order, and their axes: starts by leads if they fill that."""
    starts, leads = (
        sorted({valid - lead for valid, lead in steps}),
        sorted({lead for _, lead in steps}),
    )
    ordered, dims = [(start + lead, lead) for start in starts for lead in leads], ("time", "step")
    if len(ordered) > len(steps):
        ordered, dims = sorted(steps), (FORECAST, FORECAST)
        starts, leads = [valid - lead for valid, lead in ordered], [lead for _, lead in ordered]
    return ordered, {
        "time": (dims[0], np.array(starts, "M8[s]"), {"standard_name": "forecast_reference_time"}),
        "step": (dims[1], np.array(leads, "m8[s]"), LEAD_ATTRIBUTES),
    }
