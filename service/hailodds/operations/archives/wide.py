"""Tables that have a whole case in each row. Each file is one chunk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from hailodds.core.arrays import Labels
from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.operations.archives.chunks import Chunk, Task
from hailodds.operations.archives.columns import (
    as_data,
    find_columns,
    has,
    named_columns,
    read_cells,
    shape_of,
    with_classes_from_headings,
)
from hailodds.operations.archives.inputs import Input
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.header import expand
from hailodds.tables.reading import joined
from hailodds.tables.table import Table, plain_heading
from hailodds.verification.statistics import accumulate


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
        cells, notes = read_cells(table, find_columns(headings, options), options)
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
    names = ["id", *(column.name for column in columns)]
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
