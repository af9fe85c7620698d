"""Cases whose values lie in several rows: long tables, and observations in files of their own."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hailodds.core.errors import InputError, count_of, listing, quote
from hailodds.core.limits import Limits
from hailodds.operations.archives.chunks import InputNotes, Task
from hailodds.operations.archives.columns import (
    find_columns,
    has,
    named_columns,
    shape_of,
    with_classes_from_headings,
)
from hailodds.operations.archives.gathering import Plan, score_part
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.keys import readable
from hailodds.operations.archives.sorting import Parts, Side, default_key, keyed_frames
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.table import Table
from hailodds.verification.kinds import KINDS
from hailodds.verification.labels import as_number, loose_spelling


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
