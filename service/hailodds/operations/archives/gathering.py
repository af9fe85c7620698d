"""One part's rows, gathered into cases and scored."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats, Integers, Labels
from hailodds.core.errors import MAX_PROBLEMS, InputError, Problem, listing, shorten
from hailodds.core.limits import Limits
from hailodds.operations.archives.chunks import Chunk
from hailodds.operations.archives.columns import GROUPINGS, Cells, Column, as_data
from hailodds.operations.archives.keys import readable
from hailodds.operations.archives.sorting import Side
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.verification.statistics import accumulate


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
