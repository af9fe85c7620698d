"""Cases whose values lie in several rows: long tables, and observations apart."""

import math
import pickle
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats, Integers, Labels, as_number, loose_spelling
from hailodds.errors import MAX_PROBLEMS, InputError, Problem, count_of, listing, quote, shorten
from hailodds.io.table import Table
from hailodds.limits import Limits
from hailodds.times import utc_time
from hailodds.verification.engine import accumulate
from hailodds.verification.files.chunks import Chunk, InputNotes, Task
from hailodds.verification.files.columns import (
    GROUPINGS,
    Cells,
    Column,
    as_data,
    find_columns,
    has,
    named_columns,
    read_cells,
    shape_of,
    with_classes_from_headings,
)
from hailodds.verification.files.sources import Input
from hailodds.verification.kinds import KINDS
from hailodds.verification.schemas import TableVerifyOptions

_JOINER = "\x1f"
_TIME = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|(19|20)\d{6}(T\d+|(\d\d){0,3})Z?$")
_NUMBER = re.compile(r"(-?)\+?0*(\d+)(?:\.(\d*?)0*)?")


def keys_of(table: Table, names: Sequence[str], *, gaps_count: bool) -> pl.Series:
    """A key for each row. An empty cell makes it null, unless `gaps_count` as a value."""
    parts = []
    for name in names:
        codes, labels = table.labels([name], literal=True)
        spelled = pl.Series([*map(_canonical, labels), "" if gaps_count else None], dtype=pl.String)
        parts.append(spelled.gather(codes))
    return pl.select(pl.concat_str(parts, separator=_JOINER)).to_series()


@lru_cache(maxsize=2**16)  # each file of a season repeats its stations
def _canonical(label: str) -> str:
    if _TIME.match(label) and (time := utc_time(label)):
        return time.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    if number := _NUMBER.fullmatch(label):  # station 03772 is 3772, and lead 6.0 is 6
        return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".")
    return label.casefold()


def readable(key: str) -> str:
    return key.replace(_JOINER, " ")


# Sorting rows into parts by their case's key, so that a case's rows meet, from any file.
#
# The parts wait on disk. There are as many as keep each one small, so memory does not grow with
# the archive. Labels travel as their number in a `Vocabulary`.


PART_BYTES = 2**23


class Vocabulary(dict[str, int]):
    def numbered(self, labels: Labels) -> Floats:
        numbers = [self.setdefault(name, len(self)) for name in labels.names]
        values: Floats = np.array([*numbers, np.nan])[labels.codes]
        return values


@dataclass
class Side:
    """The forecasts' files or the observations', and what is taken from them."""

    inputs: Sequence[Input]
    columns: list[Column]  # in a part's frame, each is named by its place here
    on: list[str]
    spread: dict[str, str] = field(default_factory=dict)  # "system" or "place": its column
    vocabularies: dict[Column | str, Vocabulary] = field(default_factory=dict)

    def names(self, column: Column | str) -> list[str]:
        return list(self.vocabularies[column])


class Parts:
    def __init__(self, folder: Path, inputs: Sequence[Input]) -> None:
        size_bytes = sum(each.size_bytes for each in inputs) if len(inputs) > 1 else 0
        self.count = math.ceil(size_bytes / PART_BYTES) or 1
        self._folder = folder

    def add(self, side: int, frame: pl.DataFrame) -> None:
        numbered = frame.with_columns(part=pl.col("key").hash() % self.count)
        for (part,), rows in numbered.partition_by("part", as_dict=True, include_key=False).items():
            # The keys of a part would otherwise carry along the text of all the others.
            packed = rows.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
            with (self._folder / f"{side}-{part}").open("ab") as file:
                pickle.dump(packed, file)

    def take(self, side: int, part: int) -> pl.DataFrame | None:
        frames = []
        with (
            suppress(FileNotFoundError, EOFError),
            (self._folder / f"{side}-{part}").open("rb") as file,
        ):
            while True:
                frames.append(pl.read_ipc(pickle.load(file)))
        return pl.concat(frames, rechunk=True) if frames else None


def keyed_frames(
    side: Side, options: TableVerifyOptions, limits: Limits, notes: InputNotes
) -> Iterator[pl.DataFrame]:
    for number, source in enumerate(side.inputs):
        with source.named():
            wanted = [*(column.name for column in side.columns), *side.on, *side.spread.values()]
            for table in source.batches(wanted, options, limits):
                frame, found = _keyed(table, side, options)
                notes.add(map(source.about, (*table.notes, *found)))
                yield frame.with_columns(file=pl.lit(number, pl.Int32))


def _keyed(table: Table, side: Side, options: TableVerifyOptions) -> tuple[pl.DataFrame, list[str]]:
    cells, notes = read_cells(table, side.columns, options)
    spread = {use: table.labels([name], literal=True) for use, name in side.spread.items()}
    read: list[tuple[Column | str, Floats | Labels]] = [*cells.items(), *spread.items()]
    values = {
        use: side.vocabularies.setdefault(use, Vocabulary()).numbered(each)
        if isinstance(each, Labels)
        else each
        for use, each in read
    }
    rows = np.arange(len(table)) + table.first_row
    frame = pl.DataFrame(
        {str(place): values[column] for place, column in enumerate(side.columns)}
        | {use: values[use] for use in spread}
        | {"row": rows, "line": np.zeros_like(rows) if table.lines is None else table.lines}
    ).with_columns(key=keys_of(table, side.on, gaps_count=not options.on))
    placed = frame["key"].is_not_null().to_numpy()
    for labels in spread.values():
        placed = placed & (labels.codes >= 0)
    if len(lost := np.flatnonzero(~placed)):
        needed = listing([*side.spread.values(), *(options.on or ())])
        notes.append(
            f"left out {count_of(len(lost), 'row')} with an empty cell among {needed}: "
            + table.places(lost)
        )
    return frame.filter(placed), notes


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


class Plan(NamedTuple):
    sides: list[Side]  # the forecasts', then any of observations
    options: TableVerifyOptions
    places: dict[str, list[int]]  # in a row of members, levels or classes: its labels' numbers
    all_labels: list[str] | None


class _Rows(NamedTuple):
    """One side's rows of a part."""

    side: Side
    frame: pl.DataFrame

    def values(self, column: Column) -> Floats:
        return self.frame[str(self.side.columns.index(column))].to_numpy()

    def problem(self, row: int, message: str, field: str | None = None) -> Problem:
        at = self.frame.row(int(row), named=True)
        problem = Problem(
            message, field, at["row"], shorten(readable(at["key"])), at["line"] or None
        )
        return self.side.inputs[int(at["file"])].place(problem)

    def where(self, row: int) -> str:
        at = self.frame.row(int(row), named=True)
        place = f"line {at['line']}" if at["line"] else f"row {at['row'] + 1}"
        return self.side.inputs[int(at["file"])].about(place)


Origins = dict[Column, tuple[_Rows, Integers]]  # the row that each case's value comes from, or −1


def score_part(frames: list[pl.DataFrame | None], plan: Plan, limits: Limits) -> Chunk:
    assert frames[0] is not None
    forecasts = _Rows(plan.sides[0], frames[0])
    case_of_row, first_rows = _cases(forecasts)
    spread = math.prod(len(forecasts.side.names(use)) for use in forecasts.side.spread)
    limits.check("max_values", spread * len(first_rows), "cells once gathered")
    cells: Cells = {}
    origins: Origins = {}
    for column, source, rows in _spread(forecasts, case_of_row, len(first_rows), plan):
        cells[column], origins[column] = _taken(forecasts, source, rows), (forecasts, rows)
    if len(plan.sides) > 1:
        side = plan.sides[1]
        unused = dict.fromkeys(map(str, range(len(side.columns))), pl.Float64) | {"key": pl.String}
        observed = _Rows(side, pl.DataFrame(schema=unused) if frames[1] is None else frames[1])
        keys = forecasts.frame["key"].gather(first_rows)
        for column in side.columns:
            rows = _look_up(observed, column, keys)
            cells[column], origins[column] = _taken(observed, column, rows), (observed, rows)
    try:
        statistics = accumulate(as_data(cells, plan.options, plan.all_labels), plan.options, limits)
    except InputError as error:
        located = (_locate(each, origins, forecasts, first_rows) for each in error.problems)
        raise type(error)(located) from None
    return Chunk(statistics, [])


def _cases(rows: _Rows) -> tuple[Integers, Integers]:
    """Each row's case, and each case's first row. Unless the table is long, a row is a case.

    Strata and blocks are part of what a case is.
    """
    if not rows.side.spread:
        return np.arange(rows.frame.height), np.arange(rows.frame.height)
    strata = (str(at) for at, column in enumerate(rows.side.columns) if column.field in GROUPINGS)
    return _groups(rows.frame, ["key", *strata])


def _groups(frame: pl.DataFrame, keys: list[str]) -> tuple[Integers, Integers]:
    first = frame.with_row_index().select(pl.col("index").first().over(keys)).to_series()
    first_rows, groups = np.unique(first.to_numpy().astype(np.intp), return_inverse=True)
    return groups, first_rows


def _spread(
    rows: _Rows, cases: Integers, count: int, plan: Plan
) -> Iterator[tuple[Column, Column, Integers]]:
    """Each column of the wide table, the column that it is taken from, and from which rows."""
    side, everything = rows.side, np.arange(rows.frame.height)
    _refuse_repeats(rows, cases, plan)
    systems: dict[str | None, Integers] = {None: everything}
    if "system" in side.spread:
        numbers = rows.frame["system"].to_numpy()
        systems = {name: everything[numbers == at] for at, name in enumerate(side.names("system"))}

    def places(among: Integers, column: Column) -> Iterator[tuple[str | None, Integers]]:
        if not plan.places or column.part:
            yield None, among
            return
        numbers = rows.frame["place"].to_numpy()[among]
        for name, labels in plan.places.items():
            yield name, among[np.isin(numbers, labels)]

    has_reference = any(column.field == "reference" for column in side.columns)
    for column in side.columns:
        is_forecast = column.field in ("forecasts", "reference")
        for system, among in (
            systems if column.field == "forecasts" else {None: everything}
        ).items():
            target = column._replace(system=system or column.system)
            if not has_reference and [system] == plan.options.reference:
                target = column._replace(field="reference")
            for name, chosen in places(among, column) if is_forecast else [(None, among)]:
                yield (
                    target._replace(place=name),
                    column,
                    _one_each(rows, column, chosen, cases, count),
                )


def _refuse_repeats(rows: _Rows, cases: Integers, plan: Plan) -> None:
    if not (spread := rows.side.spread):
        return
    frame = rows.frame.select(*spread, case=cases)
    if plan.places:  # 0.5 and 0.50 are one level
        alike = {float(at): float(same[0]) for same in plan.places.values() for at in same}
        frame = frame.with_columns(pl.col("place").replace(alike))
    groups, first_rows = _groups(frame, frame.columns)
    repeats = np.flatnonzero(first_rows[groups] != np.arange(len(groups)))[:MAX_PROBLEMS]
    if len(repeats):
        same = listing([*rows.side.on, *spread.values()])
        raise InputError(
            rows.problem(
                row,
                f"has the same {same} as {rows.where(first_rows[groups[row]])}; remove one, or "
                "name the column that tells them apart in on, by or across",
            )
            for row in repeats
        )


def _one_each(
    rows: _Rows, column: Column, among: Integers, cases: Integers, count: int
) -> Integers:
    """For each case, a row that has a value. Several that do must agree."""
    values = rows.values(column)
    among = among[~np.isnan(values[among])]
    chosen = np.full(count, -1)
    chosen[cases[among[::-1]]] = among[::-1]
    if len(odd := among[values[among] != values[chosen[cases[among]]]]):
        raise InputError(
            rows.problem(
                row, f"differs from {rows.where(chosen[cases[row]])}, of the same case", column.name
            )
            for row in odd[:MAX_PROBLEMS]
        )
    return chosen


def _look_up(observed: _Rows, column: Column, keys: pl.Series) -> Integers:
    """The row of `observed` with each key, or −1."""
    cases, first_rows = _groups(observed.frame, ["key"])
    chosen = _one_each(observed, column, np.arange(len(cases)), cases, len(first_rows))
    known = pl.DataFrame({"key": observed.frame["key"].gather(first_rows), "row": chosen})
    found = keys.to_frame("key").join(known, on="key", how="left", maintain_order="left")
    return found["row"].fill_null(-1).to_numpy()


def _taken(rows: _Rows, column: Column, chosen: Integers) -> Floats | Labels:
    values = np.append(rows.values(column), np.nan)[chosen]
    if column not in rows.side.vocabularies:
        return values
    used, codes = np.unique(np.nan_to_num(values, nan=-1).astype(np.intp), return_inverse=True)
    names = rows.side.names(column)
    return Labels(codes - int(used[0] < 0), [names[number] for number in used if number >= 0])


def _locate(problem: Problem, origins: Origins, forecasts: _Rows, first_rows: Integers) -> Problem:
    if problem.index is None:
        return problem
    for column, (rows, chosen) in origins.items():
        if column.role == problem.field and chosen[problem.index] >= 0:
            return rows.problem(chosen[problem.index], problem.message, problem.field)
    return forecasts.problem(first_rows[problem.index], problem.message, problem.field)


def matched_tasks(
    inputs: Sequence[Input],
    observed: Sequence[Input],
    options: TableVerifyOptions,
    limits: Limits,
    notes: InputNotes,
) -> Iterator[Task]:
    options, sides = _sides(inputs, observed, options, limits)
    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        parts = Parts(Path(folder), [*inputs, *observed])
        for number, side in enumerate(sides):
            for frame in keyed_frames(side, options, limits, notes):
                parts.add(number, frame)
        plan = _plan(sides, options, limits)
        if observed:
            notes.add(_unmatched(parts, sides[0].on))
        for part in range(parts.count):
            frames = [parts.take(number, part) for number in range(len(sides))]
            if frames[0] is not None:
                yield partial(score_part, frames, plan, limits)


def _sides(
    inputs: Sequence[Input], observed: Sequence[Input], options: TableVerifyOptions, limits: Limits
) -> tuple[TableVerifyOptions, list[Side]]:
    if options.across and shape_of("forecasts", options) != "row":
        raise InputError(f"does not apply to kind {options.kind}, which has no rows", "across")
    spread = {"place": options.across} if options.across else {}
    if options.systems and options.forecasts:
        if len(options.systems) > 1:
            raise InputError(
                "beside forecasts, must be the one column of systems' names", "systems"
            )
        spread["system"] = options.systems[0]
    first = [_first_batch(files[0], options, limits) for files in (inputs, observed) if files]
    headings = list(dict.fromkeys(heading for table in first for heading in table.headings))
    if not options.across:
        options = with_classes_from_headings(first[-1], options, headings)
    columns = find_columns(headings, options)
    if options.across and len(options.forecasts or ()) > 1:
        raise InputError("must name one column beside across", "forecasts")
    if not observed:
        on = options.on or default_key(headings, columns, options)
        return options, [Side(inputs, columns, on, spread)]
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
    return options, [Side(inputs, own, options.on, spread), Side(observed, others, options.on)]


def _first_batch(source: Input, options: TableVerifyOptions, limits: Limits) -> Table:
    with source.named():
        return next(source.batches(named_columns(options), options, limits))


def _plan(sides: list[Side], options: TableVerifyOptions, limits: Limits) -> Plan:
    """Settle what every part must agree on: the systems, the order within a row, the classes."""
    forecasts = sides[0]
    places: dict[str, list[int]] = {}
    if "system" in forecasts.spread:
        limits.check("max_columns", len(forecasts.names("system")), "systems")
    if "place" in forecasts.spread:
        limits.check("max_columns", len(forecasts.names("place")), f"values of {options.across}")
        options, places = _places(forecasts.names("place"), options)
    all_labels = None
    if shape_of("forecasts", options) == "label" and not options.classes:
        scored = [
            side.names(column)
            for side in sides
            for column in side.columns
            if column.field in ("forecasts", "observations")
        ]
        all_labels = sorted(set().union(*scored))
    return Plan(sides, options, places, all_labels)


def _places(
    names: list[str], options: TableVerifyOptions
) -> tuple[TableVerifyOptions, dict[str, list[int]]]:
    """For each place in a row, the numbers of the labels that stand for it: 0.5 and 0.50."""
    found: dict[str, list[int]] = {}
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


def _unmatched(parts: Parts, on: list[str]) -> Iterator[str]:
    """Count the keys that only one side has. If that is all of them, they are spelled apart."""
    alone, examples, matched = np.zeros(2, dtype=int), ["", ""], 0
    for part in range(parts.count):
        frames = (parts.take(side, part) for side in (0, 1))
        keys = [set() if frame is None else set(frame["key"].unique()) for frame in frames]
        matched += len(keys[0] & keys[1])
        for side in (0, 1):
            if lonely := keys[side] - keys[1 - side]:
                alone[side] += len(lonely)
                examples[side] = examples[side] or quote(readable(min(lonely)))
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
