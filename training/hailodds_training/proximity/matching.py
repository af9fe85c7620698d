"""Finding the reports near each of many places and times."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from hailodds.core.arrays import Floats, Integers
from hailodds.core.earth import EARTH_RADIUS_KM, directions
from hailodds.tables.table import Times
from hailodds_training.proximity.hail_reports import HailReports


class Matches(NamedTuple):
    largest_mm: Floats  # NaN where there is no report
    counts: Integers


def match(
    reports: HailReports,
    latitude: Floats,
    longitude: Floats,
    times: Times,
    *,
    radius_km: float,
    window_hours: float,
) -> Matches:
    """A tree over space and time gives the reports in a box, of which those in range are kept."""
    chord = 2 * np.sin(radius_km / EARTH_RADIUS_KM / 2)
    first, last, seconds = (
        each.astype("M8[s]").astype(np.float64) for each in (reports.first, reports.last, times)
    )
    middle, reach_s = (first + last) / 2, (last - first) / 2 + 3600 * window_hours
    scale = chord / (reach_s.max() + 1)  # so that the box is a cube
    points = np.column_stack([directions(reports.latitude, reports.longitude), middle * scale])
    tree = KDTree(points, balanced_tree=False)
    matches = Matches(np.full(len(times), np.nan), np.zeros(len(times), dtype=np.intp))
    for case, (place, second) in enumerate(
        zip(directions(latitude, longitude), seconds, strict=True)
    ):
        boxed = np.array(tree.query_ball_point([*place, second * scale], chord, np.inf), np.intp)
        near = np.linalg.norm(points[boxed, :3] - place, axis=1) <= chord
        rows = boxed[near & (abs(middle[boxed] - second) <= reach_s[boxed])]
        if len(rows):
            matches.largest_mm[case], matches.counts[case] = reports.size_mm[rows].max(), len(rows)
    return matches
