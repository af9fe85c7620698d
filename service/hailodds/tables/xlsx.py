"""Reading an Excel workbook: which sheet, and how much of it."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, BinaryIO

import openpyxl

from hailodds.core.delimited import Row
from hailodds.core.errors import InputError, TooLargeError, listing, quote, shorten
from hailodds.core.limits import Limits
from hailodds.tables.header import HEADER_WITHIN_LINES, Candidate, Header, best_header, matches
from hailodds.tables.rows import gathered, tables
from hailodds.tables.sheets import Layout, SheetReader
from hailodds.tables.table import Table

_SHEETS_SEARCHED = 50
_PARSED_PART = re.compile(r"worksheets/|sharedStrings|styles|workbook|Content_Types")
_PIECE_END = re.compile(rb"[/:](?:row|si)>|mergeCell ")
_PIECE_BYTES = 2**21


def read_xlsx(
    stream: BinaryIO, wanted: Sequence[str], limits: Limits, sheet: str | None
) -> Iterator[Table]:
    try:
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError("the file is a zip archive, not an xlsx workbook; unpack it first")
        _check_size(archive, limits)
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        yield from _read_book(book, archive, wanted, limits, sheet)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook can raise anything
        raise InputError(f"the file cannot be read as xlsx ({type(error).__name__})") from error


def _read_book(
    book: Any, archive: zipfile.ZipFile, wanted: Sequence[str], limits: Limits, name: str | None
) -> Iterator[Table]:
    visible = [each for each in book.worksheets if each.sheet_state == "visible"]
    if name is None:
        sheet, notes = _likeliest(visible, wanted, SheetReader(limits))
    else:
        sheet, notes = _named(name, book.worksheets, visible), []
    layout = Layout(sheet, archive)
    rows = SheetReader(limits).rows(sheet, layout)
    top = _top(rows)
    try:
        header = Header(best_header([Candidate(*row) for row in top], wanted), limits)
    except InputError as error:
        if len(book.worksheets) == 1:
            raise
        where = f"in sheet {quote(sheet.title)}, {error}; {_choices(book.worksheets)}"
        raise type(error)(where) from None
    notes += layout.notes(header)
    below = _fitted(chain(top, rows), header)
    titles = tuple(each.title for each in visible)
    for table in tables(header, gathered(header, below, limits), limits):
        yield replace(table, notes=(*notes, *table.notes), sheet=sheet.title, sheets=titles)
        notes = []


def _likeliest(
    visible: list[Any], wanted: Sequence[str], reader: SheetReader
) -> tuple[Any, list[str]]:
    """The first sheet with the most of the wanted columns, and a note if others hold anything."""
    if not visible:
        raise InputError("every sheet is hidden; name the one to read", "sheet")
    if len(visible) == 1:
        promises = {visible[0]: (0, False, True)}
    else:
        searched = visible[:_SHEETS_SEARCHED]
        promises = {each: _promise(_top(reader.rows(each)), wanted) for each in searched}
    best = max(promises, key=promises.__getitem__)
    left = [
        each
        for each in best.parent.worksheets
        if each is not best and (each not in promises or promises[each][-1])
    ]
    note = f"read sheet {quote(best.title)} and left {_titles(left)}; choose another with sheet"
    return best, [note] if left else []


def _promise(rows: list[Row], wanted: Sequence[str]) -> tuple[int, bool, bool]:
    """Of sheets that name the columns equally well, prefer a table to a cover note."""
    found = max((matches(cells, wanted) for _, cells in rows), default=0)
    return found, any(len(cells) > 1 for _, cells in rows[1:]), bool(rows)


def _named(name: str, sheets: list[Any], visible: list[Any]) -> Any:
    choices = {str(number): sheet for number, sheet in enumerate(visible, 1)}
    choices |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if (sheet := choices.get(name.strip().casefold())) is None:
        raise InputError(f"there is no sheet {quote(name)}; {_choices(sheets)}", "sheet")
    return sheet


def _choices(sheets: list[Any]) -> str:
    return f"the sheets are {_titles(sheets)}"


def _titles(sheets: list[Any]) -> str:
    return listing(
        quote(sheet.title) + ("" if sheet.sheet_state == "visible" else " (hidden)")
        for sheet in sheets
    )


def _top(rows: Iterator[Row]) -> list[Row]:
    return list(islice(rows, HEADER_WITHIN_LINES))


def _fitted(rows: Iterable[Row], header: Header) -> Iterator[Row]:
    """A sheet's cells cannot shift as text's can, so notes beside the table are just left out."""
    width, previous = len(header.schema), header.line
    for line, cells in rows:
        if line > header.line and "".join(cells[:width]).strip():
            yield from ((empty, []) for empty in range(previous + 1, line))
            yield line, cells[:width] + [""] * (width - len(cells))
            previous = line


def _check_size(archive: zipfile.ZipFile, limits: Limits) -> None:
    """openpyxl holds a row, a text or the styles whole, at many times the size of their XML."""
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    limits.check("max_body_bytes", unpacked, "bytes once decompressed")
    for member in members:
        if member.file_size >= _PIECE_BYTES and _PARSED_PART.search(member.filename):
            with archive.open(member) as part:
                while len(block := part.read(_PIECE_BYTES)) == _PIECE_BYTES:
                    if not _PIECE_END.search(block):
                        raise TooLargeError(
                            f"{shorten(member.filename)} has a row or formatting past the limit of "
                            f"{_PIECE_BYTES // 2**20} MiB; save the sheet as CSV"
                        )
