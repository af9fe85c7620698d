"""Cases from sounding files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hailodds.core.errors import InputError
from hailodds.core.limits import local_limits
from hailodds.operations.sounding_input import read_request
from hailodds.operations.sounding_schemas import SoundingOptions
from hailodds.soundings.analysis import analyse
from hailodds.soundings.levels import Sounding
from hailodds_training.progress import Advance
from hailodds_training.proximity.collection import Collection
from hailodds_training.proximity.hail_reports import HailReports
from hailodds_training.proximity.matching import match
from hailodds_training.proximity.options import CasesOptions
from hailodds_training.proximity.positions import Positions
from hailodds_training.proximity.report_files import read_reports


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
    largest_mm, counts = match(
        reports,
        latitude,
        longitude,
        times,
        radius_km=options.radius_km,
        window_hours=options.window_hours,
    )
    cases.note_extent(latitude, longitude, times)
    limits = local_limits()
    for row, (name, sounding) in enumerate(placed.items()):
        if not counts[row]:
            cases.leave_out(f"no report within {options.radius_km:g} km at that time", name)
            continue
        try:
            analysis = analyse(sounding, limits)
        except InputError as error:
            cases.leave_out("an unusable profile", f"{name} ({error})")
            continue
        place = (times[row], latitude[row], longitude[row])
        predictors = analysis.predictors.values()
        cases.add(name, *place, *predictors, analysis.ship, largest_mm[row], counts[row])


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
