"""Filled contours of a field as GeoJSON (RFC 7946), written a time or a day at a time."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import contourpy
import msgspec
import numpy as np

from hailodds.arrays import Flags, Floats
from hailodds.errors import InputError
from hailodds.geo import wrapped
from hailodds.grids.api import GridJob
from hailodds.grids.outlooks import Fields, Member, Period
from hailodds.grids.output import FLAGS
from hailodds.grids.regions import Raster, extent_of
from hailodds.plots.maps import scale_of, shown_values

_NODES_PER_COLUMN = 36
_MOST_NODES = 2_500_000
_FINEST_DEGREES = 0.002
_DECIMALS = 6
_CLEAR_OF_LEVELS = 0.02  # of a band, so that no ring passes through a node and touches itself


class Contours:
    """A receiver. It contours an even mesh of longitudes and latitudes, whatever the grid is."""

    def __init__(self, job: GridJob, file: BinaryIO) -> None:
        if job.field.name in FLAGS:
            raise InputError("is a flag, which has no contours", "field")
        self._job, self._file, self._separator = job, file, b""
        self._scale = scale_of(job, "metric")
        positions = job.grid.positions()
        west, east, south, north = job.region or extent_of(*positions)
        nodes = np.clip(_NODES_PER_COLUMN * positions[0].size, 10_000, _MOST_NODES)
        step = max(np.sqrt((east - west) * (north - south) / nodes), _FINEST_DEGREES)
        west, east = wrapped(west), wrapped(west) + east - west
        # The mesh has a node on the date line, where it is cut in two.
        self._longitude = _spaced(west, min(east, 180), step)
        self._sides = [(slice(len(self._longitude)), 0)]
        if east > 180 + step / 10:
            self._sides.append((slice(len(self._longitude) - 1, None), -360))
            self._longitude = np.append(self._longitude, _spaced(180, east, step)[1:])
        self._latitude = _spaced(south, north, step)
        self._raster = Raster(positions, self._latitude, self._longitude)
        about = {**job.provenance, "members": job.ensemble, "notes": job.notes}
        head = {"type": "FeatureCollection", "hailodds": about | {"made_up": job.grid.made_up}}
        file.write(msgspec.json.encode(head)[:-1] + b',"features":[')

    def close(self) -> None:
        self._file.write(b"]}")

    def __call__(self, period: Period, member: Member, fields: Fields) -> None:
        field, (steps, colours, *_) = self._job.field, self._scale
        values = self._raster.smooth(self._raster.at_nodes(shown_values(self._job, fields)))
        # In these terms band k runs from k to k + 1, and the first and last have no end.
        whole, part = np.divmod(
            np.interp(values, steps, range(len(steps))).clip(0, len(colours) - 1e-3), 1
        )
        bands = whole + part.clip(_CLEAR_OF_LEVELS, 1 - _CLEAR_OF_LEVELS)
        polygons: list[list[Any]] = [[] for _ in colours]
        for side, turn in self._sides:
            mesh = self._longitude[side] + turn, self._latitude
            for band, rings in _polygons(*mesh, bands[:, side], len(colours)):
                polygons[band].append(rings)
        low = 0 if field.unit == "1" else None
        bounds = [low, *steps[1:-1], 1 if field.unit == "1" else None]
        for band in filter(polygons.__getitem__, range(len(colours))):
            properties = {"field": field.name, "unit": field.unit, "time": period.time}
            extent = {"lower": bounds[band], "upper": bounds[band + 1], "fill": colours[band]}
            day = {} if period.hours_covered is None else {"hours_covered": period.hours_covered}
            feature = {
                "type": "Feature",
                "properties": properties | day | extent,
                "geometry": {"type": "MultiPolygon", "coordinates": polygons[band]},
            }
            self._file.write(self._separator + msgspec.json.encode(feature))
            self._separator = b",\n"


def _spaced(start: float, stop: float, step: float) -> Floats:
    return np.linspace(start, stop, 2 + int((stop - start) / step))


def _polygons(x: Floats, y: Floats, bands: Floats, count: int) -> Iterator[tuple[int, list[Any]]]:
    """Each polygon's band, and its rings: the outer one anticlockwise, then its holes."""
    masked = np.ma.array(bands, mask=~_without_pinches(np.isfinite(bands)))
    contours = contourpy.contour_generator(x, y, masked, corner_mask=False, fill_type="OuterOffset")
    for band in range(count):
        filled: Any = contours.filled(band, band + 1)
        for points, offsets in zip(*filled, strict=True):
            yield band, [ring.tolist() for ring in np.split(points.round(_DECIMALS), offsets[1:-1])]


def _without_pinches(known: Flags) -> Flags:
    """Leave out each node where two cells meet by their corners alone, as no valid ring may."""
    while True:
        cells = known[:-1, :-1] & known[:-1, 1:] & known[1:, :-1] & known[1:, 1:]
        falling, rising = cells[:-1, :-1], cells[:-1, 1:]
        pinched = (falling == cells[1:, 1:]) & (rising == cells[1:, :-1]) & (falling != rising)
        if not pinched.any():
            return known
        known[1:-1, 1:-1] &= ~pinched
