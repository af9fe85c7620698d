"""The route that forecasts from a model grid, and its example."""

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec
from fastapi import APIRouter, Request, Response

from hailodds.errors import require_extra
from hailodds.grids.schemas import GridOptions, GridReply
from hailodds.io.detect import MEDIA_TYPES
from hailodds.limits import Limits
from hailodds.models.model import Model
from hailodds.server.calls import ANY_FILE, JSON, NOTHING_RUNS, Call, Reply, Usage, preferred
from hailodds.server.dispatch import dispatch
from hailodds.server.openapi import described
from hailodds.server.state import AppState

_NETCDF = "application/x-netcdf"
_THREADS = 2  # each takes memory, and a worker process has a fixed allowance
_ReplyFormat = Literal["netcdf", "png", "svg", "json"]
_REPLIES: dict[str, _ReplyFormat] = {
    _NETCDF: "netcdf",
    "application/netcdf": "netcdf",
    ANY_FILE: "netcdf",
    MEDIA_TYPES["png"]: "png",
    MEDIA_TYPES["svg"]: "svg",
    JSON: "json",
}

router = APIRouter(tags=["forecast"])


@router.post(
    "/predict/grid",
    summary="Forecast every column of a model grid",
    response_model=GridReply,
    **described(query=[GridOptions], files=[each for each in _REPLIES if each != JSON]),
)
async def predict_grid(request: Request) -> Response:
    """Send a GRIB or NetCDF file as the whole body.

    The reply is NetCDF, or a map if Accept prefers PNG or SVG. As JSON it lists the file's fields
    and times, and the forecasts for the column nearest `at`; with `at`, JSON is the default.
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
    from hailodds.grids.api import example_file

    return example_file()


def _predict_grid(call: Call, sink: BinaryIO) -> Reply:
    assert call.file
    options = call.options(GridOptions)
    media_type = preferred(call.accept, (JSON if options.at else _NETCDF, *_REPLIES))
    model = call.catalogue.get(options.model)
    columns = answer_upload(
        call.file, _REPLIES[media_type], sink, options=options, model=model, limits=call.limits
    )
    return Reply(media_type, Usage(columns, model.name), NOTHING_RUNS)


def answer_upload(
    path: Path,
    reply_format: _ReplyFormat,
    sink: BinaryIO,
    *,
    options: GridOptions,
    model: Model,
    limits: Limits,
) -> int:
    """Write the reply to a stranger's file, and count the columns that were computed.

    Decoders are written in C: call this in a process that may die, under a limit of memory.
    """
    from hailodds.grids.api import GridJob, open_grid
    from hailodds.io.netcdf import vet

    vet(path, limits)
    with open_grid([path], options.variables, limits) as grid:
        job = GridJob(grid, model, options, limits, threads=_THREADS)
        if reply_format == "netcdf":
            with tempfile.TemporaryDirectory() as folder:
                summary = job.narrowed().run(output := Path(folder) / "reply.nc")
                with output.open("rb") as file:
                    shutil.copyfileobj(file, sink)
            return int(summary.counts.sum())
        from hailodds.plots.maps import draw_map, map_frame

        if reply_format == "json":
            reply = job.reply(map_frame(job.grid))
            sink.write(msgspec.json.encode(reply))
            return len(reply["forecasts"])
        summary = job.run()
        sink.write(draw_map(job, summary, reply_format))
        return int(summary.counts.sum())
