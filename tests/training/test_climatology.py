"""Estimating named and local priors."""

import numpy as np
import pytest

from hailodds import InputError
from hailodds.models.registry import local_model
from scripts.climatology import (
    REGIONS,
    SEASONS,
    StationDays,
    estimate_climatology,
    is_within,
    read_station_days,
)


def made_up(shares_by_site, years=3):
    """Two sites, in the southern plains and the southeast, with no seasons."""
    generator = np.random.default_rng(0)
    site = generator.integers(0, 2, 300 * years)
    days = np.datetime64("2001-01-01", "s") + generator.integers(0, 365 * years, len(site)) * 86400
    labels = generator.multinomial(1, np.array(shares_by_site)[site]).argmax(axis=1)
    return StationDays(np.full(len(site), 35.0), np.array([-100.0, -85])[site], days, labels)


def test_a_real_difference_is_found_and_none_is_invented():
    truth = [[0.3, 0.3, 0.4], [0.7, 0.25, 0.05]]
    found = estimate_climatology(made_up(truth))
    assert list(found.named["southeast"].shares.values()) == pytest.approx(truth[1], abs=0.05)
    places = np.array([[35, 35], [-100, -85], [5, 5]], dtype=float)
    assert found.local.at(places, np.zeros(3)).shares == pytest.approx(np.array(truth), abs=0.1)
    gains = {kind: change.high < 0 for kind, (_, change) in found.log_scores.items()}
    assert gains == {"regions": True, "seasons": False, "local": True}


def test_two_years_are_too_few():
    with pytest.raises(InputError, match="needs 3 years"):
        estimate_climatology(made_up([[0.3, 0.3, 0.4]] * 2, years=2))


def test_regions_and_seasons_each_hold_every_site_once():
    sites = local_model("sars-mlp").manifest.local_priors.sites
    north, east = np.array([(site.latitude, site.longitude) for site in sites]).T
    places = (north, east, np.arange(len(sites)) % 12 + 1)
    for names in (REGIONS, SEASONS):
        assert set(sum(is_within(name, *places) for name in names)) == {1}
    assert north.max() < 50


def test_a_station_without_a_position_is_named(tmp_path):
    (tmp_path / "days.csv").write_text("day,station,largest_in\n2010-05-01,AMA,2\n2010-05-01,X,1\n")
    (tmp_path / "sites.csv").write_text("station,latitude,longitude\nAMA,35.2,-101.7\n")
    with pytest.raises(InputError, match="line 3, station: 'X' has no position"):
        read_station_days(tmp_path / "days.csv", tmp_path / "sites.csv")


def test_the_shipped_priors_beat_the_national_ones_on_years_left_out(shared_data, tmp_path):
    sites = (shared_data / "hail" / "sounding_sites.csv").read_text()
    # That table has Barrow's position for ABR, whose reports are Aberdeen's.
    (tmp_path / "sites.csv").write_text(sites.replace("71.29,-156.77", "45.45,-98.41"))
    days = shared_data / "spc_largest_hail_2010_2011_2016_2022.csv"
    found = estimate_climatology(read_station_days(days, tmp_path / "sites.csv"))
    assert all(change.high < 0 for _, change in found.log_scores.values())
    shipped = local_model("sars-mlp").manifest
    assert found.local == shipped.local_priors
    assert found.named.items() <= shipped.named_priors.items()
