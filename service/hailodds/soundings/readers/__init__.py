"""Recognising a sounding file by its content. A new format is named in `FORMATS`."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from typing import BinaryIO, NamedTuple, cast

from hailodds.errors import InputError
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
    import chardet

    kind = chardet.detect(content[:SIGNATURE_CHARACTERS])["mime_type"] or "text"
    what = "this is" if kind.startswith("text") else f"this file is {kind},"
    known = ", ".join(each.name for each in FORMATS)
    raise InputError(f"{what} not a sounding in a known format: {known} or JSON")


_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_PIECE_BYTES = 2**20
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def unpacked(content: bytes, limits: Limits) -> Iterator[bytes]:
    """Each file in an archive, or else `content` itself. Unpacking stops at the limit."""
    if not content.startswith((_GZIP, _ZIP)):
        yield content
        return
    size = 0
    try:
        for member in _members(io.BytesIO(content)):
            pieces = []
            while piece := member.read(_PIECE_BYTES):
                size += len(piece)
                limits.check("max_body_bytes", size, "bytes once unpacked")
                pieces.append(piece)
            yield b"".join(pieces)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the archive is cut short, damaged or locked ({error})") from None


def first_bytes(stream: BinaryIO, count: int) -> bytes:
    """The start of a file or of an archive's first; nothing if that cannot be read."""
    try:
        return next(_members(stream), io.BytesIO()).read(count)
    except _DAMAGE:
        return b""
    finally:
        stream.seek(0)


def _members(stream: BinaryIO) -> Iterator[BinaryIO | io.BufferedIOBase]:
    magic = stream.read(len(_ZIP))
    stream.seek(0)
    if magic.startswith(_GZIP):
        yield gzip.GzipFile(fileobj=stream, mode="rb")
    elif magic == _ZIP:
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" in archive.namelist():
            raise InputError("this is a workbook or a document; save its levels as CSV")
        for entry in archive.infolist():
            if entry.is_dir() or entry.filename.rpartition("/")[2].startswith("."):
                continue
            # Only these two unpack piece by piece, so that the limit can stop them.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("the archive has an unusual compression; unpack it first")
            yield cast(BinaryIO, archive.open(entry))
    else:
        yield stream
