"""Writing an Excel workbook in which text stays text, and nothing is cut without a word."""

import io
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO

import openpyxl
import polars as pl
from openpyxl.cell.cell import Cell

from hailodds.core.errors import InputError, refuse_rows, shorten
from hailodds.tables.formats import SHEET_ROWS
from hailodds.tables.table import TEXT_TYPES, Table, as_text, plain_heading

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
    is_id = [plain_heading(name) == "id" for name in frame.columns]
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
