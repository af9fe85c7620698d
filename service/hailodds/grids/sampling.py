"""The predictors of chosen columns, without computing the others."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.core.earth import wrapped
from hailodds.core.errors import InputError
from hailodds.core.status import Status
from hailodds.forecasting.priors import Places
from hailodds.grids.axes import VALID_TIME
from hailodds.grids.blocks import Singles
from hailodds.grids.columns import over_columns
from hailodds.grids.grid import Grid
from hailodds.grids.kernel import Columns
from hailodds.grids.places import Locator
from hailodds.grids.running import computed
from hailodds.soundings.predictors import PREDICTORS

_CASE = "sampled case"


class Sampled(NamedTuple):
    """A row per place and time. Position and time are those of the column that was used."""

    covered: Flags
    predictors: Floats
    ship: Floats
    status: Integers
    latitude: Floats
    longitude: Floats
    time: Any
    notes: list[str]


def _stacked(columns: Columns, places: Places) -> Singles:
    return np.vstack([columns.predictors.T, columns.ship, columns.status])


def columns_of(grid: Grid, scheduler: str | None = None) -> Columns:
    """Every column of a small grid, in the order of its dimensions."""
    graph = over_columns(grid, _stacked, len(PREDICTORS) + 2)
    rows = computed(graph, extra_dims=len(grid.extra), scheduler=scheduler).reshape(len(graph), -1)
    return Columns(rows[:-2].T, rows[-2], rows[-1].astype(np.uint8))


def nearest_column(grid: Grid, latitude: float, longitude: float) -> tuple[Grid, float]:
    """The grid cut down to one column, and that column's distance in km."""
    latitudes, longitudes = grid.positions()
    found = Locator(latitudes, longitudes).nearest(np.array([latitude]), np.array([longitude]))
    if not found.inside[0]:
        raise InputError(f"{latitude:g},{longitude:g} is outside the grid; write LAT,LON", "at")
    place = np.unravel_index(int(found.column[0]), latitudes.shape)
    cut = {dim: slice(at, at + 1) for dim, at in zip(grid.horizontal, place, strict=True)}
    return grid.select(cut), float(found.distance_km[0])


def sample(
    grid: Grid, latitude: Floats, longitude: Floats, time: Any, within_hours: float
) -> Sampled:
    """The nearest column to each place, at the nearest valid time."""
    if VALID_TIME not in grid.frame.coords or grid.frame[VALID_TIME].dtype.kind != "M":
        raise InputError("the grid has no valid time in the ordinary calendar", "time")
    valid = grid.spread(grid.frame[VALID_TIME].variable, grid.extra)
    latitudes, longitudes = grid.positions()
    known = np.isfinite(latitude) & np.isfinite(longitude) & ~np.isnat(time)
    found = Locator(latitudes, longitudes).nearest(
        *(np.where(known, degrees, 0) for degrees in (latitude, longitude))
    )
    step = _nearest_steps(valid.ravel(), time)
    near = np.abs(valid.ravel()[step] - time) <= np.timedelta64(round(3600 * within_hours), "s")
    covered = known & found.inside & near
    rows = np.full((len(PREDICTORS) + 2, len(covered)), np.nan)
    rows[-1] = Status.MISSING
    if covered.any():
        cells, case = np.unique(
            (step * latitudes.size + found.column)[covered], return_inverse=True
        )
        rows[:, covered] = _stacked_cells(grid, cells)[:, case]
    return Sampled(
        covered,
        rows[:-2].T,
        rows[-2],
        rows[-1].astype(np.intp),
        np.where(covered, latitudes.ravel()[found.column], np.nan),
        np.where(covered, wrapped(longitudes.ravel()[found.column]), np.nan),
        np.where(covered, valid.ravel()[step], np.datetime64("NaT")),
        grid.notes,
    )


def _nearest_steps(valid: Any, time: Any) -> Integers:
    """Of two as near, the earlier; of members, the first."""
    distinct, first = np.unique(valid, return_index=True)
    halfway = distinct[:-1] + np.diff(distinct) / 2
    steps: Integers = first[np.searchsorted(halfway, time)]
    return steps


def _stacked_cells(grid: Grid, cells: Integers) -> Singles:
    """The kernel's rows for cells of the flattened grid."""
    places = np.unravel_index(cells, tuple(grid.sizes.values()))
    indexers: dict[Hashable, Any] = {
        dim: xr.Variable(_CASE, place) for dim, place in zip(grid.sizes, places, strict=True)
    }
    cases = replace(grid.select(indexers), extra=(), horizontal=(_CASE,))
    return computed(over_columns(cases, _stacked, len(PREDICTORS) + 2), extra_dims=0)
