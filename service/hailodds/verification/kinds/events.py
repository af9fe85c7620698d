"""The classes and events that kinds share."""

from typing import TYPE_CHECKING

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.classes import ExclusiveClasses
from hailodds.verification.measures.event import ClassEvent

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


def check_cut(options: "VerifyOptions") -> None:
    """For kinds that forecast values, which have classes only if they are cut."""
    if options.classes and not options.edges:
        raise ValueError(f"classes needs edges for kind {options.kind}")
    for name in ("cost_loss", "cutoff", "bins"):
        if getattr(options, name) is not None and not options.cuts_values:
            raise ValueError(f"{name} needs edges or a threshold for kind {options.kind}")


def with_classes(
    options: "VerifyOptions", classes: list[str], *others: Measure, one_event: bool = False
) -> list[Measure]:
    """The measures of the whole forecast's classes, then the `others`, then the events."""
    if len(options.thresholds) > 1:
        return [*others, *overlapping_events(options, classes)]
    if one_event or options.thresholds:
        whole = ExclusiveClasses(classes, options.ordered, by_cutoff=True)
        return [whole, *others, ClassEvent(classes[1], 1, classes, options, by_cutoff=True)]
    events = [ClassEvent(name, at, classes, options) for at, name in enumerate(classes)]
    return [ExclusiveClasses(classes, options.ordered), *others, *events] if classes else [*others]


def overlapping_events(options: "VerifyOptions", names: list[str]) -> list[Measure]:
    return [ClassEvent(name, at, None, options, by_cutoff=True) for at, name in enumerate(names)]


def both_outcomes(probabilities: Floats) -> Floats:
    """One event's column as two classes. Those of several events stay as they are."""
    is_one = probabilities.shape[1] == 1
    return np.hstack([1 - probabilities, probabilities]) if is_one else probabilities
