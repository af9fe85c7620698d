"""The route that forecasts from a model grid, and its example."""

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

import msgspec
from fastapi import APIRouter, Request, Response

from hailodds.errors import require_extra
from hailodds.grids.schemas import GridOptions, GridReply
from hailodds.io.detect import MEDIA_TYPES, SUFFIXES
from hailodds.server.calls import (
    ANY_FILE,
    JSON,
    NOTHING_RUNS,
    TABLES,
    Call,
    Reply,
    Usage,
    as_headers,
    preferred,
)
from hailodds.server.dispatch import dispatch
from hailodds.server.openapi import described
from hailodds.server.state import AppState

_NETCDF = "application/x-netcdf"
_THREADS = 2  # each takes memory, and a worker process has a fixed allowance
_SUFFIXES = {
    _NETCDF: ".nc",
    "application/netcdf": ".nc",
    ANY_FILE: ".nc",
    MEDIA_TYPES["png"]: ".png",
    MEDIA_TYPES["svg"]: ".svg",
    "application/geo+json": ".geojson",
    **{format_.value: suffix for suffix, format_ in SUFFIXES.items()},
}

router = APIRouter(tags=["forecast"])


@router.post(
    "/predict/grid",
    summary="Forecast every column of a model grid",
    response_model=GridReply,
    **described(query=[GridOptions], files=list(_SUFFIXES)),
)
async def predict_grid(request: Request) -> Response:
    """Send a GRIB or NetCDF file as the whole body, or a NetCDF reply to use it again.

    The reply is NetCDF, or by Accept a map, GeoJSON contours or a table of the sites. As JSON it
    lists the fields, times and members, and the forecasts for `at` or `sites`; with either of
    those, JSON is the default.
    """
    require_extra("grid", "forecasting from a grid")
    return await dispatch(request, _predict_grid, always_in_worker=True, is_grid=True)


@router.get("/examples/grid.nc", include_in_schema=False)
async def example_grid(request: Request) -> Response:
    require_extra("grid", "forecasting from a grid")
    cached = request.app.state
    if not hasattr(cached, "example_grid"):
        state: AppState = request.scope["hailodds"]
        with state.workers.place():
            cached.example_grid = await state.workers.run(_example_file)
    return Response(cached.example_grid, media_type=_NETCDF)


def _example_file() -> bytes:
    from hailodds.grids.example import example_file

    return example_file()


def _predict_grid(call: Call, sink: BinaryIO) -> Reply:
    """Decoders are written in C: call this in a process that may die, under a limit of memory."""
    from hailodds.grids.api import GridJob
    from hailodds.grids.open import open_grid
    from hailodds.grids.sites import read_sites
    from hailodds.io.netcdf import vet
    from hailodds.plots.grid_outputs import reply_of, write_outputs

    assert call.file
    options, limits = call.options(GridOptions), call.limits
    has_places = bool(options.at or options.sites)
    offered = [each for each in _SUFFIXES if has_places or each not in TABLES]
    media_type = preferred(call.accept, (JSON if has_places else _NETCDF, *offered, JSON))
    sites = read_sites(options.sites, limits) if options.sites else None
    vet(call.file, limits)
    with open_grid([call.file], options.variables, limits) as grid:
        job = GridJob(grid, call.catalogue.get, options, limits, sites=sites, threads=_THREADS)
        if media_type == JSON:
            reply = reply_of(job)
            sink.write(msgspec.json.encode(reply))
            columns = len(reply["forecasts"])
        else:
            with tempfile.TemporaryDirectory() as folder:
                path, suffix = Path(folder) / "reply", _SUFFIXES[media_type]
                cut = job.narrowed() if suffix == ".nc" else None
                columns = write_outputs(job, {path: suffix}, grid=cut).columns
                with path.open("rb") as file:
                    shutil.copyfileobj(file, sink)
    # A stored forecast's model is a stranger's text, and nothing was forecast.
    usage = None if job.is_stored else Usage(columns, job.provenance["model"])
    beside = as_headers({**job.provenance}) if media_type in TABLES else {}
    return Reply(media_type, usage, beside | NOTHING_RUNS)
