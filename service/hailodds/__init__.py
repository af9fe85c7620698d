"""Hail guidance and forecast verification.

The names in `__all__` are the Python interface. Everything in the subpackages is internal.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Never

from hailodds.errors import InputError, require_extra
from hailodds.units import Display
from hailodds.version import __version__ as __version__

if TYPE_CHECKING:
    import xarray as xr

    from hailodds.forecasting.api import predict
    from hailodds.plots.diagrams import diagram
    from hailodds.soundings.api import predict_sounding
    from hailodds.verification.api import scores_table, verify

__all__ = [
    "InputError",
    "diagram",
    "draw_sounding",
    "predict",
    "predict_grid",
    "predict_sounding",
    "scores_table",
    "verify",
]

_MODULES = {
    "diagram": "plots.diagrams",
    "predict": "forecasting.api",
    "predict_sounding": "soundings.api",
    "scores_table": "verification.api",
    "verify": "render.notebook",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command starts with only what it needs."""
    if name not in _MODULES:
        raise AttributeError(f"module 'hailodds' has no attribute {name!r}")
    return getattr(import_module(f"hailodds.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# These two need the extra `grid`. They are here so that they can be imported without it.


def predict_grid(
    dataset_or_path: "xr.Dataset | str | PathLike[str] | Sequence[str | PathLike[str]]",
    *,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    exceed_mm: Sequence[float] | None = None,
    variables: Mapping[str, str] | None = None,
    time: datetime | str | None = None,
    at: Sequence[float] | str | None = None,
    daily: int | None = None,
    members: Literal["mean", "max"] | int | None = None,
    region: Sequence[float] | str | None = None,
    sites: Any = None,
    output: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    field: str | None = None,
    series: bool | None = None,
    display: Display | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    **unknown: Never,
) -> Any:
    """Forecast every column of a weather model's grid, or make an outlook of a run.

    Args:
        dataset_or_path: An xarray Dataset, or GRIB, NetCDF or Zarr files or folders that together
            make one. A forecast that hailodds made is cut, reduced or sampled as it is.
        model, priors, exceed_mm: As for `predict`.
        variables: The file's names for what is not recognised, such as {"temperature": "T"}.
        time: The one valid time to forecast, or with `daily` the day that holds it.
        at: Degrees north and east: forecast only the nearest column.
        daily: An hour, UTC. Keep each column's most dangerous hour in days that start then.
        members: "mean", "max" or one member's number. Maps and days default to "mean"; other
            output keeps the members.
        region: South, west, north and east, in degrees: forecast this box alone.
        sites: A table of names, latitudes and longitudes, as a file or a pandas or polars frame.
        output: Files to write: every field as .nc or .zarr, a map as .png or .svg, contours as
            .geojson, and the sites as a table, such as .csv.
        field: The field to map or contour. By default the size, where severe hail is likely.
        series: With `at` or `sites`, draw their forecasts against time, and not a map.
        display: "metric", the default, maps mm and m/s; "us" maps inches and knots.
        overwrite: Replace an `output` that exists.
        scheduler: The address of a Dask cluster to compute on.

    Returns:
        A Dataset with the input's coordinates and a variable for each field. It is lazy if the
        input is backed by Dask, and there is no `daily`, `members` or `scheduler`. With `sites`,
        a frame instead, with a row for each site and time or day. With `output`, None.

    Raises:
        InputError: An option is unknown or out of range, the grid lacks something that is needed,
            or the extra `grid` is not installed.

    Example:
        forecast = hailodds.predict_grid("nam.grib2", exceed_mm=[40])
        print(forecast.p_exceed_40_mm.max())
    """
    require_extra("grid", "hailodds.predict_grid")
    from hailodds.grids.schemas import GridOptions
    from hailodds.plots.grid_outputs import forecast_grid

    common = {"model": model, "priors": priors, "exceed_mm": exceed_mm}
    cuts = {"time": time, "at": at, "daily": daily, "members": members, "region": region}
    shown = {"field": field, "series": series, "display": display}
    options = GridOptions.from_values(
        {**common, **cuts, **shown, "variables": variables, **unknown}
    )
    return forecast_grid(
        dataset_or_path,
        options,
        sites=sites,
        output=output,
        overwrite=overwrite,
        scheduler=scheduler,
    )


def draw_sounding(
    file: str | PathLike[str],
    *,
    format: Literal["png", "svg"] = "png",
    display: Display | None = None,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    time: datetime | str | None = None,
    surface: Mapping[str, float] | None = None,
    profile: int | None = None,
    series: bool | None = None,
    **unknown: Never,
) -> bytes:
    """Draw a sounding's skew-T, hodograph and hail forecast.

    Args:
        file: Any file that `predict_sounding` reads.
        format: The kind of image.
        display: "metric", the default, shows mm and m/s; "us" shows inches and knots.
        model, priors, latitude, longitude, time, surface: As for `predict_sounding`.
        profile: Which of several profiles to draw, counting from 0. By default, the most
            dangerous.
        series: Draw every profile's forecast against time instead.

    Returns:
        The content of the image file. A notebook shows it as a picture.

    Raises:
        InputError: An option is unknown or out of range, no profile can be used, or the extra
            `grid` is not installed.
        OSError: The file cannot be read.

    Example:
        Path("oun.png").write_bytes(hailodds.draw_sounding("oun.txt", display="us"))
    """
    require_extra("grid", "hailodds.draw_sounding")
    from hailodds.limits import local_limits
    from hailodds.models.registry import local_model
    from hailodds.plots.skewt import draw_briefing
    from hailodds.render.notebook import Image
    from hailodds.soundings.schemas import SoundingDiagramOptions

    if format not in ("png", "svg"):
        raise InputError("must be png or svg", "format")
    common = {"model": model, "priors": priors, "series": series, "display": display}
    place = {"latitude": latitude, "longitude": longitude, "time": time}
    options = SoundingDiagramOptions.from_values(
        {**common, **place, "surface": surface, "profile": profile, **unknown}
    )
    content = Path(file).read_bytes()
    image, _ = draw_briefing(content, options, local_model, local_limits(), image_format=format)
    return Image(image)
