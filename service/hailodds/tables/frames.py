"""Data frames as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hailodds.core.errors import InputError
from hailodds.tables.header import distinct_names
from hailodds.tables.table import Table, plain_heading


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
