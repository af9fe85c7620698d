"""A table, read and checked for training."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO, TypeVar, cast

import numpy as np

from hailodds.core.arrays import (
    classify,
    interval_names,
)
from hailodds.core.errors import InputError, listing, quote
from hailodds.core.limits import local_limits
from hailodds.core.options import suggestion
from hailodds.forecasting.manifest import ESCAPED_IN_JSON
from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.reading import read_table
from hailodds_training import sars
from hailodds_training.dataset.cases import Dataset
from hailodds_training.dataset.labels import read_classes, sorted_labels
from hailodds_training.dataset.numbers import read_numbers, read_sizes_mm
from hailodds_training.dataset.predictors import is_among, numeric_columns
from hailodds_training.options import Preparation, TableOptions

_Options = TypeVar("_Options", bound=TableOptions)


def load(table: str, options: _Options) -> tuple[Dataset, _Options]:
    """Read a file or, for the word sars, the built-in cases, whose defaults join the options."""
    source = sars.TABLE if table == sars.NAME else Path(table)
    options = sars.with_defaults(options) if table == sars.NAME else options
    with source.open("rb") as stream:
        return read_dataset(stream, options), options


def read_dataset(stream: IO[bytes], options: TableOptions) -> Dataset:
    if options.target is None:
        raise InputError("is required: name the column to predict", "--target")
    reserved = [options.target, *(options.group or [])]
    wanted = [*reserved, *(options.predictors or [])]
    table = read_table(cast(BinaryIO, stream), wanted, local_limits())
    table.columns(reserved)
    notes: list[str] = []
    names = options.predictors or numeric_columns(table, reserved, notes)
    if not names:
        raise InputError("the table has no other column of numbers to predict from")
    if unfit := [name for name in names if is_among(name, [options.target, "id"])]:
        raise InputError(f"{listing(unfit)} cannot be a predictor", "--predictors")
    if unfit := list(filter(ESCAPED_IN_JSON.search, names)):
        raise InputError(
            f"rename {listing(unfit)}: a predictor's name cannot have a quotation mark, "
            "backslash or line break"
        )
    given = options.units or {}
    known = [*names, options.target] if options.edges else names
    if unknown := next((name for name in given if name not in known), None):
        raise InputError(f"{quote(unknown)} is not in use; {suggestion(unknown, known)}", "--units")
    # A sounding's predictor is kept in the unit that soundings give it in.
    units = {name: given[name] for name in names if name in given}
    units |= {name: PREDICTORS[name].unit for name in units if name in PREDICTORS}

    values = np.column_stack([read_numbers(table, n, units.get(n), options, notes) for n in names])
    sizes_mm = None
    if options.edges:
        sizes_mm = read_sizes_mm(table, options.target, options, notes)
        classes = options.classes or interval_names(options.edges)
        labels = np.where(np.isnan(sizes_mm), -1, classify(sizes_mm, options.edges))
    else:
        labels, classes = read_classes(table, options.target, options)
    if len(classes) < 2:
        raise InputError("must have at least two classes", options.target)
    if isinstance(options, Preparation):
        notes += _advice(names, classes, options)
    groups = sorted_labels(table.labels(options.group)).codes if options.group else None
    return Dataset(names, units, classes, values, labels, sizes_mm, groups, tuple(notes))


def _advice(names: list[str], classes: list[str], options: Preparation) -> Iterator[str]:
    """What a model of this table would lack, for want of a flag."""
    if options.ordered and len(classes) > 2 and not (options.classes or options.edges):
        yield f"RPS takes the order to be {listing(classes)}; see --classes and --no-ordered"
    if set(names) <= PREDICTORS.keys() and (bare := set(names).difference(options.units or ())):
        yield f"to forecast from soundings, state the --units of {listing(sorted(bare))}"
