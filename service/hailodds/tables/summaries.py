"""Telling a closing row of totals or means from a case that is called SUM."""

import re
from collections.abc import Callable

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, Problem
from hailodds.tables.table import Table, as_text

_LAST_ROWS = 8
_LABEL = re.compile(r"(?:grand |sub|overall )?([a-z]+?)s?[:.]?")
_STATISTICS: dict[str, Callable[[Floats], float]] = {
    **dict.fromkeys(("total", "sum"), np.sum),
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **dict.fromkeys(("max", "maximum"), np.max),
    **dict.fromkeys(("min", "minimum"), np.min),
    "median": np.median,
}


def summary_notes(table: Table) -> list[str]:
    """Refuse a row whose numbers sum up those above it. One that only sounds so gets a note."""
    assert table.lines is not None
    notes, cases = [], None
    start = max(len(table) - _LAST_ROWS, 0)
    for row, cells in enumerate(table.frame.slice(start).iter_rows(), start):
        place, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        word = found[1] if (found := _LABEL.fullmatch(label.strip().lower())) else ""
        if word not in _STATISTICS or (table.frame.to_series(place) == label).sum() > 1:
            continue
        cases, line = cases or row, int(table.lines[row])
        if table.first_row:  # the earlier rows are gone, so only a station's code is let pass
            is_summary = not label.isupper()
        else:
            is_summary = _sums_up(table, row, cases, _STATISTICS[word])
        if is_summary or word == "total":
            message = f"is a row of totals or averages ('{label.strip()}'); remove it"
            raise InputError([Problem(message, line=line)])
        notes.append(f"line {line} ('{label.strip()}') was read as a case, not as a summary")
    return notes


def _sums_up(table: Table, row: int, cases: int, statistic: Callable[[Floats], float]) -> bool:
    """Whether most of the row's numbers are the statistic of their column, as far as written."""
    agreements = []
    for column in table.frame:
        text = as_text(column).str.strip_chars(" %").str.replace(",", ".", literal=True)
        numbers = text.cast(float, strict=False).to_numpy()
        above = numbers[:cases][np.isfinite(numbers[:cases])]
        if len(above) > 1 and np.isfinite(numbers[row]):
            rounding = 0.5 * 0.1 ** len(text[row].partition(".")[2])
            with np.errstate(over="ignore", invalid="ignore"):
                agreements.append(np.isclose(numbers[row], statistic(above), atol=rounding))
    return 2 * sum(agreements) > len(agreements) or not agreements
