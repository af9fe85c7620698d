"""Soundings as archives serve them: gzipped, or zipped alone or with others."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO, cast

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits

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
