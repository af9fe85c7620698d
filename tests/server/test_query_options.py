"""An option may be in the query or in a JSON body."""

import json

import pytest

from hailodds.server import dispatch
from hailodds.server.openapi import COLUMNS, SOUNDING, VERIFY
from tests.cases import DODGE_CITY

CASES, (PROFILE,), (LISTS,) = {"cases": [DODGE_CITY]}, SOUNDING.values(), COLUMNS.values()
BINARY = VERIFY["binary"]
NOON = "2020-05-01T12:00Z"
NO_KIND = {name: BINARY[name] for name in ("forecasts", "observations")}


@pytest.mark.parametrize(
    ("path", "body", "name", "text", "value", "other"),
    [
        ("/predict", CASES, "model", "sars-lda", "sars-lda", "sars-qda"),
        ("/predict", CASES, "exceed_mm", "40,60", [40, 60.0], [40]),
        ("/predict", CASES, "units", "shear_0_6km:kt", {"shear_0_6km": "kt"}, {}),
        ("/predict/columns", LISTS, "model", "sars-lda", "sars-lda", "sars-qda"),
        ("/predict/sounding", PROFILE, "latitude", "-30", -30, 30),
        ("/predict/sounding", PROFILE, "time", NOON, "2020-05-01T07:00-05:00", "2020-05-02"),
        ("/predict/sounding/diagram", PROFILE, "format", "png", "png", "svg"),
        ("/verify", NO_KIND, "kind", "binary", "binary", "continuous"),
        ("/verify", BINARY, "bins", "0,0.5,1", [0, 0.5, 1], 2),
        ("/verify/report", BINARY, "title", "May", "May", "June"),
        ("/verify/diagrams/roc", BINARY, "width", "4", 4, 5),
    ],
)  # fmt: skip
def test_either_place_will_do_and_only_a_conflict_is_refused(
    client, path, body, name, text, value, other
):
    def post(query, inside):
        return client.post(path, params=query, json=body | inside)

    expected = post({}, {name: value}).raise_for_status().content
    assert post({}, {}).content != expected
    for inside in ({}, {name: value}):
        assert post({name: text}, inside).content == expected
    (error,) = post({name: text}, {name: other}).json()["errors"]
    assert error["field"] == name
    assert "in the query and another in the body" in error["message"]


@pytest.mark.parametrize("query", ["modle=x", "sheet=1", "exceed_mm=nan", "exceed_mm=0", "cases=1"])
def test_a_bad_query_beside_json_is_named(client, query):
    (error,) = client.post(f"/predict?{query}", json=CASES).json()["errors"]
    assert error["field"] == query.partition("=")[0]


@pytest.mark.parametrize(
    ("option", "is_heavy"),
    [('"\\u0065xplain": true', True), ('"explain": true', True), ('"explain": false', False)],
)
@pytest.mark.parametrize(("path", "body"), [("/predict", CASES), ("/predict/sounding", PROFILE)])
def test_an_explanation_leaves_the_event_loop_however_it_is_spelled(
    client, monkeypatch, path, body, option, is_heavy
):
    threaded, in_thread = [], dispatch._in_thread
    monkeypatch.setattr(dispatch, "_in_thread", lambda *a: threaded.append(a) or in_thread(*a))
    client.post(path, content=f"{{{option}, {json.dumps(body)[1:]}").raise_for_status()
    assert bool(threaded) == is_heavy
