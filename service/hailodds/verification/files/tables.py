"""Tables that have a whole case in each row, or the counts of a contingency table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hailodds.arrays import Floats, Labels, loose_spelling
from hailodds.errors import InputError, listing
from hailodds.io.read import joined
from hailodds.io.rows import expand
from hailodds.io.table import Table, plain_heading
from hailodds.io.table_times import day_columns
from hailodds.limits import Limits
from hailodds.verification.engine import accumulate
from hailodds.verification.files.columns import (
    DAY_HEADINGS,
    as_data,
    day_column,
    find_columns,
    has,
    named_columns,
    read_cells,
    shape_of,
    with_classes_from_headings,
)
from hailodds.verification.files.sources import Chunk, Input, Task
from hailodds.verification.inputs import Data
from hailodds.verification.schemas import COLUMN_OPTIONS, TableVerifyOptions


def wide_tasks(
    inputs: Sequence[Input], options: TableVerifyOptions, limits: Limits
) -> Iterator[Task]:
    all_labels, order = None, []
    if len(inputs) > 1:  # what the data settle must be settled once, for all the files
        with inputs[0].named():
            first = _read(inputs[0], options, limits)
            options = with_classes_from_headings(first, options)
        order = first.headings
        if shape_of("forecasts", options) == "label" and not options.classes:
            all_labels = sorted(
                {name for each in inputs for name in _labels(each, options, limits)}
            )
    return (partial(_score, each, options, limits, all_labels, order) for each in inputs)


def _score(
    source: Input,
    options: TableVerifyOptions,
    limits: Limits,
    all_labels: list[str] | None,
    order: list[str],
) -> Chunk:
    """A pattern takes this file's columns in `order`, that of the first file."""
    places = {plain_heading(heading): place for place, heading in enumerate(order)}
    with source.named():
        table = _read(source, options, limits)
        if not source.one_of_many:
            options = with_classes_from_headings(table, options)
        headings = sorted(table.headings, key=lambda h: places.get(plain_heading(h), len(places)))
        days = day_column(table, options, is_whole=not source.one_of_many)
        columns = [*find_columns(headings, options), *days]
        cells, notes = read_cells(table, source.with_units(columns), options)
        table = _only(table, ["id"])  # as text, the cells can take more memory than the scoring
        data = as_data(cells, options, all_labels)
        del cells
        with table.located():
            statistics = accumulate(data, options, limits)
    return Chunk(statistics, [source.about(note) for note in (*table.notes, *notes)])


def _read(source: Input, options: TableVerifyOptions, limits: Limits) -> Table:
    batches = source.batches(named_columns(options), options, limits)
    first = next(batches)
    columns = find_columns(first.headings, options)
    first.columns([column.name for column in columns])
    if source.is_dataset and shape_of("forecasts", options) == "row" and options.forecasts:
        _refuse_one_variable(first, options.forecasts)
    names = ["id", *(column.name for column in columns), *day_columns(first), *DAY_HEADINGS]
    return joined([_only(first, names), *(_only(batch, names) for batch in batches)])


def _refuse_one_variable(table: Table, forecasts: list[str]) -> None:
    """Its members or levels would pass for cases."""
    if len(expand(forecasts, table.headings)) == 1:
        raise InputError(
            "is required, to name the dimension of members, levels or classes among "
            + listing(table.headings),
            "across",
        )


def _only(table: Table, names: list[str]) -> Table:
    kept = [place for place, heading in enumerate(table.headings) if has(names, heading)] or [0]
    return replace(table, frame=table.frame[:, kept], headings=[table.headings[at] for at in kept])


def _labels(source: Input, options: TableVerifyOptions, limits: Limits) -> Iterator[str]:
    with source.named():
        table = _read(source, options, limits)
        cells, _ = read_cells(table, find_columns(table.headings, options), options)
    for column, values in cells.items():
        if isinstance(values, Labels) and column.field in ("forecasts", "observations"):
            yield from values.names


def score_counts(source: Input, options: TableVerifyOptions, limits: Limits) -> Chunk:
    with source.named():
        counts, table = _counts(source, options, limits)
        statistics = accumulate(Data(counts=counts), options, limits)
    return Chunk(statistics, list(map(source.about, table.notes)))


def _counts(source: Input, options: TableVerifyOptions, limits: Limits) -> tuple[Floats, Table]:
    """A column for each forecast class. A further column may label the observed rows."""
    for name in COLUMN_OPTIONS:
        if getattr(options, name) is not None:
            raise InputError(
                f"does not apply to kind {options.kind}, whose classes name the columns", name
            )
    if options.classes is None:
        raise InputError("is required, to name the columns of counts", "classes")
    table = source.table(options.classes, options, limits)
    counts = table.numbers(options.classes)
    counted = {column.name for column in table.columns(options.classes)}
    others = [column for column in table.frame if column.name not in counted]
    order = [table.frame.columns.index(column.name) for column in table.columns(options.classes)]
    if not others:
        # Unlabelled rows follow the file's own order of columns.
        return counts[np.argsort(np.argsort(order))] if len(counts) == len(order) else counts, table
    classes = list(map(loose_spelling, options.classes))
    for column in others:
        labels = [loose_spelling(str(label)) for label in column.head(len(classes) + 1)]
        if sorted(labels) == sorted(classes):
            return counts[[labels.index(name) for name in classes]], table
    raise InputError(f"no column labels the rows with exactly {listing(options.classes)}")
