"""The one reader of tables, from files and data frames."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from hailodds.errors import InputError
from hailodds.io.arrow import read_columnar
from hailodds.io.csv import read_text
from hailodds.io.detect import TableFormat, is_netcdf, recognise
from hailodds.io.files import gunzipped
from hailodds.io.rows import distinct_names, loose_numbers, summary_notes
from hailodds.io.table import Table, plain_heading
from hailodds.io.table_times import date_orders
from hailodds.limits import Limits
from hailodds.times import Orders


def from_frame(frame: Any, wanted: Sequence[str] | None = None) -> Table:
    """A polars or pandas frame as a table. A pandas index is left out.

    Given `wanted`, a pandas frame's other columns keep their headings but are not converted.
    """
    if isinstance(frame, pl.DataFrame):
        return Table(frame, frame.columns)
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"expected a pandas or polars frame, not a {type(frame).__name__}")
    headings = list(map(str, frame.columns))
    needed = set(map(plain_heading, headings if wanted is None else wanted))
    columns = [
        _from_pandas(frame.iloc[:, place]).alias(name)
        if plain_heading(headings[place]) in needed
        else pl.repeat(None, len(frame), eager=True).alias(name)
        for place, name in enumerate(distinct_names(headings))
    ]
    return Table(pl.DataFrame(columns), headings)


def _from_pandas(column: Any) -> pl.Series:
    """Through numpy, since polars' own conversion needs pyarrow."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
        return pl.Series(column.to_numpy(f"{column.dtype.kind}8[us]"))
    cells = column.to_numpy(dtype=object, na_value=None).tolist()
    if column.dtype.kind in "biuf":
        return pl.Series(cells)
    return pl.Series([cell if cell is None else _text(cell) for cell in cells], dtype=pl.String)


def _text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def read_batches(
    stream: BinaryIO, wanted: Sequence[str], limits: Limits, *, sheet: str | None = None
) -> Iterator[Table]:
    """Yield at least one batch of rows. The `wanted` columns show which line is the header.

    With none wanted, it is the first line that is as wide as the rows below it.
    """
    with gunzipped(stream, limits) as plain:
        read = partial(_batches, plain, wanted, limits, sheet)

        def again() -> Generator[Table, None, None]:
            """From the top, for the rare question that one batch cannot answer."""
            position = plain.tell()
            try:
                yield from read()
            finally:
                plain.seek(position)

        all_numbers = cache(lambda: pl.concat(loose_numbers(each.frame) for each in again()))
        orders: dict[str, Orders] = {}
        for table in read():
            if not table.first_row:
                orders = _settled_orders(table, again)
            notes = () if table.lines is None else summary_notes(table, all_numbers)
            yield replace(table, date_orders=orders, notes=(*notes, *table.notes))


def _settled_orders(
    first: Table, again: Callable[[], Generator[Table, None, None]]
) -> dict[str, Orders]:
    """Read on for as long as some column's dates could be either day first or month first."""
    orders = date_orders(first)
    with closing(again()) as batches:
        while any(len(each) > 1 for each in orders.values()) and (table := next(batches, None)):
            orders |= date_orders(replace(table, date_orders=orders))
    return orders


def _batches(
    stream: BinaryIO, wanted: Sequence[str], limits: Limits, sheet: str | None
) -> Iterator[Table]:
    stream.seek(0)
    format_ = recognise(start := stream.read(8))
    stream.seek(0)
    if is_netcdf(start):
        raise InputError("this is a NetCDF file, not a table")
    if format_ is TableFormat.XLSX:
        from hailodds.io.excel import read_xlsx

        return read_xlsx(stream, wanted, limits, sheet)
    if sheet is not None:
        raise InputError("applies only to a workbook, which this file is not", "sheet")
    if format_ is TableFormat.CSV:
        return read_text(stream, wanted, limits)
    return read_columnar(stream, format_, limits)


def read_table(
    stream: BinaryIO, wanted: Sequence[str], limits: Limits, *, sheet: str | None = None
) -> Table:
    return joined(list(read_batches(stream, wanted, limits, sheet=sheet)))


def joined(batches: list[Table]) -> Table:
    lines = [batch.lines for batch in batches if batch.lines is not None]
    return replace(
        batches[0],
        frame=pl.concat(batch.frame for batch in batches),
        lines=np.concatenate(lines) if lines else None,
        notes=tuple(note for batch in batches for note in batch.notes),
    )
