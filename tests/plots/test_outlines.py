import numpy as np

from hailodds.plots.maps import outlines


def distance_degrees(lines, longitude, latitude):
    return np.nanmin(np.hypot(*(np.concatenate(lines) - [longitude, latitude]).T))


def test_known_points():
    """The Four Corners, and Cape Horn on a map whose longitudes run past 180."""
    assert distance_degrees(outlines("states", -115, -100, 30, 45), -109.05, 37) < 0.05
    assert distance_degrees(outlines("gshhs", 285, 300, -60, -50), 292.7, -55.95) < 0.2
