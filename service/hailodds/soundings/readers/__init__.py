"""Recognising a sounding file by its content. A new format is named in `FORMATS`."""

import io
import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import chardet

from hailodds.errors import InputError
from hailodds.io.files import unpacked
from hailodds.limits import Limits
from hailodds.soundings.levels import PRESSURE, Levels, Sounding, limited
from hailodds.soundings.profile import NEEDED_TOP_HPA
from hailodds.soundings.readers import bufkit, cm1, igra, spc, wyoming
from hailodds.soundings.readers import table as level_table

SIGNATURE_CHARACTERS = 2**16
_CUT_SHORT = "the file is cut short, so later levels or times may be lacking"


class Format(NamedTuple):
    name: str
    recognises: Callable[[str], object]
    soundings: Callable[[str], Iterator[Sounding]]
    lacks_its_end: Callable[[str], bool] = lambda text: False


_TABLE = Format("a table of levels", level_table.header_in, level_table.soundings)
FORMATS = (
    Format("SPC/SHARPpy text", spc.SIGNATURE.search, spc.soundings, spc.lacks_its_end),
    Format("BUFKIT", bufkit.SIGNATURE.search, bufkit.soundings, bufkit.lacks_its_end),
    Format(
        "University of Wyoming text or HTML",
        wyoming.SIGNATURE.search,
        wyoming.soundings,
        wyoming.lacks_its_end,
    ),
    Format("IGRA2", igra.SIGNATURE.search, igra.soundings),
    Format("CM1 input_sounding", cm1.SIGNATURE.match, cm1.soundings),
    _TABLE,
)


def read_file(content: bytes, limits: Limits) -> list[Sounding]:
    """The soundings in a file, which may be a gzip or a zip archive."""
    found = (each for part in unpacked(content, limits) for each in _soundings(part, limits))
    soundings = limited(found, limits, "max_profiles", "profiles")
    if not soundings:
        raise InputError("the file holds no profile")
    return soundings


def is_sounding(start: bytes, predictor_names: Collection[str]) -> bool:
    """A table with one of a model's predictors holds its cases, whatever else it has."""
    text = _text(start)
    found = _format_of(text)
    if found is _TABLE and (header := level_table.header_in(text)):
        return not any(
            each.strip() in predictor_names for each in level_table.headings_of(header[0])
        )
    return found is not None


def _text(content: bytes) -> str:
    """All that matters in a sounding is ASCII, so a stray character elsewhere does no harm."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "replace").read()


def _format_of(text: str) -> Format | None:
    start = text[:SIGNATURE_CHARACTERS]
    return next((each for each in FORMATS if each.recognises(start)), None)


def _soundings(content: bytes, limits: Limits) -> Iterator[Sounding]:
    text = _text(content)
    limits.check("max_cases", text.count("\n"), "lines")
    if not text or text.isspace():
        raise InputError("the file is empty")
    if found := _format_of(text):
        is_cut, last_line = found.lacks_its_end(text), text.count("\n") + 1
        whole_lines = text[: text.rfind("\n") + 1] if is_cut else text  # 12 may have been 1250
        return (
            replace(each, read=partial(_levels, each.read, is_cut, last_line))
            for each in found.soundings(whole_lines)
        )
    kind = chardet.detect(content[:SIGNATURE_CHARACTERS])["mime_type"] or "text"
    what = "this is" if kind.startswith("text") else f"this file is {kind},"
    known = ", ".join(each.name for each in FORMATS)
    raise InputError(f"{what} not a sounding in a known format: {known} or JSON")


def _levels(
    read: Callable[[Limits], Levels], is_cut: bool, last_line: int, limits: Limits
) -> Levels:
    """A profile's levels, with word of any sign that its file stops too soon."""
    try:
        levels = read(limits)
    except InputError as error:
        if (first := error.problems[0]).line == last_line:  # which has no line end
            message = f"{first.message}; is the file cut short?"
            raise type(error)([replace(first, message=message)]) from None
        raise
    if is_cut and not (levels.values[:, PRESSURE] <= NEEDED_TOP_HPA).any():
        raise InputError(f"the file is cut short, and this profile ends below {NEEDED_TOP_HPA} hPa")
    return levels._replace(warnings=[_CUT_SHORT, *levels.warnings]) if is_cut else levels
