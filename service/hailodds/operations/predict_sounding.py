"""Forecasting from soundings: one forecast per profile."""

from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from hailodds.core.errors import InputError, Problem, listing
from hailodds.core.limits import Limits
from hailodds.core.times import iso_text
from hailodds.forecasting.catalogue import FindModel
from hailodds.forecasting.model import Model
from hailodds.forecasting.priors import Places
from hailodds.operations.cases import Cases
from hailodds.operations.json_body import looks_like_json
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import as_dicts
from hailodds.operations.schemas import CaseOptions
from hailodds.operations.sounding_input import read_request
from hailodds.operations.sounding_schemas import SoundingOptions, SoundingReply
from hailodds.soundings import formats
from hailodds.soundings.analysis import Analysis, analyse
from hailodds.soundings.archives import first_bytes
from hailodds.soundings.indices import indices_of
from hailodds.soundings.levels import COLUMNS, Sounding
from hailodds.soundings.predictors import PREDICTORS
from hailodds.soundings.profile import HighGroundError
from hailodds.soundings.surface import surface_of


class Answer(NamedTuple):
    reply: SoundingReply
    forecaster: Forecaster


def predict_sounding(
    content: bytes,
    options: SoundingOptions,
    find_model: FindModel,
    limits: Limits,
    *,
    is_json: bool = False,
) -> Answer:
    """Forecast a sounding file in any format. JSON is recognised; `is_json` insists on it."""
    soundings, options = read_request(content, options, limits, is_json=is_json)
    forecaster = Forecaster(find_model(options.model), options, limits)
    return Answer(forecast_soundings(soundings, forecaster, limits), forecaster)


def holds_soundings(stream: BinaryIO, model: Model) -> bool:
    """Whether a file is a sounding rather than cases for `model`. The stream is left rewound."""
    start = first_bytes(stream, 2 * formats.SIGNATURE_CHARACTERS)
    if looks_like_json(start):
        has_cases = b'"cases"' in start or b'"columns"' in start
        return not has_cases and any(f'"{name}"'.encode() in start for name in COLUMNS)
    return formats.is_sounding(start, model.predictor_names)


def beyond_a_sounding(model: Model) -> list[str]:
    """The model's predictors that a sounding cannot give."""
    return [
        each.name
        for each in model.manifest.predictors
        if each.name not in PREDICTORS or PREDICTORS[each.name].unit != each.unit
    ]


def forecast_soundings(
    soundings: Sequence[Sounding], forecaster: Forecaster, limits: Limits
) -> SoundingReply:
    """A bad profile gets null figures and its reason, unless there is no good one."""
    _refuse_unsuitable(forecaster.model)
    options = forecaster.options
    surface = options.surface if isinstance(options, SoundingOptions) else None
    if _explains(forecaster):
        limits.check("max_explained", len(soundings), "profiles to explain")
    outcomes: list[Any] = []
    for sounding in soundings:
        try:
            analysis = analyse(sounding, limits, surface)
            outcomes.append(_forecast(sounding, analysis, forecaster))
        except InputError as error:
            outcomes.append(error)
    answered = next((each for each in outcomes if not isinstance(each, InputError)), None)
    if answered is None:
        raise outcomes[0]
    forecasts: list[Any] = [
        (_refusal(each, answered) if isinstance(each, InputError) else each) | _identity(sounding)
        for sounding, each in zip(soundings, outcomes, strict=True)
    ]
    return {**forecaster.provenance(), "forecasts": forecasts}


def _explains(forecaster: Forecaster) -> bool:
    return isinstance(forecaster.options, CaseOptions) and forecaster.options.explain


def _refuse_unsuitable(model: Model) -> None:
    lacking = beyond_a_sounding(model)
    if unknown := [name for name in lacking if name not in PREDICTORS]:
        raise InputError(f"{model.name} needs {listing(unknown)}, which no sounding gives", "model")
    if lacking:
        units = ",".join(f"{name}:{PREDICTORS[name].unit}" for name in lacking)
        raise InputError(
            f"{model.name} was fitted without the units of {listing(lacking)}, so a sounding's "
            f"values may not be comparable; fit it again with its table's units, as in "
            f"--units {units}",
            "model",
        )


def _forecast(sounding: Sounding, analysis: Analysis, forecaster: Forecaster) -> Any:
    predictors = {name: analysis.predictors[name] for name in forecaster.model.predictor_names}
    place = [sounding.latitude, sounding.longitude, sounding.time and sounding.time.month]
    places = Places(*np.array(place, dtype=np.float64)[:, np.newaxis])
    try:
        records = forecaster.records(Cases([None], np.array([[*predictors.values()]]), places))
    except InputError as error:
        if not any(each.field in predictors for each in error.problems):
            raise
        raise InputError(
            Problem(f"the computed {each.message}", each.field) for each in error.problems
        ) from None
    (record,) = as_dicts(records)
    return {
        **record,
        "status": "stable" if analysis.stable else record["status"],
        "warnings": [*analysis.warnings, *record["warnings"]],
        # That stable air is unlike the training cases is no news.
        "notes": [*analysis.notes, *(record["warnings"] if analysis.stable else ())],
        "predictors": predictors,
        "mirrored": analysis.air.southern,
        "surface": surface_of(analysis.profile),
        **({"indices": indices_of(analysis.air)} if _explains(forecaster) else {}),
    }


def _refusal(error: InputError, answered: dict[str, Any]) -> dict[str, Any]:
    return dict.fromkeys(name for name in answered if name != "priors") | {
        "status": "high_ground" if isinstance(error, HighGroundError) else "missing",
        "warnings": [f"not answered: {error}"],
        "notes": [],
        "mirrored": False,
    }


def _identity(sounding: Sounding) -> dict[str, Any]:
    time = iso_text(sounding.time)
    return {
        "id": " ".join(filter(None, (sounding.station, time))) or None,
        "station": sounding.station,
        "time": time,
        "latitude": sounding.latitude,
        "longitude": sounding.longitude,
    }
