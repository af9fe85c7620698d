"""`hailodds grid`: model files in; a forecast file, a map or one place's forecasts out."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option, echo

from hailodds.cli.flags import AsJson, DisplayFlag, Overwrite, with_options
from hailodds.cli.forecast_lines import Lines, provenance_lines
from hailodds.errors import InputError, count_of, require_extra
from hailodds.grids.schemas import GridOptions
from hailodds.io.files import check_writable, staged
from hailodds.limits import local_limits
from hailodds.models.registry import local_model
from hailodds.models.screening import STATUS_NAMES
from hailodds.render.terminal import printable, progress

if TYPE_CHECKING:
    from hailodds.grids.api import GridJob

_SUFFIXES = {"output": (".nc", ".nc4", ".zarr"), "map": (".png", ".svg")}


class GridFlags(DisplayFlag, GridOptions):
    pass


@with_options(GridFlags)
def grid(
    options: GridFlags,
    files: Annotated[
        list[Path] | None, Argument(help="GRIB, NetCDF or Zarr. Together they make one data set.")
    ] = None,
    output: Annotated[Path | None, Option(help="Write every field to a .nc or .zarr.")] = None,
    map_path: Annotated[Path | None, Option("--map", help="Draw --field as .png or .svg.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask cluster.")] = None,
    example: Annotated[bool, Option("--example", help="Use a made-up grid, not files.")] = False,
    json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Forecast every column of a weather model's grid."""
    require_extra("grid", "forecasting from a grid")
    from hailodds.grids.api import GridJob, example_file, open_grid

    if bool(files) == example:
        raise InputError("name the model's files, or pass --example")
    if not (output or map_path or options.at or json):
        raise InputError("say what to make: --output OUT.nc, --map OUT.png or --at LAT,LON")
    for flag, path in (("output", output), ("map", map_path)):
        _check_target(flag, path, files or [], overwrite=overwrite)
    model, limits = local_model(options.model), local_limits()
    with ExitStack() as stack:
        if not files:
            files = [Path(stack.enter_context(tempfile.TemporaryDirectory())) / "example.nc"]
            files[0].write_bytes(example_file())
        opened = stack.enter_context(open_grid(files, options.variables, limits))
        job = GridJob(opened, model, options, limits, scheduler=scheduler)
        # First, so that a place outside the grid is refused before the long work.
        if json:
            from hailodds.plots.maps import map_frame

            reply, lines = job.reply(map_frame(job.grid)), []
        else:
            reply, lines = None, list(_forecast_lines(job, us_units=options.display == "us"))
        if output or map_path:
            lines += _make_files(job, output, map_path, overwrite=overwrite)
    if lines:
        echo("\n".join(map(printable, lines)), err=json)
    if reply:
        echo(msgspec.json.encode(reply))


def _check_target(flag: str, path: Path | None, files: list[Path], *, overwrite: bool) -> None:
    if path is None:
        return
    if path.suffix.lower() not in _SUFFIXES[flag]:
        raise InputError(f"must end in {' or '.join(_SUFFIXES[flag])}", flag)
    if any(file.resolve().is_relative_to(path.resolve()) for file in files):
        raise InputError("would replace an input; choose another name", flag)
    check_writable(path, overwrite=overwrite)


def _make_files(
    job: "GridJob", output: Path | None, map_path: Path | None, *, overwrite: bool
) -> list[str]:
    with ExitStack() as stack:
        draft, picture = (
            path and stack.enter_context(staged(path, overwrite=overwrite))
            for path in (output, map_path)
        )
        with progress("Forecasting", math.prod(job.grid.sizes.values()), log=False) as advance:
            zarr = output is not None and output.suffix.lower() == ".zarr"
            summary = job.run(draft, zarr=zarr, sinks=[lambda _, block: advance(block[0].size)])
        if map_path and picture:
            from hailodds.plots.maps import draw_map

            is_svg = map_path.suffix.lower() == ".svg"
            picture.write_bytes(draw_map(job, summary, "svg" if is_svg else "png"))
    counts = zip(STATUS_NAMES, summary.counts.tolist(), strict=True)
    tally = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts if count)
    written = [f"Wrote {path}" for path in (output, map_path) if path]
    return [f"{count_of(summary.counts.sum(), 'column')}: {tally}", *written]


def _forecast_lines(job: "GridJob", *, us_units: bool) -> Iterator[str]:
    provenance, forecasts = job.forecaster.provenance(), job.forecasts()
    if job.grid.made_up:
        yield "This grid is made up: it is no real weather."
    yield from provenance_lines(provenance, local=job.forecaster.priors.local is not None)
    yield from (f"Note: {note}" for note in job.grid.notes)
    for each in forecasts[:1]:
        yield "Column: {latitude:.2f},{longitude:.2f}, {distance_km:g} km away".format_map(each)
    for each in forecasts:
        yield from Lines(provenance, us_units).of(each, str(each["id"] or "Forecast"))
