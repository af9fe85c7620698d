"""Position and time, and the mirror across the equator."""

import numpy as np
import pytest

import hailodds
from hailodds.errors import InputError
from tests.soundings.samples import (
    DIRECTION,
    WRITERS,
    as_json,
    changed,
    forecast,
    forecasts,
    igra,
    profile,
    spc,
    telling,
    vaisala,
    wyoming_csv,
    wyoming_text,
)

VEERING = changed(slice(None), DIRECTION, np.minimum(150 + 8 * np.arange(73), 270))
BACKING = changed(slice(None), DIRECTION, (180 - VEERING[:, DIRECTION]) % 360)
FIGURES = ("predictors", "probabilities", "expected_size_mm", "p_significant")


def dated_table(levels):
    return wyoming_csv(levels).replace("time,", "date,").replace(" 23:00:00", "")


def test_a_sounding_and_its_mirror_image_get_the_same_forecast():
    north = forecast(spc(VEERING), explain=True, priors="training")
    south = forecast(spc(BACKING).replace("35.25,", "-35.25,"), explain=True)
    assert north["predictors"]["srh_0_3km"] > 100
    for name in FIGURES:
        assert south[name] == pytest.approx(north[name], abs=1e-6)
    assert (north["mirrored"], south["mirrored"]) == (False, True)
    assert "the winds were mirrored" in telling(south)[0]
    # What is reported of the wind is the true wind.
    assert south["surface"]["wind_direction_deg"] == 30
    directions = [each["indices"]["storm_direction_deg"] for each in (north, south)]
    assert sum(directions) % 360 == pytest.approx(180, abs=0.11)


def test_southern_winds_without_a_latitude_are_doubted():
    (doubt,) = telling(forecast(BACKING))
    assert "southern hemisphere" in doubt
    assert "the option latitude" in doubt
    for settled in (
        forecast(VEERING),
        forecast(profile()),
        forecast(as_json(BACKING), latitude=35),
    ):
        assert not telling(settled)


@pytest.mark.parametrize("write", [*WRITERS, igra, vaisala, dated_table])
def test_each_formats_place_and_month_reach_the_default_model(write):
    found = forecast(write(VEERING))
    place = {"latitude": 35.25, "longitude": -97.5}
    cases = [found["predictors"] | more for more in (place | {"time": "1999-05-03"}, place, {})]
    may, undated, nowhere = (each["p_severe_hail"] for each in hailodds.predict(cases)["forecasts"])
    assert found["p_severe_hail"] == pytest.approx(may, abs=1e-6)
    assert min(abs(may - undated), abs(may - nowhere)) > 1e-3


def test_options_supply_what_a_file_lacks():
    found = forecast(as_json(BACKING), latitude=-31.3, longitude=295.8, time="2024-05-20 18:00")
    assert (found["latitude"], found["longitude"]) == (-31.3, -64.2)
    assert found["time"] == "2024-05-20T18:00:00Z"
    assert found["predictors"] == pytest.approx(forecast(VEERING)["predictors"])


def test_a_files_own_position_stands_and_the_unused_option_is_said():
    found = forecast(spc(VEERING), latitude=-10)
    assert (found["latitude"], found["mirrored"]) == (35.25, False)
    assert "the option latitude was not used" in telling(found)[0]


def test_local_priors_follow_the_soundings_place_and_month():
    found = forecast(spc(VEERING), priors="local")
    case = found["predictors"] | {"latitude": 35.25, "longitude": -97.5, "time": "1999-05-03"}
    (expected,) = hailodds.predict([case], priors="local")["forecasts"]
    assert (
        found["probabilities"]
        == expected["probabilities"]
        != forecast(spc(VEERING), priors="training")["probabilities"]
    )


@pytest.mark.parametrize(
    ("written", "position"),
    [("\n35.25;262.5", (35.25, -97.5)), ("-9999,-9999", (None, None)), ("0.0,0.0", (None, None))],
)
def test_positions_in_an_spc_title(written, position):
    found = forecast(spc(profile()).replace("35.25,-97.5", written))
    assert (found["latitude"], found["longitude"]) == position


@pytest.mark.parametrize("above", [False, True])
def test_each_wyoming_table_has_its_own_position(above):
    levels, position = wyoming_text(profile()).split("Station information")
    page = position + levels if above else levels + "Station information" + position
    found = forecasts(page + page.replace("35.25", "-20.00"))
    assert [each["latitude"] for each in found] == [35.25, -20]


@pytest.mark.parametrize("option", [{"latitude": 91}, {"longitude": -200}, {"time": "05/06/2024"}])
def test_an_impossible_place_is_refused(option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: "):
        forecast(as_json(profile()), **option)


def test_python_reads_a_json_sounding_file(tmp_path):
    path = tmp_path / "sounding.json"
    path.write_text(as_json(profile(), latitude=-30))
    assert hailodds.predict_sounding(path)["forecasts"] == forecasts(
        as_json(profile()), latitude=-30
    )
