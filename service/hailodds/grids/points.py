"""Finding the column that a place falls in, and the predictors of chosen columns alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError
from hailodds.geo import EARTH_RADIUS_KM, directions, wrapped
from hailodds.grids.blocks import computed, over_columns
from hailodds.grids.chunks import Singles
from hailodds.grids.grid import Grid
from hailodds.grids.kernel import Columns
from hailodds.models.priors import Places
from hailodds.models.screening import Status
from hailodds.soundings.predictors import PREDICTORS

_LONE_REACH = 25 / EARTH_RADIUS_KM  # of a column that has no neighbours
_PAST_EDGE_CELLS = 0.52
_POLAR_SINE = np.sin(np.radians(80))
_NEIGHBOURS = 8
_ROWS = len(PREDICTORS) + len(Columns._fields) - 1
_CASE = "sampled case"


class Nearest(NamedTuple):
    """`column` indexes the flattened grid. It means nothing where a place is not `inside`."""

    column: Integers
    inside: Flags
    distance_km: Floats


def has_position(latitude: Floats, longitude: Floats) -> Flags:
    placed: Flags = np.isfinite(latitude) & np.isfinite(longitude)
    if not placed.any():
        raise InputError("no column has a position", "latitude")
    return placed


class Locator:
    def __init__(self, latitude: Floats, longitude: Floats) -> None:
        self._shape = latitude.shape
        placed = has_position(latitude, longitude).ravel()
        self._points = directions(latitude, longitude).reshape(-1, 3)
        self._points[~placed] = 9  # far from the sphere, and so never the nearest
        self._tree = KDTree(self._points, 32, compact_nodes=False, balanced_tree=False)
        self._meshed = len(self._shape) == 2 and min(self._shape) > 1 and placed.all()

    def nearest(self, latitude: Floats, longitude: Floats) -> Nearest:
        targets = directions(latitude, longitude)
        # An unbounded search from far outside the grid would visit much of the tree.
        found: Any = self._tree.query(targets, distance_upper_bound=self._widest_spacing())
        chord, column = found
        inside = np.isfinite(chord)
        column[~inside] = 0
        within = self._within_mesh if self._meshed else self._among_neighbours
        inside[inside] = within(column[inside], targets[inside])
        return Nearest(column, inside, 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1)))

    def _widest_spacing(self) -> float:
        sample = np.linspace(0, len(self._points) - 1, 1000).astype(np.intp)
        if not self._meshed:
            return 2 * float(self._reach(sample).max())
        return float(np.hypot(*(np.linalg.norm(s, axis=1) for _, s in self._steps(sample))).max())

    def _steps(self, column: Integers) -> list[tuple[Integers, Floats]]:
        """Along each axis of a mesh, the columns' indices and the step to a neighbour."""
        steps = []
        indices = np.unravel_index(column, self._shape)
        for index, size, stride in zip(indices, self._shape, (self._shape[1], 1), strict=True):
            start = column - stride * (index == size - 1)
            steps.append((index, self._points[start + stride] - self._points[start]))
        return steps

    def _within_mesh(self, column: Integers, targets: Floats) -> Flags:
        """Whether each place is no more than half a cell past the edges."""
        offset = targets - self._points[column]
        inside = np.ones(len(column), dtype=bool)
        closed = [self.is_closed(axis) for axis in range(2)]
        for (index, step), size, ring in zip(self._steps(column), self._shape, closed, strict=True):
            if ring:
                continue
            length = np.einsum("ij,ij->i", step, step)
            along = index + np.einsum("ij,ij->i", offset, step) / np.maximum(length, 1e-12)
            inside &= (along >= -_PAST_EDGE_CELLS) & (along <= size - 1 + _PAST_EDGE_CELLS)
        # A global grid's last row need not be at the pole.
        inside |= any(closed) & (np.abs(self._points[column, 2]) > _POLAR_SINE)
        return inside

    def is_closed(self, axis: int) -> bool:
        """Whether the axis goes round the Earth, so that its ends are neighbours."""
        if not self._meshed:
            return False
        mesh = np.moveaxis(self._points.reshape(*self._shape, 3), axis, 0)
        ring = mesh[:, mesh.shape[1] // 2]
        gap, step = np.linalg.norm(ring[[-1, 1]] - ring[0], axis=1)
        return len(ring) > _NEIGHBOURS and bool(gap < 1.5 * step)

    def _reach(self, column: Integers) -> Floats:
        chords, _ = self._tree.query(
            self._points[column], k=1 + _NEIGHBOURS, distance_upper_bound=2
        )
        reach: Floats = np.where(np.isfinite(chords), chords, 0).max(axis=1).clip(_LONE_REACH)
        return reach

    def _among_neighbours(self, column: Integers, targets: Floats) -> Flags:
        distinct, which = np.unique(column, return_inverse=True)
        chord = np.linalg.norm(targets - self._points[column], axis=1)
        inside: Flags = chord <= 0.6 * self._reach(distinct)[which]
        return inside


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
    return np.vstack([columns.predictors.T, *columns[1:]])


def cells_of(grid: Grid, dims: Sequence[Hashable], cells: Integers) -> Grid:
    """The grid cut down to those cells of the flattened `dims`, which become its columns."""
    if not dims:
        return grid
    indices = np.unravel_index(cells, [grid.sizes[dim] for dim in dims])
    cut = {dim: xr.Variable(_CASE, at) for dim, at in zip(dims, indices, strict=True)}
    extra = tuple(dim for dim in grid.extra if dim not in dims)
    return replace(grid.select(cut), extra=extra, horizontal=(_CASE,))


def sample(
    grid: Grid, latitude: Floats, longitude: Floats, time: Any, within_hours: float
) -> Sampled:
    """The nearest column to each place, at the nearest valid time."""
    valid = grid.dates("time")
    latitudes, longitudes = grid.positions()
    known = np.isfinite(latitude) & np.isfinite(longitude) & ~np.isnat(time)
    found = Locator(latitudes, longitudes).nearest(
        *(np.where(known, degrees, 0) for degrees in (latitude, longitude))
    )
    chosen = np.flatnonzero(grid.chosen())
    step = chosen[_nearest_steps(valid.ravel()[chosen], time)]
    near = np.abs(valid.ravel()[step] - time) <= np.timedelta64(round(3600 * within_hours), "s")
    covered = known & found.inside & near
    rows = np.full((_ROWS, len(covered)), np.nan)
    rows[-1] = Status.MISSING
    if covered.any():
        cells, case = np.unique(
            (step * latitudes.size + found.column)[covered], return_inverse=True
        )
        graph = over_columns(cells_of(grid, list(grid.sizes), cells), _stacked, _ROWS)
        rows[:, covered] = computed(graph, extra_dims=0).reshape(_ROWS, -1)[:, case]
    return Sampled(
        covered,
        rows[: len(PREDICTORS)].T,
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
