"""Forecasts as the records of a reply, or the columns of a table."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from hailodds.forecasting.inputs import Cases, number_struct
from hailodds.forecasting.schemas import BaseForecast, Forecast
from hailodds.models.explain import Explanation
from hailodds.models.manifest import ESCAPED_IN_JSON
from hailodds.models.model import Model, Outputs
from hailodds.models.screening import STATUS_NAMES

Record = msgspec.Struct | BaseForecast  # the same in JSON; `as_dicts` gives one to look into

_ALWAYS_GIVEN = ("id", "warnings", "status", "latitude", "longitude", "time", "priors")


class Answers(NamedTuple):
    cases: Cases
    forecasts: Outputs
    explanations: list[Explanation] | None


@lru_cache(maxsize=256)
def _record_type(fields: tuple[str, ...]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Forecast", fields, gc=False)


@lru_cache(maxsize=64)
def _shares_type(model: Model) -> Callable[..., object]:
    if any(map(ESCAPED_IN_JSON.search, model.classes)):
        return lambda *shares: dict(zip(model.classes, shares, strict=True))
    return number_struct(model.classes)


def to_records(model: Model, answers: Answers) -> list[Record]:
    def by_class(rows: list[list[float]]) -> list[Any]:
        return list(map(_shares_type(model), *rows)) if rows else [{}] * len(answers.cases.ids)

    fields = _fields(model, answers, by_class)
    records: list[Record] = list(map(_record_type(tuple(fields)), *fields.values()))
    return records


def to_columns(model: Model, answers: Answers) -> dict[str, Any]:
    """The same fields. `probabilities` and `priors` hold a list for each class."""
    return _fields(model, answers, lambda rows: dict(zip(model.classes, rows, strict=True)))


def _fields(
    model: Model, answers: Answers, by_class: Callable[[list[list[float]]], Any]
) -> dict[str, Any]:
    cases, (figures, findings, local_shares), explanations = answers
    count, classes, named = len(cases.ids), len(model.classes), len(model.output_names)
    rows = figures.tolist()
    likeliest: list[str | None] = [None] * count
    if classes:
        likeliest = [model.classes[place] for place in figures[:classes].argmax(axis=0).tolist()]
    fields = {
        "id": cases.ids,
        "probabilities": by_class(rows[:classes]),
        "most_likely": likeliest,
        **dict(zip(model.size_fields, rows[classes:], strict=False)),
        "warnings": [[]] * count,
        "status": ["ok"] * count,
        **cases.echoed,
    }
    if len(rows) > named:
        fields["p_exceed"] = figures[named:].T.tolist()
    if local_shares is not None:
        fields["priors"] = by_class(local_shares.tolist())
    if explanations is not None:
        fields |= {name: [getattr(e, name) for e in explanations] for name in Explanation._fields}
    if findings:
        fields["warnings"] = [findings.warning_lists[i] for i in findings.warning_codes.tolist()]
        fields["status"] = [STATUS_NAMES[status] for status in findings.statuses.tolist()]
        _blank(fields, np.flatnonzero(findings.missing).tolist())
    return fields


def _blank(fields: dict[str, Any], unanswered: list[int]) -> None:
    for name, field in fields.items():
        if name not in _ALWAYS_GIVEN:
            for column in field.values() if isinstance(field, dict) else [field]:
                for row in unanswered:
                    column[row] = None


def as_dicts(records: Sequence[Record]) -> list[Forecast]:
    forecasts: list[Forecast] = msgspec.to_builtins(records)
    return forecasts
