"""Where and when report files would have held any hail: only there is silence a miss."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from hailodds.arrays import Flags, Floats
from hailodds.geo import EARTH_RADIUS_KM, directions
from hailodds.io.table import Times

_LONGEST_LULL = np.timedelta64(60, "D")  # a longer one may be a season or year that was left out
_SURROUNDINGS_KM = 500


def days_spanned(days: Times) -> Times:
    """The days of one file's reports, and the quiet ones between them."""
    days = np.unique(days)
    lulls = (np.arange(a, b) for a, b in pairwise(days) if b - a <= _LONGEST_LULL)
    return np.concatenate([days, *lulls])


def among_reports(reported: Floats, places: Floats, radius_km: float) -> Flags:
    """Whether each place has, at any time, a report within the radius or reports all around it.

    Both arrays have a row of latitude and longitude for each place.
    """
    tree = KDTree(directions(*reported.T))

    def is_among(latitude: float, longitude: float) -> bool:
        here, north = directions(np.array([latitude, latitude + 90]), np.full(2, longitude))
        if tree.query(here)[0] <= chord_of(radius_km):
            return True
        around = tree.data[tree.query_ball_point(here, chord_of(_SURROUNDINGS_KM))]
        bearings = np.sort(np.arctan2(around @ np.cross(north, here), around @ north))
        return len(bearings) > 0 and np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi

    distinct, place_of = np.unique(places, axis=0, return_inverse=True)
    return np.array([is_among(*each) for each in distinct], dtype=bool)[place_of]


def chord_of(km: float) -> float:
    """The straight distance between two directions that lie so far apart on the ground."""
    return float(2 * np.sin(km / EARTH_RADIUS_KM / 2))
