"""Tables that arrive as typed columns: Arrow and Parquet.

The libraries allocate what a header states, so the server reads these in a process of bounded
memory. The limits here stop a valid file as soon as its metadata or its batches pass them.
"""

import io
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import polars as pl
from arro3 import core as arrow
from arro3.io import read_ipc, read_ipc_stream

from hailodds.errors import InputError, shorten
from hailodds.io.detect import NoRowsError, TableFormat
from hailodds.io.table import BATCH_ROWS, TEXT_TYPES, Table, as_text, check_shape
from hailodds.limits import Limits

_PARQUET_ROWS = 5 * BATCH_ROWS


def read_columnar(stream: BinaryIO, format_: TableFormat, limits: Limits) -> Iterator[Table]:
    is_parquet = format_ is TableFormat.PARQUET
    first_row = size = 0
    try:
        for frame in _parquet(stream, limits) if is_parquet else _arrow(stream, format_, limits):
            size += _expanded_size(frame)
            limits.check("max_body_bytes", size, "bytes once decompressed")
            for batch in frame.iter_slices(BATCH_ROWS):
                yield Table(batch, frame.columns, first_row)
                first_row += batch.height
    except (InputError, MemoryError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each Rust library has its own panic, which is no Exception
        name = "Parquet" if is_parquet else "Arrow"
        raise InputError(
            f"the file cannot be read as {name}; is it cut short or damaged?"
        ) from error
    if not first_row:
        raise NoRowsError("the table has no rows")


def _parquet(stream: BinaryIO, limits: Limits) -> Iterator[pl.DataFrame]:
    """Read only as far as the consumer has got, so that a file may be larger than memory."""
    scan = pl.scan_parquet(stream)
    schema = scan.collect_schema()
    check_shape(limits, rows=0, columns=len(schema))
    _refuse_nested(name for name, dtype in schema.items() if dtype.is_nested())
    rows = scan.select(pl.len()).collect().item()
    check_shape(limits, rows=rows, columns=len(schema))
    for start in range(0, rows, _PARQUET_ROWS):
        yield scan.slice(start, _PARQUET_ROWS).collect()


def _arrow(stream: BinaryIO, format_: TableFormat, limits: Limits) -> Iterator[pl.DataFrame]:
    """Record batches, joined until they are worth a pass: some writers send a row at a time."""
    read = read_ipc_stream if format_ is TableFormat.ARROW else read_ipc
    if not isinstance(stream, io.BytesIO):
        _try_in_child(stream, read.__name__)
    reader = read(stream)
    schema = reader.schema
    check_shape(limits, rows=0, columns=len(schema))
    fields = map(schema.field, range(len(schema)))
    _refuse_nested(field.name for field in fields if arrow.DataType.is_nested(field.type))
    for place, name in enumerate(names := schema.names):
        if name in names[:place]:
            raise InputError(f"{names.count(name)} columns have this name", shorten(name))
    waiting, rows, handed_on, size = [], 0, 0, 0
    for batch in reader:
        rows, size = rows + batch.num_rows, size + batch.nbytes
        check_shape(limits, rows=rows, columns=len(schema))
        waiting.append(batch)
        if rows - handed_on >= BATCH_ROWS or size > limits.max_body_bytes:
            yield pl.DataFrame(arrow.Table.from_batches(waiting))
            waiting, handed_on, size = [], rows, 0
    if waiting:
        yield pl.DataFrame(arrow.Table.from_batches(waiting))


def _try_in_child(file: BinaryIO, reader: str) -> None:
    """Some damage makes arro3 abort, and a command has no worker process to take the fall."""
    script = f"import sys, arro3.io\nfor _ in arro3.io.{reader}(sys.stdin.buffer): pass"
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)  # the child shares it
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    subprocess.run([sys.executable, "-Pc", script], stdin=file, capture_output=True, check=True)
    os.lseek(file.fileno(), position, os.SEEK_SET)


def _refuse_nested(columns: Iterable[str]) -> None:
    for name in columns:
        raise InputError("holds lists or records; a table must be flat", shorten(name))


def _expanded_size(frame: pl.DataFrame) -> int:
    """The bytes that the values take when written out, however the file shared repeated text."""
    return sum(
        int(as_text(column).str.len_bytes().cast(pl.Int64).sum())
        if column.dtype in TEXT_TYPES
        else int(column.estimated_size())
        for column in frame
    )
