"""Verifying an uploaded table or NetCDF file, and describing its columns."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from hailodds.core.extras import require_extra
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import FindModel
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.scoring import verify_inputs
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.tables.formats import is_netcdf
from hailodds.tables.netcdf import names_in
from hailodds.tables.reading import read_batches
from hailodds.verification.results import Report

_PREVIEW_ROWS = 5


def verify_table(
    stream: BinaryIO, options: TableVerifyOptions, find_model: FindModel, limits: Limits
) -> Report:
    with _upload(stream, limits) as source:
        return verify_inputs([source], options, find_model, limits)


def table_columns(
    stream: BinaryIO, containing: str | None, sheet: str | None, limits: Limits
) -> dict[str, Any]:
    """The headings and first rows of a table, or the variables of a NetCDF file."""
    with _upload(stream, limits) as source:
        if source.is_dataset:
            with source.dataset() as dataset:
                names = names_in(dataset)
            limits.check("max_columns", len(names), "variables")
            return {"columns": names, "rows": [], "sheet": None, "sheets": [], "warnings": []}
    table = next(read_batches(stream, [containing] if containing else [], limits, sheet=sheet))
    return {
        "columns": table.headings,
        "rows": table.first_rows(_PREVIEW_ROWS),
        "sheet": table.sheet,
        "sheets": list(table.sheets),
        "warnings": list(table.notes),
    }


@contextmanager
def _upload(stream: BinaryIO, limits: Limits) -> Iterator[Input]:
    start = stream.read(8)
    stream.seek(0)
    if not is_netcdf(start):
        yield Input(stream)
        return
    require_extra("grid", "reading NetCDF", "xarray", "netCDF4", "h5py")
    from hailodds.grids.uploads import vet

    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        with (path := Path(folder, "upload.nc")).open("wb") as file:
            shutil.copyfileobj(stream, file)
        vet(path, limits)
        yield Input(path)
