"""Reading delimited text."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import BinaryIO, TextIO

import numpy as np
import polars as pl

from hailodds.errors import InputError, Problem, TooLargeError
from hailodds.io.files import open_text
from hailodds.io.rows import (
    HEADER_WITHIN_LINES,
    Candidate,
    Cells,
    Header,
    best_header,
    every_row,
    gathered,
    matches,
    separators_in,
    tables,
)
from hailodds.io.table import Table, plain_heading
from hailodds.limits import Limits

_BLOCK_CHARACTERS = 2**21
_LINES_COMPARED = 5
_LONGEST_LINE = 2**18


def read_text(stream: BinaryIO, wanted: Sequence[str], limits: Limits) -> Iterator[Table]:
    with open_text(stream) as text:
        top = _bounded(list(islice(text, HEADER_WITHIN_LINES)), 1)
        if not "".join(top).strip():
            raise InputError("the file is empty")
        row = best_header(list(_candidates(top, wanted, limits)), wanted)
        yield from read_below(row, top[row.line :], text, limits)


def read_below(row: Candidate, begun: list[str], rest: TextIO, limits: Limits) -> Iterator[Table]:
    """The rows under a header that has been found: the lines `begun`, and then the `rest`."""
    if _has_row_names(row, begun):
        row = row._replace(cells=["", *row.cells])
    header = Header(row, limits)
    blocks = _blocks(rest, begun, header.line + 1, limits)
    return tables(header, _cells(header, blocks, limits), limits)


def _candidates(top: list[str], wanted: Sequence[str], limits: Limits) -> Iterator[Candidate]:
    """Each line that could be the header, split in each way that it could be."""
    names = [max(plain_heading(name).split("*"), key=len) for name in wanted] or [""]
    lowest = [line for line in top if line.strip()][-_LINES_COMPARED:]

    @cache
    def widths(separator: str) -> list[int]:
        return [len(_split_line(line, separator)) for line in lowest]

    def is_title(row: Candidate) -> bool:
        """Decimal commas can make rows as wide as a title, but the header below has none."""
        if row.separator not in ", ":
            return False
        marks = [mark for mark in ";\t" if min(widths(mark)[-2:]) > 1]
        later = [line for line in top[row.line :] if row.separator not in line and "," not in line]
        return "," in top[row.line - 1] and any(mark in line for line in later for mark in marks)

    for number, line in enumerate(top, 1):
        if not any(map(plain_heading(line).__contains__, names)):
            continue
        for choice, separator in enumerate(separators_in(line)):
            row = Candidate(number, _split_line(line, separator), separator=separator)
            if not choice and not line.startswith("#"):
                limits.check("max_columns", row.filled, "columns")
            if not 0 < row.filled <= limits.max_columns:
                continue
            width, below = len(row.cells), widths(separator)
            if width > 1 and 2 * below.count(width) > len(below) and not is_title(row):
                row = row._replace(fits=True)
            elif not wanted and _has_row_names(row, top[number:]):
                row = row._replace(cells=["", *row.cells], fits=True)
            yield row
            if row.fits and wanted and line[0] != "#" and matches(row.cells, wanted) == len(names):
                return


def _split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.removeprefix("# ")  # as numpy writes a header
    return next(every_row([line], separator, first_line=1))[1]


def _has_row_names(row: Candidate, below: list[str]) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading.

    A stray separator in every row looks the same, so the names must be as R writes them.
    """
    lines = list(islice(filter(str.strip, below), _LINES_COMPARED))
    rows = [_split_line(line, row.separator) for line in lines]
    if not rows or any(len(cells) != len(row.cells) + 1 for cells in rows):
        return False
    names = [cells[0] for cells in rows]
    if len(set(names)) < len(names) or not any(cells[-1].strip() for cells in rows):
        return False
    is_quoted = all(line.startswith('"') for line in lines)
    if row.separator == ",":  # where a decimal comma would be that stray separator
        return is_quoted and all(map(str.isdigit, names))
    return is_quoted or (len(names) > 1 and names == [str(n + 1) for n in range(len(names))])


def _blocks(text: TextIO, begun: list[str], first_line: int, limits: Limits) -> Iterator[list[str]]:
    while lines := begun + text.readlines(_BLOCK_CHARACTERS):
        limits.check("max_values", first_line + len(lines) - 1, "lines")
        yield _bounded(lines, first_line)
        begun, first_line = [], first_line + len(lines)


def _bounded(lines: list[str], first_line: int) -> list[str]:
    if len(longest := max(lines, key=len, default="")) > _LONGEST_LINE:
        message = f"is longer than the limit of {_LONGEST_LINE:,} characters"
        raise TooLargeError([Problem(message, line=first_line + lines.index(longest))])
    return lines


def _cells(header: Header, blocks: Iterator[list[str]], limits: Limits) -> Iterator[Cells]:
    """polars splits the text for as long as it is plain. The rest goes row by row."""
    first_line, separator = header.line + 1, header.separator
    for lines in blocks:
        frame = _split_if_plain(header, lines, separator)
        if frame is None:
            rest = chain(lines, chain.from_iterable(blocks))
            yield from gathered(header, every_row(rest, separator, first_line=first_line), limits)
            return
        yield Cells(frame, np.arange(first_line, first_line + len(lines)))
        first_line += len(lines)


def _split_if_plain(header: Header, lines: list[str], separator: str) -> pl.DataFrame | None:
    """Plain text has one full row a line, with no quotes, padding or repeated header."""
    block, gaps = "".join(lines), len(header.schema) - 1
    framed = f"\n{block}\n"
    irregular = ('"', "`", "\ufeff", "\n ", f"{separator} ", f"\n{header.cells[0]}{separator}")
    if (
        separator == " "
        or not gaps
        or block.count(separator) != gaps * len(lines)
        or any(mark in framed for mark in (*irregular, f"\n{separator * gaps}\n"))
    ):
        return None
    try:
        return pl.read_csv(
            block.encode(), has_header=False, separator=separator, schema=header.schema
        )
    except pl.exceptions.PolarsError:  # a long row, which a short one had hidden from the count
        return None
