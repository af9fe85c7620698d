"""Cases from JSON and forecasts for it, as msgspec structs, which cost a fifth of what dicts do."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, Problem, shorten
from hailodds.core.limits import Limits
from hailodds.forecasting.manifest import ESCAPED_IN_JSON
from hailodds.forecasting.model import Forecasts, Model
from hailodds.forecasting.priors import Places
from hailodds.operations.json_body import explain
from hailodds.operations.schemas import CaseId, Forecast

Record = msgspec.Struct | Forecast  # the same in JSON; `as_dicts` gives one to look into


class Cases(NamedTuple):
    ids: Sequence[CaseId]
    values: Floats
    places: Places | None = None


class _Identified(msgspec.Struct):
    id: CaseId = None


def _struct(names: Iterable[str], *further: Any) -> type[msgspec.Struct]:
    """A number for each name. These need not be Python names, so the fields are renamed."""
    renamed = {f"field_{place}": name for place, name in enumerate(names)}
    fields: list[Any] = [*((field, float | None) for field in renamed), *further]
    return msgspec.defstruct("Case", fields, rename=renamed, forbid_unknown_fields=True, gc=False)


@lru_cache(maxsize=64)
def _case_decoder(model: Model) -> msgspec.json.Decoder[list[Any]]:
    case = _struct(model.predictor_names, ("id", CaseId, None))
    return msgspec.json.Decoder(list[case])  # type: ignore[valid-type]


def decode_cases(raw: msgspec.Raw | bytes | None, model: Model, limits: Limits) -> Cases:
    if raw is None:
        raise InputError("is required", "cases")
    try:
        cases = _case_decoder(model).decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError([_identify(explain(error, "cases"), raw)]) from None
    limits.check("max_cases", len(cases), "cases")
    cells = list(chain.from_iterable(map(msgspec.structs.astuple, cases)))
    width = len(model.predictor_names)
    ids = cells[width :: width + 1]
    del cells[width :: width + 1]
    return Cases(ids, np.array(cells, dtype=np.float64).reshape(-1, width))


def _identify(problem: Problem, raw: msgspec.Raw | bytes) -> Problem:
    """Add the id of the case that could not be decoded, if it has a readable one."""
    if problem.index is None:
        return problem
    try:
        case = msgspec.json.decode(raw, type=list[msgspec.Raw])[problem.index]
        name = msgspec.json.decode(case, type=_Identified).id
    except (msgspec.DecodeError, UnicodeDecodeError):
        return problem
    return replace(problem, id=None if name is None else shorten(str(name)))


@lru_cache(maxsize=64)
def _record_types(model: Model) -> tuple[Callable[..., object], type[msgspec.Struct]]:
    fields = ["id", "probabilities", "most_likely", *model.size_fields, "warnings"]
    record = msgspec.defstruct("Forecast", fields, gc=False)
    if any(map(ESCAPED_IN_JSON.search, model.classes)):
        return lambda *shares: dict(zip(model.classes, shares, strict=True)), record
    return _struct(model.classes), record


def to_records(model: Model, ids: Sequence[CaseId], forecasts: Forecasts) -> list[Record]:
    shares, record = _record_types(model)
    figures, findings, _ = forecasts
    count = len(model.classes)
    columns = figures.tolist()
    likeliest = map(model.classes.__getitem__, figures[:count].argmax(axis=0).tolist())
    warnings: list[list[str]] = [[]] * len(ids)
    if findings:
        warnings = [findings.warning_lists[code] for code in findings.warning_codes.tolist()]
    probabilities = map(shares, *columns[:count])
    records: list[Record] = list(
        map(record, ids, probabilities, likeliest, *columns[count:], warnings)
    )
    if findings:
        nulls = [None] * (2 + len(model.size_fields))
        for row in np.flatnonzero(findings.missing).tolist():
            records[row] = record(ids[row], *nulls, warnings[row])
    return records


def as_dicts(records: Sequence[Record]) -> list[Forecast]:
    forecasts: list[Forecast] = msgspec.to_builtins(records)
    return forecasts
