"""Writing tables, a batch at a time, so that no text in them can run as a formula."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from hailodds.errors import InputError
from hailodds.io.detect import TableFormat
from hailodds.io.table import TEXT_TYPES, Table, as_text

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


def _write_xlsx(batches: Iterable[Table], sink: BinaryIO) -> None:
    from hailodds.io.excel import write_xlsx

    write_xlsx(batches, sink)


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
