"""Where cases come from: a file, a data frame, or the word sars."""

from os import PathLike
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar, cast

from hailodds.core.errors import InputError
from hailodds.core.limits import local_limits
from hailodds.tables.frames import from_frame
from hailodds.tables.reading import read_table
from hailodds.tables.table import Table
from hailodds_training import sars
from hailodds_training.dataset.case_tables import with_case_defaults
from hailodds_training.dataset.cases import Dataset
from hailodds_training.dataset.reading import target_columns, to_dataset
from hailodds_training.options import FitOptions, TableOptions

_Options = TypeVar("_Options", bound=TableOptions)
_OF_CLASSES = {"edges", "classes", "priors", "priors_source"}


def load(source: Any, options: _Options) -> tuple[Dataset, _Options]:
    """Read a path or a frame. What is known of sars, or of a table of cases, joins the options."""
    if _is_sars(source):
        options = _with_sars_defaults(options)
    table = open_table(source, _wanted(options), options.sheet)
    options = with_case_defaults(table, options)
    return to_dataset(table, options), options


def read_dataset(stream: IO[bytes], options: TableOptions) -> Dataset:
    return to_dataset(_read(stream, _wanted(options), options.sheet), options)


def open_table(source: Any, wanted: list[str], sheet: str | None = None) -> Table:
    if not isinstance(source, str | PathLike):
        if sheet is not None:
            raise InputError("applies only to a workbook", "sheet")
        if not hasattr(source, "columns"):
            kind = type(source).__name__
            raise InputError(f"must be a path, or a pandas or polars frame, not a {kind}", "table")
        return from_frame(source)
    with (sars.TABLE if _is_sars(source) else Path(source)).open("rb") as stream:
        return _read(stream, wanted, sheet)


def title_of(source: Any) -> str:
    """A file's name need not be text that a page can hold."""
    if not isinstance(source, str | PathLike):
        return "a data frame"
    return Path(source).name.encode(errors="replace").decode()


def _read(stream: IO[bytes], wanted: list[str], sheet: str | None) -> Table:
    return read_table(cast(BinaryIO, stream), wanted, local_limits(), sheet=sheet)


def _is_sars(source: Any) -> bool:
    return isinstance(source, str) and source == sars.NAME


def _wanted(options: TableOptions) -> list[str]:
    return [*target_columns(options), *(options.group or []), *(options.predictors or [])]


def _with_sars_defaults(options: _Options) -> _Options:
    known = sars.with_defaults(options)
    if not (isinstance(options, FitOptions) and options.regression):
        return known
    values = known.model_dump(exclude_unset=True, exclude=_OF_CLASSES)
    return known.from_values(values | options.model_dump(exclude_unset=True))
