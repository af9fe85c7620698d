"""Reducing a run's times to days, and its members to one forecast, a step at a time."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
import xarray as xr

from hailodds.forecasting.peaks import danger, day_of, instant
from hailodds.grids.chunks import Singles
from hailodds.grids.coordinates import MEMBER_NAMES
from hailodds.grids.grid import Grid
from hailodds.grids.output import FLAGS, HOURS_COVERED, PEAK_HOUR, STATUS
from hailodds.io.forecast_times import VALID_TIME, is_date
from hailodds.models.graph import OCCURRENCE
from hailodds.models.screening import Status

DAY_H = 24
_HOUR = np.timedelta64(1, "h")

Fields = Mapping[str, Singles]  # by name, each with a value for every column
Index = Mapping[Hashable, int]  # a place along some of a grid's extra dimensions


class Period(NamedTuple):
    """A valid time, or a day from its start. `steps` are its times, with their hours into it."""

    time: str | None
    place: Index  # in the output
    steps: list[tuple[Index, float]]
    hours_covered: float | None = None  # of a day
    chosen: bool = True  # false where a later run stands for the same time


class Member(NamedTuple):
    number: int | None  # None for a model's only run, and for members that were reduced to one
    place: Index


Receiver = Callable[[Period, Member, Fields], None]
COMBINED = Member(None, {})


def member_dims(grid: Grid) -> list[Hashable]:
    """The extra dimensions that are not of time."""
    clocks = [
        each for each in grid.frame.coords.values() if each.dtype.kind == "m" or is_date(each)
    ]
    timed = {"step", *(dim for each in clocks for dim in each.dims)}
    return [dim for dim in grid.extra if dim not in timed and "time" not in str(dim).lower()]


def _indices(grid: Grid, dims: list[Hashable]) -> list[Index]:
    return [
        dict(zip(dims, at, strict=True)) for at in np.ndindex(*map(grid.sizes.__getitem__, dims))
    ]


def members_of(grid: Grid) -> list[Member]:
    """Numbered as the file does, or else from 0."""
    indices = _indices(grid, dims := member_dims(grid))
    if len(indices) == 1 and not set(dims) & set(MEMBER_NAMES):
        return [Member(None, indices[0])]
    own = grid.frame.coords.get(dims[0]) if len(dims) == 1 else None
    numbers = own.to_numpy() if own is not None and own.dtype.kind in "iuf" else range(len(indices))
    return [Member(int(number), index) for number, index in zip(numbers, indices, strict=True)]


def times_of(grid: Grid) -> list[Period]:
    """A period for each step along the dimensions of time, the earliest first."""
    of_members = member_dims(grid)
    times, chosen = grid.times(), grid.chosen()
    covered = grid.frame.coords.get(HOURS_COVERED)  # which a file of days has
    hours = None if covered is None else grid.spread(covered.variable, grid.extra)
    periods = []
    for index in _indices(grid, [dim for dim in grid.extra if dim not in of_members]):
        at = tuple(index.get(dim, 0) for dim in grid.extra)
        time = None if times is None else str(times[at])
        covering = None if hours is None else float(hours[at])
        periods.append(Period(time, index, [(index, 0)], covering, bool(chosen[at])))
    return sorted(periods, key=lambda period: period.time or "")


def days_of(grid: Grid, hour: int) -> list[Period]:
    grid.dates("daily")  # refuses a grid without them
    times = [each for each in times_of(grid) if each.chosen]
    gaps_h = np.diff([instant(each.time) for each in times]) / _HOUR if times[1:] else np.ones(1)
    days: list[Period] = []
    for start, within in groupby(times, lambda each: day_of(each.time, hour)):
        steps = [(t.place, float((instant(t.time) - instant(start)) / _HOUR)) for t in within]
        # Each time stands for the usual gap between them, which may widen later in a run.
        own_gaps_h = np.diff([hours for _, hours in steps])
        gap_h = float(np.median(own_gaps_h if len(own_gaps_h) > 1 else gaps_h))
        covered_h = min(len(steps) * (gap_h if gap_h < DAY_H else 1), DAY_H)
        days.append(Period(start, {VALID_TIME: len(days)}, steps, round(float(covered_h), 2)))
    return days


def frame_of_days(grid: Grid, days: list[Period]) -> xr.Dataset:
    """The grid's coordinates, with the days in place of its times and members."""
    frame = grid.frame.drop_dims(grid.extra, errors="ignore")
    frame = frame.drop_vars([n for n, each in frame.coords.items() if each.dtype.kind in "mM"])
    starts = np.array([instant(day.time) for day in days], "M8[ns]")
    named = {**grid.frame[VALID_TIME].attrs, "long_name": "start of the day"}
    covered = {"long_name": "hours of the day that the run covers", "units": "h"}
    hours = np.array([day.hours_covered for day in days], np.float32)
    return frame.assign_coords(
        {
            VALID_TIME: (VALID_TIME, starts, named),
            HOURS_COVERED: xr.Variable(VALID_TIME, hours, covered, {"_FillValue": None}),
        }
    )


class Peak:
    """Keeps, for each column, all fields of the first step of most `danger`, going by `key`."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._best: dict[str, Singles] = {}

    def _rank(self, fields: Fields) -> Singles:
        values = np.nan if self._key == STATUS else fields[self._key]
        rank: Singles = danger(values, fields[STATUS], fields["mucape"])
        return rank

    def add(self, fields: Fields) -> None:
        if not self._best:
            self._best = {name: np.array(values) for name, values in fields.items()}
            return
        better = self._rank(fields) > self._rank(self._best)
        for name, values in fields.items():
            np.copyto(self._best[name], values, where=better)

    def result(self) -> Fields:
        return self._best


class Mean:
    """Averages each field over the members that have it. A flag is the best of theirs."""

    def __init__(self) -> None:
        self._totals: dict[str, Singles] = {}
        self._counts: dict[str, np.ndarray] = {}

    def add(self, fields: Fields) -> None:
        for name, values in stable_as_no_chance(fields).items():
            if name in FLAGS:
                self._totals[name] = np.minimum(self._totals.get(name, values), values)
            else:
                known = np.isfinite(values)
                self._totals[name] = self._totals.get(name, 0) + np.where(known, values, 0)
                self._counts[name] = self._counts.get(name, 0) + known.astype(np.uint16)

    def result(self) -> Fields:
        with np.errstate(invalid="ignore"):
            for name, count in self._counts.items():
                self._totals[name] /= count
        return self._totals


def _with(fields: Fields, name: str, values: Singles) -> Fields:
    """Merging them as dictionaries would read every field that is on disk."""
    return ChainMap({name: values}, fields)  # type: ignore[arg-type]


def stable_as_no_chance(fields: Fields) -> Fields:
    if OCCURRENCE not in fields:
        return fields
    is_stable = fields[STATUS] == Status.STABLE
    return _with(fields, OCCURRENCE, np.where(is_stable, 0, fields[OCCURRENCE]))


def at_hour(fields: Fields, hours: float) -> Fields:
    """With the hours into the day, wherever there is a forecast that could be its peak."""
    is_ok = fields[STATUS] == Status.OK
    return _with(fields, PEAK_HOUR, np.where(is_ok, np.float32(hours), np.float32(np.nan)))


def in_utc(fields: Fields, day_start_h: int) -> Fields:
    """Hours into the day can be averaged, and those of the clock cannot, so this comes last."""
    return _with(fields, PEAK_HOUR, (fields[PEAK_HOUR] + day_start_h) % DAY_H)
