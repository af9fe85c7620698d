"""Writing tables, a batch at a time, so that no text in them can run as a formula."""

import csv
import io
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
import polars as pl
from openpyxl.cell.cell import Cell

from hailodds.errors import InputError, refuse_rows, shorten
from hailodds.io.detect import SHEET_ROWS, TableFormat
from hailodds.io.table import TEXT_TYPES, Table, as_text, plain_heading

_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15  # a spreadsheet keeps fifteen digits
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A numeral that a spreadsheet shows unchanged: no leading or trailing zero, and not too long.
_PLAIN_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.0|\.[0-9]{0,16}[1-9])?")


def _write_xlsx(batches: Iterable[Table], sink: BinaryIO) -> None:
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


_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?%?\s*$"
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_WIDELY_READ = pl.CompatLevel.oldest()  # many Arrow libraries cannot read string views


def write_table(
    batches: Iterable[Table], format_: TableFormat, sink: BinaryIO, *, keep_tabs: bool = True
) -> None:
    """Text keeps the separator that it came with; without `keep_tabs`, CSV never has tabs."""
    if not keep_tabs:
        batches = (
            replace(batch, separator=" ") if batch.separator == "\t" else batch for batch in batches
        )
    try:
        _WRITERS[format_](batches, sink)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        message = f"a column has a type or value that cannot be written as {format_.value}"
        raise InputError(message) from error


def _write_csv(batches: Iterable[Table], sink: BinaryIO) -> None:
    for batch in batches:
        usual = ";" if batch.decimal_comma else ","
        separator = usual if batch.separator == " " else batch.separator
        if not batch.first_row:
            header = io.StringIO()
            writer = csv.writer(header, delimiter=separator, lineterminator="\n")
            writer.writerow(map(_inert_heading, batch.frame.columns))
            sink.write(header.getvalue().encode())
        numbers = {column.name for column in batch.parsed}
        frame = batch.frame.with_columns(
            as_text(column).alias(column.name)
            for column in batch.frame
            if column.dtype in (pl.Duration, pl.Binary)
        )
        texts = [
            _inert(place)
            for place, column in enumerate(frame)
            if column.dtype in TEXT_TYPES and column.name not in numbers
        ]
        frame.lazy().with_columns(texts).sink_csv(
            sink, include_header=False, separator=separator, decimal_comma=batch.decimal_comma
        )


def _write_tsv(batches: Iterable[Table], sink: BinaryIO) -> None:
    _write_csv((replace(batch, separator="\t") for batch in batches), sink)


def _inert(place: int) -> pl.Expr:
    """Lead with an apostrophe, a spreadsheet's mark for text, wherever a formula would start."""
    text = pl.nth(place).cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(~runs & (text != "")).then(text).when(runs).then("'" + text)


def _inert_heading(heading: str) -> str:
    runs = re.match(_FORMULA, heading) and not re.match(_NUMBER, heading)
    return f"'{heading}" if runs else heading


def _write_arrow_stream(batches: Iterable[Table], sink: BinaryIO) -> None:
    """Join one stream per batch into one, by leaving out the later schemas and earlier ends."""
    remaining = iter(batches)
    first = list(islice(remaining, 2))
    if len(first) == 1:
        first[0].typed().write_ipc_stream(sink, compat_level=_WIDELY_READ)
        return
    for batch in chain(first, remaining):
        stream = batch.typed().write_ipc_stream(None, compat_level=_WIDELY_READ).getbuffer()
        schema_end = len(_END_OF_STREAM) + int.from_bytes(stream[4:8], "little")
        sink.write(stream[schema_end if batch.first_row else 0 : -len(_END_OF_STREAM)])
    sink.write(_END_OF_STREAM)


def _write_arrow_file(batches: Iterable[Table], sink: BinaryIO) -> None:
    with _spooled(batches) as frames:
        frames.sink_ipc(sink, compression="uncompressed", compat_level=_WIDELY_READ)


def _write_parquet(batches: Iterable[Table], sink: BinaryIO) -> None:
    with _spooled(batches) as frames:
        frames.sink_parquet(sink)


@contextmanager
def _spooled(batches: Iterable[Table]) -> Iterator[pl.LazyFrame]:
    """Hold the batches on disk, for a format that polars writes in one call."""
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for batch in batches:
            parts.append(Path(folder) / f"{batch.first_row}.arrow")
            batch.typed().write_ipc(parts[-1], compression="lz4")
        yield pl.scan_ipc(parts)


_WRITERS: dict[TableFormat, Callable[[Iterable[Table], BinaryIO], None]] = {
    TableFormat.CSV: _write_csv,
    TableFormat.TSV: _write_tsv,
    TableFormat.ARROW: _write_arrow_stream,
    TableFormat.ARROW_FILE: _write_arrow_file,
    TableFormat.PARQUET: _write_parquet,
    TableFormat.XLSX: _write_xlsx,
}
