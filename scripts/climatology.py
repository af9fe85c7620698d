"""Priors for regions, seasons and places, from the largest hail of each day near sounding sites."""

import calendar
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from hailodds import verify
from hailodds.arrays import Flags, Floats, Integers, classify
from hailodds.errors import InputError, quote, refuse_rows
from hailodds.io.table import Times
from hailodds.io.table_times import read_times
from hailodds.models.manifest import Area, NamedPriors
from hailodds.models.priors import MONTHS, LocalPriors, Places, Site
from hailodds.units import INCH_MM
from hailodds.verification.results import Score
from hailodds_training import sars
from hailodds_training.reading import open_table

# South, north, west and east, in degrees.
REGIONS = {
    "west": (0, 90, -180, -106),
    "northern_plains": (40, 90, -106, -95),
    "southern_plains": (0, 40, -106, -95),
    "midwest": (37, 90, -95, -81),
    "southeast": (0, 37, -95, 0),
    "northeast": (37, 90, -81, 0),
}
# The borders to some tens of km, and the coasts with their nearest waters.
UNITED_STATES = Area(
    name="the contiguous United States",
    south=[
        (-125.2, 40), (-123, 37.2), (-120.8, 33.9), (-118.6, 32.7), (-117.1, 32.5), (-114.8, 32.45),
        (-111.1, 31.3), (-108.2, 31.3), (-108.1, 31.75), (-106.5, 31.7), (-104.9, 30.4),
        (-104.5, 29.6), (-103.2, 28.95), (-102.4, 29.7), (-101.4, 29.7), (-100.6, 28.7),
        (-99.55, 27.45), (-99.1, 26.35), (-97.5, 25.8), (-97, 25.9), (-96.8, 27.6), (-94, 29.2),
        (-89, 28.7), (-88.5, 29.9), (-83.3, 29), (-83, 27.4), (-82.1, 26), (-82, 24.4),
        (-80.2, 24.7), (-79.9, 25.5), (-79.8, 32.3), (-75.3, 35), (-74.9, 38), (-73.8, 39.6),
        (-69.8, 41.1), (-69.6, 43.5), (-66.9, 44.5),
    ],
    north=[
        (-125.2, 48.5), (-123.3, 48.3), (-123.2, 49), (-95, 49), (-94.6, 48.75), (-89.5, 48.1),
        (-88.3, 48.3), (-84.8, 46.9), (-84.1, 46.55), (-82.5, 45.3), (-82.4, 43), (-82.3, 41.9),
        (-81, 42.25), (-79.1, 42.8), (-79.05, 43.45), (-76.8, 43.65), (-76.4, 44.1), (-74.9, 45),
        (-71.5, 45.05), (-70.3, 45.9), (-69.2, 47.45), (-67.8, 47.3), (-67.7, 45.7), (-66.9, 44.9),
    ],
)  # fmt: skip
SEASONS = {"winter": (12, 1, 2), "spring": (3, 4, 5), "summer": (6, 7, 8), "autumn": (9, 10, 11)}
_BANDWIDTHS_KM = (150, 200, 300, 400, 600)
_BANDWIDTHS_MONTHS = (0.5, 1, 2)
_SHRINKAGES = (3, 10, 30, 100, 300)
_REACH_KM = 400  # the sites lie about that far apart
_FEWEST_YEARS = 3
_CLASSES = len(sars.CLASSES)
_Setting = TypeVar("_Setting")
_Smoothing = tuple[float, float, float]  # km, months and cases
# Given a setting and the entries that are known, the shares of new ones.
_Estimator = Callable[[_Setting, "StationDays", "StationDays"], Floats]


def is_within(name: str, latitude: Floats, longitude: Floats, month: Floats) -> Flags:
    if name in SEASONS:
        return np.isin(month, SEASONS[name])
    south, north, west, east = REGIONS[name]
    return (latitude >= south) & (latitude < north) & (longitude >= west) & (longitude < east)


def describe_area(name: str) -> str:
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


def rounded_priors(shares: Floats, source: str) -> NamedPriors:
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
    shares = local.at(Places(latitude, longitude, month), np.zeros(_CLASSES)).shares
    return {
        name: rounded_priors(weights @ shares / weights.sum(), f"{describe_area(name)}: {source}")
        for name in (*REGIONS, *SEASONS)
        if (weights := days * is_within(name, latitude, longitude, month)).any()
    }


@dataclass(frozen=True)
class StationDays:
    """An entry for each site and day with severe hail."""

    latitude: Floats
    longitude: Floats
    days: Times
    labels: Integers

    def take(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def years(self) -> Integers:
        return self.days.astype("datetime64[Y]").astype(np.intp) + 1970

    @property
    def months(self) -> Integers:
        return self.days.astype("datetime64[M]").astype(np.intp) % MONTHS + 1

    @property
    def counts(self) -> Integers:
        return np.bincount(self.labels, minlength=_CLASSES)

    @cached_property
    def places(self) -> Places:
        return Places(self.latitude, self.longitude, self.months.astype(np.float64))

    @cached_property
    def sites(self) -> list[Site]:
        places, site = np.unique(self.latitude + 1j * self.longitude, return_inverse=True)
        counts = np.zeros((len(places), MONTHS, _CLASSES), dtype=np.intp)
        np.add.at(counts, (site, self.months - 1, self.labels), 1)
        return [
            Site(latitude=place.real, longitude=place.imag, counts=table)
            for place, table in zip(places.tolist(), counts.tolist(), strict=True)
        ]

    @cached_property
    def splits(self) -> list[tuple[Flags, Self, Self]]:
        """For each year: its rows, the other years' entries, and its own."""
        in_years = np.equal.outer(np.unique(self.years), self.years)
        return [(rows, self.take(~rows), self.take(rows)) for rows in in_years]

    def is_within(self, name: str) -> Flags:
        return is_within(name, *self.places)


@dataclass(frozen=True)
class Climatology:
    named: dict[str, NamedPriors]
    local: LocalPriors
    # Each kind's log score, and its change from the national shares', on years left out.
    log_scores: dict[str, tuple[Score, Score]]


def read_station_days(path: Path, sites_path: Path) -> StationDays:
    table = open_table(path, ["day", "station", "largest_in"])
    sites = open_table(sites_path, ["station", "latitude", "longitude"])
    codes, names = sites.labels(["station"])
    coordinates = sites.numbers(["latitude", "longitude"])
    positions = {names[code]: row for code, row in zip(codes, coordinates, strict=True)}
    codes, names = table.labels(["station"])
    places = np.array([positions.get(name, [np.nan] * 2) for name in [*names, ""]])[codes]
    days = read_times(table, date="day").utc
    sizes_mm = table.numbers(["largest_in"])[:, 0] * INCH_MM
    with table.located():
        refuse_rows(np.isnat(days) | np.isnan(sizes_mm) | (codes < 0), "day", lambda _: "has a gap")
        refuse_rows(
            np.isnan(places).any(axis=1),
            "station",
            lambda row: f"{quote(names[codes[row]])} has no position in {sites_path.name}",
        )
    return StationDays(places[:, 0], places[:, 1], days, classify(sizes_mm, sars.EDGES_MM))


def estimate_climatology(record: StationDays) -> Climatology:
    """Choose each smoothing by leaving out a year; score that choice by leaving out another."""
    years = np.unique(record.years).tolist()
    if len(years) < _FEWEST_YEARS:
        raise InputError(f"a climatology needs {_FEWEST_YEARS} years, to leave one out twice")
    source = f"the largest hail of {{:,}} US station-days in {', '.join(map(str, years))}"
    smoothings = list(product(_BANDWIDTHS_KM, _BANDWIDTHS_MONTHS, _SHRINKAGES))
    national = _left_out(record, partial(_by_name, [], 0))
    tuned = {
        "regions": partial(_tuned, partial(_by_name, REGIONS), _SHRINKAGES),
        "seasons": partial(_tuned, partial(_by_name, SEASONS), _SHRINKAGES),
        "local": partial(_tuned, _by_place, smoothings),
    }
    log_scores = {
        kind: _log_scores(record, _left_out(record, each), national) for kind, each in tuned.items()
    }
    named = {}
    for names in (REGIONS, SEASONS):
        cases = _best(record, partial(_by_name, names), _SHRINKAGES)
        for name in (name for name in names if record.is_within(name).any()):
            count = record.is_within(name).sum()
            shares = _shrunk(record, name, cases)
            named[name] = rounded_priors(shares, f"{describe_area(name)}: {source.format(count)}")
    text = f"each case's place and month, smoothed from {source.format(len(record.labels))}"
    local = _local_priors(record, _best(record, _by_place, smoothings), text)
    return Climatology(named, local, log_scores)


def _shrunk(record: StationDays, name: str, cases: float) -> Floats:
    counts = (
        record.take(record.is_within(name)).counts + cases * record.counts / record.counts.sum()
    )
    shares: Floats = counts / counts.sum()
    return shares


def _by_name(names: Iterable[str], cases: float, known: StationDays, new: StationDays) -> Floats:
    shares = np.tile(known.counts / known.counts.sum(), (len(new.labels), 1))
    for name in names:
        shares[new.is_within(name)] = _shrunk(known, name, cases)
    return shares


def _by_place(smoothing: _Smoothing, known: StationDays, new: StationDays) -> Floats:
    return _local_priors(known, smoothing).at(new.places, known.counts / known.counts.sum()).shares


def _local_priors(record: StationDays, smoothing: _Smoothing, source: str = "") -> LocalPriors:
    return LocalPriors(
        source=source,
        sites=record.sites,
        bandwidth_km=smoothing[0],
        bandwidth_months=smoothing[1],
        shrinkage_cases=smoothing[2],
        reach_km=_REACH_KM,
    )


def _left_out(
    record: StationDays, forecast: Callable[[StationDays, StationDays], Floats]
) -> Floats:
    """Each entry's shares, as estimated from the other years."""
    shares = np.empty((len(record.labels), _CLASSES))
    for rows, known, new in record.splits:
        shares[rows] = forecast(known, new)
    return shares


def _best(
    record: StationDays, estimator: _Estimator[_Setting], settings: Sequence[_Setting]
) -> _Setting:
    def likelihood(setting: _Setting) -> float:
        shares = _left_out(record, partial(estimator, setting))
        return float(np.log(shares[np.arange(len(shares)), record.labels]).sum())

    return max(settings, key=likelihood)


def _tuned(
    estimator: _Estimator[_Setting],
    settings: Sequence[_Setting],
    known: StationDays,
    new: StationDays,
) -> Floats:
    return estimator(_best(known, estimator, settings), known, new)


def _log_scores(record: StationDays, shares: Floats, national: Floats) -> tuple[Score, Score]:
    report = verify(
        kind="multiclass",
        forecasts=shares,
        reference=national,
        observations=np.array(sars.CLASSES)[record.labels],
        classes=sars.CLASSES,
        blocks=record.days.astype(np.int64),
    )
    assert report.differences
    return report.scores["log_score"], report.differences["log_score"]
