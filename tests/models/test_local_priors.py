"""Smoothing counts over places and months, against hand calculations."""

import pickle

import numpy as np
import pytest

from hailodds.models.priors import LocalPriors, Places, Site

DEGREE_KM = 6371 * np.pi / 180


def priors(**changes):
    """Ten cases of the first class in January at 0° E, and 30 of the second in December at 1° E."""
    january, december = np.zeros((2, 12, 2), dtype=int)
    january[0, 0], december[11, 1] = 10, 30
    sites = [
        Site(latitude=0, longitude=0, counts=january.tolist()),
        Site(latitude=0, longitude=1, counts=december.tolist()),
    ]
    settings = {"bandwidth_km": DEGREE_KM, "bandwidth_months": 1, "shrinkage_cases": 4}
    return LocalPriors(source="", sites=sites, reach_km=200, **settings, **changes)


def at(local, *places):
    return local.at(Places(*np.array(places, dtype=float).T), np.array([0.9, 0.1]))


def shares(local, *places):
    return at(local, *places).shares


def test_counts_are_weighed_by_distance_and_across_the_new_year():
    counts = np.array([10 + 4 * 0.25, 30 * np.exp(-0.5) * np.exp(-0.5) + 4 * 0.75])
    found = shares(priors(), (0, 0, 1), (0, 360, 1))
    assert found == pytest.approx(np.tile(counts / counts.sum(), (2, 1)), abs=1e-4)


def test_far_from_any_case_the_pooled_shares_hold():
    assert shares(priors(), (0, 0, 6))[0] == pytest.approx([0.25, 0.75], abs=1e-4)


def test_beyond_their_reach_they_fade_to_the_shares_of_elsewhere():
    found = at(priors(), *((km / DEGREE_KM, 0, 6) for km in (200, 350, 500, 9000)))
    assert found.weight == pytest.approx([1, 0.5, 0, 0])
    assert found.shares[:, 0] == pytest.approx([0.25, (0.25 + 0.9) / 2, 0.9, 0.9], abs=1e-4)


def test_an_unknown_place_or_month_gets_the_shares_of_elsewhere():
    found = at(priors(), (np.nan, 0, 1), (0, np.nan, 1), (0, 0, np.nan))
    assert np.isnan(found.weight).all()
    assert found.shares.tolist() == [[0.9, 0.1]] * 3


def test_effects_are_averaged_over_the_sites_and_the_last_row_serves_any_month():
    effects = np.zeros((2, 13, 3))
    effects[0, 5], effects[0, 12] = [0, 2, 1], [0, 0, -4]
    sites = [
        site.model_copy(update={"effects": own})
        for site, own in zip(priors().sites, effects.tolist(), strict=True)
    ]
    local = LocalPriors(
        **dict(priors(monthly_shares=[[0.5, 0.5]] * 12, strength=0)) | {"sites": sites}
    )
    found = at(local, (0, 0.5, 6), (0, 0.5, np.nan))  # midway, so each site has half the weight
    assert found.shares[:, 0] == pytest.approx([1 / (1 + np.e), 0.5])
    assert found.log_odds == pytest.approx([0.5, -2])
    with pytest.raises(ValueError, match="all of its effects"):
        LocalPriors(**dict(local) | {"sites": [sites[0], priors().sites[1]]})


def test_a_models_own_monthly_shares_take_a_power_of_the_local_ratio():
    ratio = shares(priors(), (0, 0, 1))[0] / [0.25, 0.75]
    expected = [0.9, 0.1] * ratio**0.5
    own = priors(monthly_shares=[[0.9, 0.1]] + [[0.5, 0.5]] * 11, strength=0.5)
    assert shares(own, (0, 0, 1))[0] == pytest.approx(expected / expected.sum())


def test_many_places_get_what_each_would_alone():
    generator, local = np.random.default_rng(0), priors()
    places = np.column_stack([generator.uniform(-1, 1, (140_000, 2)), np.ones(140_000)])
    places[::1000, 2] = 12
    found = local.at(Places(*places.T), np.array([0.9, 0.1])).shares
    for row in (0, 1, 65_603, 65_604, 139_999):
        assert found[row] == pytest.approx(shares(local, places[row])[0])
    assert pickle.loads(pickle.dumps(local)) == priors()
