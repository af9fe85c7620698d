"""Cases from model grids: the column at each report, or at each of the given positions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError
from hailodds.core.status import STATUS_NAMES
from hailodds.operations.predict_grid import predictors_at
from hailodds.tables.clocks import hours
from hailodds.tables.table import Times
from hailodds_training.proximity.collection import Collection
from hailodds_training.proximity.hail_reports import HailReports
from hailodds_training.proximity.matching import Matches, match
from hailodds_training.proximity.options import CasesOptions
from hailodds_training.proximity.positions import Positions

if TYPE_CHECKING:
    from hailodds.grids.sampling import Sampled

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
    cases.note_extent(positions.latitude, positions.longitude, positions.times)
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
    return match(reports, *places, radius_km=options.radius_km, window_hours=_window_h(options))


def _add(
    cases: Collection,
    names: list[str],
    sampled: "Sampled",
    rows: Integers,
    matches: Matches,
    options: CasesOptions,
) -> None:
    for name, row, size_mm, count in zip(names, rows, *matches, strict=True):
        if not count:
            cases.leave_out(f"no report within {options.radius_km:g} km", name, noun="column")
        elif np.isnan(sampled.predictors[row]).any():
            cases.leave_out(f"the status {STATUS_NAMES[sampled.status[row]]}", name, noun="column")
        else:
            place = (sampled.time[row], sampled.latitude[row], sampled.longitude[row])
            figures = np.append(sampled.predictors[row], sampled.ship[row]).round(3)
            cases.add(name, *place, *figures, size_mm, count)
