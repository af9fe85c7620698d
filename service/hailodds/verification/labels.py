"""Labels as text, and when two spellings are one label."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hailodds.core.arrays import Labels
from hailodds.core.errors import InputError, listing
from hailodds.verification.lists import as_list

_MISSING_OBJECTS = ("nan", "NaT", "<NA>")


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if np.isfinite(number) else None


def loose_spelling(label: str) -> str:
    number = as_number(label)
    return " ".join(label.casefold().split()) if number is None else _spell(number)


def natural_order(labels: Iterable[str]) -> list[tuple[bool, float, str]]:
    """A sort key that puts numbers first, by value."""
    return [((number := as_number(label)) is None, number or 0, label) for label in labels]


def check_column_order(headings: Sequence[object], classes: Sequence[str], field: str) -> None:
    """Refuse columns that are named after the classes, as rain or p_rain, in another order."""
    named = [loose_spelling(str(heading).removeprefix("p_")) for heading in headings]
    expected = list(map(loose_spelling, classes))
    if named != expected and sorted(named) == sorted(expected):
        raise InputError(f"its columns are not in the order {listing(classes)}", field)


def _spell(label: object) -> str:
    """A label as text; empty if it is missing."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    if label is None or (not isinstance(label, str) and str(label) in _MISSING_OBJECTS):
        return ""
    text = f"{label + 0:.15g}" if isinstance(label, float) else str(label).strip()  # −0 is 0
    return text.encode(errors="backslashreplace").decode()  # no reply can hold a lone surrogate


def factorize(raw: Any, field: str) -> Labels:
    items = as_list(raw, field)
    if isinstance(items, np.ndarray) and items.ndim == 1 and items.dtype.kind in "biuf":
        distinct, codes = np.unique(items, return_inverse=True)
        return Labels(codes, [_spell(label) for label in distinct.tolist()])
    seen: dict[object, int] = {}
    try:
        found = [seen.setdefault(label, len(seen)) for label in items]
    except TypeError:
        raise InputError("must hold one label per case, not rows", field) from None
    return Labels(np.array(found, dtype=np.intp), [_spell(label) for label in seen])


def joined(columns: Sequence[Labels]) -> tuple[Labels, dict[str, list[str]]]:
    """One label for each row of several columns, and the parts of each label."""
    codes = np.zeros(len(columns[0].codes), dtype=np.intp)
    for column in columns:
        combined = codes * (len(column.names) + 1) + column.codes + 1
        _, examples, codes = np.unique(combined, return_index=True, return_inverse=True)
    rows = np.column_stack([column.codes[examples] for column in columns]).tolist()
    parts: dict[str, list[str]] = {}
    names = []
    for row in rows:
        own = [c.names[code] for c, code in zip(columns, row, strict=True) if code >= 0]
        name = " ".join(own) if len(own) == len(columns) else None
        if name is not None and parts.setdefault(name, own) != own:
            raise InputError(f"two different sets of labels join as {listing([name])}")
        names.append(name)
    places: dict[str | None, int] = {name: place for place, name in enumerate(parts)}
    return Labels(np.array([places.get(name, -1) for name in names])[codes], list(parts)), parts
