"""The cases to forecast, as arrays, from a mapping for each case or a list for each field."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.earth import DEGREES
from hailodds.core.errors import InputError, Problem, shorten
from hailodds.core.times import iso_text
from hailodds.forecasting.model import Model
from hailodds.forecasting.priors import Places
from hailodds.operations.case_values import (
    category_indices,
    check_degrees,
    checked_ids,
    checked_numbers,
    checked_time,
    with_nulls,
)
from hailodds.operations.schemas import CaseId

PLACE_FIELDS = ("latitude", "longitude", "time")
BATCH_CASES = 20_000

_REQUIRED = "is required; send null for a missing value"


class Cases(NamedTuple):
    ids: Sequence[CaseId]
    values: Floats
    places: Places | None = None
    echoed: Mapping[str, Sequence[Any]] = {}  # those of `PLACE_FIELDS` that the reply repeats
    start: int = 0  # the first one's index in the request

    def batches(self) -> Iterator["Cases"]:
        if len(self.ids) <= BATCH_CASES:
            yield self
            return
        for start in range(0, len(self.ids), BATCH_CASES):
            rows = slice(start, start + BATCH_CASES)
            places = self.places and Places(*(column[rows] for column in self.places))
            echoed = {name: column[rows] for name, column in self.echoed.items()}
            yield Cases(self.ids[rows], self.values[rows], places, echoed, start)


@contextmanager
def located(ids: Sequence[Any], start: int = 0) -> Iterator[None]:
    """Give each problem with a case its id, and its index in the whole request."""
    try:
        yield
    except InputError as error:
        raise type(error)(_locate(each, ids, start) for each in error.problems) from None


def _locate(problem: Problem, ids: Sequence[Any], start: int) -> Problem:
    if problem.index is None or problem.index >= len(ids):
        return problem
    name = ids[problem.index]
    shown = shorten(str(name)) if isinstance(name, str | int) else None
    return replace(problem, index=start + problem.index, id=shown)


def cases_from_mappings(cases: Iterator[Any], model: Model) -> Cases:
    """Check and convert a case at a time, so that no more than one is ever a dict."""
    columns: dict[str, list[Any]] = {name: [] for name in ("id", *model.predictor_names)}
    needed, ids = set(model.predictor_names), columns["id"]
    with located(ids):
        for index, case in enumerate(cases):
            if not isinstance(case, dict):
                raise InputError([Problem("must map each predictor to a value", "cases", index)])
            for name, column in columns.items():
                column.append(case.get(name))
            if not needed <= case.keys() <= columns.keys():
                check_fields(case, model, index)
                for name in case.keys() - columns.keys():
                    columns[name] = [*[None] * index, case[name]]
        return cases_from_columns(columns, model)


def check_fields(case: Mapping[str, Any], model: Model, index: int | None) -> None:
    known = {"id", *PLACE_FIELDS, *model.predictor_names}
    for name in case:
        if name not in known:
            raise InputError([Problem("is not known", shorten(str(name)), index)])
    for name in model.predictor_names:
        if name not in case:
            raise InputError([Problem(_REQUIRED, name, index)])


def cases_from_columns(columns: Mapping[str, Any], model: Model) -> Cases:
    count = len(columns[model.predictor_names[0]])
    values = np.empty((count, len(model.predictor_names)), order="F")
    for place, name in enumerate(model.predictor_names):
        if name in model.categories:
            values[:, place] = category_indices(columns[name], model.categories[name], name)
        else:
            values[:, place] = checked_numbers(columns[name], name)
    ids = checked_ids(columns["id"]) if "id" in columns else [None] * count
    own = {name: columns[name] for name in PLACE_FIELDS if name in columns}
    if not own:
        return Cases(ids, values)
    echoed = {name: column for name, column in own.items() if name not in model.predictor_names}
    degrees = {name: np.full(count, np.nan) for name in DEGREES}
    for name in degrees.keys() & own.keys() - model.categories.keys():
        degrees[name] = checked_numbers(own[name], name)
        if name in echoed:
            echoed[name] = with_nulls(check_degrees(degrees[name], name))
    times = [
        checked_time(value, index) for index, value in enumerate(echoed.get("time", [None] * count))
    ]
    if "time" in echoed:
        echoed["time"] = list(map(iso_text, times))
    months = np.array([time and time.month for time in times], dtype=np.float64)
    return Cases(ids, values, Places(degrees["latitude"], degrees["longitude"], months), echoed)
