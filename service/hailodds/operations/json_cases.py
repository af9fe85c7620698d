"""Decoding the cases of a JSON request: records, or columns."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, count_of
from hailodds.core.limits import Limits
from hailodds.forecasting.model import Model
from hailodds.operations.cases import (
    PLACE_FIELDS,
    Cases,
    cases_from_columns,
    cases_from_mappings,
    check_fields,
    located,
)
from hailodds.operations.json_body import decode
from hailodds.operations.schemas import CaseId

_ANY_VALUE = msgspec.json.Decoder(float_hook=float)  # so that 1e999 comes to be refused by name


def number_struct(names: Sequence[str], *further: Any) -> type[msgspec.Struct]:
    """A number for each name. These need not be Python names, so the fields are renamed."""
    renamed = {f"field_{place}": name for place, name in enumerate(names)}
    fields: list[Any] = [*((field, float | None) for field in renamed), *further]
    return msgspec.defstruct("Case", fields, rename=renamed, forbid_unknown_fields=True, gc=False)


@lru_cache(maxsize=64)
def _usual_decoder(model: Model) -> msgspec.json.Decoder[list[Any]]:
    """For cases of numbers and an id alone. Structs cost a fifth of what dicts do."""
    case = number_struct(model.predictor_names, ("id", CaseId, None))
    return msgspec.json.Decoder(list[case])  # type: ignore[valid-type]


def decode_cases(raw: msgspec.Raw | None, model: Model, limits: Limits) -> Cases:
    if raw is None:
        raise InputError("is required", "cases")
    if not model.categories and set(PLACE_FIELDS).isdisjoint(model.predictor_names):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            usual = _usual_decoder(model).decode(raw)
            limits.check("max_cases", len(usual), "cases")
            cells = list(chain.from_iterable(map(msgspec.structs.astuple, usual)))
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
    check_fields(undecoded, model, None)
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
    with located(columns.get("id", ())):
        return cases_from_columns(columns, model)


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
