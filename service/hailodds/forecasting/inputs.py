"""The cases to forecast, as arrays, from mappings and from JSON."""

import math
import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

import msgspec
import numpy as np

from hailodds.arrays import Floats, loose_spelling
from hailodds.errors import InputError, Problem, count_of, listing, quote, refuse_rows, shorten
from hailodds.forecasting.schemas import CaseId
from hailodds.geo import DEGREES
from hailodds.io.json import NOT_FINITE, decode
from hailodds.limits import Limits
from hailodds.models.model import Model
from hailodds.models.priors import Places
from hailodds.models.screening import Refusal
from hailodds.times import ANY_ORDER, TIME_ADVICE, Orders, iso_text, narrowed, split_time, utc_time

PLACE_FIELDS = ("latitude", "longitude", "time")
BATCH_CASES = 20_000

_REQUIRED = "is required; send null for a missing value"


class Cases(NamedTuple):
    """What every reader gives. `values` has a row of the model's predictors for each case."""

    ids: Sequence[CaseId]
    values: Floats
    places: Places | None = None
    echoed: Mapping[str, Sequence[Any]] = {}  # those of `PLACE_FIELDS` that the reply repeats
    start: int = 0  # the first one's index in the request
    refusals: Mapping[Refusal, list[int]] = {}  # the cases to leave unanswered, under each reason
    warning: str = ""  # for each case that is answered

    def batches(self) -> Iterator["Cases"]:
        if len(self.ids) <= BATCH_CASES:
            yield self
            return
        for start in range(0, len(self.ids), BATCH_CASES):
            rows = slice(start, start + BATCH_CASES)
            places = self.places and Places(*(column[rows] for column in self.places))
            echoed = {name: column[rows] for name, column in self.echoed.items()}
            yield Cases(self.ids[rows], self.values[rows], places, echoed, start)


def located(error: InputError, ids: Sequence[Any], start: int = 0) -> InputError:
    """Give each problem with a case its id, and its index in the whole request."""
    return type(error)(_locate(each, ids, start) for each in error.problems)


def _locate(problem: Problem, ids: Sequence[Any], start: int) -> Problem:
    if problem.index is None or problem.index >= len(ids):
        return problem
    name = ids[problem.index]
    shown = shorten(str(name)) if isinstance(name, str | int) else None
    return replace(problem, index=start + problem.index, id=shown)


def cases_from_mappings(cases: Iterator[Any], model: Model) -> Cases:
    """Check and convert a case at a time, so that no more than one is ever a dict."""
    columns: dict[str, list[Any]] = {name: [] for name in ("id", *model.predictor_names)}
    needed, ids = set(model.required_names), columns["id"]
    try:
        for index, case in enumerate(cases):
            if not isinstance(case, dict):
                raise InputError([Problem("must map each predictor to a value", "cases", index)])
            for name, column in columns.items():
                column.append(case.get(name))
            if not needed <= case.keys() <= columns.keys():
                _check_fields(case, model, index)
                for name in case.keys() - columns.keys():
                    columns[name] = [*[None] * index, case[name]]
        return _cases_from_columns(columns, model)
    except InputError as error:
        raise located(error, ids) from None


def _check_fields(case: Mapping[str, Any], model: Model, index: int | None) -> None:
    known = {"id", *PLACE_FIELDS, *model.predictor_names}
    for name in case:
        if name not in known:
            raise InputError([Problem("is not known", shorten(str(name)), index)])
    for name in model.required_names:
        if name not in case:
            raise InputError([Problem(_REQUIRED, name, index)])


def _cases_from_columns(columns: Mapping[str, Any], model: Model) -> Cases:
    count = len(columns[model.required_names[0]])
    values = np.empty((count, len(model.predictor_names)), order="F")
    for index, name in enumerate(model.predictor_names):
        if name not in columns:
            values[:, index] = np.nan
        elif name in model.categories:
            values[:, index] = category_indices(columns[name], model.categories[name], name)
        else:
            values[:, index] = _checked_numbers(columns[name], name)
    ids = _checked_ids(columns["id"]) if "id" in columns else [None] * count
    own = {name: columns[name] for name in PLACE_FIELDS if name in columns}
    if not own:
        return Cases(ids, values)
    echoed = {name: column for name, column in own.items() if name not in model.predictor_names}
    degrees = {name: np.full(count, np.nan) for name in DEGREES}
    for name in degrees.keys() & own.keys() - model.categories.keys():
        degrees[name] = _checked_numbers(own[name], name)
        if name in echoed:
            echoed[name] = with_nulls(check_degrees(degrees[name], name))
    times = _checked_times(echoed.get("time", [None] * count))
    if "time" in echoed:
        echoed["time"] = list(map(iso_text, times))
    months = np.array([time and time.month for time in times], dtype=np.float64)
    return Cases(ids, values, Places(degrees["latitude"], degrees["longitude"], months), echoed)


_ANY_VALUE = msgspec.json.Decoder(float_hook=float)  # so that 1e999 comes to be refused by name


def number_struct(
    names: Sequence[str], *further: Any, optional: Collection[str] = ()
) -> type[msgspec.Struct]:
    """A number for each name. These need not be Python names, so the fields are renamed."""
    renamed = {f"field_{index}": name for index, name in enumerate(names)}
    fields: list[Any] = [
        (field, float | None, math.nan if name in optional else msgspec.NODEFAULT)
        for field, name in renamed.items()
    ]
    return msgspec.defstruct(
        "Case",
        [*fields, *further],
        rename=renamed,
        kw_only=bool(optional),
        forbid_unknown_fields=True,
        gc=False,
    )


@lru_cache(maxsize=64)
def _plain_decoder(model: Model) -> msgspec.json.Decoder[list[Any]] | None:
    """For cases of numbers and an id alone. Structs cost a fifth of what dicts do."""
    if model.categories or not set(PLACE_FIELDS).isdisjoint(model.predictor_names):
        return None
    optional = set(model.predictor_names).difference(model.required_names)
    case = number_struct(model.predictor_names, ("id", CaseId, None), optional=optional)
    return msgspec.json.Decoder(list[case])  # type: ignore[valid-type]


def decode_cases(raw: msgspec.Raw | None, model: Model, limits: Limits) -> Cases:
    if raw is None:
        raise InputError("is required", "cases")
    if decoder := _plain_decoder(model):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            structs = decoder.decode(raw)
            limits.check("max_cases", len(structs), "cases")
            cells = list(chain.from_iterable(map(msgspec.structs.astuple, structs)))
            width = len(model.predictor_names)
            ids = cells[width :: width + 1]
            del cells[width :: width + 1]
            return Cases(ids, _as_array(cells).reshape(-1, width))
    entries = decode(raw, list[msgspec.Raw], "cases")
    limits.check("max_cases", len(entries), "cases")
    return cases_from_mappings(map(_any_value, entries), model)


def decode_columns(raw: msgspec.Raw | None, model: Model, limits: Limits) -> Cases:
    if raw is None:
        raise InputError("is required", "columns")
    undecoded = decode(raw, dict[str, msgspec.Raw], "columns")
    _check_fields(undecoded, model, None)
    columns: dict[str, Any] = {}
    for name, text in undecoded.items():
        is_numbers = name in model.predictor_names and name not in model.categories
        column = decode(text, list[float | None] if is_numbers else list[Any], name)
        limits.check("max_cases", len(column), "cases")
        columns[name] = _as_array(column) if is_numbers else column
    counts = {name: len(column) for name, column in columns.items()}
    longest = max(counts, key=counts.__getitem__)
    for name, count in counts.items():
        if count < counts[longest]:
            raise InputError(
                f"has {count_of(count, 'value')}, but {longest} has {counts[longest]:,}", name
            )
    try:
        return _cases_from_columns(columns, model)
    except InputError as error:
        raise located(error, columns.get("id", ())) from None


def _any_value(entry: msgspec.Raw) -> Any:
    try:
        return _ANY_VALUE.decode(entry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return decode(entry, Any, "cases")  # which says why


def _as_array(numbers: list[float | None]) -> Floats:
    try:
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # thrice numpy's speed
    except struct.error:  # there is a null
        return np.array(numbers, dtype=np.float64)


def check_degrees(degrees: Floats, field: str) -> Floats:
    least, most = DEGREES[field]
    refuse_rows(
        (degrees < least) | (degrees > most),
        field,
        lambda row: f"{degrees[row]:g} is impossible; it must be from {least} to {most} degrees",
    )
    return degrees


def with_nulls(numbers: Floats) -> list[Any]:
    """One row or several as lists, with None for NaN."""
    cells: list[Any] = numbers.tolist()
    if numbers.ndim > 1:
        return list(map(with_nulls, numbers)) if math.isnan(sum(map(sum, cells))) else cells
    if math.isnan(sum(cells)):  # for one case, far cheaper than any call of numpy's
        for index in np.flatnonzero(np.isnan(numbers)).tolist():
            cells[index] = None
    return cells


def category_indices(column: Sequence[Any], categories: list[str], field: str) -> Floats:
    """Each name's index among the categories, in any letter case, and 1.0 for 1."""
    loose = {loose_spelling(name): index for index, name in enumerate(categories)}
    names = [None if _is_missing(value) else str(value).strip() for value in column]
    indices = {
        name: categories.index(name) if name in categories else loose.get(loose_spelling(name), -1)
        for name in set(filter(None, names))
    }
    found = [indices[name] if name else np.nan for name in names]
    refuse_rows(
        np.array(found) == -1,
        field,
        lambda row: f"{quote(names[row])} is not one of {listing(categories)}",
    )
    return np.array(found, dtype=np.float64)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def _is_number(kind: type) -> bool:
    return kind is not bool and issubclass(kind, (float, int, NoneType, np.integer, np.floating))


def _checked_numbers(column: list[Any] | Floats, field: str) -> Floats:
    if isinstance(column, np.ndarray):
        return column
    if not all(map(_is_number, set(map(type, column)))):
        others = np.array([not _is_number(type(value)) for value in column])
        refuse_rows(others, field, lambda row: f"{shorten(repr(column[row]))} is not a number")
    try:
        numbers = np.array(column, dtype=np.float64)
    except OverflowError:  # an integer that no float holds
        numbers = np.array([np.inf if abs(value or 0) > 1e300 else 0 for value in column])
    refuse_rows(np.isinf(numbers), field, lambda _: NOT_FINITE)
    return numbers


def _checked_ids(column: list[Any]) -> list[CaseId]:
    if set(map(type, column)) <= {str, int, type(None)}:
        return column
    ids = [None if _is_missing(value) else _plain(value) for value in column]
    unfit = np.array([type(name) not in (str, int, type(None)) for name in ids])
    refuse_rows(unfit, "id", lambda _: "must be text or a whole number")
    return ids


def _plain(value: Any) -> Any:
    """Dates and UUIDs become text, as they do in JSON."""
    with suppress(TypeError):
        return msgspec.to_builtins(value.item() if isinstance(value, np.generic) else value)
    return value


def _checked_times(column: Sequence[Any]) -> list[datetime | None]:
    """As in a table, one date such as 13/02/2024 settles the order of day and month for all."""
    year_last = dict.fromkeys(n for n in column if isinstance(n, str) and not n[:4].isdecimal())
    orders = narrowed(ANY_ORDER, (split_time(text)[0] for text in year_last))
    return [_checked_time(value, index, orders) for index, value in enumerate(column)]


def _checked_time(value: Any, index: int, orders: Orders) -> datetime | None:
    if _is_missing(value) or str(value) == "NaT":
        return None
    if isinstance(value, str | date | np.datetime64) and (time := utc_time(str(value), orders)):
        return time
    raise InputError([Problem(f"{quote(value)} {TIME_ADVICE}", "time", index)])
