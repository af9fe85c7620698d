"""Which column plays which part, and those columns as the engine's data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hailodds.arrays import Floats, Labels, as_number, loose_spelling
from hailodds.errors import InputError, listing, quote
from hailodds.io.rows import expand
from hailodds.io.table import MISSING_TEXT, Table, plain_heading
from hailodds.io.table_times import day_columns, days_of
from hailodds.units import is_percent
from hailodds.verification.cases import Forecast, system_field
from hailodds.verification.inputs import ColumnReader, Data
from hailodds.verification.kinds import KINDS
from hailodds.verification.kinds.prediction import STABLE
from hailodds.verification.options import NO_BLOCKS
from hailodds.verification.pairing import ColumnOrder
from hailodds.verification.results import Sources
from hailodds.verification.schemas import COLUMN_OPTIONS, TableVerifyOptions

GROUPINGS = ("by", "blocks")
DAY_HEADINGS = ("date", "day")
_LONGEST_LEAD_DAYS = 16
_ROWS = ("row", "outcomes")


class Column(NamedTuple):
    field: str  # of `Data`
    name: str
    system: str | None = None
    part: str | None = None  # of a `Forecast`, for a column beside its probabilities
    place: str | None = None  # in a row, where a long table has them all in one column
    dated_by: tuple[str, ...] = ()  # for days: one column, or year, month and day
    unit: str | None = None  # that a variable states

    @property
    def role(self) -> str:
        """As the engine names it."""
        return self.field if self.system is None else system_field(self.system)


Cells = dict[Column, Floats | Labels]


def shape_of(field: str, options: TableVerifyOptions) -> str:
    takes = KINDS[options.kind].input_shape(options)
    shapes = {"forecasts": takes.forecasts, "reference": takes.forecasts, "weights": "number"}
    return (shapes | {"observations": takes.observations}).get(field, "label")


def is_long(options: TableVerifyOptions) -> bool:
    return bool(options.across or (options.systems and options.forecasts))


def named_columns(options: TableVerifyOptions) -> list[str]:
    """Every name in the options that may be a column's."""
    given = (getattr(options, option) or [] for option in COLUMN_OPTIONS)
    return [name for names in given for name in ([names] if isinstance(names, str) else names)]


def has(headings: Iterable[str], name: str) -> bool:
    return plain_heading(name) in map(plain_heading, headings)


def find_columns(headings: Sequence[str], options: TableVerifyOptions) -> list[Column]:
    observations = expand(options.observations or [], headings)
    reference = expand(options.reference or [], [h for h in headings if not has(observations, h)])
    named = {
        "observations": observations,
        "reference": reference if all(has(headings, name) for name in reference) else [],
        "weights": [options.weights] if options.weights else [],
        "by": options.by or [],
        "blocks": [] if options.blocks == [NO_BLOCKS] else options.blocks or [],
    }
    others = [Column(field, name) for field, names in named.items() for name in names]
    forecasts = _forecast_columns(headings, options, [column.name for column in others])
    if not options.across:
        for role, columns in _by_role([*forecasts, *others]).items():
            _check_width(role, columns, options)
    if options.forecasts:
        forecasts += [
            Column("forecasts", name, part=part)
            for part, name in KINDS[options.kind].extra_columns.items()
            if has(headings, name) and not has(options.forecasts, name)
        ]
    return [*forecasts, *others]


def day_column(table: Table, options: TableVerifyOptions, *, is_whole: bool = True) -> list[Column]:
    """The column of days, if the table has one and it is to serve as blocks."""
    if options.blocks:
        return []
    names = day_columns(table) or _numbered_days(table, options, is_whole=is_whole)
    return [Column("days", name, dated_by=tuple(names)) for name in names[-1:]]


def _numbered_days(table: Table, options: TableVerifyOptions, *, is_whole: bool) -> list[str]:
    """Days in no calendar that we read, such as 950523, or counted past any lead.

    One file of several may hold any part of a count, and all must be judged alike.
    """
    scored = [*(options.forecasts or ()), *(options.systems or ()), *(options.observations or ())]
    plain = list(map(plain_heading, table.headings))
    for name in DAY_HEADINGS:
        if plain.count(name) == 1 and not has(scored, name):
            cells = table.labels([name]).names
            is_count = is_whole and any((as_number(c) or 0) > _LONGEST_LEAD_DAYS for c in cells)
            if is_count or any(re.match(r"\d{5}", cell) for cell in cells):
                return [name]
    return []


def _forecast_columns(
    headings: Sequence[str], options: TableVerifyOptions, taken: list[str]
) -> list[Column]:
    """A pattern leaves out the columns that have another use."""
    used = [*taken, *(options.on or [])]
    free = [heading for heading in headings if not has(used, heading)]
    if options.forecasts:
        return [Column("forecasts", name) for name in expand(options.forecasts, free)]
    if shape_of("forecasts", options) not in _ROWS or options.across:
        return [Column("forecasts", name, name) for name in expand(options.systems or [], free)]
    return [
        Column("forecasts", name, pattern.replace("*", "").strip("_.- ") or pattern)
        for pattern in options.systems or []
        for name in expand([pattern], free)
    ]


def _by_role(columns: Iterable[Column]) -> dict[str, list[Column]]:
    roles: dict[str, list[Column]] = {}
    for column in columns:
        roles.setdefault(column.role, []).append(column)
    return roles


def _check_width(role: str, columns: list[Column], options: TableVerifyOptions) -> None:
    if (field := columns[0].field) in GROUPINGS:
        return
    names = [column.name for column in columns]
    if shape_of(field, options) not in _ROWS:
        if len(names) > 1:
            raise InputError(f"must name one column for kind {options.kind}", role)
        return
    width = KINDS[options.kind].input_shape(options).width
    if width and len(names) != width:
        what = "classes" if KINDS[options.kind].has_row_of_classes else "values in a row"
        raise InputError(f"names {len(names)} columns for {width} {what}", role)


def with_classes_from_headings(
    table: Table, options: TableVerifyOptions, headings: Sequence[str] = ()
) -> TableVerifyOptions:
    """Columns such as p_rain and p_snow name their own classes. `table` has the observations."""
    if options.classes or options.edges or not KINDS[options.kind].has_row_of_classes:
        return options
    observations = expand(options.observations or [], table.headings)
    if shape_of("observations", options) == "outcomes":
        return options.model_copy(update={"classes": observations})
    names = [
        name.removeprefix("p_")
        for name in expand(options.forecasts or [], headings or table.headings)
    ]
    if len(set(names)) == len(names) > 1:
        distinct = table.columns(observations)[0].unique().to_frame()
        labels = replace(table, frame=distinct, headings=observations[:1]).labels(observations[:1])
        observed = ColumnReader(options).labels(labels, "observations").names
        if set(map(loose_spelling, observed)) <= set(map(loose_spelling, names)):
            return options.model_copy(update={"classes": names})
    return options


def read_cells(
    table: Table, columns: list[Column], options: TableVerifyOptions
) -> tuple[Cells, list[str]]:
    """The columns' values, and notes on them."""
    table.columns([column.name for column in columns])  # to name all that are absent at once
    cells = {column: _read(table, column, options) for column in columns}
    notes = [
        f"{quote(name)} in {column.name} was taken as a name; leave a cell empty if it is missing"
        for column, values in cells.items()
        if isinstance(values, Labels) and column.field in GROUPINGS
        for name in values.names
        if name.lower() in MISSING_TEXT
    ]
    return cells, notes


def _read(table: Table, column: Column, options: TableVerifyOptions) -> Floats | Labels:
    names, shape = [column.name], shape_of(column.field, options)
    if column.dated_by:
        return days_of(table, list(column.dated_by))
    if column.part == STABLE:
        codes, statuses = table.labels(names)
        return np.array([*(status.lower() == STABLE for status in statuses), 0.0])[codes]
    if shape == "label":
        is_class = any(name.lower() in MISSING_TEXT for name in options.classes or ())
        return table.labels(names, literal=is_class or column.field in GROUPINGS)
    if shape == "outcomes":
        labels = table.labels(names)
        with table.located():
            codes = ColumnReader(options).outcomes(labels, column.field)
        return np.where(codes < 0, np.nan, codes)
    percent = names if is_percent(options.unit_of(column.field)) and not column.part else []
    # A yes or a no is a probability, and a weight, but not an amount.
    booleans = column.field == "weights" or "cutoff" in KINDS[options.kind].options
    return table.numbers(names, percent=percent, booleans=booleans)[:, 0]


def as_data(cells: Cells, options: TableVerifyOptions, all_labels: list[str] | None) -> Data:
    fields: dict[str, Any] = {}
    conversions: list[str] = []
    units: dict[str, str] = {}
    order = ColumnOrder(options.classes or [], conversions)
    for role, columns in _by_role(cells).items():
        system, row = columns[0].system, [column for column in columns if not column.part]
        if shape_of(columns[0].field, options) in _ROWS:
            row = [row[place] for place in order.of(role, [column.name for column in row])]
        for unit in filter(None, (column.unit for column in row)):
            if units.setdefault(role, unit) != unit:
                raise InputError(f"its variables are in {listing([units[role], unit])}", role)
        columns = [*row, *(column for column in columns if column.part)]
        values = _stacked({column: cells[column] for column in columns}, options)
        if system is None:
            fields[role] = values
        else:
            fields.setdefault("systems", {})[system] = values
    if options.reference and "reference" not in fields:
        fields["reference"] = _fixed_reference(options.reference, options, fields.get("systems"))
    return Data(
        **fields,
        units=units,
        conversions=conversions,
        sources=sources_of(cells),
        all_labels=all_labels,
    )


def sources_of(columns: Iterable[Column]) -> Sources:
    roles = _by_role(columns).items()
    return Sources(columns={role: list(dict.fromkeys(c.name for c in own)) for role, own in roles})


def _stacked(cells: Cells, options: TableVerifyOptions) -> Any:
    field = next(iter(cells)).field
    main = [values for column, values in cells.items() if not column.part]
    if field in GROUPINGS and len(cells) > 1:
        return {column.name: values for column, values in cells.items()}
    if shape_of(field, options) not in _ROWS:
        return main[0]
    rows = np.array(main).T
    if field == "observations" or not KINDS[options.kind].extra_columns:
        return rows
    parts: dict[str, Any] = {column.part: cells[column] for column in cells if column.part}
    return Forecast(probabilities=rows, **parts)


def _fixed_reference(
    words: list[str], options: TableVerifyOptions, systems: Iterable[str] | None
) -> Any:
    """What names no column is the label or the numbers of one forecast for every case."""
    shape = shape_of("reference", options)
    pairs = [word.rpartition(":") for word in words]
    numbers = [as_number(number) for _, _, number in pairs]
    keys = [key.strip() for key, _, _ in pairs]
    if shape == "label" and len(words) == 1:
        return words[0]
    if None in numbers or any(keys) != all(keys):
        others = f"one of {listing(systems)}, or numbers" if systems else "numbers"
        raise InputError(f"no column is named {listing(words)}, nor is it {others}", "reference")
    if any(keys):
        if len(set(keys)) < len(keys):
            raise InputError("names the same key twice", "reference")
        return dict(zip(keys, numbers, strict=True))
    if shape not in _ROWS and len(words) > 1:
        raise InputError(f"must name one column for kind {options.kind}", "reference")
    return numbers if shape in _ROWS else numbers[0]
