"""Reports in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from hailodds.cli.terminal import printable
from hailodds.reports.page import Section, TextTable

_UNFOLDED_WIDTH = 10_000  # a number cut or folded to fit would be misread


def print_sections(sections: Sequence[Section]) -> None:
    """Pictures and folded tables are left to the page."""
    console = Console(markup=False, highlight=False, emoji=False, width=_UNFOLDED_WIDTH)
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
            console.print(_grid(table))
        console.print()


def _grid(table: TextTable) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for place, heading in enumerate(table.header):
        grid.add_column(printable(heading), justify="right" if place else "left")
    for row in table.rows:
        grid.add_row(*map(printable, row))
    return grid
