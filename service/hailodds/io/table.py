"""A batch of rows, and its columns as numbers or labels."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hailodds.arrays import Floats, Integers, Labels, without_sentinels
from hailodds.errors import (
    MAX_PROBLEMS,
    InputError,
    Problem,
    count_of,
    listing,
    quote,
    refuse_rows,
    shorten,
)
from hailodds.limits import Limits
from hailodds.times import Orders

Times = NDArray[np.datetime64]

BATCH_ROWS = 50_000
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_NUMPY_TYPES = (pl.Float64, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt8)
MISSING_TEXT = ["", "na", "n/a", "nan", "null", "#n/a", "<na>"]
_SPACING = re.compile(r"[\s_-]+")


def plain_heading(heading: str) -> str:
    """A heading without the differences of case and spacing that do not change its meaning."""
    return _SPACING.sub("_", normalize("NFC", heading).lstrip("#").strip().casefold())


def check_shape(limits: Limits, *, rows: int, columns: int) -> None:
    limits.check("max_columns", columns, "columns")
    limits.check("max_cases", rows, "cases")
    limits.check("max_values", rows * columns, "cells")


def on_lines(lines: Sequence[int], noun: str = "line") -> str:
    return f"{noun}{'s' if len(lines) > 1 else ''} {listing(lines)}"


@dataclass(frozen=True)
class Table:
    """Cells from text and spreadsheets stay text in `frame` until they are asked for as numbers."""

    frame: pl.DataFrame
    headings: list[str]  # as written, so they may repeat
    first_row: int = 0
    lines: Integers | None = None
    separator: str = ","
    decimal_comma: bool = False
    parsed: Sequence[pl.Series] = ()  # columns of text that have been read as numbers
    notes: tuple[str, ...] = ()  # what the reader chose or left out, for the user's warnings
    sheet: str | None = None
    sheets: tuple[str, ...] = ()  # all that are visible
    date_orders: Mapping[str, Orders] = field(default_factory=dict)  # as the whole file shows them

    def __len__(self) -> int:
        return self.frame.height

    def typed(self) -> pl.DataFrame:
        """The frame for a format that has types, where numbers should not be text."""
        return self.frame.with_columns(self.parsed) if self.parsed else self.frame

    @cached_property
    def _plain_headings(self) -> list[str]:
        return list(map(plain_heading, self.headings))

    def _places(self, name: str) -> list[int]:
        headings = self.headings
        if name not in headings:
            name, headings = plain_heading(name), self._plain_headings
        return [place for place, heading in enumerate(headings) if heading == name]

    def has(self, name: str) -> bool:
        return bool(self._places(name))

    def columns(self, names: Sequence[str]) -> list[pl.Series]:
        places = [self._places(name) for name in names]
        if absent := [name for name, found in zip(names, places, strict=True) if not found]:
            raise InputError(
                f"no column is named {listing(absent)}; the columns are {listing(self.headings)}"
            )
        for name, found in zip(names, places, strict=True):
            if len(found) > 1:
                raise InputError(f"{len(found)} columns have this name", shorten(name))
        return [self.frame.to_series(found[0]) for found in places]

    def numbers(
        self, names: Sequence[str], *, percent: Sequence[str] = (), booleans: bool = False
    ) -> Floats:
        """A row per case, with NaN for missing. Columns in `percent` keep 30% as 30."""
        values = np.empty((len(self), len(names)), order="F")
        with self.located():
            for place, column in enumerate(self.columns(names)):
                if column.dtype == pl.Boolean and not booleans:
                    raise InputError("holds true and false, not numbers", shorten(column.name))
                values[:, place] = self._numbers(column, percent=names[place] in percent)
        return values

    def _numbers(self, column: pl.Series, *, percent: bool) -> Floats:
        if column.dtype == pl.Float64:
            return column.to_numpy()
        if column.dtype.is_numeric() or column.dtype in (pl.Null, pl.Boolean):
            return column.cast(pl.Float64).to_numpy()
        if column.dtype == pl.String and not self.decimal_comma:
            numbers = column.cast(pl.Float64, strict=False)
            if numbers.null_count() == column.null_count():
                return numbers.to_numpy()
        text = _cleaned(column)
        digits = text.str.replace("−", "-", literal=True)
        # A column written 30% throughout means 0.3, as it does in a spreadsheet.
        hundredths = not percent and bool(text.str.ends_with("%").all())
        if percent or hundredths:
            digits = digits.str.strip_suffix("%").str.strip_chars()
        if self.decimal_comma:
            digits = digits.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = digits.cast(pl.Float64, strict=False)
        unread = (numbers.is_null() & text.is_not_null()).to_numpy()
        refuse_rows(unread, shorten(column.name), lambda row: self._not_a_number(text[row]))
        values: Floats = numbers.to_numpy() / (100 if hundredths else 1)
        return values

    def _not_a_number(self, cell: str) -> str:
        advice = ""
        if re.fullmatch(r"[-+−]?\d[\d.,\s']{0,40}", cell):
            mark = "comma" if self.decimal_comma else "point"
            advice = f"; use a decimal {mark} throughout this file, and no thousands separators"
        elif cell.endswith("%"):
            advice = "; write every value with a % sign, or give the unit percent in units"
        return f"{quote(cell)} is not a number{advice}"

    def labels(self, names: Sequence[str], *, literal: bool = False) -> Labels:
        """One label per row. Several columns join into one, as year, month and day do.

        If `literal`, only an empty cell is missing: NA may be North America.
        """
        columns = list(map(_in_hours, self.columns(names)))
        joined = columns[0]
        if len(columns) > 1:
            texts = [self._text(column, literal) for column in columns]
            joined = pl.select(pl.concat_str(texts, separator=" ")).to_series()
        elif joined.dtype.base_type() not in _NUMPY_TYPES:
            joined = as_text(joined)
        joined = joined.alias("")
        # Only the distinct labels are tidied; those that then agree are merged.
        distinct = joined.drop_nulls().unique().sort()
        if joined.dtype == pl.String:
            places = (
                joined.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
            )
        else:
            places = np.searchsorted(distinct.to_numpy(), joined.fill_null(0).to_numpy())
            places[joined.is_null().to_numpy()] = -1
        spelled = self._text(distinct, literal and joined.dtype == pl.String).to_list()
        return Labels.merging(places, spelled)

    def _text(self, column: pl.Series, literal: bool) -> pl.Series:
        text = _cleaned(column, literal=literal and not column.dtype.is_float())
        text = text.str.normalize("NFC")  # ö is one letter, however a system stores it
        return text.str.replace(r"^(-?\d+),(\d+)$", "$1.$2") if self.decimal_comma else text

    def gaps(self, names: Sequence[str], sentinels: Sequence[float] | None = None) -> list[str]:
        """For each column with missing cells: how many, how they were written, and where."""
        sentences = []
        for column in self.columns(names):
            text = self._text(column, False)
            numbers = text.cast(pl.Float64, strict=False).to_numpy()
            marked = np.isnan(without_sentinels(numbers, sentinels)) & ~np.isnan(numbers)
            if len(rows := np.flatnonzero(text.is_null().to_numpy() | marked)):
                cells = as_text(column.gather(rows)).str.strip_chars().fill_null("").to_list()
                spellings = listing(
                    f"{count:,} {quote(cell) if cell else 'empty'}"
                    for cell, count in Counter(cells).most_common()
                )
                sentences.append(
                    f"{shorten(column.name)} is missing in {count_of(len(rows), 'row')} "
                    f"({spellings}): {self.places(rows)}"
                )
        return sentences

    def places(self, rows: Integers) -> str:
        """Where the first of these rows are in the file."""
        first = rows[: MAX_PROBLEMS + 1]
        if self.lines is None:
            return on_lines((self.first_row + first + 1).tolist(), "row")
        return on_lines(self.lines[first].tolist())

    def ids(self) -> list[str | None] | None:
        return as_text(self.columns(["id"])[0]).to_list() if self.has("id") else None

    def first_rows(self, count: int) -> list[list[str | None]]:
        columns = (as_text(column).to_list() for column in self.frame.head(count))
        return list(map(list, zip(*columns, strict=True)))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Give problems with this batch's rows their line in the file, and their case's id."""
        try:
            yield
        except InputError as error:
            ids = self.ids() if len(self._places("id")) == 1 else None
            raise type(error)(self._locate(problem, ids) for problem in error.problems) from None

    def _locate(self, problem: Problem, ids: list[str | None] | None) -> Problem:
        if problem.index is None or problem.index >= len(self):
            return problem
        name = ids[problem.index] if ids else None
        return replace(
            problem,
            index=self.first_row + problem.index,
            line=None if self.lines is None else int(self.lines[problem.index]),
            id=shorten(name) if name else None,
        )


def as_text(column: pl.Series) -> pl.Series:
    try:
        if column.dtype == pl.Duration:
            return column.alias("").dt.to_string()
        return column.cast(pl.String).alias("")  # polars takes a name like ^a$ for a pattern
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(
            [Problem(f"values of type {column.dtype} cannot be used", shorten(column.name))]
        ) from None


def _in_hours(column: pl.Series) -> pl.Series:
    """A duration is a lead time, which forecasters count in hours."""
    if column.dtype != pl.Duration:
        return column
    return as_text(column.alias("").dt.total_milliseconds() / 3.6e6).str.strip_suffix(".0")


def _cleaned(column: pl.Series, *, literal: bool = False) -> pl.Series:
    text = as_text(column).str.strip_chars()
    missing = text == "" if literal else text.str.to_lowercase().is_in(MISSING_TEXT)
    return text.set(missing.fill_null(True), None)
