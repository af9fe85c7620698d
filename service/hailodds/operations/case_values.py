"""Checking and converting the values of one field of the cases."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import msgspec
import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.earth import DEGREES
from hailodds.core.errors import InputError, Problem, listing, quote, refuse_rows, shorten
from hailodds.core.times import TIME_ADVICE, utc_time
from hailodds.operations.json_body import NOT_FINITE
from hailodds.operations.schemas import CaseId
from hailodds.verification.labels import loose_spelling


def check_degrees(degrees: Floats, field: str) -> Floats:
    least, most = DEGREES[field]
    refuse_rows(
        (degrees < least) | (degrees > most),
        field,
        lambda row: f"{degrees[row]:g} is impossible; it must be from {least} to {most} degrees",
    )
    return degrees


def with_nulls(numbers: Floats) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def category_indices(column: Sequence[Any], categories: list[str], field: str) -> Floats:
    """Each name's index among the categories, in any letter case, and 1.0 for 1."""
    loose = {loose_spelling(name): index for index, name in enumerate(categories)}
    names = [None if _is_missing(value) else str(value).strip() for value in column]
    indices = {
        name: categories.index(name) if name in categories else loose.get(loose_spelling(name), -1)
        for name in set(filter(None, names))
    }
    found = [indices[name] if name else np.nan for name in names]
    refuse_rows(
        np.array(found) == -1,
        field,
        lambda row: f"{quote(names[row])} is not one of {listing(categories)}",
    )
    return np.array(found, dtype=np.float64)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def checked_numbers(column: list[Any] | Floats, field: str) -> Floats:
    if isinstance(column, np.ndarray):
        return column

    def is_number(kind: type) -> bool:
        return kind is not bool and issubclass(kind, int | float | np.integer | np.floating | None)

    if not all(map(is_number, set(map(type, column)))):
        others = np.array([not is_number(type(value)) for value in column])
        refuse_rows(others, field, lambda row: f"{shorten(repr(column[row]))} is not a number")
    try:
        numbers = np.array(column, dtype=np.float64)
    except OverflowError:  # an integer that no float holds
        numbers = np.array([np.inf if abs(value or 0) > 1e300 else 0 for value in column])
    refuse_rows(np.isinf(numbers), field, lambda _: NOT_FINITE)
    return numbers


def checked_ids(column: list[Any]) -> list[CaseId]:
    if set(map(type, column)) <= {str, int, type(None)}:
        return column
    ids = [None if _is_missing(value) else _plain(value) for value in column]
    unfit = np.array([type(name) not in (str, int, type(None)) for name in ids])
    refuse_rows(unfit, "id", lambda _: "must be text or a whole number")
    return ids


def _plain(value: Any) -> Any:
    """Dates and UUIDs become text, as they do in JSON."""
    with suppress(TypeError):
        return msgspec.to_builtins(value.item() if isinstance(value, np.generic) else value)
    return value


def checked_time(value: Any, index: int) -> datetime | None:
    if _is_missing(value) or str(value) == "NaT":
        return None
    if isinstance(value, str | date | np.datetime64) and (time := utc_time(str(value))):
        return time
    raise InputError([Problem(f"{quote(value)} {TIME_ADVICE}", "time", index)])
