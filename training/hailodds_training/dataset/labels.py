"""Columns of labels: classes and groups."""

import numpy as np

from hailodds.core.arrays import (
    Labels,
)
from hailodds.core.errors import InputError, listing, quote, refuse_rows
from hailodds.core.limits import local_limits
from hailodds.tables.table import Table
from hailodds.verification.columns import as_number, loose_spelling
from hailodds_training.options import TableOptions


def sorted_labels(labels: Labels) -> Labels:
    """Number the labels in sorted order, merging those that differ only as 1.0 and 1, A and a."""
    spellings = list(map(loose_spelling, labels.names))
    shown = {
        spelling: spelling if as_number(name) is not None else name
        for name, spelling in sorted(zip(labels.names, spellings, strict=True))
    }
    order = sorted(shown, key=lambda each: (as_number(each) is None, as_number(each) or 0, each))
    ranks = {spelling: rank for rank, spelling in enumerate(order)}
    recoded = np.array([*(ranks[spelling] for spelling in spellings), -1])
    return Labels(recoded[labels.codes], [shown[spelling] for spelling in order])


def read_classes(table: Table, target: str, options: TableOptions) -> Labels:
    codes, seen = sorted_labels(table.labels([target]))
    names = options.classes or [n for n in seen if as_number(n) not in (options.missing or [])]
    if len(names) > local_limits().max_classes:
        raise InputError(f"has {len(names):,} labels; if they are sizes, give --edges", target)
    places = {loose_spelling(name): place for place, name in enumerate(names)}
    places |= {loose_spelling(str(number)): -1 for number in options.missing or []}
    unnamed = len(names)
    labels = np.array([*(places.get(loose_spelling(name), unnamed) for name in seen), -1])[codes]
    with table.located():
        refuse_rows(
            labels == unnamed,
            target,
            lambda row: f"{quote(seen[codes[row]])} is not one of --classes, {listing(names)}",
        )
    return Labels(labels, names)
