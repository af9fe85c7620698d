"""From soundings or grids, and files of reports, to a training table."""

from collections.abc import Sequence
from pathlib import Path

from hailodds.core.errors import InputError
from hailodds.operations.predict_grid import is_grid_file
from hailodds_training.progress import progress
from hailodds_training.proximity.collection import Collection, extent_of
from hailodds_training.proximity.from_grids import add_chosen_columns, add_reported_columns
from hailodds_training.proximity.from_soundings import add_soundings
from hailodds_training.proximity.options import CasesOptions
from hailodds_training.proximity.positions import read_positions
from hailodds_training.proximity.report_files import about, files_in, read_reports


def collect(
    sources: Sequence[Path],
    report_files: Sequence[Path],
    positions_file: Path | None,
    options: CasesOptions,
) -> Collection:
    cases, positions = Collection(), None
    if positions_file:
        with about(positions_file):
            positions = read_positions(positions_file)
    reports = read_reports(report_files, options, cases.notes)
    files, grids = _files_and_grids(sources)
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
    found = files_in(sources, is_whole=is_grid_file)
    grids = list(filter(is_grid_file, found))
    return sorted(set(found) - set(grids), key=str), grids
