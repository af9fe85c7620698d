"""Saying why cases were dropped: in which column, and whether it was empty or a sentinel."""

from collections.abc import Iterator

import numpy as np

from hailodds.core.arrays import Flags, Floats, Labels, without_sentinels
from hailodds.core.errors import listing
from hailodds.verification.columns import ColumnReader
from hailodds.verification.labels import as_number
from hailodds.verification.notes import Notes
from hailodds.verification.results import Sources

_EMPTY = "has no value"


def causes_of(gaps: dict[str, Flags], reader: ColumnReader, sources: Sources) -> Notes:
    causes = Notes()
    for field, rows in gaps.items():
        names = sources.columns.get(field, [])
        unexplained = np.ones(np.count_nonzero(rows), dtype=bool)
        found: dict[str, list[Flags]] = {}
        for given in reader.given(field):
            for cause, cells in _causes(given, rows, reader.options.missing or []):
                found.setdefault(cause, []).append(cells.reshape(len(unexplained), -1))
        for cause, parts in found.items():
            cells = np.hstack(parts)
            columns = names
            if len(names) == cells.shape[1]:
                columns = [names[place] for place in np.flatnonzero(cells.any(axis=0))]
            causes.count(f"{_place(field, columns)} {cause} in ", cells.any(axis=1).sum())
            unexplained &= ~cells.any(axis=1)
        causes.count(f"{_place(field, names)} {_EMPTY} in ", unexplained.sum())
    return causes


def _place(field: str, columns: list[str]) -> str:
    plural = "s" if len(columns) > 1 else ""
    return f"{field} (column{plural} {listing(columns)})" if columns else field


def _causes(
    given: Floats | Labels, rows: Flags, sentinels: list[float]
) -> Iterator[tuple[str, Flags]]:
    """Each cause, with the cells of those rows that it applies to."""
    if len(given.codes if isinstance(given, Labels) else given) != len(rows):
        return  # one fixed forecast
    if isinstance(given, Labels):
        codes = given.codes[rows]
        empty = np.array([*(not name for name in given.names), True])[codes]
        values = np.array([*map(as_number, given.names), None], dtype=np.float64)[codes]
    else:
        values = given[rows]
        empty = np.isnan(values)
    yield _EMPTY, empty
    for sentinel in sentinels:
        marked = np.isnan(without_sentinels(values, [sentinel])) & ~np.isnan(values)
        yield f"is {sentinel:.8g}, which stands for missing,", marked
