"""Boxes of latitude and longitude: a grid's own, a grid cut to one, and an even mesh over one."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.geo import wrapped
from hailodds.grids.grid import Grid
from hailodds.grids.points import Locator, has_position

_LEAST_SPAN_DEGREES = 2.0
_FEWEST_MERIDIANS = 8  # a grid needs more to be taken for a global one
_WIDEST, _TALLEST = 3.0, 0.7  # width ÷ height
_EDGE_POINTS = 500


class Extent(NamedTuple):
    """In degrees. `east` passes 180 if the date line is inside."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def of(cls, south: float, west: float, north: float, east: float) -> Self:
        """From the option `region`, which runs eastward from `west`."""
        return cls(wrapped(west), wrapped(west) + ((east - west) % 360 or 360), south, north)


def extent_of(latitude: Floats, longitude: Floats) -> Extent:
    """The box that shows the whole grid, cut open where the grid has its widest gap."""
    placed = has_position(latitude, longitude)
    meridians = np.unique(np.round(wrapped(longitude[placed]), 2))
    gaps = np.diff(meridians, append=meridians[0] + 360)
    south, north = float(latitude[placed].min()), float(latitude[placed].max())
    margin = min(0.5 * np.sqrt((north - south) * max(360 - gaps.max(), 0) / placed.sum()), 3)
    if len(gaps) > _FEWEST_MERIDIANS and gaps.max() < max(2 * np.median(gaps), 1):
        west, east = -180.0, 180.0
    else:
        west = float(meridians[(gaps.argmax() + 1) % len(gaps)])
        west, east = west - margin, west + 360 - gaps.max() + margin
    south, north = _widened(south - margin, north + margin, _LEAST_SPAN_DEGREES)
    squeeze = max(np.cos(np.radians((south + north) / 2)), 0.2)
    west, east = _widened(west, east, min(_TALLEST * (north - south) / squeeze, 360))
    south, north = _widened(south, north, (east - west) * squeeze / _WIDEST)
    edges = west, min(east, west + 360), max(south, -90), min(north, 90)
    return Extent(*(round(float(edge), 4) for edge in edges))


def _widened(low: float, high: float, span: float) -> tuple[float, float]:
    more = max(span - (high - low), 0) / 2
    return low - more, high + more


def within(grid: Grid, box: Extent) -> Grid:
    """The fewest rows and columns that hold every cell that the box touches."""
    latitude, longitude = grid.positions()
    wanted = np.array((box.south <= latitude) & (latitude <= box.north))
    wanted &= (longitude - box.west) % 360 <= box.east - box.west
    corners = np.linspace(0, 4, 4 * _EDGE_POINTS)
    locator = Locator(latitude, longitude)
    edge = locator.nearest(
        np.interp(corners, range(5), [box.south, box.south, box.north, box.north, box.south]),
        np.interp(corners, range(5), [box.west, box.east, box.east, box.west, box.west]),
    )
    wanted.flat[edge.column[edge.inside]] = True
    if not wanted.any():
        raise InputError("is outside the grid; write SOUTH,WEST,NORTH,EAST", "region")
    cut: dict[Hashable, Any] = {}
    for axis, dim in enumerate(grid.horizontal):
        used = np.unique(wanted.nonzero()[axis])
        if wanted.ndim == 1:
            cut[dim] = used
        elif locator.is_closed(axis) and used[-1] - used[0] + 1 == wanted.shape[axis] > len(used):
            cut[dim] = np.roll(used, -1 - np.diff(used).argmax())
        else:
            cut[dim] = slice(used[0], used[-1] + 1)
    part = grid.select(cut)
    # Where the ends of a global grid now meet, its axis must still run one way.
    axes = {
        name: each.variable.copy(data=_unwrapped(each.to_numpy()))
        for name, each in part.frame.coords.items()
        if wanted.ndim > 1 and each.ndim == 1 and each.attrs.get("standard_name") == "longitude"
    }
    return replace(part, frame=part.frame.assign_coords(axes))


def _unwrapped(longitude: Floats) -> Any:
    running = np.unwrap(longitude, period=360)
    return (running - 360 * (running.max() > 360)).astype(longitude.dtype)


class Raster:
    """The column under each node of an even mesh, which has a row for each latitude."""

    def __init__(
        self, positions: tuple[Floats, Floats], latitude: Floats, longitude: Floats
    ) -> None:
        north, east = np.meshgrid(latitude, longitude, indexing="ij")
        found = Locator(*positions).nearest(north.ravel(), east.ravel())
        self._column = found.column.reshape(north.shape)
        self.inside = found.inside.reshape(north.shape)
        changes = [(np.diff(self._column, axis=axis) != 0).sum() for axis in (0, 1)]
        cell = [
            self.inside.sum() / max(count, size)
            for count, size in zip(changes, north.shape[::-1], strict=True)
        ]
        self._cell = [2 * int(max(nodes - 1, 0) / 2) + 1 for nodes in cell]

    def at_nodes(self, values: Any) -> Any:
        """A field's value at each node. The other methods take it in this form."""
        return np.ravel(values)[self._column]

    def masked(self, values: Any, outside: float = np.nan) -> Any:
        return np.where(self.inside, values, outside)

    def smooth(self, values: Any, least_nodes: int = 1) -> Any:
        """A running mean that is one cell wide, which interpolates linearly between columns."""
        nearest = self.masked(values)
        known, widths = np.isfinite(nearest), [max(each, least_nodes) for each in self._cell]
        total, weight = (
            uniform_filter(each.astype(float), widths, mode="nearest")
            for each in (np.where(known, nearest, 0), known)
        )
        return np.divide(total, weight, out=np.full(known.shape, np.nan), where=known)
