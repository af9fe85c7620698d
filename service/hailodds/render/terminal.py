"""Printing users' text, tables and progress."""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from hailodds.errors import printable
from hailodds.render.html import Section, TextTable

Advance = Callable[..., None]  # call it after each step, or with the number of steps just taken

_PROGRESS_FROM_BYTES = 2**21
_LOGGED_STEPS = 10
_PIPE_WIDTH = 240
_UNFOLDED_WIDTH = 10_000  # a number cut or folded to fit would be misread


def print_table(table: TextTable) -> None:
    """A table with words in its cells, which are folded to fit the terminal."""
    console = _console(None if sys.stdout.isatty() else _PIPE_WIDTH)
    console.print(printable(table.title), style="bold")
    console.print(_grid(table, numeric=False), "")


def print_sections(sections: Sequence[Section]) -> None:
    """A page whose tables hold numbers. Pictures and folded tables are left to the HTML."""
    console = _console(_UNFOLDED_WIDTH)
    for section in sections:
        tables = [table for table in section.tables if not table.folded]
        if not (tables or section.text or section.warnings):
            continue
        console.print(printable(section.title), style="bold")
        if section.text:
            console.print(printable(section.text), width=100)
        for warning in section.warnings:
            console.print(f"note: {printable(warning)}")
        for table in tables:
            console.print(f"\n{printable(table.title)}" if table.title else "")
            console.print(_grid(table, numeric=True))
        console.print()


def _console(width: int | None) -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=width)


def _grid(table: TextTable, *, numeric: bool) -> Table:
    padding = (0, 0 if numeric else 1, 0, 1)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    for place, heading in enumerate(map(printable, table.header)):
        grid.add_column(heading, justify="right" if numeric and place else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(printable, row))
    return grid


@contextmanager
def progress(task: str, steps: int, *, log: bool = True) -> Iterator[Advance]:
    """A bar on standard error. Where that is a `log`, a slow job writes a line now and then."""
    with _bar() as bar:
        ticket = bar.add_task(task, total=steps)

        def advance(taken: int = 1) -> None:
            bar.advance(ticket, taken)
            state = bar.tasks[0]
            is_due = state.completed % max(steps // _LOGGED_STEPS, 1) < taken
            if log and bar.disable and is_due and (state.elapsed or 0) > 2:
                bar.console.print(f"{task}: {state.completed:.0f} of {steps}")

        yield advance


@contextmanager
def reading(path: Path, *, progress: bool) -> Iterator[BinaryIO]:
    """Open a file, or a pipe as if it were one, with a progress bar if it is large."""
    with path.open("rb") as file, tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        source = file if file.seekable() else copy
        size = source.seek(0, io.SEEK_END)
        source.seek(0)
        if not progress or size < _PROGRESS_FROM_BYTES or (bar := _bar()).disable:
            yield source
            return
        with bar:
            yield bar.wrap_file(source, size, description="Reading")


def _bar() -> Progress:
    console = Console(stderr=True, highlight=False)
    return Progress(console=console, transient=True, disable=not console.is_terminal)
