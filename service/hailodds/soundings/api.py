"""Forecasting from soundings, for HTTP, the command line and Python."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import (
    Any,
    BinaryIO,
    NamedTuple,
    TypeVar,
)

import numpy as np

from hailodds.errors import InputError, Problem, count_of, listing, shorten
from hailodds.forecasting.api import Forecaster
from hailodds.forecasting.forecasts import as_dicts
from hailodds.forecasting.inputs import Cases
from hailodds.forecasting.schemas import ForecastOptions
from hailodds.io.json import decode_bulk, looks_like_json, split_body
from hailodds.limits import Limits, local_limits
from hailodds.models.model import Model
from hailodds.models.priors import Places
from hailodds.models.registry import FindModel, local_model
from hailodds.soundings import readers
from hailodds.soundings.levels import COLUMNS, Levels, Sounding, from_greenwich, levels_from
from hailodds.soundings.predictors import PREDICTORS, Analysis, analyse, indices_of, surface_of
from hailodds.soundings.profile import HighGroundError
from hailodds.soundings.readers import first_bytes, read_file
from hailodds.soundings.schemas import (
    SoundingDiagramOptions,
    SoundingDiagramRequest,
    SoundingOptions,
    SoundingReply,
    SoundingRequest,
)
from hailodds.times import iso_text

OptionsT = TypeVar("OptionsT", bound=SoundingOptions)


def read_request(
    content: bytes, options: OptionsT, limits: Limits, *, is_json: bool = False
) -> tuple[list[Sounding], OptionsT]:
    """The chosen soundings, placed. `options` take the place of the same ones in a JSON file."""
    if is_json or looks_like_json(content):
        drawn = isinstance(options, SoundingDiagramOptions)
        request = SoundingDiagramRequest if drawn else SoundingRequest
        inside, bulk = split_body(content, request, type(options), limits)
        options = inside.model_copy(update=options.model_dump(exclude_unset=True))
        soundings = [sounding_from_arrays(decode_bulk(bulk, request))]
    else:
        soundings = read_file(content, limits)
    if options.profile is not None:
        if options.profile >= len(soundings):
            held = count_of(len(soundings), "profile")
            raise InputError(f"counts from 0, and the file has {held}", "profile")
        soundings = [soundings[options.profile]]
    return [_placed(each, options) for each in soundings], options


def sounding_from_arrays(fields: Mapping[str, Any]) -> Sounding:
    for name in COLUMNS:
        if name not in fields:
            raise InputError("is required", name)
        if len(fields[name]) != len(fields[COLUMNS[0]]):
            raise InputError(
                f"has {len(fields[name])} levels, but {COLUMNS[0]} has {len(fields[COLUMNS[0]])}",
                name,
            )
    arrays: list[Sequence[float | None]] = [fields[name] for name in COLUMNS]

    def read(limits: Limits) -> Levels:
        limits.check("max_levels", len(arrays[0]), "levels")
        return levels_from(np.array(arrays, dtype=np.float64).T, None, speed_unit_m_s=1)

    return Sounding(read, shorten(fields.get("station") or "") or None)


def _placed(sounding: Sounding, options: SoundingOptions) -> Sounding:
    """The options supply what a file lacks, so that one command may name files of both kinds."""
    given: dict[str, Any] = {
        "latitude": options.latitude,
        "longitude": from_greenwich(options.longitude),
        "time": options.time,
    }
    for name, value in given.items():
        own = getattr(sounding, name)
        if value is None or value == own:
            continue
        if own is None:
            sounding = replace(sounding, **{name: value})
        else:
            unused = f"the option {name} was not used, because the file has its own: {own}"
            sounding = replace(sounding, warnings=[*sounding.warnings, unused])
    return sounding


class Answer(NamedTuple):
    reply: SoundingReply
    forecaster: Forecaster


def forecast_sounding_file(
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
    start = first_bytes(stream, 2 * readers.SIGNATURE_CHARACTERS)
    if looks_like_json(start):
        has_cases = b'"cases"' in start or b'"columns"' in start
        return not has_cases and any(f'"{name}"'.encode() in start for name in COLUMNS)
    return readers.is_sounding(start, model.predictor_names)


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
    return isinstance(forecaster.options, ForecastOptions) and forecaster.options.explain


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


def predict_sounding(file: str | PathLike[str], **options: Any) -> SoundingReply:
    """Forecast each profile in a sounding file, as POST /predict/sounding does.

    The options are `model`, `priors`, `exceed_mm`, `explain`, `surface`, `profile`, and the
    `latitude`, `longitude` and `time` of a file that lacks them.
    """
    chosen = SoundingOptions.from_values(options)
    return copy.deepcopy(
        forecast_sounding_file(Path(file).read_bytes(), chosen, local_model, local_limits()).reply
    )
