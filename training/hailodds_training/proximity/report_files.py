"""Recognising a file of hail reports, and reading it."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from hailodds.core.errors import InputError, count_of
from hailodds.core.files import open_text
from hailodds.core.limits import local_limits
from hailodds.soundings.archives import unpacked
from hailodds.tables.formats import NoRowsError, TableFormat, recognise
from hailodds.tables.reading import read_batches
from hailodds.tables.spc_daily import daily_reports, hail_section
from hailodds.tables.table import Table
from hailodds_training.proximity import us_archives
from hailodds_training.proximity.hail_reports import (
    HailReports,
    Written,
    check_positions,
    joined,
    usable,
)
from hailodds_training.proximity.options import CasesOptions
from hailodds_training.proximity.own_tables import HEADINGS, read_own

_START_CHARACTERS = 2**14


def files_in(
    paths: Iterable[Path], is_whole: Callable[[Path], bool] = lambda folder: False
) -> list[Path]:
    """Each file once, with the files under a folder in its place."""
    found: list[Path] = []
    for path in paths:
        opens = path.is_dir() and not is_whole(path)
        found += files_in(sorted(path.glob("[!.]*")), is_whole) if opens else [path]
    return list({path.resolve(): path for path in found}.values())


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_reports(paths: Sequence[Path], options: CasesOptions, notes: list[str]) -> HailReports:
    parts = []
    left_out: Counter[str] = Counter()
    for path in files_in(paths):
        with about(path):
            for table, written in _read(path, options, notes):
                check_positions(table, written.latitude, written.longitude)
                parts.append(usable(written, left_out, whole_days=options.whole_days))
                notes += (f"{path.name}: {note}" for note in table.notes)
    reasons = [f"{count_of(count, 'report')} with {reason}" for reason, count in left_out.items()]
    if not any(len(part.size_mm) for part in parts):
        found = f", only {' and '.join(reasons)}" if reasons else ""
        raise InputError(f"there is no usable hail report{found}", "--reports")
    notes += (f"left out {reason}" for reason in reasons)
    return joined(parts)


def _read(path: Path, options: CasesOptions, notes: list[str]) -> Iterator[tuple[Table, Written]]:
    content = _content(path)
    try:
        daily = hail_section(io.BytesIO(content), local_limits())
    except NoRowsError:  # a quiet day
        return
    if daily:
        reports = daily_reports(daily, path.name)
        yield daily, Written(*reports, np.zeros(len(daily)), ~np.isnat(reports.times))
        return
    if recognise(content[:8]) is TableFormat.CSV:
        with open_text(io.BytesIO(content)) as text:
            start = text.readline(_START_CHARACTERS)
        if header := us_archives.missing_yearly_header(start):
            for table in _tables(header.encode() + content, us_archives.YEARLY_COLUMNS, shift=-1):
                yield table, us_archives.read_yearly(table, path.name)
            return
    for table in _any_tables(content, options):
        if all(map(table.has, us_archives.STORM_EVENTS_COLUMNS)):
            yield table, us_archives.read_storm_events(table)
        elif all(map(table.has, us_archives.YEARLY_COLUMNS)):
            yield table, us_archives.read_yearly(table, path.name)
        else:
            yield table, read_own(table, options, notes)


def _content(path: Path) -> bytes:
    content = path.read_bytes()
    if path.suffix.lower() not in (".gz", ".zip"):
        return content
    members = list(unpacked(content, local_limits()))
    if len(members) != 1:
        raise InputError(f"holds {count_of(len(members), 'file')}; unpack it, and name the folder")
    return members[0]


def _tables(content: bytes, wanted: Sequence[str], shift: int = 0) -> Iterator[Table]:
    """`shift` takes a line's number in `content` to its number in the file."""
    for table in read_batches(io.BytesIO(content), wanted, local_limits()):
        yield table if table.lines is None else replace(table, lines=table.lines + shift)


def _any_tables(content: bytes, options: CasesOptions) -> Iterator[Table]:
    known = [
        *(options.columns or {}).values(),
        *chain(*HEADINGS.values(), us_archives.STORM_EVENTS_COLUMNS, us_archives.YEARLY_COLUMNS),
    ]
    tables = _tables(content, known)
    try:
        return chain([next(tables)], tables)
    except InputError:  # perhaps no heading is known: read it all the same, to list those it has
        return _tables(content, [])
