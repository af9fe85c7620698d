"""Finding the header among the first rows of text or of a sheet.

It is the row that names the columns which the caller wants, so titles and comments above it need
no guessing.
"""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import compress
from typing import NamedTuple

import polars as pl

from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.tables.table import plain_heading

HEADER_WITHIN_LINES = 100


class Candidate(NamedTuple):
    line: int
    cells: list[str]
    fits: bool = False  # it is as wide as the rows below
    separator: str = ","

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


class Header:
    def __init__(self, row: Candidate, limits: Limits) -> None:
        self.line, self.cells, _, self.separator = row
        self.headings = [cell.strip() for cell in self.cells]
        while not self.headings[-1]:
            self.headings.pop()
        limits.check("max_columns", len(self.headings), "columns")
        self.schema = dict.fromkeys(distinct_names(self.headings), pl.String)


def distinct_names(headings: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = heading or f"column_{place}"
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)


def matches(cells: list[str], wanted: Sequence[str]) -> int:
    """How many of the wanted names and patterns a row has."""
    plain = set(map(plain_heading, set(cells)))
    return sum(
        name in plain or ("*" in name and any(_fits(cell, name) for cell in plain))
        for name in set(map(plain_heading, wanted))
    )


def _fits(heading: str, pattern: str) -> bool:
    return fnmatchcase(heading, pattern.replace("[", "[[]"))


def best_header(candidates: list[Candidate], wanted: Sequence[str]) -> Candidate:
    """The first of equals wins."""
    most = max((row.filled for row in candidates if row.separator != " " or row.fits), default=0)

    def rank(row: Candidate) -> tuple[int, ...]:
        is_comment = bool(wanted) and row.cells[0].startswith("#")
        return matches(row.cells, wanted), row.fits, 2 * row.filled > most, not is_comment

    best = max(candidates, key=rank, default=None)
    if best is None and not wanted:
        raise InputError("the file is empty")
    if best is None or (wanted and not matches(best.cells, wanted)):
        raise InputError(
            f"none of the first {HEADER_WITHIN_LINES} lines is a header with the columns "
            f"{listing(wanted)}"
        )
    return best


def expand(names: Sequence[str], headings: Sequence[str]) -> list[str]:
    """Put the headings that a pattern such as member_* matches in its place, in their order."""
    plain = list(map(plain_heading, headings))
    found = []
    for name in names:
        if "*" not in name or plain_heading(name) in plain:
            found.append(name)
            continue
        fits = (_fits(each, plain_heading(name)) for each in plain)
        found += list(compress(headings, fits)) or [name]
    return found
