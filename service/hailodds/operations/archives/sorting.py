"""Sorting rows into parts by their case's key, so that a case's rows meet, from any file.

The parts wait on disk. There are as many as keep each one small, so memory does not grow with
the archive. Labels travel as their number in a `Vocabulary`.
"""

import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats, Labels
from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.limits import Limits
from hailodds.operations.archives.chunks import InputNotes
from hailodds.operations.archives.columns import GROUPINGS, Column, has, named_columns, read_cells
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.keys import keys_of
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.table import Table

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
