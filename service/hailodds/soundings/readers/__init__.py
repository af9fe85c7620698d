"""Recognising a sounding file by its content. A new format is named in `FORMATS`."""

import io
import json
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import chardet

from hailodds.errors import InputError
from hailodds.io.files import unpacked
from hailodds.limits import Limits
from hailodds.soundings.levels import Sounding, limited
from hailodds.soundings.readers import bufkit, cm1, igra, spc, wyoming
from hailodds.soundings.readers import table as level_table

SIGNATURE_CHARACTERS = 2**16


class Format(NamedTuple):
    name: str
    recognises: Callable[[str], object]
    soundings: Callable[[str], Iterator[Sounding]]


_TABLE = Format("a table of levels", level_table.header_in, level_table.soundings)
FORMATS = (
    Format("SPC/SHARPpy text", spc.SIGNATURE.search, spc.soundings),
    Format("BUFKIT", bufkit.SIGNATURE.search, bufkit.soundings),
    Format("University of Wyoming text or HTML", wyoming.SIGNATURE.search, wyoming.soundings),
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
        return found.soundings(text)
    kind = chardet.detect(content[:SIGNATURE_CHARACTERS])["mime_type"] or "text"
    what = "this is" if kind.startswith("text") else f"this file is {kind},"
    known = ", ".join(each.name for each in FORMATS)
    raise InputError(f"{what} not a sounding in a known format: {known} or JSON")
