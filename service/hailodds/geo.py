"""Places on a spherical Earth, in degrees north and east."""

from typing import Any

import numpy as np

from hailodds.arrays import Floats

EARTH_RADIUS_KM = 6371.0
DEGREES = {"latitude": (-90, 90), "longitude": (-180, 360)}  # what a caller may give


def directions(latitude: Floats, longitude: Floats) -> Floats:
    """A unit vector from the Earth's centre for each place, along a new last axis."""
    north, east = np.radians(latitude, dtype=np.float64), np.radians(longitude, dtype=np.float64)
    level = np.cos(north)
    return np.stack([level * np.cos(east), level * np.sin(east), np.sin(north)], axis=-1)


def wrapped(degrees: Any) -> Any:
    """A longitude, or a difference of two, from −180 up to 180."""
    return (degrees + 180) % 360 - 180
