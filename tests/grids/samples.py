"""A small made-up grid and its forecast, which other spellings of the same air must give too."""

from functools import cache

import numpy as np
import pytest

from hailodds import InputError, predict_grid
from hailodds.grids.example import made_up_grid

SURFACE = ["sp", "orog", "t2m", "r2", "u10", "v10"]
COMPARED = {"expected_size_mm": 0.1, "mucape": 5, "t500": 0.01, "srh_0_3km": 0.5, "status": 0}


@cache
def _sample():
    air = made_up_grid(rows=11, columns=14, times=2)
    # A surface unlike the levels above it, so that it shows if a field is passed over.
    for name, change in {"t2m": 1, "r2": 3, "u10": -3, "v10": 2}.items():
        air[name].values += change
    return air


def sample():
    return _sample().copy(deep=True)


@cache
def reference():
    return predict_grid(sample())


def assert_same(result, expected=None, *, slack=1):
    """Compare by position: the dimensions may have other names."""
    expected = reference() if expected is None else expected
    assert (expected.status == 0).sum() > 10
    for name, tolerance in COMPARED.items():
        np.testing.assert_allclose(
            result[name].values.squeeze(),
            expected[name].values.squeeze(),
            atol=slack * tolerance,
            err_msg=name,
        )


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        predict_grid(source, **options)
    return str(caught.value)


def in_unit(variable, unit):
    return variable.drop_attrs(deep=False).assign_attrs(units=unit)


def on_model_levels(air):
    pressure = in_unit(air.level.broadcast_like(air.t) * 100, "Pa")
    return air.assign(pres=pressure).drop_vars("level").rename(level="k")


def saved(folder, *datasets, **options):
    paths = [folder / f"{number}.nc" for number in range(len(datasets))]
    for dataset, path in zip(datasets, paths, strict=True):
        dataset.to_netcdf(path, **options)
    return paths


def mesh(latitudes, longitudes):
    return np.meshgrid(np.array(latitudes, float), np.array(longitudes, float), indexing="ij")
