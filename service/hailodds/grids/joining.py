"""Joining the pieces of a variable from several files, and matching the variables' times."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from hailodds.errors import InputError
from hailodds.grids.chunks import in_blocks
from hailodds.grids.coordinates import LEVEL, MEMBER_NAMES, Positions
from hailodds.grids.variables import VariableMatch
from hailodds.io.forecast_times import (
    FORECAST,
    LEAD_ATTRIBUTES,
    VALID_TIME,
    clock_of,
    is_date,
    lead_of,
    valid_time_of,
)


def joined(pieces: Sequence[VariableMatch], positions: Positions) -> xr.DataArray:
    """One array in blocks, with the dimensions of `positions`, and its levels along `LEVEL`."""
    name = pieces[0].array.name
    if pieces[0].quantity.slot == "surface_height":  # the terrain of any time serves for all
        terrain = _on_common_axes(pieces[0], positions)
        first = {dim: 0 for dim in terrain.dims if dim not in positions.dims}
        return terrain.isel(first).reset_coords(drop=True)
    arrays = [_on_common_axes(piece, positions) for piece in pieces]
    if len(arrays) == 1:
        return arrays[0]
    if len({str(array.attrs.get("units")) for array in arrays}) > 1:
        raise InputError(f"the files give {name} in different units")
    arrays = [_with_date_dim_of(array, arrays[0]) for array in arrays]
    whole = _combined(arrays, _time_axes(arrays[0]))
    if whole is None:
        whole = _combined_by_forecast(arrays)
    if whole is None:
        raise InputError(
            f"the files' pieces of {name} overlap or do not fit together; files may differ in "
            "time, step, member, level or variable, but a member needs the same levels at each time"
        )
    return whole.rename(name).chunk({LEVEL: -1} if LEVEL in whole.dims else {})


def _time_axes(array: xr.DataArray) -> list[Hashable]:
    """The fewest coordinates that tell the array's times apart."""
    reference, lead, valid = clock_of(array)
    if reference and lead and valid not in array.dims:
        return [reference, lead]
    return [valid or reference, lead if lead in array.dims else None]


def _combined(arrays: list[xr.DataArray], times: list[Hashable]) -> xr.DataArray | None:
    """None unless each member's pieces fill a rectangle. What only some members have is NaN."""
    axes = [each for each in (*times, *MEMBER_NAMES) if each in arrays[0].coords]
    with suppress(KeyError, ValueError):
        spread = [
            axis
            for axis in axes
            if any(not array[axis].variable.equals(arrays[0][axis].variable) for array in arrays)
        ]
        datasets = [_ready_to_join(array, axes, spread) for array in arrays]
        for dim in (LEVEL, *spread):
            datasets = _in_runs(datasets, dim)
        member = next((axis for axis in spread if axis in MEMBER_NAMES), None)
        if member is None:
            return _rectangle(datasets)
        by_member: dict[Any, list[xr.Dataset]] = {}
        for each in datasets:
            for at, number in enumerate(each.indexes[member]):
                alone = each if each.sizes[member] == 1 else each.isel({member: [at]})
                by_member.setdefault(number, []).append(alone)
        members = [_rectangle(by_member[number]) for number in sorted(by_member)]
        return xr.concat(members, member, coords="minimal", compat="no_conflicts", join="outer")
    return None


def _rectangle(pieces: list[xr.Dataset]) -> xr.DataArray:
    whole = xr.combine_by_coords(
        pieces, coords="minimal", compat="override", join="exact", combine_attrs="override"
    )["values"]
    # Of two pieces for one place, xarray keeps the last without a word.
    is_whole = whole.size == sum(piece["values"].size for piece in pieces)
    if not (is_whole and all(index.is_unique for index in whole.indexes.values())):
        raise ValueError("the pieces overlap")
    return whole


def _combined_by_forecast(arrays: list[xr.DataArray]) -> xr.DataArray | None:
    """Runs that reach different leads, along one dimension in the order of their valid times."""
    pieces = []
    for array in arrays:
        if (valid := valid_time_of(array)) is None:
            return None
        sizes = {**valid.sizes, **lead_of(array).sizes}
        for slot in np.ndindex(*sizes.values()):
            piece = array.isel(dict(zip(sizes, slot, strict=True)))
            when = tuple(np.asarray(each(piece))[()] for each in (valid_time_of, lead_of))
            pieces.append((when, piece))
    places = {when: place for place, when in enumerate(sorted({when for when, _ in pieces}))}
    numbered = [piece.expand_dims({FORECAST: [places[when]]}) for when, piece in pieces]
    if (whole := _combined(numbered, [FORECAST])) is None:
        return None
    times, leads = map(np.array, zip(*places, strict=True))
    step = (FORECAST, leads, LEAD_ATTRIBUTES)
    return whole.drop_vars(FORECAST).assign_coords({VALID_TIME: (FORECAST, times), "step": step})


def _ready_to_join(array: xr.DataArray, axes: list[Hashable], spread: list[Hashable]) -> xr.Dataset:
    """Make a dimension of each single time or member that differs between the files."""
    array = array.drop_vars([name for name in array.coords if name not in (*axes, *array.dims)])
    array = array.expand_dims([axis for axis in spread if not array[axis].ndim])
    return array.to_dataset(name="values")


def _in_runs(pieces: list[xr.Dataset], dim: Hashable) -> list[xr.Dataset]:
    """Cut up pieces that interleave, as GFS's two sets of levels do, for xarray cannot."""
    first = pieces[0].indexes.get(dim)
    if first is None or all(first.equals(piece.indexes[dim]) for piece in pieces):
        return pieces
    every = np.unique(np.concatenate([piece[dim] for piece in pieces]))
    runs = []
    for piece in pieces:
        leaps = np.flatnonzero(np.abs(np.diff(np.searchsorted(every, piece[dim]))) > 1) + 1
        runs += [piece.isel({dim: slice(*ends)}) for ends in pairwise([0, *leaps, None])]
    return runs


def _on_common_axes(match: VariableMatch, positions: Positions) -> xr.DataArray:
    if not match.positions.coincide(positions):
        raise InputError(f"{match.array.name} is on another grid than the first temperature")
    own = {*match.positions.dims, match.vertical}
    timing = {*clock_of(match.array), *MEMBER_NAMES}
    unwanted = [
        name
        for name, each in match.array.coords.items()
        if own & set(each.dims) or not (each.ndim or name in timing or is_date(each))
    ]
    array = in_blocks(match.array.drop_vars(unwanted), match.positions.dims, match.vertical)
    new_dims = dict(zip(match.positions.dims, positions.dims, strict=True))
    if match.vertical:
        new_dims[match.vertical] = LEVEL
    array = array.rename({old: new for old, new in new_dims.items() if old != new})
    if match.quantity.at_surface:
        return array
    array = array if match.vertical else array.expand_dims(LEVEL)
    return array.assign_coords({LEVEL: match.levels})


def _date_dim(array: xr.DataArray) -> Hashable | None:
    return next((dim for dim in array.dims if is_date(array[dim])), None)


def _with_date_dim_of(array: xr.DataArray, reference: xr.DataArray) -> xr.DataArray:
    """THREDDS has time and time1; ERA5 had time, and has valid_time."""
    own, wanted = _date_dim(array), _date_dim(reference)
    if own is None or wanted in (None, own):
        return array
    return array.drop_vars([wanted], errors="ignore").rename({own: wanted})


def at_times_of(array: xr.DataArray, reference: xr.DataArray) -> xr.DataArray:
    """The part of `array` that has the times and members of `reference`."""
    mismatch = InputError(
        f"{array.name} is not given for every time and member that {reference.name} has"
    )
    array = _with_date_dim_of(array, reference)
    wanted = valid_time_of(reference)
    try:
        for dim in [each for each in array.dims if each != LEVEL]:
            if dim in array.indexes and dim in reference.coords:
                if not array[dim].variable.equals(reference[dim].variable):
                    array = array.sel({dim: reference[dim].to_numpy()})
            elif dim == _date_dim(array) and wanted is not None and not wanted.ndim:
                array = array.sel({dim: wanted.to_numpy()})
            elif dim not in reference.dims and array.sizes[dim] == 1:
                array = array.squeeze([dim])
            elif array.sizes[dim] != reference.sizes.get(dim):
                raise mismatch
    except (KeyError, ValueError):
        raise mismatch from None
    given = valid_time_of(array)
    if given is not None and wanted is not None and (given != wanted).any():
        raise mismatch
    return array
