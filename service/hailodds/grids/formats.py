"""Telling the formats of grids apart. This needs none of the libraries that read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from zipfile import ZipFile, is_zipfile

from hailodds.core.errors import InputError

Format = Literal["grib", "netcdf3", "netcdf4", "zarr", "zipped zarr"]

_ZARR_MARKS = {"zarr.json", ".zgroup"}
_HEAD_BYTES = 1024  # a bulletin's heading may come before the first GRIB message


def recognise(path: Path) -> Format | None:
    """The format, from the content. The name plays no part."""
    if path.is_dir():
        return "zarr" if any((path / mark).exists() for mark in _ZARR_MARKS) else None
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05")):
        return "netcdf3"
    if head.startswith(b"\x89HDF\r\n\x1a\n"):
        return "netcdf4"
    if head.startswith(b"PK") and is_zipfile(path):
        with decoding(path), ZipFile(path) as archive:
            return "zipped zarr" if _ZARR_MARKS & set(archive.namelist()) else None
    _, _, message = head.partition(b"GRIB")
    return "grib" if message[3:4] in (b"\x01", b"\x02") else None


def format_of(path: Path) -> Format:
    if found := recognise(path):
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
