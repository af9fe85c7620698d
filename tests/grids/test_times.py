"""One rule of reference time, lead and valid time. Expected times are sums done by hand."""

import numpy as np
import pytest
import xarray as xr

from hailodds import InputError, predict_grid
from hailodds.grids.api import predictors_at
from hailodds.io.forecast_times import valid_time_of, with_times
from tests.grids.samples import refusal, sample, saved

START = np.datetime64("2024-05-20T00", "ns")
CF_TIME, CF_START = {"standard_name": "time"}, {"standard_name": "forecast_reference_time"}


def hours(*numbers):
    return np.array(numbers, "m8[h]").astype("m8[ns]")


LEADS = hours(6, 12)
SPELLINGS = {
    "CF": {"time": ("x", START + LEADS, CF_TIME), "forecast_period": ("x", LEADS)},
    "CF, one lead": {"time": ("x", START + LEADS, CF_TIME), "step": LEADS[0]},
    "CF, unlabelled": {"time": ("x", START + LEADS), "forecast_period": LEADS[0]},
    "one run, unlabelled": {"time": ("x", START + LEADS), "lead_time": ("x", LEADS)},
    "THREDDS": {"time1": ("x", START + LEADS), "reftime": START},
    "GRIB": {"time": ((), START, CF_START), "step": ("x", LEADS)},
    "GRIB, unlabelled": {"time": ("x", START + hours(0, 6)), "step": LEADS[0]},
    "WeatherBench": {"time": ((), START, CF_TIME), "prediction_timedelta": ("x", LEADS)},
    "GraphCast": {"time": ("x", LEADS), "datetime": ("x", START + LEADS)},
    "a timedelta called time": {"time": ("x", LEADS), "init_time": START},
    "a lead in numbers": {"time": START, "lead_time": ("x", [360, 720], {"units": "minutes"})},
    "a gap in valid_time": {
        "time": ((), START, CF_START),
        "step": ("x", LEADS),
        "valid_time": ("x", [START + LEADS[0], np.datetime64("NaT", "ns")]),
    },
    "valid time alone": {"time": START, "valid_time": ("x", START + LEADS)},
    "another timedelta": {"time": ("x", START + LEADS), "window": LEADS[0]},
    "WRF": {"Times": ("x", [b"2024-05-20_06:00:00", b"2024-05-20_12:00:00"])},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_valid_times(spelling):
    dataset = xr.Dataset({"field": ("x", [1, 2])}, SPELLINGS[spelling])
    np.testing.assert_array_equal(valid_time_of(with_times(dataset).field), START + LEADS)


def test_a_lead_without_a_unit_is_refused():
    with pytest.raises(InputError, match="step: is a lead without a unit"):
        valid_time_of(xr.DataArray([1, 2], {"step": [6, 12], "time": START}, "step"))


def test_cf_time_is_already_the_valid_time():
    air = sample().assign_coords(forecast_period=hours(24)[0])
    np.testing.assert_array_equal(predict_grid(air).valid_time, air.time)


def test_a_timedelta_called_time():
    """As GraphCast writes it."""
    dates = sample().time.values
    air = sample().assign_coords(time=LEADS).expand_dims("batch")
    air = air.assign_coords(datetime=(("batch", "time"), [dates]))
    np.testing.assert_array_equal(predict_grid(air).valid_time, [dates])


def forecast(run, lead):
    """The temperature tells which it is: it is raised by a tenth of the lead."""
    air = sample().isel(time=0, drop=True)
    air["t"].values += lead / 10
    return air.assign_coords(time=((), START + hours(run)[0], CF_START), step=hours(lead)[0])


def lead_used(t500):
    return round(10 * float(np.mean(t500 - predict_grid(forecast(0, 0)).t500)))


RAGGED = [(6, 0), (0, 12), (0, 6)]


@pytest.fixture(params=["a file each", "empty slots"])
def ragged(request, tmp_path):
    runs = [forecast(*each) for each in RAGGED]
    if request.param == "empty slots":
        slots = [each.expand_dims(["time", "step"]) for each in runs]
        runs = [xr.merge(slots, join="outer", compat="no_conflicts")]
    return saved(tmp_path, *runs)


def test_forecasts_and_cases_choose_the_latest_run_that_has_values(ragged):
    place = {"latitude": 36.0, "longitude": -98.0}
    for hour, lead in {6: 0, 12: 12}.items():
        result = predict_grid(ragged, time=f"20240520{hour:02}")
        assert lead_used(result.t500) == lead
        case = predictors_at(ragged, *np.array([[*place.values()]]).T, START + hours(hour))
        assert np.isclose(case.predictors, result.t500.sel(place).item(), atol=1e-3).any()
    assert "has no '2024-05-20T18" in refusal(ragged, time="2024052018")
