"""Writing a table, in the format that its file's suffix names."""

from pathlib import Path

import polars as pl

from hailodds.core.errors import InputError, listing
from hailodds.core.files import check_writable, staged
from hailodds.tables.formats import SUFFIXES
from hailodds.tables.table import Table
from hailodds.tables.writing import write_table


def check_table_writable(path: Path | None, flag: str, *, overwrite: bool) -> None:
    if path and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"must end in one of {listing(SUFFIXES)}", flag)
    check_writable(path, overwrite=overwrite)


def write_frame(frame: pl.DataFrame, path: Path, *, overwrite: bool) -> None:
    with staged(path, overwrite=overwrite) as draft, draft.open("wb") as sink:
        write_table([Table(frame, frame.columns)], SUFFIXES[path.suffix.lower()], sink)
