"""Printing users' text, tables and progress."""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rich import box
from rich.console import Console
from rich.progress import wrap_file
from rich.table import Table

from hailodds.render.html import TextTable

_PROGRESS_FROM_BYTES = 2**21
_UNWRAPPED_COLUMNS = 240


def printable(text: str) -> str:
    """Keep an id or a class name from moving the cursor or starting a new line."""
    return text if text.isprintable() else repr(text)[1:-1]


def print_table(table: TextTable) -> None:
    width = None if sys.stdout.isatty() else _UNWRAPPED_COLUMNS
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in table.header:
        grid.add_column(printable(heading), overflow="fold")
    for row in table.rows:
        grid.add_row(*map(printable, row))
    console.print(printable(table.title), style="bold")
    console.print(grid, "")


@contextmanager
def reading(path: Path, *, progress: bool) -> Iterator[BinaryIO]:
    """Open a file, or a pipe as if it were one, with a progress bar if it is large."""
    with path.open("rb") as file, tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        source = file if file.seekable() else copy
        size = source.seek(0, io.SEEK_END)
        source.seek(0)
        console = Console(stderr=True)
        if not (progress and size >= _PROGRESS_FROM_BYTES and console.is_terminal):
            yield source
            return
        with wrap_file(source, size, description="Reading", console=console) as watched:
            yield watched
