"""Verifying a table whose columns the options name."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.core.units import is_percent
from hailodds.operations.verify import FindModel, with_model_classes
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.reading import read_table
from hailodds.tables.table import Table, plain_heading
from hailodds.verification.cases import Forecast
from hailodds.verification.columns import (
    ColumnReader,
    as_number,
    check_column_order,
    loose_spelling,
)
from hailodds.verification.kinds import ROW_KINDS, SIZE_COLUMNS, Data
from hailodds.verification.report import build_report
from hailodds.verification.results import Report


def verify_table(
    stream: BinaryIO, options: TableVerifyOptions, find_model: FindModel, limits: Limits
) -> Report:
    options = with_model_classes(options, find_model)
    if options.kind == "table":
        return build_report(_counts(stream, options, limits), options, limits)
    forecasts = options.forecasts
    if forecasts is None and options.kind == "prediction":
        forecasts = [f"p_{name}" for name in options.classes or ()]
    if forecasts is None or options.observations is None:
        absent = "forecasts" if forecasts is None else "observations"
        raise InputError("is required with a table, to name its column", absent)
    table = read_table(stream, [*forecasts, *options.observations], limits)
    options = _with_classes_from_headings(table, forecasts, options)
    data = Data(
        forecasts=_forecast(table, forecasts, "forecasts", options),
        observations=_observations(table, options.observations or [], options),
        weights=table.numbers([options.weights])[:, 0] if options.weights else None,
        reference=_reference(table, options.reference, options) if options.reference else None,
        by=table.labels(options.by) if options.by else None,
        blocks=table.labels(options.blocks) if options.blocks else None,
    )
    table = _only_places(table)
    with table.located():
        return build_report(data, options, limits)


def _only_places(table: Table) -> Table:
    """Enough to locate a row. As text, the cells can take more memory than all the scoring."""
    kept = [plain_heading(heading) == "id" for heading in table.headings]
    column = kept.index(True) if any(kept) else 0
    return replace(table, frame=table.frame[:, [column]], headings=[table.headings[column]])


def _with_classes_from_headings(
    table: Table, forecasts: list[str], options: TableVerifyOptions
) -> TableVerifyOptions:
    """Columns such as p_rain and p_snow name their own classes."""
    if options.classes or options.edges:
        return options
    if options.kind == "multilabel":
        return options.model_copy(update={"classes": options.observations})
    names = [heading.removeprefix("p_") for heading in forecasts]
    if options.kind == "multiclass" and len(set(names)) == len(names) > 1:
        labels = table.labels(options.observations or [])
        observed = ColumnReader(options).labels(labels, "observations").names
        if set(map(loose_spelling, observed)) <= set(map(loose_spelling, names)):
            return options.model_copy(update={"classes": names})
    return options


def _single(names: list[str], field: str, options: TableVerifyOptions) -> list[str]:
    if len(names) > 1:
        raise InputError(f"must name one column for kind {options.kind}", field)
    return names


def _forecast(table: Table, names: list[str], field: str, options: TableVerifyOptions) -> Any:
    if options.kind == "categorical" and not options.edges:
        return table.labels(_single(names, field, options))
    percent = names if is_percent(options.unit_of(field)) else []
    if options.kind not in ROW_KINDS:
        return table.numbers(_single(names, field, options), percent=percent, booleans=True)[:, 0]
    count = len(options.classes or ()) or (len(options.edges) + 1 if options.edges else len(names))
    if len(names) != count:
        raise InputError(f"names {len(names)} columns for {count} classes", field)
    check_column_order(names, options.classes or [], field)
    probabilities = table.numbers(names, percent=percent, booleans=True)
    if options.kind != "prediction" or field == "reference":
        return (
            Forecast(probabilities=probabilities) if options.kind == "prediction" else probabilities
        )
    sizes: dict[str, Any] = {
        part: table.numbers([name])[:, 0] for part, name in SIZE_COLUMNS.items() if table.has(name)
    }
    return Forecast(probabilities=probabilities, **sizes)


def _observations(table: Table, names: list[str], options: TableVerifyOptions) -> Any:
    field = "observations"
    if options.kind == "multilabel":
        check_column_order(names, options.classes or [], field)
        reader = ColumnReader(options)
        with table.located():
            codes = np.column_stack(
                [reader.outcomes(table.labels([name]), field) for name in names]
            )
        return np.where(codes < 0, np.nan, codes)
    if options.observes_values:
        percent = names if is_percent(options.unit_of(field)) else []
        return table.numbers(_single(names, field, options), percent=percent)[:, 0]
    return table.labels(_single(names, field, options))


def _reference(table: Table, names: list[str], options: TableVerifyOptions) -> Any:
    """Columns where the table has them, and otherwise the numbers or label of a fixed forecast."""
    field = "reference"
    if not all(map(table.has, names)):
        numbers = [as_number(name) for name in names]
        if options.kind == "categorical" and not options.edges:
            return _single(names, field, options)[0]
        if None not in numbers:
            return (
                numbers if options.kind in ROW_KINDS else as_number(*_single(names, field, options))
            )
    return _forecast(table, names, field, options)


def _counts(stream: BinaryIO, options: TableVerifyOptions, limits: Limits) -> Data:
    """A column for each forecast class. A further column may label the observed rows."""
    for name in ("forecasts", "observations", "weights", "reference", "by", "blocks"):
        if getattr(options, name) is not None:
            raise InputError("does not apply to kind table, whose classes name the columns", name)
    if options.classes is None:
        raise InputError("is required, to name the columns of counts", "classes")
    table = read_table(stream, options.classes, limits)
    counts = table.numbers(options.classes)
    counted = {column.name for column in table.columns(options.classes)}
    others = [column for column in table.frame if column.name not in counted]
    order = [table.frame.columns.index(column.name) for column in table.columns(options.classes)]
    if not others:
        # Unlabelled rows follow the file's own order of columns.
        return Data(
            counts=counts[np.argsort(np.argsort(order))] if len(counts) == len(order) else counts
        )
    classes = list(map(loose_spelling, options.classes))
    for column in others:
        labels = [loose_spelling(str(label)) for label in column.head(len(classes) + 1)]
        if sorted(labels) == sorted(classes):
            return Data(counts=counts[[labels.index(name) for name in classes]])
    raise InputError(f"no column labels the rows with exactly {listing(options.classes)}")
