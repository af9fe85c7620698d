"""The errors that a caller can put right, and the helpers that word them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import SupportsInt

import numpy as np

from hailodds.arrays import Flags

MAX_PROBLEMS = 20
_MAX_QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Problem:
    """One fault in the input, and where it is."""

    message: str
    field: str | None = None
    index: int | None = None
    id: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        places = []
        if self.line is not None:
            places.append(f"line {self.line}")
        elif self.index is not None:
            places.append(f"row {self.index + 1} (index {self.index})")
        if self.id is not None:
            places.append(f"case {self.id!r}")
        if self.field is not None:
            places.append(self.field)
        return f"{', '.join(places)}: {self.message}" if places else self.message


class InputError(ValueError):
    """The input cannot be used. `problems` lists the first faults, each with its place."""

    def __init__(self, problems: str | Iterable[Problem], field: str | None = None) -> None:
        if isinstance(problems, str):
            problems = [Problem(problems, field)]
        self.problems = list(islice(problems, MAX_PROBLEMS))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


class TooLargeError(InputError):
    """The input is past a stated limit."""


class NotFoundError(InputError):
    """No model or diagram has that name."""


class BundleError(InputError):
    """A model bundle is damaged, or newer than this release."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Say which file, or which part of the work, an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def printable(text: str) -> str:
    """Keep an id or a class name from moving the cursor or starting a new line."""
    return text if text.isprintable() else repr(text)[1:-1]


def shorten(text: str) -> str:
    """Make a caller's text short and printable, so that no message echoes a body."""
    cut = text if len(text) <= _MAX_QUOTED_CHARACTERS else text[:_MAX_QUOTED_CHARACTERS] + "…"
    return printable(cut)


def quote(value: object) -> str:
    return f"'{shorten(str(value))}'"


def listing(names: Iterable[object]) -> str:
    first = [shorten(str(name)) for name in islice(names, MAX_PROBLEMS + 1)]
    return ", ".join(first[:MAX_PROBLEMS]) + (", …" if len(first) > MAX_PROBLEMS else "")


def refuse_rows(at_fault: Flags, field: str, explain: Callable[[int], str]) -> None:
    """Raise, naming the first rows at fault, if there are any."""
    if np.count_nonzero(at_fault):
        rows = np.flatnonzero(at_fault)[:MAX_PROBLEMS].tolist()
        raise InputError(Problem(explain(row), field, row) for row in rows)


def count_of(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"


class MissingExtraError(InputError):
    """The work needs an extra that is not installed."""


_EXTRAS = {
    "grid": ("xarray", "eccodes", "netCDF4", "h5py", "zarr", "dask", "numba", "pyproj", "metpy"),
    "train": ("sklearn", "skl2onnx", "onnx", "joblib", "threadpoolctl"),
    "dask": ("distributed",),
    "deep": ("torch",),
}


def require_extra(extra: str, purpose: str) -> None:
    """Call this before importing a module that needs the extra."""
    if absent := [name for name in _EXTRAS[extra] if find_spec(name) is None]:
        raise MissingExtraError(
            f"{purpose} needs hailodds[{extra}], which brings {', '.join(absent)}; in the "
            f"project's folder, run: pip install '.[{extra}]'"
        )
