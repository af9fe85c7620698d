"""Recognising the format of a table or a grid from its first bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import Literal
from zipfile import ZipFile, is_zipfile

from hailodds.errors import InputError
from hailodds.io.files import first_bytes, is_gzip, zip_entries


class NoRowsError(InputError):
    """A table has columns and no cases, as a quiet day's file may."""


class NoHeaderError(InputError):
    """No line of a table names any of the columns that are wanted."""


class TableFormat(Enum):
    """Each value is the format's media type."""

    CSV = "text/csv"
    TSV = "text/tab-separated-values"  # for writing: all text is recognised as CSV
    ARROW = "application/vnd.apache.arrow.stream"
    ARROW_FILE = "application/vnd.apache.arrow.file"
    PARQUET = "application/vnd.apache.parquet"
    XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

    @property
    def is_packed(self) -> bool:
        """Whether a few bytes can ask for any amount of memory."""
        return self not in (TableFormat.CSV, TableFormat.TSV)


ImageFormat = Literal["svg", "png", "pdf"]
MEDIA_TYPES: dict[ImageFormat, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
}

_ECHO_SAMPLE_BYTES = 2**14
SHEET_ROWS = 2**20
SHEET_DESCRIPTION = (
    "The sheet of a workbook, by name or by number from 1. By default the visible sheet that "
    "has the most of the wanted columns."
)
_MAGIC = {
    re.compile(rb"PAR1"): TableFormat.PARQUET,
    re.compile(rb"PK\x03\x04"): TableFormat.XLSX,
    re.compile(rb"ARROW1"): TableFormat.ARROW_FILE,
    # Before Arrow 0.15 a stream had no marker: it began with a length and a small offset.
    re.compile(rb"\xff{4}|(?s:..[\0-\x0f]\0[\x04-\x14]\0\0\0)"): TableFormat.ARROW,
}
_UNREAD = {
    b"%PDF-": "this is a PDF document; send the data itself, such as a CSV file",
    b"\x89PNG": "this is a PNG image; send the data itself, such as a CSV file",
    b"\xff\xd8\xff": "this is a JPEG image; send the data itself, such as a CSV file",
    b"\xd0\xcf\x11\xe0": "this is an old .xls or a password-protected workbook; save it as .xlsx",
}
SUFFIXES = {
    ".csv": TableFormat.CSV,
    ".tsv": TableFormat.TSV,
    ".txt": TableFormat.CSV,
    ".arrow": TableFormat.ARROW_FILE,
    ".feather": TableFormat.ARROW_FILE,
    ".arrows": TableFormat.ARROW,
    ".parquet": TableFormat.PARQUET,
    ".xlsx": TableFormat.XLSX,
}


def recognise(start: bytes) -> TableFormat:
    """Tell the format from a file's first bytes. Whatever is not binary is delimited text."""
    for magic, advice in _UNREAD.items():
        if start.startswith(magic):
            raise InputError(advice)
    return next((found for magic, found in _MAGIC.items() if magic.match(start)), TableFormat.CSV)


def format_to_echo(start: bytes) -> TableFormat:
    """The format that answers a file in kind: its own, and TSV if most of its lines have tabs."""
    if is_gzip(start):
        start = first_bytes(io.BytesIO(start), _ECHO_SAMPLE_BYTES)
    format_, lines = recognise(start), start[:_ECHO_SAMPLE_BYTES].splitlines()
    has_tabs = 2 * sum(b"\t" in line for line in lines) >= len(list(filter(None, lines))) > 0
    return TableFormat.TSV if format_ is TableFormat.CSV and has_tabs else format_


_CLASSIC_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05")


def is_netcdf(start: bytes) -> bool:
    return start.startswith((*_CLASSIC_NETCDF, b"\x89HDF\r\n"))


Format = Literal["grib", "netcdf3", "netcdf4", "zarr", "zipped zarr", "zip"]

_ZARR_MARKS = {"zarr.json", ".zgroup"}
_HEAD_BYTES = 1024  # a bulletin's heading may come before the first GRIB message


def recognise_grid(path: Path) -> Format | None:
    """The format, from the content. The name plays no part."""
    if path.is_dir():
        return "zarr" if any((path / mark).exists() for mark in _ZARR_MARKS) else None
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not (head.startswith(b"PK") and is_zipfile(path)):
        return _format_by(head)
    with decoding(path), ZipFile(path) as archive:
        if _ZARR_MARKS & set(archive.namelist()):
            return "zipped zarr"
        heads = (archive.open(entry).read(_HEAD_BYTES) for entry in zip_entries(archive))
        return "zip" if any(map(_format_by, heads)) else None


def _format_by(head: bytes) -> Format | None:
    if is_netcdf(head):
        return "netcdf3" if head.startswith(_CLASSIC_NETCDF) else "netcdf4"
    _, _, message = head.partition(b"GRIB")
    return "grib" if message[3:4] in (b"\x01", b"\x02") else None


def format_of(path: Path) -> Format:
    if found := recognise_grid(path):
        return found
    raise InputError(f"{path.name} is not GRIB, NetCDF or Zarr; if it is compressed, unpack it")


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Explain a decoder's failure. On damaged bytes, decoders raise errors of every kind."""
    try:
        yield
    except (InputError, MemoryError, FileNotFoundError):
        raise
    except Exception as error:
        raise InputError(f"{path.name}: the file is cut short or damaged") from error
