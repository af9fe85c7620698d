"""A file's profiles are one batch, and each is answered as it would be alone."""

import pytest

import hailodds
from hailodds.models.registry import local_model
from hailodds.soundings.api import forecast_sounding_file
from hailodds.soundings.schemas import SoundingOptions
from tests.cases import SOUNDING_FILE
from tests.soundings.samples import (
    CAPPED,
    DEWPOINT,
    LIMITS,
    SPEED,
    bufkit,
    forecast,
    forecasts,
    profile,
    telling,
)

DRY, GALE = profile(), profile()
DRY[:, DEWPOINT] -= 30
GALE[1:, SPEED] = 190
MIXED = bufkit(profile(), profile()[:9], DRY, GALE, profile()[14:])
OPTIONS = {"priors": "local", "exceed_mm": [40], "explain": True}


def test_a_profile_is_answered_as_it_is_alone():
    together = forecasts(MIXED, **OPTIONS)
    statuses = [each["status"] for each in together]
    assert statuses == ["ok", "missing", "stable", "missing", "high_ground"]
    for number in (0, 2):
        for name, value in forecast(MIXED, profile=number, **OPTIONS).items():
            # The graph works in single precision, and rounds a batch a little differently.
            expected = value if name == "analogs" else pytest.approx(value, abs=1e-4)
            assert together[number][name] == expected


def test_an_impossible_predictor_costs_only_its_own_profile():
    good, _, _, refused, _ = forecasts(MIXED, **OPTIONS)
    (warning,) = refused["warnings"]
    assert warning.startswith("not answered: shear_0_3km: the computed")
    assert refused.keys() == good.keys() - {"priors"}
    given = {name for name, value in refused.items() if value}
    assert given == {"id", "station", "time", "latitude", "longitude", "status", "warnings"}


def test_a_table_says_what_the_records_say():
    options = SoundingOptions(**OPTIONS)
    answer = forecast_sounding_file(MIXED.encode(), options, local_model, LIMITS)
    (table,) = answer.tables
    assert table.headings[:4] == ["id", "station", "time", "mucape"]
    for row, record in zip(table.frame.to_dicts(), forecasts(MIXED, **OPTIONS), strict=True):
        assert row["warnings"] == "; ".join(record["warnings"])
        assert row["expected_size_mm"] == record["expected_size_mm"]
        assert row["prior_coin"] == record.get("priors", {}).get("coin")
        assert row["ship"] == (record["indices"] or {}).get("ship")


def test_a_strong_cap_is_said_with_its_number():
    found = forecast(CAPPED, explain=True)
    cin = found["indices"]["cin_j_kg"]
    assert f"strongly capped: CIN is {cin:.0f} J/kg" in telling(found)[0]


def test_an_elevated_parcel_is_said_with_its_height():
    levels = profile()
    levels[:4, 2:4] = 12, 8  # a cold layer, under the level at 1 km
    assert any("elevated: it starts 1000 m" in each for each in telling(forecast(levels)))


def test_the_top_of_a_mixed_layer_is_not_elevated():
    reply = hailodds.predict_sounding(
        SOUNDING_FILE, surface={"temperature_c": 30, "dewpoint_c": 20}
    )
    assert not telling(reply["forecasts"][0])
