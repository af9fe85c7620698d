"""Excel workbooks: reading a sheet's cells as a person sees them, and writing one.

openpyxl is large, so this module is imported only when there is a workbook.
"""

import io
import math
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import iterparse

import openpyxl
import polars as pl
from openpyxl.cell.cell import Cell
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.xml.constants import ARC_WORKBOOK, SHEET_MAIN_NS

from hailodds.errors import (
    InputError,
    TooLargeError,
    count_of,
    listing,
    quote,
    refuse_rows,
    shorten,
)
from hailodds.io.detect import SHEET_ROWS
from hailodds.io.rows import (
    HEADER_WITHIN_LINES,
    Candidate,
    Header,
    Row,
    best_header,
    gathered,
    matches,
    tables,
)
from hailodds.io.table import TEXT_TYPES, Table, as_text, on_lines, plain_heading
from hailodds.limits import Limits

_ROW, _FORMULA, _VALUE, _MERGE = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "f", "v", "mergeCell")
)
_LITERAL = re.compile(r'"[^"]*"|\\.')  # text in a number format
_SPACING = re.compile(r"[_*].")


class Layout:
    """What openpyxl's streaming reader does not tell: merges, hidden rows, unsaved formulas."""

    def __init__(self, sheet: Any, archive: zipfile.ZipFile) -> None:
        self.merged_down: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.uncalculated: dict[int, list[int]] = defaultdict(list)
        self._hidden: list[int] = []
        # A program that cannot calculate saves 0 or nothing, and asks the spreadsheet to do it.
        settings = archive.read(ARC_WORKBOOK) if ARC_WORKBOOK in archive.namelist() else b""
        placeholders = (None, "0") if b'fullCalcOnLoad="1"' in settings else (None,)
        line = 0
        with sheet._get_source() as source:
            for _, element in iterparse(source):
                if element.tag == _ROW:
                    line = int(element.get("r", line + 1))
                    self._note_row(element, line, placeholders)
                    element.clear()
                elif element.tag == _MERGE:
                    corners = list(map(coordinate_to_tuple, element.attrib["ref"].split(":")))
                    (top, column), (bottom, _) = corners[0], corners[-1]
                    self.merged_down[top].append((column - 1, bottom))

    def _note_row(self, row: Any, line: int, placeholders: tuple[str | None, ...]) -> None:
        if row.get("hidden") in ("1", "true") and len(row):
            self._hidden.append(line)
        for place, cell in enumerate(row):
            is_formula = cell.find(_FORMULA) is not None and cell.get("t") != "str"
            if is_formula and (cell.findtext(_VALUE) or None) in placeholders:
                name = cell.get("r")
                self.uncalculated[line].append(coordinate_to_tuple(name)[1] - 1 if name else place)

    def notes(self, header: Header) -> list[str]:
        lines_of = defaultdict(list)
        for line, places in self.uncalculated.items():
            for place in places:
                if line > header.line and place < len(header.headings):
                    lines_of[header.headings[place]].append(line)
        notes = [
            f"{shorten(heading)} has {count_of(len(lines), 'formula')} with no saved value, read "
            f"as missing; open the workbook in a spreadsheet and save it: {on_lines(lines)}"
            for heading, lines in lines_of.items()
        ]
        if hidden := [line for line in self._hidden if line > header.line]:
            notes.append(f"{count_of(len(hidden), 'hidden row')} read too: {on_lines(hidden)}")
        return notes


class SheetReader:
    """Counts what it reads against the limits, over all the sheets that it is given."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._cells, self._characters = limits, 0, 0

    def rows(self, sheet: Any, layout: Layout | None = None) -> Iterator[Row]:
        """The rows that are not empty. A merged cell's value stands in each of its rows."""
        sheet.reset_dimensions()  # some writers misstate them
        merged: dict[int, tuple[int, str]] = {}
        for line, row in enumerate(islice(sheet.iter_rows(), SHEET_ROWS), 1):
            cells = [_text(cell) for cell in row]
            if layout:
                for place in layout.uncalculated.get(line, ()):
                    cells[place] = ""
                merged = {place: run for place, run in merged.items() if run[0] >= line}
                for place, bottom in layout.merged_down.get(line, ()):
                    merged[place] = bottom, "".join(cells[place : place + 1])
                for place, (_, text) in merged.items():
                    cells += [""] * (place + 1 - len(cells))
                    cells[place] = text
            self._cells += len(cells) or 1
            self._characters += sum(map(len, cells))  # a workbook stores a repeated text only once
            self._limits.check("max_values", self._cells, "cells")
            self._limits.check("max_body_bytes", self._characters, "bytes once decompressed")
            if "".join(cells).strip():
                yield line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.15g}"
    if isinstance(value, int | float):
        shown_as = cell.number_format
        if scale := _percent_scale(shown_as):
            return f"{scale * value:.15g}%"
        if not shown_as.strip("0"):  # the format 000 shows 7 as 007
            return str(value).zfill(len(shown_as))
    return "" if value is None else str(value)


@lru_cache
def _percent_scale(number_format: str) -> int:
    """0% shows 0.3 as 30%; 0"%" and 0\\% only add the sign. Zero for a format with no sign."""
    shown = _SPACING.sub("", number_format)
    return 100 if "%" in _LITERAL.sub("", shown) else int("%" in shown)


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


_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15  # a spreadsheet keeps fifteen digits
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A numeral that a spreadsheet shows unchanged: no leading or trailing zero, and not too long.
_PLAIN_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.0|\.[0-9]{0,16}[1-9])?")


def write_xlsx(batches: Iterable[Table], sink: BinaryIO) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("forecasts")
    # Packed in memory, since an archive whose disk has filled fails again when it is collected.
    packed = io.BytesIO()
    try:
        for batch in batches:
            _append(sheet, batch)
        workbook.save(packed)
    except BaseException:
        _discard(sheet)
        raise
    sink.write(packed.getbuffer())


def _discard(sheet: Any) -> None:
    """Close and remove the temporary file that openpyxl keeps a sheet's rows in."""
    if sheet._writer is not None:
        for step in (sheet._rows.close, sheet._writer.close, sheet._writer.cleanup):
            with suppress(OSError, ValueError):
                step()


def _append(sheet: Any, batch: Table) -> None:
    if batch.first_row + len(batch) >= SHEET_ROWS:
        raise InputError(f"a sheet holds at most {SHEET_ROWS - 1:,} cases; ask for CSV")
    # As text, a time keeps its zone and cannot lie outside Python's calendar.
    frame = batch.typed().with_columns(
        pl.selectors.temporal().dt.to_string(), pl.selectors.binary().cast(pl.String)
    )
    too_long = f"is longer than the {_CELL_CHARACTERS:,} characters of an xlsx cell; ask for CSV"
    with batch.located():
        for column in frame:
            if len(column.name) > _CELL_CHARACTERS:
                raise InputError(too_long, shorten(column.name))
            if column.dtype in TEXT_TYPES:
                lengths = as_text(column).str.len_chars().fill_null(0).to_numpy()
                refuse_rows(lengths > _CELL_CHARACTERS, shorten(column.name), lambda _: too_long)
    if not batch.first_row:
        sheet.append([_cell(sheet, name, True) for name in frame.columns])
    is_id = [plain_heading(name) in ("id", "site") for name in frame.columns]
    for row in frame.iter_rows():
        sheet.append([_cell(sheet, *each) for each in zip(row, is_id, strict=True)])


def _cell(sheet: Any, value: Any, is_name: bool) -> Any:
    if value is None or value == "":
        return None
    if not is_name:
        if isinstance(value, float) and not math.isinf(value):
            return value
        if isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
            return value
        if _PLAIN_NUMERAL.fullmatch(str(value)):
            return float(value)
    text = Cell(sheet, 1, 1, _NOT_IN_XML.sub("\ufffd", str(value)))
    text.data_type = "s"  # or a leading = would make it a formula
    return text
