"""A zip of NetCDF or GRIB files, as the Climate Data Store sends."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from hailodds.errors import InputError, TooLargeError, quote
from hailodds.io.detect import decoding, recognise_grid
from hailodds.io.files import zip_entries
from hailodds.limits import Limits

_PAPERWORK = (".txt", ".md", ".json", ".xml", ".html", ".pdf", ".png", ".idx")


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
        for each in set(paths) - set(grids):
            if each.suffix.lower() not in _PAPERWORK and each.stem.upper() not in (
                "README",
                "LICENSE",
            ):
                raise InputError(
                    f"{path.name} holds {quote(each.name)}, which is not GRIB or NetCDF"
                )
        yield grids
