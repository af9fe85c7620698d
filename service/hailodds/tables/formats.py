"""The table formats, and how each is recognised. Cheap to import."""

import re
from enum import Enum

from hailodds.core.errors import InputError


class NoRowsError(InputError):
    """A table has columns and no cases, as a quiet day's file may."""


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
    b"\x1f\x8b": "the file is gzip-compressed; unpack it first",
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
    format_, lines = recognise(start), start[:_ECHO_SAMPLE_BYTES].splitlines()
    has_tabs = 2 * sum(b"\t" in line for line in lines) >= len(list(filter(None, lines))) > 0
    return TableFormat.TSV if format_ is TableFormat.CSV and has_tabs else format_


def is_netcdf(start: bytes) -> bool:
    return start.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF\r\n"))
