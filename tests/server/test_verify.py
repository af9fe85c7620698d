import polars as pl
import pytest

import hailodds
from hailodds.server.openapi import VERIFY
from tests.cases import DODGE_CITY, FORECASTS_FILE

BODY = VERIFY["multiclass"]


def test_a_predict_reply_is_verified_unchanged(client):
    cases = [DODGE_CITY, DODGE_CITY | {"mucape": 500}, DODGE_CITY | {"mucape": None}]
    forecasts = client.post("/predict", json={"cases": cases}).json()["forecasts"]
    body = {"kind": "prediction", "forecasts": forecasts, "observations": [100, 20, 50]}
    report = client.post("/verify", json=body).json()
    assert (report["n"], report["n_dropped"]) == (2, 1)
    by_hand = (forecasts[0]["expected_size_mm"] + forecasts[1]["expected_size_mm"] - 120) / 2
    assert report["scores"]["bias"]["value"] == pytest.approx(by_hand)


def test_http_and_python_give_the_same_report(client):
    assert client.post("/verify", json=BODY).json() == hailodds.verify(**BODY).model_dump()


def test_the_example_table_scores_as_the_models_card_says(client):
    query = "kind=prediction&observations=observed_size_mm&resamples=0"
    report = client.post(f"/verify?{query}", content=FORECASTS_FILE.read_bytes()).json()
    card = client.get("/models/sars-mlp").json()["scores"]
    assert report["scores"]["rmse"]["value"] == pytest.approx(card["size_rmse_mm"]["value"], 1e-3)


@pytest.mark.parametrize(
    ("query", "accept", "media_type", "mark"),
    [
        ("", "*/*", "image/svg+xml", b"<svg"),
        ("?format=png", "*/*", "image/png", b"\x89PNG"),
        ("", "image/png", "image/png", b"\x89PNG"),
        ("", "image/svg+xml;q=0.5, image/png", "image/png", b"\x89PNG"),
        ("?title=May&width=5", "application/pdf", "application/pdf", b"%PDF"),
        ("", "text/csv", "application/problem+json", b"image/svg+xml"),
    ],
)
def test_a_diagram_comes_in_the_format_asked_for(client, query, accept, media_type, mark):
    reply = client.post(f"/verify/diagrams/roc{query}", json=BODY, headers={"Accept": accept})
    assert reply.headers["content-type"] == media_type
    assert mark in reply.content[:400]


def test_scores_come_as_a_table_with_the_dropped_cases_in_a_header(client):
    body = {"kind": "continuous", "forecasts": [1, 2, 6, None], "observations": [1, 1, 1, 1]}
    reply = client.post("/verify", json=body, headers={"Accept": "text/csv"})
    scores = dict(pl.read_csv(reply.content).select("score", "value").rows())
    assert scores["bias"] == pytest.approx((0 + 1 + 5) / 3)
    assert "forecasts" in reply.headers["hailodds-warnings"]


def test_the_catalogue_has_every_kind_that_the_examples_use(client):
    kinds = client.get("/verify/catalogue").json()["kinds"]
    assert {body["kind"] for body in VERIFY.values()} <= kinds.keys()


def test_a_format_that_verify_cannot_give_is_refused(client):
    assert client.post("/verify", json=BODY, headers={"Accept": "image/png"}).status_code == 406


def test_an_unknown_diagram_lists_the_known_ones(client):
    reply = client.post("/verify/diagrams/pie", json=BODY)
    assert reply.status_code == 404
    assert "attributes" in reply.json()["detail"]


def test_a_reports_title_stays_text(client):
    reply = client.post("/verify/report", params={"title": "<i>May</i>"}, json=BODY)
    assert reply.headers["content-type"].startswith("text/html")
    assert "&lt;i&gt;May" in reply.text


def test_columns_are_found_below_a_title(client):
    reply = client.post("/tables/columns", content="Rain in May\n\nday;p;rain\n1;0,5;yes\n2;0,1;no")
    assert reply.json()["columns"] == ["day", "p", "rain"]
    assert reply.json()["rows"][0] == ["1", "0,5", "yes"]
