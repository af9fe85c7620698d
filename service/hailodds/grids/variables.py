"""Finding the variables of a column among those of the data sets."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, listing, quote
from hailodds.grids.coordinates import (
    LEVEL,
    POSITION_NAMES,
    Positions,
    positions_of,
    pressures_hpa,
    vertical_dims,
)
from hailodds.grids.quantities import NEEDED_PARTS, QUANTITIES, Quantity
from hailodds.options import suggestion

_NEAR_GROUND_M = 10
_NAMES_SHOWN = 80


class Find(NamedTuple):
    """A variable that could serve as a quantity. The lower its `rank`, the surer the match."""

    quantity: Quantity
    array: xr.DataArray
    dataset: xr.Dataset
    positions: Positions
    vertical: Hashable | None
    pressures_hpa: Floats | None
    rank: int

    @property
    def level_kind(self) -> str:
        if self.pressures_hpa is not None:
            return "isobaric"
        return str(self.vertical or "").rstrip("0123456789")

    @property
    def levels(self) -> list[float]:
        if self.pressures_hpa is not None:
            return list(self.pressures_hpa)
        return list(self.array[self.vertical].to_numpy()) if self.vertical else []


def check_keys(variables: Mapping[str, str]) -> None:
    keys = [*QUANTITIES, *POSITION_NAMES]
    for key in variables:
        if key not in keys:
            raise InputError(f"{quote(key)} is no quantity; {suggestion(key, keys)}", "variables")


def find_variables(
    datasets: Sequence[xr.Dataset], names: Sequence[str], variables: Mapping[str, str]
) -> dict[str, list[Find]]:
    """For each slot that can be filled, its variable in each data set that has a piece of it."""
    finds: list[Find] = []
    for dataset in datasets:
        positions = positions_of(dataset, variables)
        known = finds[-1].positions if finds else positions
        # Each of many files would otherwise keep its own copy in memory.
        same = known.dims == positions.dims and known.coincide(positions)
        finds += _finds_in(dataset, known if same else positions, variables)
    present = {name for dataset in datasets for name in dataset.variables}
    for key, name in variables.items():
        used = any(find.quantity.name == key for find in finds)
        if not (name in present if key in POSITION_NAMES else used):
            place = (
                ""
                if key not in QUANTITIES
                else " at the surface"
                if "surface" in key
                else " on levels"
            )
            raise InputError(
                f"there is no {quote(name)}{place} to serve as {key}. Found: {_all(names)}",
                "variables",
            )
    kind = _best_level_kind(finds)
    chosen = {}
    for slot in dict.fromkeys(quantity.slot for quantity in QUANTITIES.values()):
        fitting = [
            find
            for find in finds
            if find.quantity.slot == slot and (find.quantity.at_surface or find.level_kind == kind)
        ]
        if fitting and (slot, kind) != ("pressure", "isobaric"):
            chosen[slot] = _best(fitting)
    needed = NEEDED_PARTS if kind == "isobaric" else (*NEEDED_PARTS, "pressure")
    if absent := [part for part in needed if part not in chosen]:
        raise InputError(_absence(part, names) for part in absent)
    return chosen


def _finds_in(
    dataset: xr.Dataset, positions: Positions, variables: Mapping[str, str]
) -> Iterator[Find]:
    verticals = vertical_dims(dataset, positions)
    named_slots = {QUANTITIES[key].slot for key in variables if key in QUANTITIES}
    for array in dataset.data_vars.values():
        if array.dtype.kind not in "fiu" or not set(positions.dims) <= set(array.dims):
            continue
        along = [dim for dim in array.dims if dim in verticals]
        for quantity in QUANTITIES.values():
            if quantity.slot in named_slots:
                rank = 0 if variables.get(quantity.name) in _names_of(array) else None
            else:
                rank = _rank(quantity, array)
            if rank is None or len(along) > 1:
                continue
            if quantity.at_surface:
                if (near := _near_ground(array, along)) is not None:
                    yield Find(quantity, near, dataset, positions, None, None, rank)
            elif along:
                yield Find(quantity, array, dataset, positions, along[0], verticals[along[0]], rank)
            elif (pressure_hpa := _single_level_hpa(array)) is not None:
                yield Find(quantity, array, dataset, positions, None, pressure_hpa, rank)


def _names_of(array: xr.DataArray) -> list[str]:
    given = (array.name, array.attrs.get("GRIB_shortName"), array.attrs.get("short_name"))
    return [str(name) for name in given if name is not None]


def _rank(quantity: Quantity, array: xr.DataArray) -> int | None:
    names = {name.lower() for name in _names_of(array)}
    for rank, usual in enumerate(quantity.usual_names):
        if usual.lower() in names:
            return rank
    standard_name = str(array.attrs.get("standard_name"))
    if standard_name not in quantity.standard_names:
        return None
    # The air temperature of a single level may be that of the tropopause.
    placed = standard_name.startswith("surface_") or any(
        heights_m.min() <= _NEAR_GROUND_M for heights_m in _heights_above_ground(array)
    )
    return len(quantity.usual_names) if placed or not quantity.at_surface else None


def _heights_above_ground(array: xr.DataArray) -> list[xr.DataArray]:
    return [
        each
        for name, each in array.coords.items()
        if str(name).lower().startswith("height") and each.dtype.kind in "fiu"
    ]


def _near_ground(array: xr.DataArray, along: list[Hashable]) -> xr.DataArray | None:
    if not along:
        own_level = array.attrs.get("GRIB_typeOfLevel", "surface")
        if "GRIB_typeOfLevel" not in array.attrs and _single_level_hpa(array) is not None:
            return None
        return array if own_level in ("surface", "heightAboveGround") else None
    for heights_m in _heights_above_ground(array):
        if heights_m.dims == (along[0],) and heights_m.min() <= _NEAR_GROUND_M:
            return array.isel({along[0]: int(np.argmin(heights_m.to_numpy()))}, drop=True)
    return None


def _single_level_hpa(array: xr.DataArray) -> Floats | None:
    """The pressure of a variable that comes in a file for each level."""
    if any(LEVEL in str(dim) or pressures_hpa(array[dim]) is not None for dim in array.dims):
        return None
    for coordinate in array.coords.values():
        if not coordinate.ndim and (pressure_hpa := pressures_hpa(coordinate)) is not None:
            return pressure_hpa.reshape(1)
    return None


def _level_count(finds: Sequence[Find]) -> int:
    return len({level for find in finds for level in find.levels})


def _best_level_kind(finds: Sequence[Find]) -> str:
    """Of the kinds of level that have the most of what is needed, the one with most levels."""

    def merit(kind: str) -> tuple[int, int]:
        own = [find for find in finds if find.level_kind == kind]
        parts = {find.quantity.part for find in own} | (
            {"pressure"} if kind == "isobaric" else set()
        )
        return len(parts), _level_count(
            [each for each in own if each.quantity.part == "temperature"]
        )

    kinds = dict.fromkeys(find.level_kind for find in finds if not find.quantity.at_surface)
    return max(kinds, key=merit, default="isobaric")


def _best(finds: Sequence[Find]) -> list[Find]:
    """The pieces of the variable with most levels; of equals, the first in the table."""
    by_variable: dict[tuple[str, Hashable], list[Find]] = {}
    for find in finds:
        by_variable.setdefault((find.quantity.name, find.array.name), []).append(find)
    order = list(QUANTITIES)

    def demerit(pieces: list[Find]) -> tuple[int, int, int]:
        return -_level_count(pieces), order.index(pieces[0].quantity.name), pieces[0].rank

    best, *others = sorted(by_variable.values(), key=demerit)
    key = best[0].quantity.name
    for other in others:
        if other[0].quantity.name != key:
            continue
        if all(other[0].dataset is not piece.dataset for piece in best) and best[0].vertical:
            best = [*best, *other]  # a file that calls the same quantity something else
        elif demerit(other) == demerit(best):
            one, another = quote(best[0].array.name), quote(other[0].array.name)
            raise InputError(
                f"{one} and {another} could both be {key}; choose with {key}:NAME", "variables"
            )
    return best


def _absence(part: str, names: Sequence[str]) -> Problem:
    options = [each for each in QUANTITIES.values() if each.slot == part]
    tried = [name for each in options for name in (*each.usual_names, *each.standard_names)]
    return Problem(
        f"is missing from the {'model levels' if part == 'pressure' else 'levels'}. "
        f"Tried: {_all(tried)}. Found: {_all(names)}. If it has another name, give `variables` "
        + " or ".join(f"{each.name}:NAME" for each in options),
        part,
    )


def _all(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(listing([name]) for name in distinct[:_NAMES_SHOWN]) or "nothing"
    return shown + (", …" if len(distinct) > _NAMES_SHOWN else "")
