"""What a forecast grid holds, and that it agrees with the other interfaces."""

import dask
import numpy as np
import pytest
import xarray as xr

import hailodds
from hailodds.grids.air import dewpoint_c
from hailodds.grids.api import predictors_at
from hailodds.grids.variables import QUANTITIES
from hailodds.models.registry import local_bundle
from hailodds.soundings.predictors import PREDICTORS
from tests.grids.samples import assert_same, in_unit, reference, refusal, sample, saved

FIGURES = ["p_coin", "p_baseball", "expected_size_mm", "size_high_mm", "p_significant"]
STORMY = {"time": 0, "latitude": 4, "longitude": 7}


def test_figures_are_those_of_predict():
    options = {"priors": "local", "exceed_mm": [40]}
    column = hailodds.predict_grid(sample(), **options).isel(STORMY)
    case = {name: column[name].item() for name in (*PREDICTORS, "latitude", "longitude")}
    (forecast,) = hailodds.predict([case | {"time": "2000-05-20T18:00Z"}], **options)["forecasts"]
    assert column.expected_size_mm == pytest.approx(forecast["expected_size_mm"], abs=1e-3)
    assert column.p_exceed_40_mm == pytest.approx(forecast["p_exceed"][0], abs=1e-5)
    assert column.prior_baseball == pytest.approx(forecast["priors"]["baseball"], abs=1e-6)
    assert column.p_severe_hail == pytest.approx(forecast["p_severe_hail"], abs=1e-5)
    unplaced = hailodds.predict_grid(sample(), priors="training").isel(STORMY)
    assert abs(column.p_baseball - unplaced.p_baseball) > 1e-3
    assert column.p_severe_hail == unplaced.p_severe_hail


def test_a_class_called_significant_is_named_as_in_a_table(tmp_path):
    shipped = local_bundle(None)
    (tmp_path / "model.onnx").write_bytes(shipped.graph)
    (tmp_path / "manifest.json").write_bytes(shipped.manifest.replace(b"baseball", b"significant"))
    result = hailodds.predict_grid(sample(), model=tmp_path)
    np.testing.assert_array_equal(result.p_class_significant, reference().p_baseball)
    np.testing.assert_array_equal(result.p_significant, reference().p_significant)


def test_only_ok_columns_have_figures():
    air = sample()
    air.t[0, 9:, 4, 7] = np.nan
    air.sp[0, 4, 8], air.orog[4, 8] = 68_000, 3400
    result = hailodds.predict_grid(air)
    assert result.status.values[0, 4, 7:9].tolist() == [3, 2]
    np.testing.assert_array_equal(result.status == 1, result.mucape < 100)
    for name in FIGURES:
        np.testing.assert_array_equal(result[name].notnull(), result.status == 0)


def test_an_impossible_predictor_is_missing_and_an_unfamiliar_one_counted():
    air = sample()
    air.u[0, 7:, 4, 7], air.u[0, 7:, 4, 8] = 200, 70
    result = hailodds.predict_grid(air).isel(time=0, latitude=4)
    assert result.status[7] == 3
    assert result.outside_training[8] >= 2


def test_the_south_mirrors_the_north():
    air = sample()
    air = air.assign(v=in_unit(-air.v, "m/s"), v10=in_unit(-air.v10, "m/s"))
    south = hailodds.predict_grid(air.assign_coords(latitude=-air.latitude), priors="training")
    assert_same(south, hailodds.predict_grid(sample(), priors="training"))


def test_cf_attributes():
    result = reference()
    assert result.status.flag_meanings == "ok stable high_ground missing"
    # CF 1.12 brought `leap_seconds`; in 1.11, `units_metadata` is for temperatures alone.
    assert (result.Conventions, result.valid_time.units_metadata) == (
        "CF-1.12",
        "leap_seconds: none",
    )
    assert result.status.flag_values.dtype == result.status.dtype
    assert (result.t500.units, result.srh_0_3km.units) == ("degC", "m2 s-2")
    assert result.bundle_sha256 == hailodds.predict([])["bundle_sha256"]
    assert "severe hail" in result.conditional_on
    assert "made-up" in result.title
    assert result.valid_time.equals(result.valid_time.copy(data=sample().time.values))


def test_the_input_is_left_as_it_was():
    air = sample()
    hailodds.predict_grid(air)
    xr.testing.assert_identical(air, sample())


def test_stacked_columns():
    result = hailodds.predict_grid(sample().stack(cell=("latitude", "longitude")))
    assert_same(result.set_index(cell=["latitude", "longitude"]).unstack())


def test_dask_in_dask_out():
    def refuse(*graph, **options):
        raise AssertionError("computed too early")

    with dask.config.set(scheduler=refuse):
        result = hailodds.predict_grid(sample().chunk(level=5, latitude=6))
    assert result.mucape.chunksizes["latitude"] == (6, 5)
    assert_same(result.compute())


@pytest.mark.parametrize("time", ["2000-05-20T16:00-05:00", "2000052021", "2000/5/20 21:00 UTC"])
def test_one_time_and_one_place(time):
    result = hailodds.predict_grid(sample(), time=time, at=(36.3, 264.2))
    assert (result.latitude.item(), result.longitude.item()) == (36, -96)
    assert result.mucape.item() == reference().mucape[1, 4, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "2000-05-20T19:00"}, "it has 2000-05-20T18:00:00Z, 2000-05-20T21:00:00Z"),
        ({"time": "noon"}, "write it as 2024-02-01"),
        ({"at": [36, 96]}, "outside the grid"),
        ({"at": [-96, 36]}, "must be LAT,LON"),
        ({"field": "mucap"}, "did you mean 'mucape'"),
        ({"explain": True}, "give `at` too"),
        ({"exceed_mm": [40, 40]}, "exceed_mm: must not repeat a size"),
    ],
)
def test_bad_options(options, message):
    assert message in refusal(sample(), **options)


def test_predictors_at_reports(tmp_path):
    times = ["2000-05-20T19:30", "2000-05-20T19:31", "2000-05-21T00:01", "2000-05-20T18:00"]
    sampled = predictors_at(
        saved(tmp_path, sample()),
        np.array([36.4, 33.8, 36, 60]),
        np.array([-96.2, -98, -96, -96]),
        np.array(times, "datetime64[s]"),
    )
    assert sampled.covered.tolist() == [True, True, False, False]
    expected = reference().mucape.values[[0, 1], [4, 3], [7, 6]]
    np.testing.assert_array_equal(sampled.predictors[:, 0], [*expected, np.nan, np.nan])
    np.testing.assert_array_equal(sampled.time[:2], sample().time)


@pytest.mark.parametrize(
    ("name", "humidity"),
    [("relative_humidity", 0.5507), ("mixing_ratio", 0.014884), ("specific_humidity", 0.014666)],
)
def test_dewpoint_by_hand(name, humidity):
    """Saturation pressure is 23.37 hPa at 20 °C and 42.43 at 30 °C (Smithsonian tables)."""
    assert dewpoint_c(QUANTITIES[name], np.array(humidity), 30, 1000) == pytest.approx(20, abs=0.02)
