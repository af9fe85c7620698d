"""Priors by name, and by each case's place."""

import pytest

import hailodds
from hailodds import InputError
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY

AMARILLO = {"latitude": 35.23, "longitude": -101.71, "time": "2024-05-21T21:00Z"}
ATLANTA = AMARILLO | {"latitude": 33.36, "longitude": -84.57}


def forecasts(*places, model="sars-mlp", **options):
    cases = [DODGE_CITY | place for place in places]
    return hailodds.predict(cases, model=model, **options)["forecasts"]


def test_a_name_stands_for_its_shares():
    for name, named in local_model(None).manifest.named_priors.items():
        reply = hailodds.predict([DODGE_CITY], priors=name)
        assert (reply["priors"], reply["priors_source"]) == (named.shares, named.source)
        spelled = forecasts({}, model=None, priors=named.shares)[0]["probabilities"]
        assert reply["forecasts"][0]["probabilities"] == pytest.approx(spelled)
    assert "supercell" in local_model(None).manifest.named_priors


def test_an_unknown_name_is_told_the_nearest():
    with pytest.raises(InputError, match="no priors named 'supercel'; did you mean 'supercell'"):
        forecasts({}, priors="supercel")


def test_each_case_is_forecast_under_its_own_local_priors():
    amarillo, atlanta = answers = forecasts(AMARILLO, ATLANTA, priors="local")
    assert amarillo["priors"]["baseball"] > 3 * atlanta["priors"]["baseball"]
    for answer in answers:
        (spelled,) = forecasts({}, priors=answer["priors"])
        assert answer["expected_size_mm"] == pytest.approx(spelled["expected_size_mm"], abs=1e-4)


def test_local_priors_stay_with_their_case_in_a_large_batch():
    places = [ATLANTA] * 20_500 + [AMARILLO]
    last, alone = forecasts(*places, priors="local")[-1], forecasts(AMARILLO, priors="local")[0]
    assert last["latitude"] == 35.23
    assert last["probabilities"] == pytest.approx(alone["probabilities"], abs=1e-6)


@pytest.mark.parametrize(
    ("place", "words"),
    [
        (AMARILLO | {"longitude": 101.71}, "outside the area"),
        (AMARILLO | {"time": None}, "need latitude, longitude and time"),
        ({}, "need latitude, longitude and time"),
    ],
)
def test_local_falls_back_to_the_default_with_a_warning(place, words):
    (answer,), (default,) = forecasts(place, priors="local"), forecasts({})
    assert answer["probabilities"] == pytest.approx(default["probabilities"])
    assert words in answer["warnings"][-1]


def test_longitudes_from_0_to_360_are_the_same_places():
    west, east = forecasts(AMARILLO, AMARILLO | {"longitude": 258.29}, priors="local")
    assert east["priors"] == pytest.approx(west["priors"])
