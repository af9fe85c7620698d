"""Forecasting from model grids, for HTTP, the command line and Python."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import polars as pl
import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, listing, quote
from hailodds.forecasting.forecasts import Forecaster
from hailodds.forecasting.peaks import danger_field, day_of
from hailodds.forecasting.schemas import ForecastOptions
from hailodds.grids import outlooks
from hailodds.grids.blocks import Sink, computed, computed_steps, over_columns
from hailodds.grids.grid import Grid
from hailodds.grids.open import open_grid
from hailodds.grids.outlooks import COMBINED, DAY_H, Fields, Mean, Member, Peak, Period, Receiver
from hailodds.grids.output import (
    CAUSE,
    DAY_FIELD,
    PEAK_HOUR,
    STATUS,
    Field,
    GridFields,
    as_dataset,
    attributes_of,
)
from hailodds.grids.points import Sampled, cells_of, sample
from hailodds.grids.regions import Extent, within
from hailodds.grids.schemas import ColumnForecast, GridOptions
from hailodds.grids.sites import SiteForecasts, Sites
from hailodds.grids.stored import StoredForecast
from hailodds.io.forecast_times import VALID_TIME
from hailodds.limits import Limits, local_limits
from hailodds.models.graph import OCCURRENCE
from hailodds.models.registry import FindModel
from hailodds.options import suggestion
from hailodds.soundings.api import beyond_a_sounding
from hailodds.soundings.predictors import PROFILE_COLUMNS

_BATCH_COLUMNS = 2**18  # small grids are computed several steps at a time
_FORECASTING_OPTIONS = ("model", "priors", "exceed_mm", "variables")


class GridJob:
    """A forecast, stored or yet to be computed, as one request's options cut and reduce it."""

    fields: list[Field]
    attributes: dict[str, str]

    def __init__(
        self,
        grid: Grid,
        find_model: FindModel,
        options: GridOptions,
        limits: Limits,
        *,
        sites: Sites | None = None,
        scheduler: str | None = None,
        threads: int | None = None,
    ) -> None:
        """`sites` is what the option of that name has been read as."""
        self.options, self._limits, self.whole = options, limits, grid
        self._running: dict[str, Any] = {"scheduler": scheduler, "threads": threads}
        self.is_stored = isinstance(grid, StoredForecast)
        if isinstance(grid, StoredForecast):
            self._take_stored(grid, find_model)
        else:
            self._take_model(grid, find_model)
        self.daily = self._daily_hour()
        self._makes_days = self.daily is not None and "daily" not in self.attributes
        self.fields = [DAY_FIELD, *self.fields] if self._makes_days else self.fields
        self.names = [field.name for field in self.fields]
        self.field = self._field_named(options.field)
        self.danger = danger_field(self.names, self.provenance["classes"])
        self.region = Extent.of(*options.region) if options.region else None
        self._uncut = self._one_member(self._one_time(grid))
        self.grid = within(self._uncut, self.region) if self.region else self._uncut
        self.members = outlooks.members_of(self.grid)
        self._keeps_members = not self._makes_days and options.members is None
        self.sites = self._sites(sites)

    def _take_model(self, grid: Grid, find_model: FindModel) -> None:
        model, options = find_model(self.options.model), self.options
        if lacking := beyond_a_sounding(model):
            raise InputError(f"{model.name} needs {listing(lacking)}, which no grid gives", "model")
        if not PROFILE_COLUMNS.keys().isdisjoint(model.predictor_names):
            cause = "reads the raw profile, so it forecasts soundings and not grids"
            raise InputError(f"{model.name} {cause}; choose another", "model")
        forecaster = Forecaster(model, options, self._limits)
        self._compute = GridFields(model, forecaster.priors, options.exceed_mm or ())
        self.forecaster: Forecaster | None = forecaster
        self.fields, self.provenance = self._compute.fields, forecaster.provenance()
        self.attributes = attributes_of(grid, forecaster)

    def _take_stored(self, stored: StoredForecast, find_model: FindModel) -> None:
        """Its model, if that is at hand, only words the warnings and explains."""
        if given := [name for name in _FORECASTING_OPTIONS if getattr(self.options, name)]:
            cause = "would need forecasting again; give the model's file, not this forecast"
            raise InputError(Problem(cause, name) for name in given)
        self.fields, self.provenance = stored.fields, stored.provenance()
        self.attributes, self.forecaster = stored.attributes, None
        with suppress(InputError):
            name, asked = self.provenance["model"], self.attributes.get("asked_priors")
            model = find_model(name) if asked and Path(name).name == name else None
            if asked and model and model.sha256 == self.provenance["bundle_sha256"]:
                options = {"priors": json.loads(asked), "explain": self.options.explain}
                self.forecaster = Forecaster(
                    model, ForecastOptions.from_json(options), self._limits
                )

    def _daily_hour(self) -> int | None:
        asked = self.options.daily
        made = int(self.attributes["daily"]) if "daily" in self.attributes else None
        is_reduced = made is not None or self.attributes.get("members", "").endswith("members")
        if asked not in (None, made) and is_reduced:
            cause = "needs every hour of every member, and this forecast file is reduced already"
            raise InputError(cause, "daily")
        return made if asked is None else asked

    def _field_named(self, name: str | None) -> Field:
        """By default the expected size, or else the chance of the last class."""
        name = name or danger_field(set(self.names) - {OCCURRENCE}, self.provenance["classes"])
        if name not in self.names:
            raise InputError(f"there is no {quote(name)}; {suggestion(name, self.names)}", "field")
        return self.fields[self.names.index(name)]

    def _one_time(self, grid: Grid) -> Grid:
        time = self.options.time
        if time is None or self._makes_days:
            return grid
        return grid.at_time(time if self.daily is None else day_of(time, self.daily))

    def _one_member(self, grid: Grid) -> Grid:
        number, made = self.options.members, self.attributes.get("members")
        if number is not None and made and str(number) not in made.split()[:2]:
            raise InputError(f"this forecast file is reduced already, to the {made}", "members")
        if not isinstance(number, int) or made:
            return grid
        indices = {each.number: each.place for each in outlooks.members_of(grid)}
        if number not in indices:
            known = "no members" if None in indices else listing(indices)
            raise InputError(f"there is no member {number}; the grid has {known}", "members")
        extra = tuple(dim for dim in grid.extra if dim not in indices[number])
        return replace(grid.select(indices[number]), extra=extra)

    def _sites(self, given: Sites | None) -> SiteForecasts | None:
        at = self.options.at
        if self.options.explain and at is None:
            raise InputError("is for one column; give `at` too", "explain")
        if at is None:
            return None if given is None else SiteForecasts(given, self.grid)
        if given is not None:
            raise InputError("cannot be given together with `at`", "sites")
        name = f"{at[0]:g},{at[1]:g}"
        found = SiteForecasts(Sites([name], np.array(at[:1]), np.array(at[1:])), self.grid)
        if not found.nearest.inside[0]:
            area = "region" if self.region else "grid"
            raise InputError(f"{name} is outside the {area}; write LAT,LON", "at")
        return found

    @cached_property
    def periods(self) -> list[Period]:
        if self.daily is None or not self._makes_days:
            return outlooks.times_of(self._uncut)
        days = outlooks.days_of(self._uncut, self.daily)
        if self.options.time is None:
            return days
        start = day_of(self.options.time, self.daily)
        if not (asked := [day for day in days if day.time == start]):
            known = listing(day.time for day in days)
            raise InputError(f"is in no day of the run; they start at {known}", "time")
        return [asked[0]._replace(place=dict.fromkeys(asked[0].place, 0))]

    @property
    def columns(self) -> int:
        """How many a run computes, over all its times and members."""
        steps = sum(len(period.steps) for period in self.periods) * len(self.members)
        return steps * math.prod(self.grid.plane)

    @property
    def ensemble(self) -> str | None:
        """What the members are reduced to, such as "mean of 3 members"."""
        asked = self.options.members or "mean"
        if len(self.members) > 1:
            return f"{asked} of {len(self.members)} members"
        is_one = isinstance(self.options.members, int)
        return self.attributes.get("members", f"member {self.options.members}" if is_one else None)

    @property
    def notes(self) -> list[str]:
        """What was assumed, and what is not covered."""
        days = self.periods if self._makes_days else []
        partial = [
            f"The run covers only {day.hours_covered:g} h of the day from {day.time}."
            for day in days
            if day.hours_covered != DAY_H
        ]
        return [*self.grid.notes, *partial]

    def _graph(self, grid: Grid, names: Sequence[str]) -> Any:
        if isinstance(grid, StoredForecast):
            return grid.stacked(names)
        every = [field.name for field in self._compute.fields]
        graph = over_columns(grid, self._compute, len(every))
        rows = [every.index(name) for name in names]
        return graph if list(names) == every else graph[rows].rechunk({0: -1})

    def _steps(
        self, grid: Grid, names: Sequence[str], periods: list[Period], progress: Sequence[Sink]
    ) -> Iterator[Fields]:
        """The fields of each period's members, and of each member's times, one after another."""
        names = [name for name in names if not (self._makes_days and name == PEAK_HOUR)]
        graph = self._graph(grid, names)
        steps = [
            tuple({**index, **member.place}[dim] for dim in grid.extra)
            for period in periods
            for member in self.members
            for index, _ in period.steps
        ]
        # By the uncut grid, whose levels may have to be decoded whole.
        size = math.ceil(_BATCH_COLUMNS / math.prod(self.whole.plane))
        for start in range(0, len(steps), size):
            batch = [graph[:, *step] for step in steps[start : start + size]]
            yield from computed_steps(batch, names, progress, **self._running)

    def run(
        self,
        receivers: Sequence[Receiver] = (),
        *,
        maps: Sequence[Receiver] = (),
        grid: Grid | None = None,
        names: Sequence[str] | None = None,
        progress: Sequence[Sink] = (),
    ) -> None:
        """Give each time or day to `receivers`, and to `maps` with its members always reduced.

        `grid` may be some of the job's columns, and `names` the only fields that are wanted.
        """
        needed = {*(names or self.names), STATUS, CAUSE, "mucape", self.danger, self.field.name}
        names = [name for name in self.names if name in needed]
        periods = [period for period in self.periods if period.chosen or receivers]
        steps = self._steps(grid or self.grid, names, periods, progress)
        of_each, of_all = (receivers, ()) if self._keeps_members else ((), receivers)
        for period in periods:
            self._give(period, steps, of_each, [*of_all, *(maps if period.chosen else ())])

    def _give(
        self,
        period: Period,
        steps: Iterator[Fields],
        of_each: Sequence[Receiver],
        of_all: Sequence[Receiver],
    ) -> None:
        """Give each member's fields to `of_each`, and their mean or peak to `of_all`."""
        is_max, combines = self.options.members == "max", len(self.members) > 1 and of_all
        combined = Peak(self.options.field or self.danger) if is_max else Mean()
        for member in self.members:
            fields = self._peak_hour(period, steps) if self._makes_days else next(steps)
            for receive in of_each:
                receive(period, member, fields)
            if combines:
                combined.add(fields)
                fields = {}  # or two members' days would be in memory at once
        if combines or self._makes_days:
            fields = outlooks.stable_as_no_chance(combined.result() if combines else fields)
        if self._makes_days and self.daily is not None:
            fields = outlooks.in_utc(fields, self.daily)
        for receive in of_all:
            receive(period, COMBINED, fields)

    def _peak_hour(self, day: Period, steps: Iterator[Fields]) -> Fields:
        peak = Peak(self.danger)
        for _, hours in day.steps:
            peak.add(outlooks.at_hour(next(steps), hours))
        return peak.result()

    def narrowed(self) -> Grid:
        """The job's grid, or with `at` its one column."""
        if self.sites is None or self.options.at is None:
            return self.grid
        place = np.unravel_index(int(self.sites.nearest.column[0]), self.grid.plane)
        cut = {dim: slice(at, at + 1) for dim, at in zip(self.grid.horizontal, place, strict=True)}
        return self.grid.select(cut)

    def laid_out(self, grid: Grid, values: Any = None) -> xr.Dataset:
        """The output's data set for those columns. Without `values` it is empty, and lazy."""
        frame, sizes, attributes = grid.frame, grid.sizes, dict(self.attributes)
        if self._makes_days:
            frame = outlooks.frame_of_days(grid, self.periods)
            sizes = {VALID_TIME: len(self.periods), **{dim: sizes[dim] for dim in grid.horizontal}}
            attributes |= {"daily": str(self.daily), "comment": "\n".join(self.notes)}
        elif not self._keeps_members:
            frame = frame.drop_dims(list(self.members[0].place), errors="ignore")
            sizes = {dim: size for dim, size in sizes.items() if dim not in self.members[0].place}
        if not self._keeps_members and self.ensemble:
            attributes["members"] = self.ensemble
        if values is None:
            values = da.zeros((len(self.fields), *sizes.values()), dtype=np.float32, chunks=-1)
        return as_dataset(frame, list(sizes), self.fields, values, attributes)

    def dataset(self, *, lazy: bool) -> xr.Dataset:
        grid = self.narrowed()
        if self._keeps_members:
            values = self._graph(grid, self.names)
            if not lazy:
                values = computed(values, extra_dims=len(grid.extra), **self._running)
            return self.laid_out(grid, values)
        dataset = self.laid_out(grid).compute()

        def keep(period: Period, _: Member, fields: Fields) -> None:
            for name, values in fields.items():
                dataset[name].variable[period.place] = values

        self.run([keep], grid=grid)
        return dataset

    def sampled(self) -> SiteForecasts:
        """The sites, with their forecasts. No other column is computed."""
        assert self.sites
        if not self.sites.has_rows:
            columns = cells_of(self.grid, self.grid.horizontal, self.sites.nearest.column)
            self.run([self.sites], grid=columns)
        return self.sites

    def check_rows(self, limit: str) -> None:
        """Refuse, before the work, a reply with too many forecasts for sites."""
        sites = len(self.sites.sites.names) if self.sites else 0
        members = len(self.members) if self._keeps_members else 1
        self._limits.check(limit, sites * len(self.periods) * members, "sites × times × members")

    def table(self) -> pl.DataFrame:
        self.check_rows("max_cases")
        return self.sampled().table()

    def forecasts(self) -> list[ColumnForecast]:
        """A record for each time or day, and member, at `at` or at each site."""
        if self.sites is None:
            return []
        self.check_rows("max_profiles")
        is_reduced = not self._keeps_members or "members" in self.attributes
        is_mean = is_reduced and (self.ensemble or "").startswith("mean")
        if self.options.explain and is_mean:
            raise InputError("is for one member, not for their mean; see `members`", "explain")
        if self.options.explain and self.forecaster is None:
            cause = f"needs the bundle of {quote(self.provenance['model'])} that made this forecast"
            raise InputError(cause, "explain")
        forecaster = None if is_mean else self.forecaster
        return self.sampled().records(self.provenance, forecaster, named=self.options.at is None)

    def times(self) -> list[str]:
        """What `time` can be: the file's valid times, or the starts of its days."""
        if self._makes_days and self.daily is not None:
            periods = outlooks.days_of(self.whole, self.daily)
        else:
            periods = outlooks.times_of(self.whole)
        return list(dict.fromkeys(each.time for each in periods if each.time and each.chosen))


def predictors_at(
    paths: Sequence[Path],
    latitude: Floats,
    longitude: Floats,
    time: Any,
    *,
    variables: Mapping[str, str] | None = None,
    within_hours: float = 3,
) -> Sampled:
    """The predictors of the nearest column to each place, at the nearest time (datetime64, UTC)."""
    with open_grid(paths, variables, local_limits()) as grid:
        if isinstance(grid, StoredForecast):
            raise InputError("this is a forecast file; give the model's own")
        return sample(grid, latitude, longitude, time, within_hours)
