"""Array types, and the comparisons that must forgive floating-point noise."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Operator = Literal[">=", ">"]


class Labels(NamedTuple):
    """A column of text as its distinct names and each row's index into them; −1 is missing."""

    codes: Integers
    names: list[str]

    @classmethod
    def merging(cls, codes: Integers, names: Sequence[str | None]) -> "Labels":
        """From codes into names that may repeat, or be empty for missing."""
        distinct = {name: code for code, name in enumerate(dict.fromkeys(filter(None, names)))}
        recoded = np.array([*(distinct.get(name or "", -1) for name in names), -1])
        return cls(recoded[codes], list(distinct))


def exceeds(values: NDArray[Any], threshold: float, operator: Operator = ">=") -> Flags:
    """Compare with a threshold, so that 1.5 × 25.4 equals 38.1 and float32(0.2) equals 0.2."""
    with np.errstate(over="ignore"):
        single_precision = float(np.float32(threshold))
    slack = 1e-12 * abs(threshold)
    equal = values == single_precision
    result: Flags = (
        (values >= threshold - slack) | equal
        if operator == ">="
        else (values > threshold + slack) & ~equal
    )
    return result


def classify(values: Floats, edges: Sequence[float], operator: Operator = ">=") -> Integers:
    """Give each value's class: the number of edges that it exceeds."""
    classes = np.zeros(len(values), dtype=np.intp)
    for edge in edges:
        classes += exceeds(values, edge, operator)
    return classes


def rounding_allowance(classes: int) -> float:
    """How far from 1 the sum of probabilities may lie, if each was rounded to two decimals."""
    return min(0.005 * classes, 0.05) + 1e-6


def without_sentinels(values: Floats, sentinels: Sequence[float] | None) -> Floats:
    """Put NaN wherever a value is one of the numbers that stand for missing."""
    for sentinel in sentinels or ():
        with np.errstate(over="ignore"):
            values = np.where(np.isclose(values, sentinel, rtol=1e-7, atol=0), np.nan, values)
    return values


def interval_names(edges: Sequence[float]) -> list[str]:
    """Name the classes that `edges` make, for a caller who did not."""
    inner = [f"{edges[i]:g}_to_{edges[i + 1]:g}" for i in range(len(edges) - 1)]
    return [f"below_{edges[0]:g}", *inner, f"above_{edges[-1]:g}"]


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if np.isfinite(number) else None


def loose_spelling(label: str) -> str:
    """A label without the differences that keep its meaning: case, spacing, and 1.0 for 1."""
    number = as_number(label)
    return " ".join(label.casefold().split()) if number is None else f"{number + 0:.15g}"
