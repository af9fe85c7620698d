"""Cases whose values lie in several rows: long tables, and observations in files of their own.

Rows are dealt into small parts on disk by their case's key, so that a case's rows meet, from any
file, and memory does not grow with their number. Each part is then joined, pivoted and scored.
"""

import math
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats, Labels, as_number, loose_spelling
from hailodds.errors import MAX_PROBLEMS, InputError, Problem, count_of, listing, quote, shorten
from hailodds.io.table import Table
from hailodds.limits import Limits
from hailodds.times import Orders
from hailodds.verification.engine import accumulate
from hailodds.verification.files.columns import (
    GROUPINGS,
    Column,
    as_data,
    day_column,
    find_columns,
    has,
    named_columns,
    read_cells,
    shape_of,
    with_classes_from_headings,
)
from hailodds.verification.files.keys import hour_keys, keys_of, readable, settle_dates
from hailodds.verification.files.sources import Chunk, Input, Job, Task
from hailodds.verification.kinds import KINDS
from hailodds.verification.schemas import TableVerifyOptions

Row = dict[str, Any]
Places = dict[str, list[int]]  # in a row of members, levels or classes: its labels' numbers

PART_BYTES = 2**23


def default_key(
    headings: list[str], columns: list[Column], options: TableVerifyOptions
) -> list[str]:
    """In a long table, whatever else a row says tells which case it belongs to."""
    groupings = [column.name for column in columns if column.field in GROUPINGS]
    used = [*named_columns(options), *(column.name for column in columns)]
    key = [name for name in headings if name and (has(groupings, name) or not has(used, name))]
    if not key:
        raise InputError("a long table needs a column, such as a date, that identifies each case")
    return key


class Vocabulary(dict[str, int]):
    """A column's labels, numbered across all the files."""

    def numbered(self, labels: Labels) -> pl.Series:
        numbers = [self.setdefault(name, len(self)) for name in labels.names]
        return pl.Series([*numbers, None], dtype=pl.Int32).gather(labels.codes)


@dataclass
class Side:
    """The forecasts' files or the observations', and what is taken from them.

    Its frames have the `columns`, named by number, the `spread`, and each row's key and origin.
    """

    inputs: Sequence[Input]
    columns: list[Column]
    on: list[str]
    spread: dict[str, str] = field(default_factory=dict)  # "system" or "place": its column
    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)
    date_orders: dict[str, Orders] = field(default_factory=dict)
    hours: Sequence[str] = ()  # the keys in which 12 is 12:00

    def heading(self, column: Column) -> str:
        return str(self.columns.index(column))

    def names(self, heading: str) -> list[str]:
        return list(self.vocabularies[heading])

    def problem(self, row: Row, message: str, field: str | None = None) -> Problem:
        problem = Problem(message, field, row["row"], shorten(readable(row["key"])), row["line"])
        return self.inputs[row["file"]].place(problem)

    def where(self, row: Row) -> str:
        place = f"line {row['line']}" if row["line"] else f"row {row['row'] + 1}"
        return self.inputs[row["file"]].about(place)


class Plan(NamedTuple):
    """What every part must agree on."""

    sides: list[Side]  # the forecasts', then any of observations
    options: TableVerifyOptions
    places: Places
    all_labels: list[str] | None


class Parts:
    """One side's rows. polars' own partitioned sink would hold a buffer for every part."""

    def __init__(self, folder: Path, count: int) -> None:
        folder.mkdir()
        self._folder, self._count = folder, count
        self._empty = pl.DataFrame()

    def add(self, frame: pl.DataFrame) -> None:
        self._empty = pl.DataFrame(schema=frame.schema)
        dealt = frame.with_columns(part=pl.col("key").hash() % self._count)
        for (part,), rows in dealt.partition_by("part", as_dict=True, include_key=False).items():
            # The keys of a part would otherwise carry along the text of all the others.
            packed = rows.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
            with (self._folder / str(part)).open("ab") as file:
                pickle.dump(packed, file)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for part in range(self._count):
            frames = [self._empty]
            with (
                suppress(FileNotFoundError, EOFError),
                (self._folder / str(part)).open("rb") as file,
            ):
                while True:
                    frames.append(pl.read_ipc(pickle.load(file)))
            yield pl.concat(frames, rechunk=True)


def joined_tasks(job: Job) -> Iterator[Task]:
    options, sides = _sides(job)
    job, files = replace(job, options=options), [*job.inputs, *job.observed]
    hours = hour_keys(job, sides[0].on)
    for side, orders in zip(sides, settle_dates(job, sides[0].on), strict=True):
        side.date_orders, side.hours = orders, hours
    size_bytes = sum(each.size_bytes for each in files) if len(files) > 1 else 0
    count = math.ceil(size_bytes / PART_BYTES) or 1
    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        parts = [
            _deal(side, Parts(Path(folder, str(at)), count), job) for at, side in enumerate(sides)
        ]
        plan = _plan(sides, options, job.limits)
        if job.observed:
            job.notes.add(_unmatched(parts, sides[0].on))
        for frames in zip(*parts, strict=True):
            if frames[0].height:
                yield partial(_score_part, frames, plan, job.limits)


def _sides(job: Job) -> tuple[TableVerifyOptions, list[Side]]:
    inputs, observed, options = job.inputs, job.observed, job.options
    if options.across and shape_of("forecasts", options) != "row":
        raise InputError(f"does not apply to kind {options.kind}, which has no rows", "across")
    spread = {"place": options.across} if options.across else {}
    if options.systems and options.forecasts:
        if len(options.systems) > 1:
            raise InputError(
                "beside forecasts, must be the one column of systems' names", "systems"
            )
        spread["system"] = options.systems[0]
    first = [files[0].first_batch(options, job.limits) for files in (inputs, observed) if files]
    headings = list(dict.fromkeys(heading for table in first for heading in table.headings))
    if not options.across:
        options = with_classes_from_headings(first[-1], options, headings)
    columns = find_columns(headings, options)
    if options.across and len(options.forecasts or ()) > 1:
        raise InputError("must name one column beside across", "forecasts")
    on = options.on or ([] if observed else default_key(headings, columns, options))
    days = day_column(first[0], options) or day_column(first[-1], options)
    # The rows of one case may differ in a date that is no part of its key.
    columns += [day for day in days if not spread or has(on, day.name)]
    if not observed:
        return options, [Side(inputs, inputs[0].with_units(columns), on, spread)]
    if not options.on:
        shared = [name for name in first[0].headings if has(first[1].headings, name)]
        raise InputError(
            "is required, to name the columns that match forecasts with observations; both files "
            f"have {listing(shared) or 'no column'}",
            "on",
        )
    own = [
        column
        for column in columns
        if column.field == "forecasts"
        or (column.field != "observations" and first[0].has(column.name))
    ]
    others = [column for column in columns if column not in own]
    own, others = inputs[0].with_units(own), observed[0].with_units(others)
    return options, [Side(inputs, own, options.on, spread), Side(observed, others, options.on)]


def _deal(side: Side, parts: Parts, job: Job) -> Parts:
    wanted = [*(column.name for column in side.columns), *side.on, *side.spread.values()]
    for number, source in enumerate(side.inputs):
        with source.named():
            if source.with_units(side.columns) != side.columns:
                raise InputError("its variables are in other units than those of the first file")
            for table in source.batches(wanted, job.options, job.limits):
                frame, notes = _keyed(table, side, job.options)
                job.notes.add(map(source.about, (*table.notes, *notes)))
                parts.add(frame.with_columns(file=pl.lit(number, pl.Int32)))
    return parts


def _keyed(table: Table, side: Side, options: TableVerifyOptions) -> tuple[pl.DataFrame, list[str]]:
    cells, notes = read_cells(table, side.columns, options)
    read = {side.heading(column): values for column, values in cells.items()}
    read |= {use: table.labels([name], literal=True) for use, name in side.spread.items()}
    frame = pl.DataFrame(
        {
            heading: side.vocabularies.setdefault(heading, Vocabulary()).numbered(values)
            if isinstance(values, Labels)
            else pl.Series(values, dtype=pl.Float64, nan_to_null=True)
            for heading, values in read.items()
        }
    ).with_columns(
        key=keys_of(table, side.on, side.date_orders, side.hours, gaps_count=not options.on),
        row=pl.int_range(pl.len()) + table.first_row,
        line=pl.lit(table.lines, pl.Int64),
    )
    is_lost = frame.select(pl.any_horizontal(pl.col("key", *side.spread).is_null())).to_series()
    if len(lost := np.flatnonzero(is_lost)):
        needed = listing([*side.spread.values(), *(options.on or ())])
        notes.append(
            f"left out {count_of(len(lost), 'row')} with an empty cell among {needed}: "
            + table.places(lost)
        )
    return frame.filter(~is_lost), notes


def _plan(sides: list[Side], options: TableVerifyOptions, limits: Limits) -> Plan:
    forecasts = sides[0]
    places: Places = {}
    if "system" in forecasts.spread:
        limits.check("max_columns", len(forecasts.names("system")), "systems")
    if "place" in forecasts.spread:
        limits.check("max_columns", len(forecasts.names("place")), f"values of {options.across}")
        options, places = _places(forecasts.names("place"), options)
    all_labels = None
    if shape_of("forecasts", options) == "label" and not options.classes:
        scored = [
            side.names(side.heading(column))
            for side in sides
            for column in side.columns
            if column.field in ("forecasts", "observations")
        ]
        all_labels = sorted(set().union(*scored))
    return Plan(sides, options, places, all_labels)


def _places(names: list[str], options: TableVerifyOptions) -> tuple[TableVerifyOptions, Places]:
    """For each place in a row, the numbers of the labels that stand for it: 0.5 and 0.50."""
    found: Places = {}
    for number, name in enumerate(names):
        found.setdefault(loose_spelling(name), []).append(number)
    numbers = list(map(as_number, found))
    order = list(found) if None in numbers else sorted(found, key=float)
    are_classes = KINDS[options.kind].has_row_of_classes
    if "levels" in KINDS[options.kind].options and not options.levels:
        if not all(number is not None and 0 < number < 1 for number in numbers):
            raise InputError(f"must hold levels between 0 and 1, not {listing(order)}", "across")
        options = options.model_copy(update={"levels": list(map(float, order))})
    elif are_classes and not options.classes:
        if None in numbers and options.ordered and len(order) > 2:
            raise InputError(f"is required, to give the order of {listing(order)}", "classes")
        options = options.model_copy(update={"classes": [names[found[at][0]] for at in order]})
    asked = [str(each) for each in (options.classes if are_classes else options.levels) or order]
    if absent := [name for name in asked if loose_spelling(name) not in found]:
        raise InputError(f"has no row for {listing(absent)}; it holds {listing(order)}", "across")
    return options, {name: found[loose_spelling(name)] for name in asked}


def _unmatched(parts: list[Parts], on: list[str]) -> Iterator[str]:
    """Count the keys that only one side has. If that is all of them, they are spelled apart."""
    alone, examples, matched = [0, 0], ["", ""], 0
    for frames in zip(*parts, strict=True):
        keys = [frame.select("key").unique() for frame in frames]
        for side in (0, 1):
            lonely = keys[side].join(keys[1 - side], on="key", how="anti")["key"]
            matched += len(keys[side]) - len(lonely)
            alone[side] += len(lonely)
            if len(lonely) and not examples[side]:
                examples[side] = quote(readable(str(lonely.min())))
    if not matched:
        raise InputError(
            f"no forecast has an observation with the same {listing(on)}: the forecasts have "
            f"{examples[0] or 'none'}, the observations {examples[1] or 'none'}",
            "on",
        )
    lacks = ("forecasts but no observation", "an observation but no forecast")
    for count, lack, example in zip(alone, lacks, examples, strict=True):
        if count:
            yield f"{count_of(count, 'value')} of {listing(on)} had {lack}, such as {example}"


class _Source(NamedTuple):
    """Where a column of the wide table comes from."""

    side: Side
    rows: pl.DataFrame
    column: Column
    chosen: pl.Series  # the row of each case, or null

    def values(self) -> Floats | Labels:
        heading = self.side.heading(self.column)
        values = self.rows[heading].gather(self.chosen)
        if heading not in self.side.vocabularies:
            return values.to_numpy(writable=True)
        names, used = self.side.names(heading), values.drop_nulls().unique().sort()
        codes = (values.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
        return Labels(codes, [names[number] for number in used])


def _score_part(frames: Sequence[pl.DataFrame], plan: Plan, limits: Limits) -> Chunk:
    side, rows = plan.sides[0], frames[0].with_row_index()
    if side.spread:  # strata and blocks are part of what a case is
        groupings = [side.heading(column) for column in side.columns if column.field in GROUPINGS]
        rows = rows.with_columns(case=pl.first("index").over("key", *groupings))
        cases = rows.filter(pl.col("index") == pl.col("case"))
        width = math.prod(len(side.names(use)) for use in side.spread)
        limits.check("max_values", width * len(cases), "cells once gathered")
        sources = _widened(rows, cases, plan)
    else:
        cases = rows
        limits.check("max_values", len(cases), "cells once gathered")
        sources = {c: _Source(side, rows, c, rows["index"]) for c in side.columns}
    if len(frames) > 1:
        other, observed = plan.sides[1], frames[1].with_row_index()
        sources |= {c: _looked_up(other, observed, c, cases) for c in other.columns}

    def located(problem: Problem) -> Problem:
        if (case := problem.index) is None:
            return problem
        for column, source in sources.items():
            if column.role == problem.field and (at := source.chosen[case]) is not None:
                row = source.rows.row(at, named=True)
                return source.side.problem(row, problem.message, problem.field)
        return side.problem(cases.row(case, named=True), problem.message, problem.field)

    cells = {column: source.values() for column, source in sources.items()}
    try:
        data = as_data(cells, plan.options, plan.all_labels)
        return Chunk(accumulate(data, plan.options, limits), [])
    except InputError as error:
        raise type(error)(map(located, error.problems)) from None


def _widened(rows: pl.DataFrame, cases: pl.DataFrame, plan: Plan) -> dict[Column, _Source]:
    """Pivot a long table: forecasts get a column for each system, and each place in a row."""
    side = plan.sides[0]
    if plan.places:  # 0.5 and 0.50 are one level
        alike = {number: same[0] for same in plan.places.values() for number in same}
        rows = rows.with_columns(pl.col("place").replace(alike))
    _refuse_repeats(side, rows)
    has_reference = any(column.field == "reference" for column in side.columns)
    sources = {}
    for column in side.columns:
        systems = {column.system: rows}
        if column.field == "forecasts" and "system" in side.spread:
            systems = {name: rows.filter(system=at) for at, name in enumerate(side.names("system"))}
        is_row = column.field in ("forecasts", "reference") and not column.part
        places = plan.places if is_row else {}
        for system, own in systems.items():
            target = column._replace(system=system)
            if not has_reference and [system] == plan.options.reference:
                target = column._replace(field="reference")
            for place, chosen in _pivoted(side, own, column, cases, places).items():
                sources[target._replace(place=place)] = _Source(side, rows, column, chosen)
    return sources


def _pivoted(
    side: Side, rows: pl.DataFrame, column: Column, cases: pl.DataFrame, places: Places
) -> dict[str | None, pl.Series]:
    """For each of the `places`, or else for None, the row that gives each case its value."""
    if not places:
        return {None: _matched(cases, _one_each(side, rows, column, "case"), "case")["index"]}
    numbers = [same[0] for same in places.values()]
    known = _one_each(side, rows.filter(pl.col("place").is_in(numbers)), column, "case", "place")
    wide = _matched(cases, known.pivot("place", numbers, index="case", values="index"), "case")
    return {name: wide[str(same[0])] for name, same in places.items()}


def _looked_up(side: Side, rows: pl.DataFrame, column: Column, cases: pl.DataFrame) -> _Source:
    found = _matched(cases, _one_each(side, rows, column, "key"), "key")
    return _Source(side, rows, column, found["index"])


def _matched(cases: pl.DataFrame, found: pl.DataFrame, on: str) -> pl.DataFrame:
    return cases.select(on).join(found, on=on, how="left", maintain_order="left")


def _one_each(side: Side, rows: pl.DataFrame, column: Column, *group: str) -> pl.DataFrame:
    """For each group, the index of the first row that has a value. The others must agree."""
    value = pl.col(side.heading(column))
    known = _with_first(rows.filter(value.is_not_null()), group)
    if len(odd := known.filter(value != value.gather("first"))):
        raise InputError(
            side.problem(row, f"differs from {where}, of the same case", column.name)
            for row, where in _beside_first(side, odd, known)
        )
    return known.filter(pl.col("own") == pl.col("first")).select(*group, "index")


def _refuse_repeats(side: Side, rows: pl.DataFrame) -> None:
    rows = _with_first(rows, ["case", *side.spread])
    if len(repeats := rows.filter(pl.col("own") != pl.col("first"))):
        same = listing([*side.on, *side.spread.values()])
        advice = "remove one, or name the column that tells them apart in on, by or across"
        raise InputError(
            side.problem(row, f"has the same {same} as {where}; {advice}")
            for row, where in _beside_first(side, repeats, rows)
        )


def _with_first(rows: pl.DataFrame, group: Sequence[str]) -> pl.DataFrame:
    """Each row with its own position, and that of its group's first row."""
    return rows.with_row_index("own").with_columns(first=pl.first("own").over(group))


def _beside_first(side: Side, odd: pl.DataFrame, rows: pl.DataFrame) -> Iterator[tuple[Row, str]]:
    for row in odd.head(MAX_PROBLEMS).iter_rows(named=True):
        yield row, side.where(rows.row(row["first"], named=True))
