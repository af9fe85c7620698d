"""Recognising a sounding file by its content. A new format is one module, named in `FORMATS`."""

import io
import json
import re
from collections.abc import Iterator
from typing import Protocol

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.soundings import bufkit, spc, wyoming_csv, wyoming_text
from hailodds.soundings.archives import unpacked
from hailodds.soundings.levels import Sounding, limited

SIGNATURE_CHARACTERS = 2**16


class Format(Protocol):
    SIGNATURE: re.Pattern[str]

    def soundings(self, text: str) -> Iterator[Sounding]: ...


FORMATS: dict[str, Format] = {
    "SPC/SHARPpy text": spc,
    "BUFKIT": bufkit,
    "University of Wyoming text or HTML": wyoming_text,
    "University of Wyoming CSV": wyoming_csv,
}


def recognise(text: str) -> Format | None:
    for candidate in FORMATS.values():
        if candidate.SIGNATURE.search(text, 0, SIGNATURE_CHARACTERS):
            return candidate
    return None


def decode(content: bytes) -> str:
    """All that matters in a sounding is ASCII, so a stray character elsewhere does no harm."""
    encoding = json.detect_encoding(content)  # UTF-8 or UTF-16, from the first bytes alone
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


def read_file(content: bytes, limits: Limits) -> list[Sounding]:
    """The soundings in a file, which may be a gzip or a zip archive."""
    found = (each for part in unpacked(content, limits) for each in _in_text(decode(part), limits))
    return _listed(found, limits)


def read_soundings(text: str, limits: Limits) -> list[Sounding]:
    return _listed(_in_text(text, limits), limits)


def _in_text(text: str, limits: Limits) -> Iterator[Sounding]:
    limits.check("max_cases", text.count("\n"), "lines")
    if not text or text.isspace():
        raise InputError("the file is empty")
    found = recognise(text)
    if found is None:
        raise InputError(f"this is not a sounding in a known format: {', '.join(FORMATS)} or JSON")
    return found.soundings(text)


def _listed(found: Iterator[Sounding], limits: Limits) -> list[Sounding]:
    soundings = limited(found, limits, "max_profiles", "profiles")
    if not soundings:
        raise InputError("the file holds no profile")
    return soundings
