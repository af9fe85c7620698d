"""The regions and seasons that the shipped bundles have priors for."""

import calendar

import numpy as np

from hailodds.arrays import Flags, Floats
from hailodds.models.manifest import NamedPriors
from hailodds.models.priors import MONTHS, LocalPriors
from hailodds_training import sars

# South, north, west and east, in degrees.
REGIONS = {
    "west": (0, 90, -180, -106),
    "northern_plains": (40, 90, -106, -95),
    "southern_plains": (0, 40, -106, -95),
    "midwest": (37, 90, -95, -81),
    "southeast": (0, 37, -95, 0),
    "northeast": (37, 90, -81, 0),
}
SEASONS = {"winter": (12, 1, 2), "spring": (3, 4, 5), "summer": (6, 7, 8), "autumn": (9, 10, 11)}


def within(name: str, latitude: Floats, longitude: Floats, month: Floats) -> Flags:
    if name in SEASONS:
        return np.isin(month, SEASONS[name])
    south, north, west, east = REGIONS[name]
    return (latitude >= south) & (latitude < north) & (longitude >= west) & (longitude < east)


def describe(name: str) -> str:
    if name in SEASONS:
        first, _, last = (calendar.month_name[month] for month in SEASONS[name])
        return f"{first} to {last}"
    south, north, west, east = REGIONS[name]
    bounds = [
        f"north of {south}° N" * (south > 0),
        f"south of {north}° N" * (north < 90),
        f"east of {-west}° W" * (west > -180),
        f"west of {-east}° W" * (east < 0),
    ]
    return "Sites " + ", ".join(filter(None, bounds))


def named_priors(shares: Floats, source: str) -> NamedPriors:
    """Rounded, with the remainder given to the largest."""
    rounded = shares.round(3)
    rounded[rounded.argmax()] += 1 - rounded.sum()
    by_class = dict(zip(sars.CLASSES, rounded.round(3).tolist(), strict=True))
    return NamedPriors(shares=by_class, source=source)


def averaged(local: LocalPriors, source: str) -> dict[str, NamedPriors]:
    """Each region's and season's mean of `local`, over the station-days that it counts."""
    latitude, longitude, month, days = np.array(
        [
            (site.latitude, site.longitude, index + 1, sum(site.counts[index]))
            for site in local.sites
            for index in range(MONTHS)
        ]
    ).T
    shares = local.shares(latitude, longitude, month)
    return {
        name: named_priors(weights @ shares / weights.sum(), f"{describe(name)}: {source}")
        for name in (*REGIONS, *SEASONS)
        if (weights := days * within(name, latitude, longitude, month)).any()
    }
