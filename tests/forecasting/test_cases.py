"""The spellings of the same cases: Python's mappings, JSON records and JSON columns."""

import json
import math
from datetime import UTC, date, datetime

import numpy as np
import pytest

import hailodds
from hailodds import InputError
from hailodds.errors import TooLargeError
from hailodds.forecasting.api import forecast_columns, forecast_json, json_pieces
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY


def by_json(cases, limits=None, **options):
    body = json.dumps({"cases": cases, **options}).encode()
    answer = forecast_json(body, local_model, limits or Limits())
    return json.loads(b"".join(json_pieces(answer.forecaster.provenance(), answer.batches, [])))


def by_columns(cases, **options):
    columns = {name: [case[name] for case in cases if name in case] for name in cases[0]}
    body = json.dumps({"columns": columns, **options}).encode()
    return json.loads(forecast_columns(body, local_model, Limits())[1])


@pytest.mark.parametrize("place", [{}, {"latitude": 37.8, "longitude": -100, "time": "1995-05-23"}])
def test_every_spelling_gives_the_same_reply(place):
    cases = [DODGE_CITY | place | change for change in ({}, {"t500": None}, {"id": 7, "mucape": 9})]
    options = {"exceed_mm": [25.4], "priors": "local", "explain": True}
    reply = hailodds.predict(cases, **options)
    assert by_json(cases, **options) == reply
    columns = by_columns(cases, **options)["columns"]
    assert columns.keys() == reply["forecasts"][0].keys()
    for row, forecast in enumerate(reply["forecasts"]):
        for name, value in forecast.items():
            if isinstance(columns[name], dict):
                shares = {key: column[row] for key, column in columns[name].items()}
                assert shares == (value or dict.fromkeys(shares))
            else:
                assert columns[name][row] == value


@pytest.mark.parametrize("interface", [hailodds.predict, by_json, by_columns])
@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("mucape", math.inf, "finite"),
        ("mucape", True, "True is not a number|got `bool`"),
        ("mucape", "12", "'12' is not a number|got `str`"),
        ("latitude", 100, "from -90 to 90"),
        ("longitude", "97W", "not a number"),
        ("time", "05/06/2024", "is not a time"),
        ("time", 20240506, "is not a time"),
        ("id", 1.5, "text or a whole number"),
    ],
)
def test_a_bad_value_names_its_case_and_field(interface, field, value, words):
    good = DODGE_CITY | {"latitude": 35, "longitude": -97, "time": None}
    with pytest.raises(InputError, match=words) as refusal:
        interface([good, good | {field: value}])
    (problem,) = refusal.value.problems
    assert (problem.index, problem.field) == (1, field)


def test_uneven_columns_are_named():
    short = {name: value for name, value in DODGE_CITY.items() if name != "t500"}
    with pytest.raises(InputError, match="t500: has 1 value, but id has 2"):
        by_columns([DODGE_CITY, short])


@pytest.mark.parametrize(
    ("time", "in_utc"),
    [
        ("2024-05-31T21:00-05:00", "2024-06-01T02:00:00Z"),
        ("2024-05-21 21:00", "2024-05-21T21:00:00Z"),
        (date(2024, 5, 21), "2024-05-21T00:00:00Z"),
        (datetime(2024, 5, 21, 21, tzinfo=UTC), "2024-05-21T21:00:00Z"),
        (np.datetime64("2024-05-21T21:00:00.000000000"), "2024-05-21T21:00:00Z"),
    ],
)
def test_a_place_is_returned_where_it_is_known(time, in_utc):
    cases = [DODGE_CITY, DODGE_CITY | {"time": time, "latitude": np.float32(35.5)}]
    unknown, known = hailodds.predict(cases)["forecasts"]
    assert (known["time"], known["latitude"]) == (in_utc, 35.5)
    assert (unknown["time"], unknown["latitude"]) == (None, None)


@pytest.mark.parametrize(
    ("given", "returned"), [(np.int64(7), 7), (date(2024, 5, 21), "2024-05-21"), (math.nan, None)]
)
def test_an_id_comes_back_as_json_would_hold_it(given, returned):
    assert hailodds.predict([DODGE_CITY | {"id": given}])["forecasts"][0]["id"] == returned


def test_explaining_is_limited():
    with pytest.raises(TooLargeError, match="HAILODDS_MAX_EXPLAINED"):
        by_json([DODGE_CITY] * 3, Limits(max_explained=2), explain=True)
