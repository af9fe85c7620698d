"""Which columns to predict from, where the user names none."""

import re

import numpy as np

from hailodds.core.errors import listing
from hailodds.tables.table import Table, plain_heading

# Anything meant as a number, however it is spelled, but not a date such as 23.05.1995.
_MEANT_AS_NUMBER = re.compile(r"(?!\d\d?\.\d\d?\.\d)[-+−(]?[.,]?\d[\d.,\s']*([eE][-+]?\d+)?[-)%]?")


def is_among(heading: str, names: list[str]) -> bool:
    return plain_heading(heading) in map(plain_heading, names)


def numeric_columns(table: Table, reserved: list[str], notes: list[str]) -> list[str]:
    """Columns that are mostly numbers count, so that a typing slip is reported, not skipped."""
    names: list[str] = []
    others: list[str] = []
    for heading in table.headings:
        if not heading.strip() or is_among(heading, [*reserved, "id", "Unnamed: 0"]):
            continue
        codes, cells = table.labels([heading])
        numeric = np.array([bool(_MEANT_AS_NUMBER.fullmatch(cell)) for cell in cells], dtype=bool)
        is_numeric = len(cells) > 0 and numeric[codes[codes >= 0]].mean() > 0.5
        (names if is_numeric else others).append(heading)
    if others:
        notes.append(f"not predictors, since they are not numbers: {listing(others)}")
    return names
