"""A stored bundle whose log odds are x + y for the class large, and x − y for severe hail.

Its one site adds 1 and 2 to them in any month, and 0 and 1 where the month is unknown.
"""

import pytest
from scipy.special import expit

import hailodds
from tests.cases import ROOT

BUNDLE = ROOT / "tests/fixtures/bundles/v3-occurrence"
SITE = {"latitude": 0, "longitude": 0}
MAY = {"time": "2024-05-21"}


@pytest.mark.parametrize(
    ("case", "options", "log_odds"),
    [
        ({"y": 2}, {}, (3, -1)),
        ({}, {}, (1, 1)),
        (SITE | MAY, {}, (2, 3)),
        (SITE, {}, (1, 2)),
        (MAY, {}, (1, 1)),
        (SITE | MAY, {"priors": {"small": expit(2), "large": expit(-2)}}, (-1, 3)),
    ],
)
def test_its_forecasts_by_hand(case, options, log_odds):
    (found,) = hailodds.predict([{"x": 1} | case], model=BUNDLE, **options)["forecasts"]
    assert [found["probabilities"]["large"], found["p_severe_hail"]] == pytest.approx(
        expit(log_odds)
    )
    assert found["warnings"] == []


def test_the_reply_says_what_the_chance_is_of():
    reply = hailodds.predict([{"x": 1, "latitude": 2, "longitude": 0}], model=BUNDLE)
    assert reply["occurrence"] == {"event": "a made-up event", "conditional_on": "a made-up case"}
    assert "outside a made-up square" in reply["forecasts"][0]["warnings"][0]
