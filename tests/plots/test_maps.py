import numpy as np
import pytest

from hailodds.grids.regions import extent_of
from hailodds.plots.maps import outlines
from tests.grids.samples import mesh


def distance_degrees(lines, longitude, latitude):
    return np.nanmin(np.hypot(*(np.concatenate(lines) - [longitude, latitude]).T))


def test_known_points():
    """The Four Corners, and Cape Horn on a map whose longitudes run past 180."""
    assert distance_degrees(outlines("states", -115, -100, 30, 45), -109.05, 37) < 0.05
    assert distance_degrees(outlines("gshhs", 285, 300, -60, -50), 292.7, -55.95) < 0.2


def test_extent_across_the_date_line_and_greenwich():
    assert extent_of(*mesh(range(21), [*range(160, 181), *range(-179, -159)]))[:2] == pytest.approx(
        (159.5, 200.5), abs=0.1
    )
    assert extent_of(*mesh(range(21), [*range(340, 360), *range(21)]))[:2] == pytest.approx(
        (-20.5, 20.5), abs=0.1
    )
