"""What is verified: files, uploads, data frames or xarray datasets, and the notes on them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from hailodds.errors import InputError, Problem, count_of, require_extra
from hailodds.io.detect import TableFormat, is_netcdf, recognise
from hailodds.io.files import is_gzip
from hailodds.io.netcdf import names_in, open_netcdf, stated_unit, station_table, variable
from hailodds.io.read import from_frame, joined, read_batches
from hailodds.io.table import Table
from hailodds.limits import Limits
from hailodds.verification.engine import Statistics
from hailodds.verification.files.columns import Column, named_columns
from hailodds.verification.schemas import TableVerifyOptions

_GZIP_RATIO = 5
_NOTES_KEPT = 20


@dataclass(frozen=True)
class Input:
    content: Any  # a Path, a binary stream, a frame or a dataset
    name: str = ""
    one_of_many: bool = False  # so that what is said of it must name it

    @property
    def is_file(self) -> bool:
        return isinstance(self.content, Path) or hasattr(type(self.content), "seek")

    @property
    def is_dataset(self) -> bool:
        return hasattr(self.content, "data_vars") or is_netcdf(self._start())

    @property
    def is_plain_file(self) -> bool:
        return isinstance(self.content, Path) and not (self.is_dataset or is_gzip(self._start()))

    @property
    def size_bytes(self) -> int:
        """Roughly, once unpacked. What is in memory already counts for nothing."""
        if not isinstance(self.content, Path):
            return 0
        return self.content.stat().st_size * (_GZIP_RATIO if is_gzip(self._start()) else 1)

    def _start(self) -> bytes:
        if not isinstance(self.content, Path):
            return b""
        with self.content.open("rb") as file:
            return file.read(8)

    @contextmanager
    def dataset(self) -> Iterator[Any]:
        if not isinstance(self.content, Path):
            yield self.content
            return
        require_extra("grid", "reading NetCDF")
        with open_netcdf(self.content) as dataset:
            yield dataset

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        if not isinstance(self.content, Path):
            self.content.seek(0)
            yield self.content
        else:
            with self.content.open("rb") as file:
                yield file

    def batches(
        self, wanted: Sequence[str], options: TableVerifyOptions, limits: Limits
    ) -> Generator[Table, None, None]:
        if self.is_dataset:
            with self.dataset() as dataset:
                yield station_table(dataset, wanted, limits)
        elif self.is_file:
            with self.stream() as stream:
                is_workbook = recognise(stream.read(8)) is TableFormat.XLSX
                stream.seek(0)
                sheet = options.sheet if is_workbook or not self.one_of_many else None
                yield from read_batches(stream, wanted, limits, sheet=sheet)
        else:
            yield from_frame(_with_named_index(self.content))

    def first_batch(self, options: TableVerifyOptions, limits: Limits) -> Table:
        batches = self.batches(named_columns(options), options, limits)
        with self.named(), closing(batches):
            return next(batches)

    def table(self, wanted: Sequence[str], options: TableVerifyOptions, limits: Limits) -> Table:
        return joined(list(self.batches(wanted, options, limits)))

    def headings(self, options: TableVerifyOptions, limits: Limits) -> list[str]:
        if not self.is_dataset:
            return self.first_batch(options, limits).headings
        with self.named(), self.dataset() as dataset:
            return names_in(dataset)

    def with_units(self, columns: Sequence[Column]) -> list[Column]:
        """The columns, with the units that a dataset's variables state."""
        if not self.is_dataset:
            return list(columns)
        with self.dataset() as dataset:
            return [
                column._replace(unit=stated_unit(variable(dataset, column.name)))
                if column.field in ("forecasts", "observations", "reference")
                else column
                for column in columns
            ]

    def about(self, text: object) -> str:
        return f"{self.name}: {text}" if self.one_of_many else str(text)

    def place(self, problem: Problem) -> Problem:
        return Problem(self.about(problem)) if self.one_of_many else problem

    @contextmanager
    def named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(map(self.place, error.problems)) from None


def _with_named_index(frame: Any) -> Any:
    """The named levels of a pandas index, such as date and station, serve as columns."""
    index = getattr(frame, "index", None)
    if hasattr(index, "day_of_year") and frame.index.name is None:
        frame = frame.rename_axis("time")
    levels = getattr(getattr(frame, "index", None), "names", ())
    named = [name for name in levels if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def named_apart(inputs: Sequence[Input]) -> list[Input]:
    """Mark several inputs as such. A file that is given twice would count its cases twice."""
    seen: set[Path] = set()
    for each in inputs:
        if isinstance(each.content, Path):
            if (path := each.content.resolve()) in seen:
                raise InputError(f"{each.name} is given twice")
            seen.add(path)
    return [replace(each, one_of_many=len(inputs) > 1) for each in inputs]


class InputNotes:
    """The first few of any number of notes."""

    def __init__(self) -> None:
        self._kept: dict[str, None] = {}
        self._others = 0

    def add(self, notes: Iterable[str]) -> None:
        for note in notes:
            if len(self._kept) < _NOTES_KEPT:
                self._kept[note] = None
            else:
                self._others += note not in self._kept

    def listed(self) -> list[str]:
        rest = f"and {count_of(self._others, 'more note')} on the input"
        return [*self._kept, *[rest] * bool(self._others)]


@dataclass(frozen=True)
class Job:
    inputs: Sequence[Input]
    observed: Sequence[Input]  # those that hold only observations
    options: TableVerifyOptions
    limits: Limits
    notes: InputNotes


class Chunk(NamedTuple):
    """Some of the cases, reduced to sums."""

    statistics: Statistics
    notes: list[str]


Task = Callable[[], Chunk]
