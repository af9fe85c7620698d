"""From rows of cells to a table: the header above them, and any totals below."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats, Integers, as_number
from hailodds.errors import InputError, Problem, count_of, listing
from hailodds.io.detect import NoHeaderError, NoRowsError
from hailodds.io.table import Table, check_shape, on_lines, plain_heading
from hailodds.limits import Limits

Row = tuple[int, list[str]]

_SEPARATORS = "\t;,| "  # most telling first: a heading may well contain a space or a comma


def separators_in(header: str) -> list[str]:
    """What may separate a header's cells. It is the one line with no decimal commas."""
    inner = header.replace("\xa0", " ").strip(" \n")
    return [separator for separator in _SEPARATORS if separator in inner] or ["\t"]


def separator_of(header: str) -> str:
    """The separator that a header has most of, with spaces as the last resort."""
    return max(separators_in(header), key=lambda mark: 0 if mark == " " else header.count(mark))


def split_rows(lines: Iterable[str], separator: str, *, first_line: int) -> Iterator[Row]:
    """Yield the line number and the cells of each row that is not empty."""
    return (row for row in every_row(lines, separator, first_line=first_line) if row[1])


def every_row(lines: Iterable[str], separator: str, *, first_line: int) -> Iterator[Row]:
    """Yield the line number and the cells of each row. An empty row has no cells."""
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            following = first_line + reader.line_num
            if following > line + 1 and _swallows_rows(cells, separator):
                raise InputError([Problem("has a quote that is left open", line=line)])
            is_filled = "".join(cells).strip() and not cells[0].startswith("```")
            yield line, cells if is_filled else []
            line = following
    except csv.Error as error:
        message = f"cannot be split into cells ({error}); is a quote left open?"
        raise InputError([Problem(message, line=line)]) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a quoted cell runs on over lines that have enough separators to be rows."""
    later_lines = (line for cell in cells for line in cell.split("\n")[1:] if line)
    return any(line.count(separator) >= len(cells) - 1 for line in later_lines)


# Finding the header among the first rows of text or of a sheet.
#
# It is the row that names the columns which the caller wants, so titles and comments above it need
# no guessing.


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
        raise NoHeaderError(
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


_LAST_ROWS = 8
_LABEL = re.compile(r"(?:grand |sub|overall )?([a-z]+?)s?[:.]?")
_STATISTICS: dict[str, Callable[[Floats], float]] = {
    **dict.fromkeys(("total", "sum"), np.sum),
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **dict.fromkeys(("max", "maximum"), np.max),
    **dict.fromkeys(("min", "minimum"), np.min),
    "median": np.median,
}


def summary_notes(table: Table, all_numbers: Callable[[], pl.DataFrame]) -> list[str]:
    """Refuse a row whose numbers sum up those above it. One that only sounds so gets a note."""
    assert table.lines is not None
    notes, cases = [], None
    start = max(len(table) - _LAST_ROWS, 0)
    for row, cells in enumerate(table.frame.slice(start).iter_rows(), start):
        place, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        word = found[1] if (found := _LABEL.fullmatch(label.strip().lower())) else ""
        if word not in _STATISTICS or (table.frame.to_series(place) == label).sum() > 1:
            continue
        cases, line = cases or table.first_row + row, int(table.lines[row])
        if word == "total" or _sums_up(cells, all_numbers().head(cases), _STATISTICS[word]):
            message = f"is a row of totals or averages ('{label.strip()}'); remove it"
            raise InputError([Problem(message, line=line)])
        notes.append(f"line {line} ('{label.strip()}') was read as a case, not as a summary")
    return notes


def loose_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Text as numbers, whatever their decimal mark, and null where it is none."""
    text = pl.all().str.strip_chars(" %").str.replace(",", ".", literal=True)
    return frame.select(text.cast(float, strict=False))


def _sums_up(
    cells: Sequence[str | None], cases: pl.DataFrame, statistic: Callable[[Floats], float]
) -> bool:
    """Whether most of a row's numbers are the statistic of their column, as far as written."""
    agreements = []
    for cell, column in zip(cells, cases, strict=True):
        text = (cell or "").strip(" %").replace(",", ".")
        above = (values := column.to_numpy())[np.isfinite(values)]
        if len(above) > 1 and (number := as_number(text)) is not None:
            rounding = 0.5 * 0.1 ** len(text.partition(".")[2])
            with np.errstate(over="ignore", invalid="ignore"):
                agreements.append(bool(np.isclose(number, statistic(above), atol=rounding)))
    return 2 * sum(agreements) > len(agreements) or not agreements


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
        notes = []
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
