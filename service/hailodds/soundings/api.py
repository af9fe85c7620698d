"""Forecasting from soundings, for HTTP, the command line and Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Never, TypeVar

import msgspec
import numpy as np

from hailodds.errors import InputError, Problem, count_of, listing, shorten
from hailodds.forecasting.api import Answer
from hailodds.forecasting.forecasts import Forecaster, Forecasts, Group, Texts
from hailodds.forecasting.inputs import Cases
from hailodds.io.files import first_bytes
from hailodds.io.json import decode_bulk, looks_like_json, split_body
from hailodds.io.table import Table
from hailodds.limits import Limits, local_limits
from hailodds.models.model import Model
from hailodds.models.priors import Places
from hailodds.models.registry import FindModel, local_model
from hailodds.models.screening import STABLE, Refusal, Status
from hailodds.soundings import readers
from hailodds.soundings.levels import COLUMNS, Levels, Sounding, from_greenwich, levels_from
from hailodds.soundings.predictors import DEFINITIONS, Analysis, analyse, indices_of, surface_of
from hailodds.soundings.profile import HighGroundError
from hailodds.soundings.readers import read_file
from hailodds.soundings.schemas import (
    Indices,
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
    forecasts = [forecast_soundings(soundings, forecaster, limits, options.surface)]
    return Answer(forecaster, forecasts, map(_as_table, forecasts), [])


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
        if each.name not in DEFINITIONS or DEFINITIONS[each.name].unit != each.unit
    ]


def _refuse_unsuitable(model: Model) -> None:
    lacking = beyond_a_sounding(model)
    if unknown := [name for name in lacking if name not in DEFINITIONS]:
        raise InputError(f"{model.name} needs {listing(unknown)}, which no sounding gives", "model")
    if lacking:
        units = ",".join(f"{name}:{DEFINITIONS[name].unit}" for name in lacking)
        raise InputError(
            f"{model.name} was fitted without the units of {listing(lacking)}, so a sounding's "
            f"values may not be comparable; fit it again with its table's units, as in "
            f"--units {units}",
            "model",
        )


class _Summary(NamedTuple):
    """What a reply needs of a profile, so that a long file's levels are not all kept."""

    values: list[float]  # the model's predictors
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    stable: bool = False
    mirrored: bool = False
    surface: dict[str, float] | None = None
    indices: Mapping[str, float | None] = {}


def forecast_soundings(
    soundings: Sequence[Sounding],
    forecaster: Forecaster,
    limits: Limits,
    surface: Mapping[str, float] | None = None,
) -> Forecasts:
    """One batch. A bad profile gets nulls and its reason, unless there is no good one."""
    model, explain = forecaster.model, forecaster.options.explain
    _refuse_unsuitable(model)
    if explain:
        limits.check("max_explained", len(soundings), "profiles to explain")
    summaries, errors = [], {}
    for row, sounding in enumerate(soundings):
        try:
            summaries.append(_summary(analyse(sounding, limits, surface), model, explain=explain))
        except InputError as error:
            summaries.append(_Summary([np.nan] * len(model.predictor_names)))
            errors[row] = error
    if len(errors) == len(soundings):
        raise errors[0]
    cases = _as_cases(soundings, summaries, errors)
    forecasts = forecaster.forecast(cases)
    _add_profiles(forecasts, summaries, list(errors), forecaster)
    _add_identities(forecasts, soundings)
    return forecasts


def _summary(analysis: Analysis, model: Model, *, explain: bool) -> _Summary:
    values = analysis.values(model.predictor_names)
    try:
        model.screen.refuse_impossible(values)
    except InputError as error:
        raise InputError(
            Problem(f"the computed {each.message}", each.field) for each in error.problems
        ) from None
    return _Summary(
        values,
        analysis.warnings,
        analysis.notes,
        analysis.stable,
        analysis.air.southern,
        surface_of(analysis.profile),
        indices_of(analysis.air) if explain else {},
    )


def _as_cases(
    soundings: Sequence[Sounding], summaries: list[_Summary], errors: Mapping[int, InputError]
) -> Cases:
    refusals = {STABLE: [row for row, each in enumerate(summaries) if each.stable]}
    for row, error in errors.items():
        status = Status.HIGH_GROUND if isinstance(error, HighGroundError) else Status.MISSING
        refusals.setdefault(Refusal(status, f"not answered: {error}"), []).append(row)
    known = [(each.latitude, each.longitude, each.time and each.time.month) for each in soundings]
    places = Places(*np.array(known, dtype=np.float64).T)
    values = np.array([each.values for each in summaries])
    return Cases(range(len(values)), values, places, refusals=refusals)


def _add_profiles(
    forecasts: Forecasts, summaries: list[_Summary], refused: list[int], forecaster: Forecaster
) -> None:
    said = list(zip(summaries, forecasts.cells("warnings"), strict=True))
    forecasts["warnings"] = Texts.of([[*each.warnings, *texts] for each, texts in said])
    # The status has said that the air is stable.
    forecasts["notes"] = [[*each.notes, *(texts if each.stable else ())] for each, texts in said]
    names, values = forecaster.model.predictor_names, np.array([each.values for each in summaries])
    forecasts["predictors"] = Group(values.T, names, names, refused)
    forecasts["mirrored"] = [each.mirrored for each in summaries]
    forecasts["surface"] = [each.surface for each in summaries]
    if forecaster.options.explain:
        names = list(Indices.__annotations__)
        indices = np.array([list(map(each.indices.get, names)) for each in summaries], np.float64)
        forecasts["indices"] = Group(indices.T, names, names, refused)
    if isinstance(priors := forecasts.get("priors"), Group):  # which a refused profile lacks
        priors.rows[:, refused] = np.nan
        forecasts["priors"] = priors._replace(blank=refused, nothing=msgspec.UNSET)


def _add_identities(forecasts: Forecasts, soundings: Sequence[Sounding]) -> None:
    stations = [each.station for each in soundings]
    times = [iso_text(each.time) for each in soundings]
    ids = [" ".join(filter(None, pair)) or None for pair in zip(stations, times, strict=True)]
    forecasts.update(id=Texts.of(ids), station=Texts.of(stations), time=Texts.of(times))
    forecasts["latitude"] = np.array([each.latitude for each in soundings], np.float64)
    forecasts["longitude"] = np.array([each.longitude for each in soundings], np.float64)


def _as_table(forecasts: Forecasts) -> Table:
    """The predictors come before the forecast, as they do in a user's own table."""
    names = list(forecasts)
    basic = names[: names.index("status") + 1]
    order = ["id", "station", "time", "predictors", *basic, "latitude", "longitude", *names]
    frame = Forecasts({name: forecasts[name] for name in order}).to_frame()
    return Table(frame, frame.columns)


def predict_sounding(
    file: str | PathLike[str],
    *,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    exceed_mm: Sequence[float] | None = None,
    explain: bool | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    time: datetime | str | None = None,
    surface: Mapping[str, float] | None = None,
    profile: int | None = None,
    **unknown: Never,
) -> SoundingReply:
    """Forecast each profile in a sounding file.

    Args:
        file: SPC/SHARPpy, University of Wyoming, BUFKIT, IGRA2, CM1, JSON or a table of levels.
            It may be gzipped or zipped.
        model, priors, exceed_mm: As for `predict`.
        explain: As for `predict`. It also adds the familiar indices, such as SHIP.
        latitude, longitude, time: Degrees north and east, and the valid time, for a file that
            lacks them. South of the equator, the winds are mirrored.
        surface: What if the surface had another `temperature_c`, `dewpoint_c`,
            `wind_direction_deg` or `wind_speed_m_s`?
        profile: Use only this profile of a file with several, counting from 0.

    Returns:
        The reply of POST /predict/sounding. A profile that cannot be used has null numbers, and
        its `warnings` say why.

    Raises:
        InputError: An option is unknown or out of range, or no profile can be used.
        OSError: The file cannot be read.

    Example:
        reply = hailodds.predict_sounding("oun.txt", surface={"temperature_c": 31})
        print(reply["forecasts"][0]["expected_size_mm"])
    """
    common = {"model": model, "priors": priors, "exceed_mm": exceed_mm, "explain": explain}
    place = {"latitude": latitude, "longitude": longitude, "time": time}
    options = SoundingOptions.from_values(
        {**common, **place, "surface": surface, "profile": profile, **unknown}
    )
    answer = forecast_sounding_file(Path(file).read_bytes(), options, local_model, local_limits())
    reply: SoundingReply = answer.to_reply()
    return reply
