"""The priors that a user gives a bundle: its default, and others by name."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, quote, refuse_rows
from hailodds.core.options import Name, explained
from hailodds.forecasting.manifest import RESERVED_PRIORS, NamedPriors
from hailodds.forecasting.priors import checked_shares
from hailodds.tables.table import as_text
from hailodds_training.dataset import Dataset, open_table
from hailodds_training.options import BundleOptions

_BY_NAME = TypeAdapter(dict[Name, dict[Name, float]])
GIVEN = "given at training"


def default_priors(data: Dataset, options: BundleOptions) -> Floats:
    if isinstance(options.priors, dict):
        return checked(options.priors, data, "priors")
    return data.frequencies


def checked(shares: Mapping[str, float], data: Dataset, field: str) -> Floats:
    try:
        in_order = checked_shares(shares, data.classes, exclusive=data.task == "classes")
    except InputError as error:
        raise InputError(error.problems[0].message, field) from None
    return np.array(list(in_order.values()))


def named_priors(data: Dataset, options: BundleOptions) -> dict[str, NamedPriors]:
    """From a table or, in Python, a mapping of names to shares."""
    if (given := options.named_priors) is None:
        return {}
    named: dict[str, NamedPriors] = {}
    try:
        for name, shares, source in _entries(given, data.classes):
            if name in (*RESERVED_PRIORS, *named) or {",", ":"} & set(name):
                rule = "differ from training, local and the others, and have no comma or colon"
                raise InputError(f"the name {quote(name)} must {rule}")
            in_order = zip(data.classes, checked(shares, data, quote(name)).tolist(), strict=True)
            named[name] = NamedPriors(shares=dict(in_order), source=source or GIVEN)
    except InputError as error:
        raise InputError(str(error), "--named-priors") from None
    return named


def _entries(given: Any, classes: list[str]) -> Iterator[tuple[str, dict[str, float], str | None]]:
    if isinstance(given, Mapping):
        with explained():
            mapping = _BY_NAME.validate_python(given)
        yield from ((name, shares, None) for name, shares in mapping.items())
        return
    table = open_table(given, ["name", *classes])
    names = [(name or "").strip() for name in as_text(table.columns(["name"])[0])]
    with table.located():
        refuse_rows(np.array([not name for name in names]), "name", lambda _: "is missing")
    has_sources = table.has("source")
    sources = as_text(table.columns(["source"])[0]) if has_sources else [None] * len(table)
    for name, row, source in zip(names, table.numbers(classes).tolist(), sources, strict=True):
        yield name, dict(zip(classes, row, strict=True)), source and source.strip()
