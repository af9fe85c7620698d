"""Verifying arrays, where a model may stand for the classes and edges."""

from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, shorten
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import FindModel
from hailodds.operations.json_body import decode, decode_bulk, split_body
from hailodds.operations.verify_schemas import Forecasts, VerifyRequest
from hailodds.verification.kinds import Data
from hailodds.verification.options import VerifyOptions
from hailodds.verification.report import build_report
from hailodds.verification.results import Report

OptionsT = TypeVar("OptionsT", bound=VerifyOptions)

_ROWS = msgspec.json.Decoder(list[tuple[float | None, ...] | None])


def with_model_classes(options: OptionsT, find_model: FindModel) -> OptionsT:
    """For kind prediction, take the classes and edges from the model unless edges are given."""
    if options.kind != "prediction":
        return options
    if options.edges or options.classes:
        if options.model or not (options.edges and options.classes):
            raise InputError("give either model, or both classes and edges")
        return options
    model = find_model(options.model)
    if model.manifest.edges is None:
        raise InputError(f"{model.name} forecasts no sizes; verify it as kind multiclass", "model")
    return options.model_copy(update={"classes": model.classes, "edges": model.manifest.edges})


def verify_json(body: bytes, find_model: FindModel, limits: Limits) -> Report:
    options, bulk = split_body(body, VerifyRequest, VerifyOptions, limits)
    options = with_model_classes(options, find_model)
    return build_report(Data(**{name: _decode(name, bulk[name]) for name in bulk}), options, limits)


def _decode(field: str, raw: msgspec.Raw) -> Any:
    if field == "systems":
        systems = decode(raw, dict[str, msgspec.Raw] | None, field)
        return systems and {name: _system(name, each) for name, each in systems.items()}
    rows = _as_matrix(raw) if field in ("forecasts", "observations", "reference") else None
    return decode_bulk({field: raw}, VerifyRequest)[field] if rows is None else rows


def _system(name: str, raw: msgspec.Raw) -> Any:
    rows = _as_matrix(raw)
    return decode(raw, Forecasts, f"systems[{shorten(name)}]") if rows is None else rows


def _as_matrix(raw: msgspec.Raw) -> Floats | None:
    """Even rows of numbers become an array at once, so that only one field is ever in lists."""
    with suppress(ValueError, msgspec.DecodeError):
        rows = _ROWS.decode(raw)
        if gap := (None,) * len(next(filter(None, rows), ())):
            return np.array([gap if row is None else row for row in rows], dtype=np.float64)
    return None
