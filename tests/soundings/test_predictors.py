"""Predictors against hand calculations on the profile that samples.py describes."""

import numpy as np
import pytest

from hailodds.soundings.levels import Levels
from hailodds.soundings.predictors import Environment
from hailodds.soundings.profile import clean
from tests.soundings.samples import (
    DEWPOINT,
    DIRECTION,
    EXPONENT,
    HEIGHT,
    SPEED,
    changed,
    forecast,
    mixing_ratio,
    profile,
)


@pytest.fixture(scope="module")
def predictors():
    return forecast(profile())["predictors"]


def virtual_k(hpa, temperature_c, dewpoint_c):
    ratio = mixing_ratio(hpa, dewpoint_c)
    return (temperature_c + 273.15) * (1 + ratio / 0.622) / (1 + ratio)


def height_km(hpa):
    return 303.15 / 7 * (1 - (hpa / 1000) ** (1 / EXPONENT))


def test_temperature_at_500_hpa(predictors):
    assert predictors["t500"] == pytest.approx(30 - 7 * height_km(500), abs=0.01)


@pytest.mark.parametrize(("bottom", "top"), [(700, 500), (500, 300)])
def test_lapse_rates_are_of_virtual_temperature(predictors, bottom, top):
    hpa = np.array([bottom, top])
    km = height_km(hpa)
    expected = -np.diff(virtual_k(hpa, 30 - 7 * km, 22 - 9 * km)) / np.diff(km)
    assert predictors[f"lapse_{bottom}_{top}"] == pytest.approx(expected[0], abs=0.005)


@pytest.mark.parametrize("km", [3, 6, 9])
def test_shear(predictors, km):
    assert predictors[f"shear_0_{km}km"] == pytest.approx(3 * km)


def test_helicity_of_a_straight_hodograph(predictors):
    """Bunkers's mover lies 7.5 m/s off the line: twice the swept triangle is 7.5 × 9."""
    assert predictors["srh_0_3km"] == pytest.approx(67.5, abs=0.01)


def test_mixing_ratio_of_the_surface_parcel(predictors):
    assert predictors["mu_mixing_ratio"] == pytest.approx(1000 * mixing_ratio(1000, 22), rel=0.006)


def test_the_most_unstable_parcel_may_be_aloft():
    levels = changed(slice(4), DEWPOINT, 0)
    expected = 1000 * mixing_ratio(*levels[4, [0, DEWPOINT]])
    assert forecast(levels)["predictors"]["mu_mixing_ratio"] == pytest.approx(expected, rel=0.006)


def test_cape_against_an_integrated_pseudoadiabat(predictors):
    """The textbook moist lapse rate in small steps. Wobus's fit differs by a few per cent."""
    hpa, metres, temperature_c, dewpoint_c = profile(3601).T[:4]
    parcel_k, start_ratio, lifted = 303.15, mixing_ratio(1000, 22), []
    for pressure, step in zip(hpa, np.diff(np.log(hpa), append=np.log(hpa[-1])), strict=True):
        saturated = mixing_ratio(pressure, parcel_k - 273.15)
        ratio = min(saturated, start_ratio)
        lifted.append(parcel_k * (1 + ratio / 0.622) / (1 + ratio))
        latent = 2.501e6 * ratio if saturated < start_ratio else 0
        capacity = 1005.7 + 0.622 * 2.501e6 * latent / (287.05 * parcel_k**2)
        parcel_k += step * (287.05 * parcel_k + latent) / capacity
    buoyancy = 9.80665 * (np.array(lifted) / virtual_k(hpa, temperature_c, dewpoint_c) - 1)
    expected = np.trapezoid(np.maximum(buoyancy, 0), metres)
    assert predictors["mucape"] == pytest.approx(expected, rel=0.05)


def test_heights_count_from_the_ground(predictors):
    raised = changed(slice(None), HEIGHT, profile()[:, HEIGHT] + 800)
    assert forecast(raised)["predictors"] == pytest.approx(predictors)


@pytest.mark.parametrize("degrees", [0, 45, 180, 333])
def test_turning_the_whole_hodograph_changes_nothing(predictors, degrees):
    turned = forecast(changed(slice(None), DIRECTION, degrees))["predictors"]
    assert turned == pytest.approx(predictors, abs=0.002)


def test_no_level_has_more_cape_than_the_chosen_parcel():
    """Against lifting every level, in boundary layers that are noisy enough to mislead θe."""
    random = np.random.default_rng(0)
    for _ in range(40):
        levels = profile()
        levels[:12, DEWPOINT] = np.linspace(19, 12, 12) + random.normal(0, 0.7, 12)
        levels[:12, DEWPOINT] = levels[:12, [2, DEWPOINT]].min(axis=1)
        air = Environment(clean(Levels(levels)))
        every = [air.lift(level).parcel.cape for level in range(air.parcel_levels)]
        assert air.most_unstable.parcel.cape == pytest.approx(max(every), abs=1)


@pytest.mark.parametrize("speed_m_s", [0, 10])
def test_with_no_shear_below_6_km_there_is_no_helicity(speed_m_s):
    found = forecast(changed(slice(28), SPEED, speed_m_s))
    assert found["predictors"]["shear_0_6km"] == found["predictors"]["srh_0_3km"] == 0
    assert found["expected_size_mm"] > 19
