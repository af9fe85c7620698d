"""Cutting values into events or classes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hailodds.core.arrays import Flags, Floats, Integers, classify, exceeds

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions

Operator = Literal[">=", ">", "<", "<="]
BINARY_CLASSES = ["non_event", "event"]

# What is not < a threshold is >= it.
_ABOVE: dict[Operator, Literal[">=", ">"]] = {">=": ">=", ">": ">", "<": ">=", "<=": ">"}
_SIGNS = {">=": "≥", ">": ">", "<": "<", "<=": "≤"}


def meets(values: Floats, threshold: float, operator: Operator) -> Flags:
    """Whether each value makes the event. A missing one does not."""
    above = exceeds(values, threshold, _ABOVE[operator])
    return above if operator == _ABOVE[operator] else ~(above | np.isnan(values))


def class_of(values: Floats, edges: Sequence[float], operator: Operator) -> Integers:
    return classify(values, edges, _ABOVE[operator])


def cut(values: Floats, options: "VerifyOptions") -> dict[str, Any]:
    """The `labels` of the values or, for several thresholds, their `outcomes`; −1 if missing."""
    missing = np.isnan(values)
    if options.edges:
        return {"labels": np.where(missing, -1, class_of(values, options.edges, options.operator))}
    if not options.thresholds:
        return {}
    events = np.array([meets(values, t, options.operator) for t in options.thresholds], np.int8)
    events[:, missing] = -1
    return {"outcomes": events.T} if len(events) > 1 else {"labels": events[0].astype(np.intp)}


def event_names(options: "VerifyOptions") -> list[str]:
    if len(options.thresholds) > 1:
        return [f"{options.operator}{threshold:.15g}" for threshold in options.thresholds]
    return BINARY_CLASSES


def in_words(options: "VerifyOptions", unit: str | None) -> str | None:
    numbers = ", ".join(f"{value:.15g}" for value in options.edges or options.thresholds)
    if not numbers:
        return None
    numbers += f" {unit}" if unit else ""
    if options.edges:
        return f"classes start at values {_SIGNS[_ABOVE[options.operator]]} {numbers}"
    return f"value {_SIGNS[options.operator]} {numbers}"
