"""A caller's lists, series and frames as arrays."""

from contextlib import suppress
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from hailodds.core.arrays import Floats, Labels
from hailodds.core.errors import InputError, Problem
from hailodds.verification.cases import Forecast


def is_list(raw: Any) -> bool:
    """Whether `raw` is a list, or an array such as numpy, pandas, polars and xarray have."""
    return isinstance(raw, list | tuple | range) or bool(getattr(raw, "shape", ()))


def as_list(raw: Any, field: str) -> Any:
    if not is_list(raw):
        raise InputError("is required, as a list with one entry per case", field)
    if isinstance(raw, np.ma.MaskedArray):
        return raw.tolist()  # masked entries become None
    return raw if isinstance(raw, list | tuple) else np.asarray(raw)


def length_of(raw: Any, field: str) -> int:
    if isinstance(raw, Forecast):
        return len(next(iter(raw.arrays().values())))
    if not is_list(raw):
        raise InputError("is required, as a list with one entry per case", field)
    return len(raw.codes if isinstance(raw, Labels) else raw)


def check_length(raw: Any, field: str, size: int, other: str) -> None:
    if (length := length_of(raw, field)) != size:
        message = f"has {length:,} entries but {other} has {size:,}, so this row has no partner"
        raise InputError([Problem(message, field, min(length, size))])


def width_of(raw: Any, field: str) -> int | None:
    """The length of the first row; None if the entries are not rows."""
    items = as_list(raw, field)
    if isinstance(items, np.ndarray) and items.dtype != object:
        return items.shape[1] if items.ndim > 1 else None
    return next((len(row) for row in items if is_list(row)), None)


def to_floats(
    raw: Any, field: str, width: int | None, refused: tuple[type, ...], per: str
) -> Floats:
    """numpy would read "12" and true as numbers, so the `refused` types are looked for first."""
    items = as_list(raw, field)
    shape = (len(items),) if width is None else (len(items), width)
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(items, np.ndarray):
            kinds = set(map(type, items.flat)) if items.dtype == object else set()
            clean = items.dtype.kind in "biufO" and kinds.isdisjoint(refused)
        else:
            if width is not None:
                items = [[None] * width if row is None else row for row in items]
            cells = items if width is None else chain.from_iterable(items)
            clean = set(map(type, cells)).isdisjoint(refused)
        if clean and (values := np.asarray(items, dtype=np.float64)).shape == shape:
            return values

    def fits(item: Any, width: int | None) -> bool:
        if width is None:
            return item is None or (isinstance(item, Real) and not isinstance(item, refused))
        return is_list(item) and len(item) == width and all(fits(cell, None) for cell in item)

    expected = "a number" if width is None else f"a row of {width} numbers, one per {per}"
    error = InputError(
        Problem(f"expected {expected}", field, row)
        for row, item in enumerate(items)
        if not fits(item, width)
    )
    raise error if error.problems else InputError(f"each entry must be {expected}", field)
