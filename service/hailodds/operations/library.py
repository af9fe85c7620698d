"""The Python functions. They take the options of the HTTP routes as keyword arguments."""

import copy
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from hailodds.core.limits import local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.cases import cases_from_mappings
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import forecast_soundings
from hailodds.operations.records import as_dicts
from hailodds.operations.schemas import ForecastOptions, PredictOptions, PredictReply, SoundingReply
from hailodds.operations.verify import with_model_classes
from hailodds.soundings.formats import decode, read_soundings
from hailodds.verification.kinds import Data
from hailodds.verification.options import Kind, VerifyOptions
from hailodds.verification.report import build_report
from hailodds.verification.results import Report


def predict(cases: Iterable[Mapping[str, Any]], **options: Any) -> PredictReply:
    """Forecast `cases`, and return what POST /predict would. None and NaN are missing.

    The options are `model` (a name, or a bundle's folder), `priors`, `units` and `missing`.
    """
    chosen = PredictOptions.from_values(_with_path_as_text(options))
    forecaster = Forecaster(local_model(chosen.model), chosen)
    batches = forecaster.batches(cases_from_mappings(map(dict, cases), forecaster.model))
    forecasts = [forecast for batch in batches for forecast in as_dicts(batch)]
    return {**copy.deepcopy(forecaster.provenance()), "forecasts": forecasts}


def predict_sounding(file: str | PathLike[str], **options: Any) -> SoundingReply:
    """Forecast each profile in a sounding file. The options are `model` and `priors`."""
    chosen = ForecastOptions.from_values(_with_path_as_text(options))
    limits = local_limits()
    soundings = read_soundings(decode(Path(file).read_bytes()), limits)
    forecaster = Forecaster(local_model(chosen.model), chosen)
    return copy.deepcopy(forecast_soundings(soundings, forecaster, limits))


def verify(
    *,
    kind: Kind,
    forecasts: Any = None,
    observations: Any = None,
    counts: Any = None,
    weights: Any = None,
    reference: Any = None,
    by: Any = None,
    blocks: Any = None,
    **options: Any,
) -> Report:
    """Score forecasts against observations, with bootstrap intervals, as POST /verify does.

    `kind` is multiclass, binary, categorical, continuous, multilabel or prediction, which take
    `forecasts` and `observations`; or table, which takes `counts` (rows observed). `weights`, `by`
    (strata) and `blocks` (cases resampled together) have one entry per case. `reference` is a
    second forecast, or one fixed climatology. Data may be lists, arrays, series or frames, matched
    by position, with None or NaN for missing values.

    docs/verification.md gives the other options, such as `classes`, `edges`, `threshold` and
    `resamples`. The result is a pydantic model. Bad input raises `InputError`.

    >>> report = verify(kind="binary", forecasts=[0.1, 0.8], observations=[0, 1])
    >>> round(report.events["event"].scores["brier"].value, 3)
    0.025
    """
    chosen = VerifyOptions.from_values({"kind": kind, **_with_path_as_text(options)})
    data = Data(
        forecasts=forecasts,
        observations=observations,
        counts=counts,
        weights=weights,
        reference=reference,
        by=by,
        blocks=blocks,
    )
    return build_report(data, with_model_classes(chosen, local_model), local_limits())


def _with_path_as_text(options: dict[str, Any]) -> dict[str, Any]:
    model = options.get("model")
    return options | {"model": str(model)} if isinstance(model, PathLike) else options
