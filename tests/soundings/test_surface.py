"""What if the surface were different? The sample cools by 7 K/km, and dry air by 9.76."""

import numpy as np
import pytest

from hailodds.errors import InputError
from hailodds.soundings.levels import Levels
from hailodds.soundings.predictors import with_surface
from hailodds.soundings.profile import clean
from tests.soundings.samples import changed, forecast, mixing_ratio, profile, telling


def theta_k(air):
    return (air.temperature_c + 273.15) * (1000 / air.pressure_hpa) ** (2 / 7)


def test_the_values_in_force_change_nothing():
    levels = changed(0, 2, 33.333)  # superadiabatic, as afternoons are
    before = forecast(levels)
    assert before["surface"] == {
        "temperature_c": 33.33,
        "dewpoint_c": 22,
        "wind_direction_deg": 270,
        "wind_speed_m_s": 5,
    }
    assert forecast(levels, surface=before["surface"]) == before


@pytest.mark.parametrize("celsius", [25, 31, 34, 41])
def test_no_superadiabatic_layer_is_left(celsius):
    after = with_surface(clean(Levels(changed(1, 2, 26))), {"temperature_c": celsius})
    assert after.temperature_c[0] == pytest.approx(celsius)
    assert np.diff(theta_k(after)).min() > -1e-3
    assert (after.dewpoint_c <= after.temperature_c).all()


def test_heat_and_moisture_mix_up_to_where_the_air_is_warmer():
    """4 K of warming, and the 0.5 K of tolerance, meet the profile 1.6 km up: at level 6."""
    before = clean(Levels(profile()))
    after = with_surface(before, {"temperature_c": 34, "dewpoint_c": 15})
    assert np.flatnonzero(after.temperature_c != before.temperature_c).tolist() == [*range(7)]
    assert theta_k(after)[:7] == pytest.approx(307.15)
    assert mixing_ratio(after.pressure_hpa, after.dewpoint_c)[:7] == pytest.approx(
        mixing_ratio(1000, 15)
    )
    # A layer of 1.5 km that is about 2 K warmer, in 298 K, is about 10 m thicker.
    assert after.height_m[-1] - before.height_m[-1] == pytest.approx(10, abs=1)


def test_the_new_surface_air_is_the_parcel():
    before, after = forecast(profile()), forecast(profile(), surface={"dewpoint_c": 24})
    assert after["predictors"]["mu_mixing_ratio"] == pytest.approx(
        1000 * mixing_ratio(1000, 24), 1e-3
    )
    assert after["predictors"]["mucape"] > before["predictors"]["mucape"] + 500
    assert after["predictors"]["t500"] == before["predictors"]["t500"]


def test_another_wind_changes_the_shear_alone():
    after = forecast(profile(), surface={"wind_direction_deg": 90})
    assert after["predictors"]["shear_0_3km"] == pytest.approx(14 + 5)
    assert after["predictors"]["mucape"] == forecast(profile())["predictors"]["mucape"]


def test_cooling_below_the_dewpoint_lowers_it():
    assert forecast(profile(), surface={"temperature_c": 20})["surface"]["dewpoint_c"] == 20


def test_a_far_fetched_change_is_said():
    found = forecast(profile(), surface={"temperature_c": 45, "dewpoint_c": 12})
    assert "the surface temperature was changed by +15 K" in telling(found)[0]


@pytest.mark.parametrize(
    ("surface", "message"),
    [
        ({"dewpoint_c": 31}, "the dewpoint, 31 °C, is above the temperature, 30 °C"),
        ({"temperature_c": 90}, "temperature_c must be from -60 to 60, not 90"),
        ({"temperature": 30}, "did you mean 'temperature_c'"),
    ],
)
def test_an_impossible_surface_is_refused(surface, message):
    with pytest.raises(InputError, match=f"^surface: .*{message}"):
        forecast(profile(), surface=surface)
