"""Hail reports: reading them, finding those near a place, and telling where silence is a miss."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, about, count_of, listing
from hailodds.geo import EARTH_RADIUS_KM, directions
from hailodds.io.detect import NoHeaderError, NoRowsError
from hailodds.io.files import unpacked
from hailodds.io.hail_reports import (
    HEADINGS,
    PUBLISHED_HEADINGS,
    OwnTable,
    RawReports,
    date_in,
    headings_in,
    is_published,
    local_offset_h,
    reports_in,
    reports_in_spc_text,
)
from hailodds.io.read import from_frame, read_table
from hailodds.io.table import Table, Times
from hailodds.limits import local_limits
from hailodds.times import hours
from hailodds_training.options import CasesOptions

_DAY_BEGINS_H = 6
_LONGEST_LULL = np.timedelta64(60, "D")  # a longer one may be a season or year that was left out
_SURROUNDINGS_KM = 500
_NO_DAYS = np.array([], dtype="datetime64[D]")


def files_in(
    paths: Iterable[Path], is_whole: Callable[[Path], object] = lambda folder: False
) -> list[Path]:
    """Each file once, with the files under a folder in its place."""
    found: list[Path] = []
    for path in paths:
        opens = path.is_dir() and not is_whole(path)
        found += files_in(sorted(path.glob("[!.]*")), is_whole) if opens else [path]
    return list({path.resolve(): path for path in found}.values())


class HailReports(NamedTuple):
    """A report fell between `first` and `last`, in UTC: an instant, or a whole local day."""

    latitude: Floats
    longitude: Floats
    size_mm: Floats
    first: Times
    last: Times
    days: Times = _NO_DAYS  # the storm days that the files cover, with or without hail
    unsized: "HailReports | None" = None  # no case has their size, and none near them is a miss

    def cover(self, latitude: Floats, longitude: Floats, times: Times, radius_km: float) -> Flags:
        """Whether hail at these places and times would have been among the reports."""
        reported, places = np.c_[self.latitude, self.longitude], np.c_[latitude, longitude]
        in_period = np.isin(storm_days(times, longitude), self.days)
        return in_period & among_reports(reported, places, radius_km)


def _joined(parts: list[list[Any]]) -> HailReports:
    columns: list[Any] = list(map(np.concatenate, zip(*parts, strict=True)))
    return HailReports(*columns)


def read_reports(sources: Sequence[Any], options: CasesOptions, notes: list[str]) -> HailReports:
    """The usable reports in these files, folders and frames. The notes count the others."""
    parts, unsized, days = [], [], [_NO_DAYS]
    left_out: Counter[str] = Counter()
    frames = [each for each in sources if not isinstance(each, Path)]
    for source in (*files_in(each for each in sources if isinstance(each, Path)), *frames):
        path = source if isinstance(source, Path) else Path("reports")
        if "rpts" in path.name:  # one of SPC's daily files, perhaps of a quiet day
            with suppress(InputError):
                days.append(np.array([date_in(path.name)], dtype="datetime64[D]"))
        with about(path), suppress(NoRowsError):
            raw = _raw_reports(source, options)
            kept, lacking = raw.usable()
            left_out += Counter({reason: int(rows.sum()) for reason, rows in lacking.items()})
            first, last = raw.spans(whole_days=options.whole_days)
            columns = (raw.latitude, raw.longitude, raw.size_mm.round(2), first, last)
            parts.append([column[kept] for column in columns])
            unknown = raw.is_hail & ~(kept | lacking["no position"] | lacking["no date"])
            # In the archives 0 is an unknown size, but in a user's table it says that none fell.
            unknown &= (raw.size_mm != 0) | is_published(raw.table)
            unsized.append([column[unknown] for column in columns])
            middles = first + (last - first) // 2
            days.append(days_spanned(storm_days(middles[kept], raw.longitude[kept])))
            if raw.assumed_utc:
                notes.append("times without a zone were taken as UTC; see --utc-offset")
            notes += (f"{path.name}: {note}" for note in raw.table.notes)
    reasons = [f"{count_of(count, 'report')} with {reason}" for reason, count in left_out.items()]
    if not any(len(part[0]) for part in parts):
        found = f", only {' and '.join(reasons)}" if reasons else ""
        raise InputError(f"there is no usable hail report{found}", "--reports")
    notes += (f"left out {reason}" for reason in reasons)
    return _joined(parts)._replace(days=np.concatenate(days), unsized=_joined(unsized))


def _raw_reports(path: Path | Any, options: CasesOptions) -> RawReports:
    if not isinstance(path, Path):
        return _reports_in_table(from_frame(path), "", options)
    content, limits = path.read_bytes(), local_limits()
    if path.suffix.lower() == ".zip":
        if len(members := list(unpacked(content, limits))) != 1:
            count = count_of(len(members), "file")
            raise InputError(f"holds {count}; unpack it, and name the folder")
        (content,) = members
    if raw := reports_in_spc_text(io.BytesIO(content), path.name, limits):
        return raw
    known = list(chain((options.columns or {}).values(), *HEADINGS.values(), PUBLISHED_HEADINGS))
    try:
        table = read_table(io.BytesIO(content), known, limits)
    except NoHeaderError:  # read it all the same, to list the headings that it has
        table = read_table(io.BytesIO(content), [], limits)
    return _reports_in_table(table, path.name, options)


def _reports_in_table(table: Table, name: str, options: CasesOptions) -> RawReports:
    named = options.columns or {}
    if not is_published(table):
        found = headings_in(table, named)
        lacking = [role for role in ("latitude", "longitude", "size") if role not in found]
        lacking += [] if found.keys() & {"time", "date"} else ["time"]
        if lacking:
            raise InputError(
                f"is not SPC's or NCEI's, and has no column that we know for {listing(lacking)}; "
                f"its columns are {listing(table.headings)}. Name yours with --columns "
                f"{lacking[0]}:HEADING"
            )
    return reports_in(table, name, OwnTable(named, options.utc_offset, size_unit=options.size_unit))


def storm_days(times: Times, longitude: Floats) -> Times:
    """An evening and its night are one day, from 06 local time: in the US, from 12 UTC."""
    days: Times = (times + hours(local_offset_h(longitude) - _DAY_BEGINS_H)).astype("datetime64[D]")
    return days


class Matches(NamedTuple):
    largest_mm: Floats  # without a report, 0 for a miss and otherwise NaN
    counts: Integers


def match(
    reports: HailReports,
    latitude: Floats,
    longitude: Floats,
    times: Times,
    *,
    radius_km: float,
    window_hours: float,
) -> Matches:
    """A tree over space and time gives the reports in a box, of which those in range are kept."""
    chord = chord_of(radius_km)
    first, last, seconds = (
        each.astype("M8[s]").astype(np.float64) for each in (reports.first, reports.last, times)
    )
    middle, reach_s = (first + last) / 2, (last - first) / 2 + 3600 * window_hours
    scale = chord / (reach_s.max(initial=0) + 1)  # so that the box is a cube
    points = np.column_stack([directions(reports.latitude, reports.longitude), middle * scale])
    tree = KDTree(points, balanced_tree=False)
    matches = Matches(np.full(len(times), np.nan), np.zeros(len(times), dtype=np.intp))
    for case, (place, second) in enumerate(
        zip(directions(latitude, longitude), seconds, strict=True)
    ):
        boxed = np.array(tree.query_ball_point([*place, second * scale], chord, np.inf), np.intp)
        near = np.linalg.norm(points[boxed, :3] - place, axis=1) <= chord
        rows = boxed[near & (abs(middle[boxed] - second) <= reach_s[boxed])]
        if len(rows):
            matches.largest_mm[case], matches.counts[case] = reports.size_mm[rows].max(), len(rows)
    return matches


def match_with_misses(
    reports: HailReports,
    places: tuple[Floats, Floats, Times],
    options: CasesOptions,
    window_h: float,
) -> Matches:
    near = partial(match, radius_km=options.radius_km, window_hours=window_h)
    found = near(reports, *places)
    if options.keep_misses:
        silent = (found.counts == 0) & (near(reports.unsized or reports, *places).counts == 0)
        found.largest_mm[silent & reports.cover(*places, options.radius_km)] = 0
    return found


def days_spanned(days: Times) -> Times:
    """The days of one file's reports, and the quiet ones between them."""
    days = np.unique(days)
    lulls = (np.arange(a, b) for a, b in pairwise(days) if b - a <= _LONGEST_LULL)
    return np.concatenate([days, *lulls])


def among_reports(reported: Floats, places: Floats, radius_km: float) -> Flags:
    """Whether each place has, at any time, a report within the radius or reports all around it.

    Both arrays have a row of latitude and longitude for each place.
    """
    tree = KDTree(directions(*reported.T))

    def is_among(latitude: float, longitude: float) -> bool:
        here, north = directions(np.array([latitude, latitude + 90]), np.full(2, longitude))
        if tree.query(here)[0] <= chord_of(radius_km):
            return True
        around = tree.data[tree.query_ball_point(here, chord_of(_SURROUNDINGS_KM))]
        bearings = np.sort(np.arctan2(around @ np.cross(north, here), around @ north))
        return len(bearings) > 0 and np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi

    distinct, place_of = np.unique(places, axis=0, return_inverse=True)
    return np.array([is_among(*each) for each in distinct], dtype=bool)[place_of]


def chord_of(km: float) -> float:
    """The straight distance between two directions that lie so far apart on the ground."""
    return float(2 * np.sin(km / EARTH_RADIUS_KM / 2))
