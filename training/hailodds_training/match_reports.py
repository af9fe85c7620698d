"""Cases from soundings or model columns, each with the largest hail reported near it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsInt

import numpy as np
import polars as pl

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, about, count_of, listing, quote, refuse_rows, require_extra
from hailodds.geo import wrapped
from hailodds.io.detect import recognise_grid
from hailodds.io.hail_reports import (
    HEADINGS,
    check_positions,
    headings_in,
)
from hailodds.io.table import Times
from hailodds.io.table_times import read_times
from hailodds.limits import local_limits
from hailodds.models.screening import STATUS_NAMES
from hailodds.render.terminal import Advance, progress
from hailodds.soundings.api import read_request
from hailodds.soundings.levels import Sounding
from hailodds.soundings.predictors import PREDICTORS, PROFILE_COLUMNS, analyse
from hailodds.soundings.schemas import SoundingOptions
from hailodds.times import hours
from hailodds_training.options import CasesOptions
from hailodds_training.reading import open_table
from hailodds_training.reports import (
    HailReports,
    Matches,
    files_in,
    match_with_misses,
    read_reports,
    storm_days,
)

if TYPE_CHECKING:
    from hailodds.grids.points import Sampled


_MEASURES = ("latitude", "longitude", *PREDICTORS, "ship", "size_mm")
_EXAMPLES = 3


@dataclass
class Collection:
    notes: list[str] = field(default_factory=list)
    reach: dict[str, float | None] = field(default_factory=dict)  # columns that say how near
    profiles: list[list[float]] = field(default_factory=list)  # each row's `PROFILE_COLUMNS`
    extent: str | None = None  # of the candidates, to explain why none matched
    _left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    _examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _rows: list[tuple[Any, ...]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, name: str, time: np.datetime64, *figures: Any) -> None:
        """`figures` are the position, the predictors, SHIP, the size and the count of reports."""
        self._rows.append((name, time, *figures))

    def leave_out(
        self,
        reason: str,
        name: str | None = None,
        *,
        noun: str = "sounding",
        count: SupportsInt = 1,
    ) -> None:
        self._left_out[noun, reason] += int(count)
        if name and len(self._examples[reason]) < _EXAMPLES:
            self._examples[reason].append(name)

    def account(self) -> list[str]:
        lines = []
        for (noun, reason), count in (+self._left_out).items():
            names = self._examples[reason]
            shown = ": " + ", ".join(names + ["…"] * (count > len(names))) if names else ""
            lines.append(f"left out {count_of(count, noun)} with {reason}{shown}")
        return lines

    def table(self) -> pl.DataFrame:
        names, times, *measures, counts = map(np.array, zip(*self._rows, strict=True))
        columns = dict(zip(_MEASURES, (each.round(4) for each in measures), strict=True))
        columns["longitude"] = wrapped(columns["longitude"]).round(4)
        return pl.DataFrame(
            {
                "id": names,
                "time": np.datetime_as_string(times, "s", "UTC"),
                "day": np.datetime_as_string(storm_days(times, columns["longitude"])),
                **columns,
                "reports": counts,
                **{n: pl.Series([v] * len(self), dtype=pl.Float64) for n, v in self.reach.items()},
                **dict(zip(PROFILE_COLUMNS, np.transpose(self.profiles), strict=False)),
            }
        )


def extent_of(latitude: Floats, longitude: Floats, times: Times) -> str:
    first, last = np.datetime_as_string([times.min(), times.max()], "m", "UTC")
    return (
        f"{first} to {last}, latitude {latitude.min():g} to {latitude.max():g}, "
        f"longitude {longitude.min():g} to {longitude.max():g}"
    )


def _unmatched(options: CasesOptions) -> str:
    if options.keep_misses:
        return "a time or place that the reports do not cover, or only hail of unknown size"
    return f"no report within {options.radius_km:g} km at that time"


_KEYS = ("file", "id", "station")


@dataclass(frozen=True)
class Positions:
    names: list[str]  # of files or stations
    latitude: Floats
    longitude: Floats
    times: Times

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        entries = np.column_stack([self.latitude, self.longitude, self.times.astype(np.float64)])
        for row, name in enumerate(self.names):
            if (entries[rows.setdefault(name.casefold(), row)] != entries[row]).any():
                raise InputError(f"{quote(name)} has two different rows", "--positions")
        return rows

    def place(self, sounding: Sounding, path: Path, *, alone: bool) -> Sounding:
        """Use its file's row or else its station's. A time can only be a lone profile's."""
        names = (path.as_posix(), path.name, path.stem, sounding.station or "")
        rows = (self._rows.get(name.casefold()) for name in names if name)
        if (row := next((row for row in rows if row is not None), None)) is None:
            return sounding
        time = self.times[row].item() if alone else None
        return replace(
            sounding,
            latitude=float(self.latitude[row]),
            longitude=float(self.longitude[row]),
            time=time.replace(tzinfo=UTC) if time else sounding.time,
        )


def read_positions(source: Any) -> Positions:
    table = open_table(source, [*_KEYS, *HEADINGS["latitude"], *HEADINGS["longitude"]])
    key = next(filter(table.has, _KEYS), None)
    found = headings_in(table, {})
    north, east, time = found.get("latitude"), found.get("longitude"), found.get("time")
    if not (key and north and east):
        raise InputError(
            "needs the columns latitude, longitude and one of file, id and station; it has "
            + listing(table.headings)
        )
    latitude, longitude = table.numbers([north, east]).T
    check_positions(table, latitude, longitude)
    codes, names = table.labels([key], literal=True)
    with table.located():
        for name, gaps in {key: codes < 0, "position": np.isnan(latitude + longitude)}.items():
            refuse_rows(gaps, name, lambda _: "is missing")
    times = np.full(len(table), "NaT", "M8[s]")
    if time:
        times = read_times(table, time=time, date=found.get("date")).utc
    return Positions([names[code] for code in codes], latitude, longitude, times)


def add_soundings(
    cases: Collection,
    files: Sequence[Path],
    reports: HailReports,
    positions: Positions | None,
    options: CasesOptions,
    advance: Advance,
) -> None:
    placed = dict(_placed(cases, files, positions, options, advance))
    if not placed:
        return
    latitude, longitude = np.array([(s.latitude, s.longitude) for s in placed.values()]).T
    times = np.array([s.time and s.time.timestamp() for s in placed.values()]).astype("M8[s]")
    largest_mm, counts = match_with_misses(
        reports, (latitude, longitude, times), options, options.window_hours
    )
    cases.extent = extent_of(latitude, longitude, times)
    limits = local_limits()
    for row, (name, sounding) in enumerate(placed.items()):
        if np.isnan(largest_mm[row]):
            cases.leave_out(_unmatched(options), name)
            continue
        try:
            analysis = analyse(sounding, limits)
        except InputError as error:
            cases.leave_out("an unusable profile", f"{name} ({error})")
            continue
        place = (times[row], latitude[row], longitude[row])
        predictors = analysis.predictors.values()
        cases.add(name, *place, *predictors, analysis.ship, largest_mm[row], counts[row])
        if options.profiles:
            cases.profiles.append(analysis.values(PROFILE_COLUMNS))


def _placed(
    cases: Collection,
    files: Sequence[Path],
    positions: Positions | None,
    options: CasesOptions,
    advance: Advance,
) -> Iterator[tuple[str, Sounding]]:
    """Each sounding that has a place and a time, under a name of its own."""
    namesakes, limits = Counter(path.name for path in files), local_limits()
    for path in files:
        label = path.name if namesakes[path.name] == 1 else path.as_posix()
        try:
            soundings, _ = read_request(path.read_bytes(), SoundingOptions(), limits)
        except InputError as error:
            _refuse_reports(path, options)
            cases.leave_out("no sounding in it", f"{label} ({error})", noun="file")
            soundings = []
        alone = len(soundings) == 1
        for number, found in enumerate(soundings):
            name = label if alone else f"{label}#{number}"
            sounding = positions.place(found, path, alone=alone) if positions else found
            if sounding.latitude is None or sounding.longitude is None:
                cases.leave_out("no position in the file or in --positions", name)
            elif sounding.time is None:
                cases.leave_out("no time in the file or in --positions", name)
            else:
                yield name, sounding
        advance()


def _refuse_reports(path: Path, options: CasesOptions) -> None:
    """After --reports *.csv, the shell leaves all files but the first among the soundings."""
    try:
        read_reports([path], options, [])
    except InputError:
        return
    raise InputError(
        f"{path} holds hail reports, not a sounding; put --reports before each such file, or name "
        "their folder"
    )


_WINDOW_H = 3  # so that a grid every six hours leaves no gap
_USUAL_HOUR = 18  # local; for a report with a date alone
_OFF_THE_GRID = "no column at that place and time"


def add_reported_columns(
    cases: Collection, files: Sequence[Path], reports: HailReports, options: CasesOptions
) -> None:
    """Reports that share a column and a time make one case."""
    dated = reports.last > reports.first
    times = np.where(dated, reports.first + hours(_USUAL_HOUR), reports.first)
    if dated.any():
        cases.notes.append(f"reports with a date alone were placed at {_USUAL_HOUR}:00 local time")
    sampled = _sample(cases, files, reports.latitude, reports.longitude, times, options)
    cases.leave_out(_OFF_THE_GRID, noun="report", count=np.count_nonzero(~sampled.covered))
    covered = np.flatnonzero(sampled.covered)
    if not len(covered):
        return
    seconds = sampled.time.astype("M8[s]").astype(np.float64)
    keys = np.column_stack([seconds, sampled.latitude, sampled.longitude])[covered]
    _, first, column = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    rows = covered[first]
    matches = Matches(np.zeros(len(rows)), np.bincount(column))
    np.maximum.at(matches.largest_mm, column, reports.size_mm[covered])
    if "radius_km" in options.model_fields_set:
        # However coarse the grid, a column keeps its own reports.
        around = _around(sampled, rows, reports, options)
        matches = Matches(*map(np.fmax, matches, around))
    stamps = np.datetime_as_string(sampled.time[rows], "m", "UTC")
    places = zip(stamps, sampled.latitude[rows], sampled.longitude[rows], strict=True)
    names = [f"{stamp} {north:.3f} {east:.3f}" for stamp, north, east in places]
    _add(cases, names, sampled, rows, matches, options)


def add_chosen_columns(
    cases: Collection,
    files: Sequence[Path],
    reports: HailReports,
    positions: Positions,
    options: CasesOptions,
) -> None:
    """Each position's column is matched as a sounding there would be."""
    if np.isnat(positions.times).any():
        raise InputError("needs a time in every row, to choose from a grid", "--positions")
    sampled = _sample(
        cases, files, positions.latitude, positions.longitude, positions.times, options
    )
    cases.extent = extent_of(positions.latitude, positions.longitude, positions.times)
    for row in np.flatnonzero(~sampled.covered):
        cases.leave_out(_OFF_THE_GRID, positions.names[row], noun="position")
    rows = np.flatnonzero(sampled.covered)
    names = [positions.names[row] for row in rows]
    _add(cases, names, sampled, rows, _around(sampled, rows, reports, options), options)


def _window_h(options: CasesOptions) -> float:
    return options.window_hours if "window_hours" in options.model_fields_set else _WINDOW_H


def _sample(
    cases: Collection,
    files: Sequence[Path],
    latitude: Floats,
    longitude: Floats,
    times: Times,
    options: CasesOptions,
) -> "Sampled":
    require_extra("grid", "reading a grid")
    from hailodds.grids.api import predictors_at

    sampled = predictors_at(
        files,
        latitude,
        longitude,
        times,
        variables=options.variables,
        within_hours=_window_h(options),
    )
    cases.notes += sampled.notes
    return sampled


def _around(
    sampled: "Sampled", rows: Integers, reports: HailReports, options: CasesOptions
) -> Matches:
    places = (sampled.latitude[rows], sampled.longitude[rows], sampled.time[rows])
    return match_with_misses(reports, places, options, _window_h(options))


def _add(
    cases: Collection,
    names: list[str],
    sampled: "Sampled",
    rows: Integers,
    matches: Matches,
    options: CasesOptions,
) -> None:
    for name, row, size_mm, count in zip(names, rows, *matches, strict=True):
        if np.isnan(size_mm):
            cases.leave_out(_unmatched(options), name, noun="column")
        elif np.isnan(sampled.predictors[row]).any():
            cases.leave_out(f"the status {STATUS_NAMES[sampled.status[row]]}", name, noun="column")
        else:
            place = (sampled.time[row], sampled.latitude[row], sampled.longitude[row])
            figures = np.append(sampled.predictors[row], sampled.ship[row]).round(3)
            cases.add(name, *place, *figures, size_mm, count)


def collect(
    sources: Sequence[Path],
    report_tables: Sequence[Any],
    position_table: Any,
    options: CasesOptions,
) -> Collection:
    cases, positions = Collection(), None
    if position_table is not None:
        with about(position_table if isinstance(position_table, Path) else "positions"):
            positions = read_positions(position_table)
    reports = read_reports(report_tables, options, cases.notes)
    files, grids = _files_and_grids(sources)
    if grids and options.profiles:
        raise InputError(f"applies only to soundings, and {grids[0]} is a grid", "--profiles")
    if options.keep_misses:
        if grids and not positions:
            raise InputError("needs --positions, to choose a grid's columns", "--keep-misses")
        window_h = _window_h(options) if grids else options.window_hours
        by_dates = (reports.last > reports.first).all()
        cases.reach = {
            "radius_km": options.radius_km,
            "window_hours": None if by_dates else window_h,
        }
    if grids and positions:
        add_chosen_columns(cases, grids, reports, positions, options)
    elif grids:
        add_reported_columns(cases, grids, reports, options)
    with progress("Soundings", len(files)) as advance:
        add_soundings(cases, files, reports, positions, options, advance)
    if not len(cases):
        causes = cases.account() or ["there is no sounding or grid"]
        causes += [f"the places span {cases.extent}"] if cases.extent else []
        reported = extent_of(reports.latitude, reports.longitude, reports.first)
        causes.append(f"the reports span {reported}")
        raise InputError(f"no case was matched: {'; '.join(causes)}")
    return cases


def _files_and_grids(sources: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """A Zarr store is a folder, but one grid."""
    found = files_in(sources, is_whole=recognise_grid)
    grids = list(filter(recognise_grid, found))
    return sorted(set(found) - set(grids), key=str), grids
