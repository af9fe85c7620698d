"""What delimited text and xlsx share: turning the rows of cells below a header into tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.core.arrays import Integers
from hailodds.core.delimited import Row
from hailodds.core.errors import InputError, Problem, count_of
from hailodds.core.limits import Limits
from hailodds.tables.formats import NoRowsError
from hailodds.tables.header import Header
from hailodds.tables.summaries import summary_notes
from hailodds.tables.table import Table, check_shape, on_lines

_BATCH_CELLS = 200_000
_SAMPLED_CELLS = 20_000
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+([eE][-+]?\d+)?%?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")


class Cells(NamedTuple):
    """Some rows as columns of text, each row's line in the file, and the lines skipped before."""

    frame: pl.DataFrame
    lines: Integers
    skipped: tuple[int, ...] = ()


def gathered(header: Header, rows: Iterable[Row], limits: Limits) -> Iterator[Cells]:
    skipped: list[int] = []
    cases = _cases(header, rows, skipped, limits)
    while batch := list(islice(cases, _BATCH_CELLS // len(header.schema) + 1)):
        lines, cells = zip(*batch, strict=True)
        columns = zip(header.schema, zip(*cells, strict=True), strict=True)
        frame = pl.DataFrame([pl.Series(name, column, pl.String) for name, column in columns])
        between = tuple(line for line in skipped if line < lines[-1])
        yield Cells(frame.select(pl.all().replace("", None)), np.array(lines), between)
        skipped.clear()


def _cases(
    header: Header, rows: Iterable[Row], skipped: list[int], limits: Limits
) -> Iterator[Row]:
    """The rows that are cases. One that would shift or invent values is refused."""
    width, others = len(header.schema), 0
    repeated_header = header.cells[:width]
    for line, cells in rows:
        is_uneven = len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip())
        if is_uneven and cells and not cells[0].startswith("#"):
            message = (
                f"has {len(cells)} values where the header has {width}; "
                "look for a stray separator, an open quote or a note below the table"
            )
            raise InputError([Problem(message, line=line)])
        del cells[width:]
        if is_uneven or cells == repeated_header:
            skipped.append(line)
            limits.check("max_cases", others := others + 1, "empty lines and comments")
        else:
            yield line, cells


def tables(header: Header, batches: Iterable[Cells], limits: Limits) -> Iterator[Table]:
    first_row, decimal_comma = 0, False
    for frame, lines, skipped in batches:
        check_shape(limits, rows=first_row + frame.height, columns=frame.width)
        if not first_row:
            decimal_comma = _uses_decimal_comma(frame, header.separator)
        table = Table(frame, header.headings, first_row, lines, header.separator, decimal_comma)
        notes = summary_notes(table)
        if skipped:
            notes.append(
                f"skipped {count_of(len(skipped), 'line')} with no case (empty, a comment or the "
                f"header again): {on_lines(skipped)}"
            )
        yield replace(table, notes=tuple(notes))
        first_row += frame.height
    if not first_row:
        raise NoRowsError("the table has a header but no rows")


def _uses_decimal_comma(frame: pl.DataFrame, separator: str) -> bool:
    """Go by the majority. A number with the other mark is then refused, never guessed at."""
    top = frame.head(_SAMPLED_CELLS // frame.width + 1)
    sample = [cell.strip() for column in top for cell in column.to_list() if cell]
    if separator != ";" and "," not in "".join(sample):
        return False
    clear: Counter[str] = Counter()
    doubtful: Counter[str] = Counter()
    for cell in sample:
        if number := _DECIMAL.fullmatch(cell):
            (doubtful if _THOUSANDS_OR_DECIMAL.fullmatch(cell) else clear)[number[1]] += 1
    if clear:
        return clear[","] > clear["."]
    # Where semicolons separate, 1,234 is a decimal, and 2.364 may well be a thousand and more.
    return separator == ";" and bool(doubtful)
