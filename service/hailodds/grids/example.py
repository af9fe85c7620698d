"""A made-up atmosphere over the Great Plains. It comes from no model, and forecasts no day."""

import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from hailodds.grids.grid import MADE_UP

LEVELS_HPA = (1000, 950, 925, 900, 850, 800, 750, 700, 600, 500, 400, 300, 250, 200, 150, 100)

_START = np.datetime64("2000-05-20T18:00", "ns")
_HOURS_APART = 3
_TROPOPAUSE_M = 12_000
_GRAVITY_OVER_GAS_CONSTANT_K_M = 0.03416


def made_up_grid(
    rows: int = 41, columns: int = 53, times: int = 3, levels_hpa: tuple[float, ...] = LEVELS_HPA
) -> xr.Dataset:
    """A moist tongue east of a dry line, which moves east under a jet."""
    latitude = xr.DataArray(np.linspace(28, 48, rows, dtype=np.float32), dims="latitude")
    longitude = xr.DataArray(np.linspace(-110, -84, columns, dtype=np.float32), dims="longitude")
    step = xr.DataArray(np.arange(times, dtype=np.float32) % 4, dims="time")
    pressure_hpa = xr.DataArray(np.array(levels_hpa, np.float32), dims="level")

    def bump(distance: xr.DataArray, width: float) -> xr.DataArray:
        return xr.DataArray(np.exp(-((distance / width) ** 2)))

    past_dry_line = longitude + 101 - 1.2 * step - 0.2 * (latitude - 36)
    tongue = bump(past_dry_line - 3, 7) * bump(latitude - 34, 11) / (1 + np.exp(-2 * past_dry_line))
    jet = bump(latitude - 37 - 0.25 * (longitude + 98), 6)
    terrain_m = 150 + 1500 / (1 + np.exp((longitude + 101) / 2.5))
    terrain_m = terrain_m + 1900 * bump(longitude + 106.5, 1.5) * bump(latitude - 39, 3)
    sea_level_k = 305 - 0.4 * (latitude - 28) + 3 * bump(past_dry_line, 8)
    lapse_k_m = 0.0064 + 0.0010 * bump(past_dry_line, 9)
    exponent = lapse_k_m / _GRAVITY_OVER_GAS_CONSTANT_K_M
    ground_k = sea_level_k - lapse_k_m * terrain_m
    height_m = sea_level_k / lapse_k_m * (1 - (pressure_hpa / 1010) ** exponent)
    above_km = (height_m - terrain_m).clip(0) / 1000
    surface_humidity = 25 + 43 * tongue
    surface_u, surface_v = -3 * tongue, 3 + 4 * tongue
    fields = {
        "t": (sea_level_k - lapse_k_m * height_m.clip(max=_TROPOPAUSE_M), "K"),
        "gh": (height_m, "m"),
        "r": (20 + (surface_humidity - 20) * bump(above_km, 2.2), "%"),
        "u": (surface_u + (10 + 26 * jet) * np.tanh(above_km / 6), "m s-1"),
        "v": (surface_v + 11 * tongue * above_km * np.exp(1 - above_km) + above_km / 2, "m s-1"),
        "sp": (101_000 * (ground_k / sea_level_k) ** (1 / exponent), "Pa"),
        "orog": (terrain_m, "m"),
        "t2m": (ground_k, "K"),
        "r2": (surface_humidity, "%"),
        "u10": (surface_u, "m s-1"),
        "v10": (surface_v, "m s-1"),
    }
    dataset = xr.Dataset(
        {
            name: values.astype(np.float32).assign_attrs(units=u)
            for name, (values, u) in fields.items()
        },
        {
            "time": _START + np.arange(times) * np.timedelta64(_HOURS_APART, "h"),
            "level": pressure_hpa.assign_attrs(units="hPa"),
            "latitude": latitude.assign_attrs(units="degrees_north"),
            "longitude": longitude.assign_attrs(units="degrees_east"),
        },
        {"title": "A made-up atmosphere, to try hailodds on", MADE_UP: "true"},
    )
    return dataset.transpose("time", "level", "latitude", "longitude").copy(deep=True)


def example_file() -> bytes:
    """A small NetCDF file of a made-up atmosphere."""
    with tempfile.TemporaryDirectory() as folder:
        dataset, path = made_up_grid(), Path(folder) / "example.nc"
        dataset.to_netcdf(path, encoding={name: {"zlib": True} for name in dataset.data_vars})
        return path.read_bytes()
