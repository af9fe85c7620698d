"""Columns of labels: classes, categories and groups."""

from collections.abc import Iterator

import numpy as np

from hailodds.core.arrays import (
    Integers,
    Labels,
)
from hailodds.core.errors import InputError, listing, quote, refuse_rows
from hailodds.core.limits import local_limits
from hailodds.tables.table import Table, plain_heading
from hailodds.verification.labels import as_number, loose_spelling
from hailodds_training.options import TableOptions

_YES_NO = {"0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1}
_MOST_CATEGORIES = 200
_RARE = 3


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


def _recoded(
    table: Table, column: str, places: dict[str, int], missing: list[float] | None, allowed: str
) -> Integers:
    """Each cell's entry in `places`, however it is spelled; −1 where it is missing."""
    codes, seen = table.labels([column])
    known = {loose_spelling(name): place for name, place in places.items()}
    known |= {loose_spelling(str(number)): -1 for number in missing or []}
    unknown = -2
    recoded = np.array([*(known.get(loose_spelling(name), unknown) for name in seen), -1])[codes]
    with table.located():
        refuse_rows(
            recoded == unknown, column, lambda row: f"{quote(seen[codes[row]])} is not {allowed}"
        )
    return recoded


def _named(
    table: Table, column: str, names: list[str], options: TableOptions, whose: str
) -> Labels:
    places = {name: place for place, name in enumerate(names)}
    allowed = f"one of {whose}, {listing(names)}"
    return Labels(_recoded(table, column, places, options.missing, allowed), names)


def _distinct(table: Table, column: str, options: TableOptions) -> list[str]:
    seen = sorted_labels(table.labels([column])).names
    return [name for name in seen if as_number(name) not in (options.missing or [])]


def read_classes(table: Table, target: str, options: TableOptions) -> Labels:
    names = options.classes or _distinct(table, target, options)
    if len(names) > local_limits().max_classes:
        raise InputError(f"has {len(names):,} labels; if they are sizes, give --edges", target)
    return _named(table, target, names, options, "--classes")


def read_presence(table: Table, targets: list[str], options: TableOptions) -> Integers:
    """A column for each label: 1 where it occurred, and 0 where it did not."""
    local_limits().check("max_classes", len(targets), "labels")
    allowed = "0 or 1, false or true, no or yes"
    return np.column_stack([_recoded(table, t, _YES_NO, options.missing, allowed) for t in targets])


def read_categories(
    table: Table, column: str, names: list[str] | None, options: TableOptions
) -> Labels:
    names = names or _distinct(table, column, options)
    if len(names) > _MOST_CATEGORIES:
        message = f"has {len(names):,} categories, and the most is {_MOST_CATEGORIES}; merge some"
        raise InputError(message, column)
    return _named(table, column, names, options, "the bundle's categories")


def rare_categories(column: str, found: Labels) -> Iterator[str]:
    """A typing slip makes a category of its own."""
    counts = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
    if rare := [quote(name) for name, n in zip(found.names, counts, strict=True) if n < _RARE]:
        yield f"{column} has categories with fewer than {_RARE} cases: {listing(rare)}"


def check_class_names(classes: list[str]) -> None:
    """A class's probability goes in the column p_<class>, which must be its own."""
    headings = [plain_heading(f"p_{name}") for name in classes]
    if alike := [n for n, h in zip(classes, headings, strict=True) if headings.count(h) > 1]:
        raise InputError(f"{listing(alike)} would head the same column; rename one", "--classes")
