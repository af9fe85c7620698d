"""One sheet's cells, as the text that a person sees in them."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.xml.constants import ARC_WORKBOOK, SHEET_MAIN_NS

from hailodds.core.delimited import Row
from hailodds.core.errors import count_of, shorten
from hailodds.core.limits import Limits
from hailodds.tables.formats import SHEET_ROWS
from hailodds.tables.header import Header
from hailodds.tables.table import on_lines

_ROW, _FORMULA, _VALUE, _MERGE = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "f", "v", "mergeCell")
)
_LITERAL = re.compile(r'"[^"]*"|\\.')  # text in a number format
_SPACING = re.compile(r"[_*].")


class Layout:
    """What openpyxl's streaming reader does not tell: merges, hidden rows, unsaved formulas."""

    def __init__(self, sheet: Any, archive: zipfile.ZipFile) -> None:
        self.merged_down: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.uncalculated: dict[int, list[int]] = defaultdict(list)
        self._hidden: list[int] = []
        # A program that cannot calculate saves 0 or nothing, and asks the spreadsheet to do it.
        settings = archive.read(ARC_WORKBOOK) if ARC_WORKBOOK in archive.namelist() else b""
        placeholders = (None, "0") if b'fullCalcOnLoad="1"' in settings else (None,)
        line = 0
        with sheet._get_source() as source:
            for _, element in iterparse(source):
                if element.tag == _ROW:
                    line = int(element.get("r", line + 1))
                    self._note_row(element, line, placeholders)
                    element.clear()
                elif element.tag == _MERGE:
                    corners = list(map(coordinate_to_tuple, element.attrib["ref"].split(":")))
                    (top, column), (bottom, _) = corners[0], corners[-1]
                    self.merged_down[top].append((column - 1, bottom))

    def _note_row(self, row: Any, line: int, placeholders: tuple[str | None, ...]) -> None:
        if row.get("hidden") in ("1", "true") and len(row):
            self._hidden.append(line)
        for place, cell in enumerate(row):
            is_formula = cell.find(_FORMULA) is not None and cell.get("t") != "str"
            if is_formula and (cell.findtext(_VALUE) or None) in placeholders:
                name = cell.get("r")
                self.uncalculated[line].append(coordinate_to_tuple(name)[1] - 1 if name else place)

    def notes(self, header: Header) -> list[str]:
        lines_of = defaultdict(list)
        for line, places in self.uncalculated.items():
            for place in places:
                if line > header.line and place < len(header.headings):
                    lines_of[header.headings[place]].append(line)
        notes = [
            f"{shorten(heading)} has {count_of(len(lines), 'formula')} with no saved value, read "
            f"as missing; open the workbook in a spreadsheet and save it: {on_lines(lines)}"
            for heading, lines in lines_of.items()
        ]
        if hidden := [line for line in self._hidden if line > header.line]:
            notes.append(f"{count_of(len(hidden), 'hidden row')} read too: {on_lines(hidden)}")
        return notes


class SheetReader:
    """Counts what it reads against the limits, over all the sheets that it is given."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._cells, self._characters = limits, 0, 0

    def rows(self, sheet: Any, layout: Layout | None = None) -> Iterator[Row]:
        """The rows that are not empty. A merged cell's value stands in each of its rows."""
        sheet.reset_dimensions()  # some writers misstate them
        merged: dict[int, tuple[int, str]] = {}
        for line, row in enumerate(islice(sheet.iter_rows(), SHEET_ROWS), 1):
            cells = [_text(cell) for cell in row]
            if layout:
                for place in layout.uncalculated.get(line, ()):
                    cells[place] = ""
                merged = {place: run for place, run in merged.items() if run[0] >= line}
                for place, bottom in layout.merged_down.get(line, ()):
                    merged[place] = bottom, "".join(cells[place : place + 1])
                for place, (_, text) in merged.items():
                    cells += [""] * (place + 1 - len(cells))
                    cells[place] = text
            self._cells += len(cells) or 1
            self._characters += sum(map(len, cells))  # a workbook stores a repeated text only once
            self._limits.check("max_values", self._cells, "cells")
            self._limits.check("max_body_bytes", self._characters, "bytes once decompressed")
            if "".join(cells).strip():
                yield line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.15g}"
    if isinstance(value, int | float):
        shown_as = cell.number_format
        if scale := _percent_scale(shown_as):
            return f"{scale * value:.15g}%"
        if not shown_as.strip("0"):  # the format 000 shows 7 as 007
            return str(value).zfill(len(shown_as))
    return "" if value is None else str(value)


@lru_cache
def _percent_scale(number_format: str) -> int:
    """0% shows 0.3 as 30%; 0"%" and 0\\% only add the sign. Zero for a format with no sign."""
    shown = _SPACING.sub("", number_format)
    return 100 if "%" in _LITERAL.sub("", shown) else int("%" in shown)
