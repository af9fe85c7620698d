"""`hailodds grid`: model files or a forecast in; files, maps and places' forecasts out."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option, echo

from hailodds.cli.flags import AsJson, Overwrite, with_options
from hailodds.cli.forecast_lines import Lines, provenance_lines
from hailodds.errors import InputError, printable, require_extra
from hailodds.grids.schemas import ColumnForecast, GridOptions
from hailodds.render.terminal import progress

if TYPE_CHECKING:
    from hailodds.grids.api import GridJob

_FILES = "GRIB, NetCDF or Zarr, or folders of them, which make one data set; or a forecast of ours."
_OUTPUT = (
    "Every field as .nc or .zarr; a map as .png or .svg; contours as .geojson; or the sites as a "
    "table, such as .csv or .xlsx. It may be repeated."
)


@with_options(GridOptions)
def grid(
    options: GridOptions,
    files: Annotated[list[Path] | None, Argument(help=_FILES)] = None,
    output: Annotated[list[Path] | None, Option(help=_OUTPUT)] = None,
    map_path: Annotated[Path | None, Option("--map", help="Draw --field as .png or .svg.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask cluster.")] = None,
    example: Annotated[bool, Option("--example", help="Use a made-up grid, not files.")] = False,
    json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Forecast every column of a weather model's grid, or make an outlook of a run."""
    require_extra("grid", "forecasting from a grid")
    from hailodds.grids.example import made_up_grid
    from hailodds.io.detect import SUFFIXES
    from hailodds.plots.grid_outputs import PICTURES, local_job, reply_of, save_outputs

    paths = [*(output or []), *([map_path] if map_path else [])]
    if bool(files) == example:
        raise InputError("name the model's files, or pass --example")
    if not (paths or options.at or options.sites or json):
        raise InputError("say what to make: --output OUT.nc, --map OUT.png or --at LAT,LON")
    if map_path and map_path.suffix.lower() not in PICTURES:
        raise InputError(f"must end in {' or '.join(PICTURES)}", "map")
    source, sites = files or made_up_grid(), options.sites
    with local_job(source, options, sites, paths, overwrite=overwrite, scheduler=scheduler) as job:
        made = []
        if paths:
            with progress("Forecasting", job.columns, log=False) as advance:
                sinks = [lambda _, block: advance(block[0].size)]
                tally = save_outputs(job, paths, overwrite=overwrite, progress=sinks)
            made = [str(tally)] * (tally.columns > 0) + [f"Wrote {path}" for path in paths]
        has_table = any(path.suffix.lower() in SUFFIXES for path in paths)
        every_time = options.series and not paths
        said = _forecast_lines(job, listed=not has_table, every_time=every_time)
        lines = made if json else [*said, *made]
        if lines:
            echo("\n".join(map(printable, lines)), err=json)
        if json:
            echo(msgspec.json.encode(reply_of(job)))


def _forecast_lines(job: "GridJob", *, listed: bool, every_time: bool) -> Iterator[str]:
    provenance, forecasts = job.provenance, job.forecasts() if listed else []
    if job.grid.made_up:
        yield "This grid is made up: it is no real weather."
    yield from provenance_lines(provenance, local=any(n.startswith("prior_") for n in job.names))
    yield from (f"Note: {note}" for note in job.notes + (job.sites.notes() if job.sites else []))
    for each in forecasts[:1] if job.options.at else ():
        yield "Column: {latitude:.2f},{longitude:.2f}, {distance_km:g} km away".format_map(each)
    wording = Lines(provenance, job.options.display == "us")
    peaks = [] if every_time else wording.of_peaks(forecasts)
    yield from peaks or wording.of_all((_label(each), each) for each in forecasts)


def _label(forecast: ColumnForecast) -> str:
    hour = forecast.get("peak_hour")
    return str(forecast["id"] or "Forecast") + ("" if hour is None else f", peak at {hour:.3g} UTC")
