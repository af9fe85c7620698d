"""Blemishes that are mended with a warning, and faults that are refused."""

from importlib.resources import files

import numpy as np
import pytest

from hailodds.errors import InputError
from hailodds.models.bundle import open_bundle, read_bundle
from hailodds.soundings.api import sounding_from_arrays
from hailodds.soundings.levels import COLUMNS
from tests.soundings.samples import (
    DEWPOINT,
    DIRECTION,
    HEIGHT,
    PRESSURE,
    SPEED,
    TEMPERATURE,
    changed,
    forecast,
    forecasts,
    profile,
    spc,
    telling,
)

ALL = slice(None)
WIND = slice(DIRECTION, None)
nan = np.nan

BLEMISHES = {
    "dropped 1 level below ground": np.vstack([[1013, -110, nan, nan, nan, nan], profile()]),
    "dropped 1 level with no pressure": changed(9, PRESSURE, nan),
    "dropped 2 levels above the last temperature": changed(slice(-2, None), TEMPERATURE, nan),
    "merged 2 repeated levels": np.insert(profile(), 5, profile()[[5, 5]], axis=0),
    "sorted the levels": profile()[::-1],
    "sorted the levels by pressure": np.random.default_rng(0).permutation(profile()),
    "interpolated the wind at 36 levels": changed(slice(1, None, 2), WIND, nan),
    "interpolated the temperature at 1 level": changed(9, TEMPERATURE, -9999),
    "interpolated the dewpoint at 1 level": changed(9, DEWPOINT, -999),
    "computed 2 missing or inconsistent heights": changed([9, 12], HEIGHT, [nan, 30_000]),
    "no dewpoints above 277.": changed(slice(41, None), DEWPOINT, nan),
    "lowered the dewpoint to the temperature at 1 level": changed(40, DEWPOINT, -39.5),
    "there is no wind between 1000 and 5000 m": changed(slice(5, 20), WIND, nan),
}
REFUSALS = {
    r"stops at 3\d\d.* hPa, 9250 m above ground; it must reach 300 hPa": profile()[:38],
    "must start below 700 hPa": profile()[14:],
    "has no winds": changed(ALL, WIND, nan),
    "every speed is zero": changed(ALL, SPEED, 0),
    "winds stop 7250 m above ground; they must reach 9 km": changed(slice(30, None), WIND, nan),
    "the lowest wind is 500 m above ground": changed(slice(2), WIND, nan),
    "has no dewpoints": changed(ALL, DEWPOINT, nan),
    "dewpoints stop 500 m above ground": changed(slice(3, None), DEWPOINT, nan),
    "has no heights": changed(ALL, HEIGHT, nan),
    "they must be in metres": profile() * [1, 3.28, 1, 1, 1, 1],
    "columns swapped": profile()[:, [0, 1, 3, 2, 4, 5]],
    "pressure_hpa: 100000 is impossible": profile() * [100, 1, 1, 1, 1, 1],
    "temperature_c: 303.15 is impossible": changed(0, TEMPERATURE, 303.15),
    "wind_speed_m_s: inf is impossible": changed(0, SPEED, np.inf),
    "fewer than two levels": profile()[:1],
    "two soundings joined": np.vstack([profile(), profile() + np.array([0, 0, 2, 0, 0, 0])]),
}


@pytest.fixture(scope="module")
def clean():
    return forecast(profile())


def test_a_clean_profile_is_not_mended(clean):
    assert all("training range" in warning for warning in clean["warnings"])


@pytest.mark.parametrize(("warning", "levels"), BLEMISHES.items(), ids=BLEMISHES)
def test_a_blemish_is_mended_and_reported(clean, warning, levels):
    found = forecast(levels)
    assert warning in "; ".join(found["warnings"])
    assert found["predictors"] == pytest.approx(clean["predictors"], rel=0.004)


@pytest.mark.parametrize(("message", "levels"), REFUSALS.items(), ids=REFUSALS)
def test_what_cannot_be_mended_is_refused(message, levels):
    with pytest.raises(InputError, match=message):
        forecast(levels)


def test_a_direction_of_360_is_north():
    north, also_north = (forecast(changed(0, DIRECTION, each)) for each in (0, 360))
    assert north["predictors"] == also_north["predictors"]
    assert north["predictors"]["shear_0_3km"] == pytest.approx(np.hypot(14, 5), abs=1e-3)


def test_a_surface_wind_is_taken_from_just_above_with_a_warning():
    found = forecast(changed(0, WIND, nan))
    assert "the lowest wind is 250 m above ground; used it for the surface" in found["warnings"]
    assert found["predictors"]["shear_0_3km"] == pytest.approx(3 * 2.75)


def test_a_one_second_profile(clean):
    found = forecast(spc(profile(7000)))
    assert found["predictors"] == pytest.approx(clean["predictors"], rel=0.005)


def test_a_stable_profile_has_no_figures():
    levels = profile()
    levels[:, DEWPOINT] = levels[:, TEMPERATURE] - 35
    found = forecast(levels)
    assert found["predictors"]["mucape"] == 0
    assert found["probabilities"] is found["expected_size_mm"] is None
    assert "the air supports no storm" in found["warnings"][-1]
    assert found["status"] == "stable"
    assert not telling(found)


def test_a_profile_that_ends_inside_the_updraught_is_continued_and_says_so():
    cut, whole = forecast(profile()[:44]), forecast(profile())
    assert cut["predictors"] == pytest.approx(whole["predictors"], rel=0.1)
    assert "the temperatures above it were estimated" in cut["warnings"][0]


def test_arrays_must_be_complete_and_equally_long():
    arrays = {name: [1.0, 2.0] for name in COLUMNS}
    with pytest.raises(InputError, match="height_m: has 1 levels, but pressure_hpa has 2"):
        sounding_from_arrays(arrays | {"height_m": [1.0]})
    with pytest.raises(InputError, match="pressure_hpa: is required"):
        sounding_from_arrays({})


def test_a_bundle_that_needs_radar_is_refused_by_name():
    bundle = read_bundle(files("hailodds_models") / "sars-lda")
    radar = bundle._replace(name="radar", manifest=bundle.manifest.replace(b'"t500"', b'"vil"'))
    with pytest.raises(InputError, match="radar needs vil, which no sounding gives"):
        forecasts(profile(), bundle=open_bundle(radar))


def test_a_bundle_without_units_is_told_to_state_them():
    bundle = read_bundle(files("hailodds_models") / "sars-lda")
    bare = bundle._replace(name="bare", manifest=bundle.manifest.replace(b'"J/kg"', b"null"))
    with pytest.raises(InputError, match=r"without the units of mucape.* --units mucape:J/kg"):
        forecasts(profile(), bundle=open_bundle(bare))


def test_routine_cleaning_is_marked_as_such():
    example = forecast((files("hailodds_models") / "example_sounding.txt").read_bytes())
    assert "merged 4 repeated levels" in example["warnings"]
    assert example["notes"] == example["warnings"]


@pytest.mark.parametrize(
    ("levels", "warning"),
    [
        (changed(9, HEIGHT, 30_000), "inconsistent height"),
        (changed(0, TEMPERATURE, nan), "below ground"),
        (changed(slice(12, None), DEWPOINT, nan), "took that air as dry"),
        (changed(slice(5, 20), WIND, nan), "there is no wind between"),
        (profile()[[1, 0, *range(2, 73)]], "sorted the levels"),
        (changed(0, TEMPERATURE, 45), "at 1000 hPa is implausible: it is superadiabatic by 14 K"),
        (changed(slice(1, 4), DEWPOINT, 5), "the surface dewpoint is implausible: it is 17 K"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_may_change_the_forecast_is_not_routine(levels, warning):
    assert warning in "; ".join(telling(forecast(levels)))
