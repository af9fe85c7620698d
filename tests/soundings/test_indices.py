"""The indices, against hand calculations, sharplib's own SHIP, and MetPy."""

import numpy as np
import pytest
from nwsspc.sharp.calc import params, parcel

from hailodds.soundings.predictors import significant_hail_parameter
from tests.soundings.samples import DEWPOINT, TEMPERATURE, changed, forecast, mixing_ratio, profile


@pytest.fixture(scope="module")
def indices():
    return forecast(profile(), explain=True)["indices"]


def test_indices_come_only_with_explain():
    assert "indices" not in forecast(profile())


def test_the_heights_of_isotherms(indices):
    names = ("freezing_level_m", "hail_growth_bottom_m", "hail_growth_top_m")
    assert [indices[name] for name in names] == pytest.approx(
        np.array([30, 40, 60]) / 0.007, abs=0.1
    )


def test_the_storm_moves_to_the_right_of_a_straight_hodograph(indices):
    """7.5 m/s south of the mean wind, which is a west wind weighted by pressure."""
    hpa, speed_m_s = profile()[:25, 0], profile()[:25, 5]
    mean_m_s = np.trapezoid(speed_m_s, hpa) / (hpa[-1] - hpa[0])
    assert indices["storm_speed_m_s"] == pytest.approx(np.hypot(mean_m_s, 7.5), abs=0.06)
    assert indices["storm_direction_deg"] == pytest.approx(
        270 + np.degrees(np.arctan(7.5 / mean_m_s)), abs=0.06
    )


def test_parcel_levels_and_wet_bulb_zero_against_metpy():
    calc = pytest.importorskip("metpy.calc")
    from metpy.units import units

    levels = profile(145)
    levels[8:16, TEMPERATURE] += 2  # a cap
    found = forecast(levels, explain=True)["indices"]
    hpa, metres, celsius, dewpoint = levels.T[:4]
    p, t, td = hpa * units.hPa, celsius * units.degC, dewpoint * units.degC
    lcl_hpa = calc.lcl(p[0], t[0], td[0])[0].m
    assert found["lcl_m"] == pytest.approx(np.interp(-lcl_hpa, -hpa, metres), abs=15)
    assert found["cin_j_kg"] == pytest.approx(calc.surface_based_cape_cin(p, t, td)[1].m, abs=12)
    assert found["cin_j_kg"] < -30
    wet_bulb_c = calc.wet_bulb_temperature(p[26:33], t[26:33], td[26:33]).m
    assert found["wet_bulb_zero_m"] == pytest.approx(
        np.interp(0, -wet_bulb_c, metres[26:33]), abs=30
    )
    assert found["lcl_m"] < 1800 < found["lfc_m"] < 2200 < 13_000 < found["equilibrium_level_m"]


def test_frozen_stable_air_has_no_lfc_and_a_freezing_level_at_the_ground():
    levels = profile()
    levels[:20, TEMPERATURE] = np.linspace(-2, -4, 20)
    levels[:, DEWPOINT] = levels[:, TEMPERATURE] - 10
    levels[1:, 1] = np.nan
    found = forecast(levels, explain=True)["indices"]
    assert found["lfc_m"] is found["equilibrium_level_m"] is found["cin_j_kg"] is None
    assert found["freezing_level_m"] == found["wet_bulb_zero_m"] == found["ship"] == 0


def test_ship_of_a_profile_by_hand():
    found = forecast(changed(0, DEWPOINT, 23), explain=True)
    at = found["predictors"]
    expected = at["mucape"] * 13.6 * at["lapse_700_500"] * -at["t500"] * 18 / 42e6
    assert found["indices"]["ship"] == pytest.approx(expected, abs=0.001)


def test_ship_against_sharplib_across_its_limits():
    random = np.random.default_rng(0)
    cases = random.uniform([0, 10, -25, 4, 0, 500], [4000, 22, 0, 9, 40, 5000], (200, 6))
    for cape, dewpoint_c, t500, lapse, shear, freezing_m in cases:
        lifted = parcel.Parcel(100_000, 300, dewpoint_c + 273.15, parcel.LPL.MU)
        lifted.cape = cape
        ours = significant_hail_parameter(
            mucape=cape,
            mu_mixing_ratio=1000 * mixing_ratio(1000, dewpoint_c),
            t500=t500,
            lapse_700_500=lapse,
            shear_0_6km=shear,
            freezing_level_m=freezing_m,
        )
        theirs = params.significant_hail_parameter(lifted, lapse, t500 + 273.15, freezing_m, shear)
        assert ours == pytest.approx(theirs, rel=1e-3)
