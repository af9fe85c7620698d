"""Reading text and packed files, and writing files so that nothing is lost."""

import gzip
import io
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, cast

import chardet

from hailodds.errors import InputError
from hailodds.limits import Limits

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE_BYTES = 2**22


@contextmanager
def open_text(stream: BinaryIO) -> Iterator[io.TextIOWrapper]:
    """A stream of UTF-8, UTF-16 or Windows-1252 as text. It stays the caller's to close."""
    found = chardet.detect(
        stream.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS
    )
    if found["encoding"] is None:
        raise InputError(f"the file is {found['mime_type']}, not text or a table")
    stream.seek(0)
    text = io.TextIOWrapper(stream, found["encoding"])
    try:
        yield text
    except UnicodeError:
        raise InputError(f"the text is not {text.encoding} throughout; save it as UTF-8") from None
    finally:
        if not text.closed:
            text.detach()


_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_PIECE_BYTES = 2**20
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def unpacked(content: bytes, limits: Limits) -> Iterator[bytes]:
    """Each file in a gzip or zip file, or else `content` itself. Unpacking stops at the limit."""
    if not content.startswith((_GZIP, _ZIP)):
        yield content
        return
    for _, pieces in groupby(_pieces(io.BytesIO(content), limits), itemgetter(0)):
        yield b"".join(piece for _, piece in pieces)


def is_gzip(start: bytes) -> bool:
    return start.startswith(_GZIP)


@contextmanager
def gunzipped(stream: BinaryIO, limits: Limits) -> Iterator[BinaryIO]:
    """The stream itself or, if it is gzipped, its content. Unpacking stops at the limit."""
    start = stream.read(len(_GZIP))
    stream.seek(0)
    if not is_gzip(start):
        yield stream
        return
    with tempfile.TemporaryFile() as file:
        file.writelines(piece for _, piece in _pieces(stream, limits))
        file.seek(0)
        yield file


def _pieces(stream: BinaryIO, limits: Limits) -> Iterator[tuple[int, bytes]]:
    """An archive's content, each piece with the number of its file."""
    size = 0
    try:
        for number, member in enumerate(_members(stream)):
            yield number, b""
            while piece := member.read(_PIECE_BYTES):
                size += len(piece)
                limits.check("max_body_bytes", size, "bytes once unpacked")
                yield number, piece
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the archive is cut short, damaged or locked ({error})") from None


def first_bytes(stream: BinaryIO, count: int) -> bytes:
    """The start of a file or of the first packed in it; nothing if that cannot be read."""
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
            raise InputError("this is a workbook or a document; save it as CSV")
        for entry in zip_entries(archive):
            yield cast(BinaryIO, archive.open(entry))
    else:
        yield stream


def zip_entries(archive: zipfile.ZipFile) -> Iterator[zipfile.ZipInfo]:
    """The files in it, but for hidden ones."""
    for entry in archive.infolist():
        if entry.is_dir() or entry.filename.rpartition("/")[2].startswith("."):
            continue
        # Only these two unpack piece by piece, so that the limit can stop them.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("the archive has an unusual compression; unpack it first")
        yield entry


def check_writable(path: Path | None, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse early, before the work that would fill `path` has been done.

    Even `overwrite` replaces none of the `inputs`, and no folder but one that hailodds wrote.
    """
    if path is None:
        return
    target = path if path.exists() else Path(os.path.realpath(path))  # absent/../a.csv is a.csv
    if not target.exists():
        return
    if not (target.is_file() or target.is_dir()):
        raise InputError(f"{path} is a device or a pipe, which cannot be replaced; name a file")
    for given in inputs:
        source = Path("/dev/stdin") if str(given) == "-" else given
        if source.exists() and (_is_within(source, target) or _is_within(target, source)):
            raise InputError(f"{path} would replace an input; choose another name")
    if target.is_dir() and not _is_our_folder(target):
        raise InputError(f"{path} holds files that hailodds did not write; name a new folder")
    if not overwrite:
        raise InputError(f"{path} exists; choose another name or pass --overwrite")


def _is_within(inner: Path, outer: Path) -> bool:
    """By identity, not by name, so that links and letter case hide nothing."""
    return any(map(outer.samefile, (inner, *filter(Path.exists, inner.resolve().parents))))


def _is_our_folder(folder: Path) -> bool:
    """Whether it holds nothing but a model bundle, or a Zarr store of our forecasts."""
    names = {each.name for each in folder.iterdir()}
    with suppress(OSError, ValueError, LookupError, TypeError):
        if names <= {"manifest.json", "model.onnx"}:
            return not names or "predictors" in json.loads((folder / "manifest.json").read_bytes())
        source = json.loads((folder / ".zattrs").read_bytes())["source"]
        arrays = (folder / name / ".zarray" for name in names if not name.startswith(".z"))
        return str(source).startswith("hailodds ") and all(map(Path.exists, arrays))
    return False


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Let SIGTERM and SIGHUP end the program as Ctrl-C does, through each `finally` on the way."""
    is_main = threading.current_thread() is threading.main_thread()
    endings = [each for each in signal.Signals if is_main and each.name in ("SIGTERM", "SIGHUP")]
    unhandled = [each for each in endings if signal.getsignal(each) is signal.SIG_DFL]
    for each in unhandled:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in unhandled:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def staged(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` only if all goes well."""
    check_writable(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))  # a link stays a link, and its target is replaced
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        unwinding_on_sigterm(),
        tempfile.TemporaryDirectory(prefix=".staged-", dir=target.parent) as scratch,
    ):
        draft = Path(scratch, "new")
        yield draft
        check_writable(path, overwrite=overwrite)
        if draft.is_file() and target.is_file():
            shutil.copymode(target, draft)
        if draft.is_dir() and target.is_dir():
            target.rename(Path(scratch, "old"))
        draft.replace(target)


def write_text(path: Path, text: str, *, overwrite: bool) -> None:
    with staged(path, overwrite=overwrite) as draft:
        draft.write_text(text, encoding="utf-8")
