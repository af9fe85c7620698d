"""The one reader of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.tables.formats import TableFormat, is_netcdf, recognise
from hailodds.tables.table import Table
from hailodds.tables.text import read_text


def read_batches(
    stream: BinaryIO, wanted: Sequence[str], limits: Limits, *, sheet: str | None = None
) -> Iterator[Table]:
    """Yield at least one batch of rows. The `wanted` columns show which line is the header.

    With none wanted, it is the first line that is as wide as the rows below it.
    """
    format_ = recognise(start := stream.read(8))
    stream.seek(0)
    if is_netcdf(start):
        raise InputError("this is a NetCDF file, not a table")
    if format_ is TableFormat.XLSX:
        from hailodds.tables.xlsx import read_xlsx

        return read_xlsx(stream, wanted, limits, sheet)
    if sheet is not None:
        raise InputError("applies only to a workbook, which this file is not", "sheet")
    if format_ is TableFormat.CSV:
        return read_text(stream, wanted, limits)
    from hailodds.tables.columnar import read_columnar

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
