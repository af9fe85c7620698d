"""All that is made from a grid, in one pass over it: files, maps, contours and a table of sites."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import xarray as xr
from matplotlib.figure import Figure

from hailodds.errors import InputError, listing
from hailodds.grids.api import GridJob
from hailodds.grids.blocks import Sink
from hailodds.grids.grid import Grid
from hailodds.grids.open import open_grid
from hailodds.grids.outlooks import Fields, Member, Period, Receiver, members_of
from hailodds.grids.output import Store, Tally, writing
from hailodds.grids.schemas import GridOptions, GridReply
from hailodds.grids.sites import local_sites, read_sites
from hailodds.io.detect import SUFFIXES, ImageFormat
from hailodds.io.files import check_writable, staged
from hailodds.io.grid_files import files_in
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.limits import local_limits
from hailodds.models.registry import local_model
from hailodds.plots.geojson import Contours
from hailodds.plots.maps import MAPPED_FIELDS, Map
from hailodds.plots.series import series_figure
from hailodds.plots.style import figure_bytes

FILES, PICTURES, GEOJSON = (".nc", ".nc4", ".zarr"), (".png", ".svg"), ".geojson"


def write_outputs(
    job: GridJob,
    targets: Mapping[Path, str],
    *,
    grid: Grid | None = None,
    progress: Sequence[Sink] = (),
) -> Tally:
    """Write each path in the format of its suffix. `grid` may be fewer columns than the job's."""
    tally, grid = Tally(), grid or job.grid
    files, pictures, contours, tables = (
        [path for path, suffix in targets.items() if suffix in kind]
        for kind in (FILES, PICTURES, [GEOJSON], SUFFIXES)
    )
    if tables and job.sites is None:
        raise InputError("a table needs `sites` or `at`", "sites")
    if job.options.series and job.sites is None:
        raise InputError("needs `at` or `sites`", "series")
    if tables:
        job.check_rows("max_cases")
    drawn = Map(job) if pictures and not job.options.series else None
    if drawn:
        drawn.prepare()
    with ExitStack() as stack:
        stores = [
            stack.enter_context(
                writing(job.laid_out(grid), grid.horizontal, path, zarr=targets[path] == ".zarr")
            )
            for path in files
        ]
        receivers: list[Receiver] = [partial(_store, store) for store in stores]
        writers = [Contours(job, stack.enter_context(path.open("wb"))) for path in contours]
        maps: list[Receiver] = [*writers, *([drawn] if drawn else [])]
        if job.sites and not job.sites.has_rows and tables and (files or maps):
            receivers.append(job.sites.among_all)
        if files or maps:
            names = None if receivers else MAPPED_FIELDS
            (receivers or maps).append(lambda period, member, fields: tally.add(fields))
            job.run(receivers, maps=maps, grid=grid, names=names, progress=progress)
        for writer in writers:
            writer.close()
    if tally.all_missing and job.options.at is None:
        raise InputError(f"no column can be forecast: {tally.why_none()}")
    for path in pictures:
        format_: ImageFormat = "svg" if targets[path] == ".svg" else "png"
        path.write_bytes(drawn.image(format_) if drawn else figure_bytes(_series(job), format_))
    for path in tables:
        frame = job.table()
        with path.open("wb") as file:
            write_table([Table(frame, frame.columns)], SUFFIXES[targets[path]], file)
    return tally


def _series(job: GridJob) -> Figure:
    place = "Made up: " * job.grid.made_up + listing(job.sampled().sites.names)
    return series_figure(job.forecasts(), job.provenance, job.options.display, place)


def _store(store: Store, period: Period, member: Member, fields: Fields) -> None:
    store({**period.place, **member.place}, fields)


def _check_outputs(paths: Sequence[Path], given: Sequence[Any], *, overwrite: bool) -> None:
    """Refuse before the work. `given` is every input, be it a path or not."""
    known = (*FILES, *PICTURES, GEOJSON, *SUFFIXES)
    inputs = list(files_in([Path(each) for each in given if isinstance(each, str | PathLike)]))
    for path in paths:
        if path.suffix.lower() not in known:
            raise InputError(f"must end in {listing(known)}", "output")
        check_writable(path, overwrite=overwrite, inputs=[each for each in inputs if each.exists()])
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("names the same file twice", "output")


@contextmanager
def local_job(
    source: Any,
    options: GridOptions,
    sites: Any,
    outputs: Sequence[Path],
    *,
    overwrite: bool,
    scheduler: str | None,
) -> Iterator[GridJob]:
    """The job of the command or of Python, which read files and models of the user's own."""
    limits, sites = local_limits(), local_sites(sites)
    files = source if isinstance(source, list | tuple) else [source]
    _check_outputs(outputs, [*files, isinstance(sites, Path) and sites], overwrite=overwrite)
    places = None if sites is None else read_sites(sites, limits)
    with open_grid(source, options.variables, limits) as grid:
        yield GridJob(grid, local_model, options, limits, sites=places, scheduler=scheduler)


def save_outputs(
    job: GridJob, paths: Sequence[Path], *, overwrite: bool, progress: Sequence[Sink] = ()
) -> Tally:
    """The files appear only when all of them are complete."""
    with ExitStack() as stack:
        drafts = {
            stack.enter_context(staged(path, overwrite=overwrite)): path.suffix.lower()
            for path in paths
        }
        return write_outputs(job, drafts, progress=progress)


def reply_of(job: GridJob) -> GridReply:
    drawn, members = Map(job), members_of(job.whole)
    return {
        **job.provenance,
        "made_up": job.grid.made_up,
        "notes": job.notes + (job.sites.notes() if job.sites else []),
        "fields": [{"name": n, "description": text, "unit": unit} for n, text, unit in job.fields],
        "times": job.times(),
        "members": [each.number for each in members if each.number is not None],
        "daily": job.daily,
        "map": drawn.frame(),
        "legend": drawn.legend(),
        "forecasts": job.forecasts(),
    }


def forecast_grid(
    source: Any,
    options: GridOptions,
    *,
    sites: Any,
    output: Any,
    overwrite: bool,
    scheduler: str | None,
) -> Any:
    """The work of `hailodds.predict_grid`."""
    paths = list(map(Path, [output] if isinstance(output, str | PathLike) else output or []))
    with local_job(source, options, sites, paths, overwrite=overwrite, scheduler=scheduler) as job:
        if paths:
            save_outputs(job, paths, overwrite=overwrite)
            return None
        if sites is None:
            lazy = isinstance(source, xr.Dataset) and any(each.chunks for each in source.values())
            return job.dataset(lazy=lazy and scheduler is None)
        table = job.table()
        if isinstance(sites, pl.DataFrame):
            return table
        frame = pd.DataFrame({column.name: column.to_numpy() for column in table})
        frame.attrs["hailodds"] = {**job.provenance, "notes": job.notes}
        return frame
