"""The Python functions that forecast. Their keywords are the options of the HTTP routes."""

import copy
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, overload, runtime_checkable

from hailodds.core.errors import InputError
from hailodds.core.limits import local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.cases import cases_from_mappings
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import as_dicts
from hailodds.operations.schemas import PredictOptions, PredictReply
from hailodds.operations.sounding_schemas import (
    SoundingDiagramOptions,
    SoundingOptions,
    SoundingReply,
)


@runtime_checkable
class Frame(Protocol):
    """What pandas and polars frames share, so that neither is imported to recognise one."""

    @property
    def columns(self) -> Any: ...
    @property
    def dtypes(self) -> Any: ...


FrameT = TypeVar("FrameT", bound=Frame)


@overload
def predict(cases: FrameT, **options: Any) -> FrameT: ...
@overload
def predict(cases: Iterable[Mapping[str, Any]], **options: Any) -> PredictReply: ...
def predict(cases: Any, **options: Any) -> Any:
    """Forecast `cases`, and return what POST /predict would. None and NaN are missing.

    A pandas or polars frame comes back as a new frame, with its index and its own columns, and
    then the forecast's. The options are `model` (a name, or a bundle's folder), `priors`,
    `exceed_mm`, `explain`, `units` and `missing`.
    """
    chosen = PredictOptions.from_values(options)
    forecaster = Forecaster(local_model(chosen.model), chosen)
    if isinstance(cases, Frame):
        from hailodds.operations.predict_table import forecast_frame

        return forecast_frame(cases, forecaster, chosen)
    if isinstance(cases, Mapping | str | PathLike):
        raise InputError("must be a frame, or a list with a mapping for each case", "cases")
    mappings = (dict(case) if hasattr(case, "keys") else case for case in cases)
    batches = forecaster.batches(cases_from_mappings(mappings, forecaster.model))
    forecasts = [forecast for batch in batches for forecast in as_dicts(batch)]
    return {**copy.deepcopy(forecaster.provenance()), "forecasts": forecasts}


def predict_sounding(file: str | PathLike[str], **options: Any) -> SoundingReply:
    """Forecast each profile in a sounding file, as POST /predict/sounding does.

    The options are `model`, `priors`, `exceed_mm`, `explain`, `surface`, `profile`, and the
    `latitude`, `longitude` and `time` of a file that lacks them.
    """
    from hailodds.operations.predict_sounding import predict_sounding as answer

    chosen = SoundingOptions.from_values(options)
    return copy.deepcopy(answer(Path(file).read_bytes(), chosen, local_model, local_limits()).reply)


def draw_sounding(
    file: str | PathLike[str], *, format: Literal["png", "svg"] = "png", **options: Any
) -> bytes:
    """An image of a sounding's skew-T, hodograph and forecast. It needs the extra `grid`.

    The options are those of `predict_sounding`, and `display`: "us" shows inches and knots.
    """
    from hailodds.operations.sounding_diagram import draw_sounding as draw

    if format not in ("png", "svg"):
        raise InputError("must be png or svg", "format")
    chosen = SoundingDiagramOptions.from_values(options)
    content = Path(file).read_bytes()
    return draw(content, chosen, local_model, local_limits(), image_format=format).image
