"""Columns that lack their top, their ground or some levels: the right figures, or none and why."""

import numpy as np
import pytest

from hailodds import predict_grid
from hailodds.grids.api import GridJob
from hailodds.grids.open import open_grid
from hailodds.grids.schemas import GridOptions
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from tests.grids.samples import SURFACE, assert_same, on_model_levels, reference, sample

LEVELS = ["t", "gh", "r", "u", "v"]


def causes(result):
    meanings = np.array(result.cause.flag_meanings.split())
    return set(meanings[result.cause.values].ravel())


def lacking(names, bottom_hpa, top_hpa):
    """The eastern lowlands, whose second time lacks some levels."""
    air = sample().isel(longitude=slice(7, None))
    for name in names:
        air[name].loc[{"time": air.time[1], "level": slice(bottom_hpa, top_hpa)}] = np.nan
    return air


@pytest.mark.parametrize(
    ("names", "bottom_hpa", "top_hpa", "cause"),
    [
        (LEVELS, 1000, 700, "low_levels"),
        (["u"], 1000, 900, "low_levels"),
        (LEVELS, 800, 700, "gap"),
        (["t"], 500, 400, "gap"),
        (LEVELS, 300, 100, "top"),
        (["r"], 1000, 800, "humidity"),
        (["gh"], 1000, 100, "values"),
    ],
)
@pytest.mark.parametrize("layout", [lambda air: air, on_model_levels])
def test_a_time_that_lacks_too_much_is_missing(layout, names, bottom_hpa, top_hpa, cause):
    result = predict_grid(layout(lacking(names, bottom_hpa, top_hpa)))
    assert (result.status[1] == 3).all()
    assert causes(result.isel(time=1)) == {cause}
    assert causes(result.isel(time=0)) == {"none"}


def test_the_forecast_of_a_place_says_what_its_column_lacks():
    with open_grid(lacking(LEVELS, 1000, 700), None, Limits()) as grid:
        job = GridJob(grid, local_model, GridOptions(at=[36, -95]), Limits())
        whole, cut = job.forecasts()
    assert (whole["status"], cut["status"]) == ("ok", "missing")
    assert cut["warnings"] == ["the levels within 100 hPa of the ground are missing"]


def test_few_levels_will_do_unless_they_start_far_above_the_ground():
    air = sample().isel(longitude=slice(7, None))
    assert causes(predict_grid(air.sel(level=[1000, 850, 700, 500, 250]))) == {"none"}
    assert causes(predict_grid(air.sel(level=slice(800, None)))) == {"low_levels"}


def test_a_level_far_above_the_others_is_no_guide_to_the_air_between():
    air = sample()
    result = predict_grid(air.drop_sel(level=[200, 150]))
    assert_same(result, predict_grid(air.sel(level=slice(None, 250))))


def test_a_top_at_300_hpa_changes_no_status():
    result = predict_grid(sample().sel(level=slice(None, 300)))
    assert "stop at 300 hPa, so temperatures up to 100 hPa were estimated" in result.comment
    assert (result.status == reference().status).all()


def test_without_a_ground_the_packaged_one_is_used():
    """Dodge City is at 790 m, Lhasa at 3,650 m, and the Gulf of Mexico at sea level."""
    air = sample().drop_vars(SURFACE).isel(time=0, latitude=4, longitude=[7, 7, 7])
    air = air.rename(longitude="site").drop_vars("site")
    air = air.assign_coords(
        latitude=("site", [37.76, 29.65, 25]), longitude=("site", [260.03, 91.1, -90])
    )
    result = predict_grid(air)
    known = predict_grid(air.assign(orog=("site", [790.0, 3650, 0], {"units": "m"})))
    assert "elevation grid" in result.comment
    assert result.status.values.tolist() == known.status.values.tolist()
    assert result.status[1] == 2
    np.testing.assert_allclose(result.shear_0_6km, known.shear_0_6km, atol=0.3)


def test_model_levels_start_at_their_own_ground():
    air = on_model_levels(sample().drop_vars(SURFACE))
    result = predict_grid(air)
    assert "lowest model level" in result.comment
    assert_same(result, predict_grid(air.assign(sp=air.pres.isel(k=0))))
