"""Splitting delimited text into cells, keeping each row's line number."""

import csv
from collections.abc import Iterable, Iterator

from hailodds.core.errors import InputError, Problem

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
