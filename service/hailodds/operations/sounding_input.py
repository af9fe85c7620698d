"""The soundings and the options in what a caller sent: a file, or a JSON request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from hailodds.core.errors import InputError, count_of, shorten
from hailodds.core.limits import Limits
from hailodds.operations.json_body import decode_bulk, looks_like_json, split_body
from hailodds.operations.sounding_schemas import (
    SoundingDiagramOptions,
    SoundingDiagramRequest,
    SoundingOptions,
    SoundingRequest,
)
from hailodds.soundings.formats import read_file
from hailodds.soundings.levels import COLUMNS, Levels, Sounding, from_greenwich, levels_from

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
