"""The model files in a folder, or in a zip as the Climate Data Store sends."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from hailodds.errors import InputError, TooLargeError, quote
from hailodds.io.detect import decoding, recognise_grid
from hailodds.io.files import zip_entries
from hailodds.limits import Limits

# What lies beside a run's files: indexes, notes, lists of sites and our outputs.
_COMPANIONS = {".idx", ".index", ".inv", ".md5", ".sha256", ".log", ".md", ".txt", ".json", ".xml"}
_COMPANIONS |= {".html", ".pdf", ".csv", ".tsv", ".xlsx", ".parquet", ".geojson", ".png", ".svg"}


def _is_companion(path: Path) -> bool:
    is_note = path.name.upper().startswith((".", "README", "LICENSE"))
    return is_note or path.suffix.lower() in _COMPANIONS


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    """Each path, or for a folder that is no Zarr store, the model files in it at any depth."""
    for path in paths:
        if not path.is_dir() or recognise_grid(path):
            yield path
        else:
            yield from files_in(sorted(each for each in path.iterdir() if not _is_companion(each)))


@contextmanager
def unzipped(path: Path, limits: Limits) -> Iterator[list[Path]]:
    """Its grids, in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        with decoding(path), ZipFile(path) as archive:
            entries = list(zip_entries(archive))
            size = sum(entry.file_size for entry in entries)  # no more is ever unpacked
            limits.check("max_profiles", len(entries), "files in the archive")
            limits.check("max_grid_bytes", size, "bytes once unpacked")
            if size > shutil.disk_usage(folder).free:
                raise TooLargeError(f"{path.name} unpacks to {size:,} bytes; TMPDIR has less room")
            paths = []
            for number, entry in enumerate(entries):
                paths.append(Path(archive.extract(entry, Path(folder, str(number)))))
        grids = [each for each in paths if recognise_grid(each) in ("grib", "netcdf3", "netcdf4")]
        if strays := [each.name for each in paths if not (each in grids or _is_companion(each))]:
            raise InputError(f"{path.name} holds {quote(strays[0])}, which is not GRIB or NetCDF")
        yield grids
