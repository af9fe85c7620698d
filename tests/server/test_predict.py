import io
import json

import polars as pl
import pytest

import hailodds
from hailodds.server.openapi import SOUNDING
from tests.cases import DODGE_CITY, SOUNDING_FILE, as_csv

CASES = [DODGE_CITY, DODGE_CITY | {"id": "007", "mucape": 900}]
ARROW, PARQUET = "application/vnd.apache.arrow.stream", "application/vnd.apache.parquet"
FORMATS = {
    "text/csv": (pl.DataFrame.write_csv, pl.read_csv),
    ARROW: (pl.DataFrame.write_ipc_stream, pl.read_ipc_stream),
    PARQUET: (pl.DataFrame.write_parquet, pl.read_parquet),
}


def sizes(reply):
    return [forecast["expected_size_mm"] for forecast in reply["forecasts"]]


def test_http_and_python_give_the_same_reply(client):
    options = {"model": "sars-qda", "priors": "training", "units": {"shear_0_3km": "kt"}}
    reply = client.post("/predict", json={"cases": CASES, **options})
    assert reply.json() == hailodds.predict(CASES, **options)


def test_no_cases_give_no_forecasts(client):
    assert client.post("/predict", json={"cases": []}).json()["forecasts"] == []


@pytest.mark.parametrize("count", [200, 25_000], ids=["thread", "worker process"])
def test_a_batch_is_answered_as_its_cases_are_alone(client, count):
    cases = [DODGE_CITY | {"id": row, "mucape": 500 + row / 10} for row in range(count)]
    reply = client.post("/predict", json={"cases": cases}).json()
    assert [forecast["id"] for forecast in reply["forecasts"]] == list(range(count))
    assert sizes(reply)[-1] == pytest.approx(sizes(hailodds.predict(cases[-1:]))[0], abs=1e-4)


@pytest.mark.parametrize("media_type", FORMATS)
def test_a_table_is_answered_in_its_own_format(client, media_type):
    write, read = FORMATS[media_type]
    write(pl.DataFrame(CASES), body := io.BytesIO())
    reply = client.post(
        "/predict?priors=coin:0.5,golf_ball:0.3,baseball:0.2",
        content=body.getvalue(),
        headers={"Content-Type": media_type},
    )
    assert reply.headers["content-type"].startswith(media_type)
    table = read(io.BytesIO(reply.content))
    assert table.columns == [
        *DODGE_CITY,
        *("p_coin", "p_golf_ball", "p_baseball", "most_likely", "expected_size_mm"),
        *("size_low_mm", "size_high_mm", "p_significant", "p_severe_hail", "warnings", "status"),
    ]
    expected = hailodds.predict(CASES, priors={"coin": 0.5, "golf_ball": 0.3, "baseball": 0.2})
    assert table["id"].to_list() == ["DDC", "007"]
    assert table["expected_size_mm"].to_list() == pytest.approx(sizes(expected))
    assert reply.headers["hailodds-bundle-sha256"] == expected["bundle_sha256"]
    assert reply.headers["hailodds-priors"] == "coin:0.5,golf_ball:0.3,baseball:0.2"


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("application/json", "application/json"),
        ("application/json, */*", "application/json"),
        ("text/html, */*;q=0.8", "text/csv"),
        (f"text/csv;q=0.5, {ARROW}", ARROW),
        ("image/png", "application/problem+json"),
        (f"text/csv;q=0.5,\t{ARROW}", ARROW),
        (f"text/csv;charset=utf-8;q=0.1;level=1, {ARROW};q=0.2", ARROW),
        ("*/*, text/csv;q=0", "application/json"),
        ("nonsense", "application/problem+json"),
    ],
)
def test_accept_chooses_the_format(client, accept, expected):
    reply = client.post("/predict", content=as_csv(CASES), headers={"Accept": accept})
    assert reply.headers["content-type"].startswith(expected)
    assert reply.headers["vary"] == "Accept"


def test_several_accept_lines_are_one_list(client):
    lines = [("Accept", ARROW), ("Accept", "application/json;q=0.1")]
    reply = client.post("/predict", content=as_csv(CASES), headers=lines)
    assert reply.headers["content-type"] == ARROW


@pytest.mark.parametrize(
    ("accept", "media_type", "separator"),
    [("*/*", "text/tab-separated-values", "\t"), ("text/csv", "text/csv", ",")],
)
def test_tab_separated_text_is_labelled_as_such(client, accept, media_type, separator):
    body = as_csv(CASES).replace(",", "\t")
    reply = client.post("/predict", content=body, headers={"Accept": accept})
    assert reply.headers["content-type"].startswith(media_type)
    assert reply.text.startswith(f"id{separator}mucape{separator}")


def test_a_table_reply_names_a_skipped_line_in_a_header(client):
    header, first, second = as_csv(CASES).splitlines()
    reply = client.post("/predict", content="\n".join([header, first, "," * 9, second]))
    assert "line 3" in reply.headers["hailodds-warnings"]


def test_columns_are_answered_as_cases_are(client):
    columns = {name: [case[name] for case in CASES] for name in DODGE_CITY}
    reply = client.post("/predict/columns", json={"columns": columns}).json()["columns"]
    assert reply["expected_size_mm"] == pytest.approx(sizes(hailodds.predict(CASES)), abs=1e-3)


def test_json_cases_and_soundings_may_be_answered_as_a_table(client):
    csv = {"Accept": "text/csv"}
    cases = client.post("/predict", json={"cases": CASES}, headers=csv)
    assert pl.read_csv(cases.content)["mucape"].to_list() == [4181, 900]
    sounding = client.post("/predict/sounding", content=SOUNDING_FILE.read_bytes(), headers=csv)
    assert pl.read_csv(sounding.content)["station"].to_list() == ["DDC"]


def test_json_is_recognised_under_curls_default_type(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/predict", content='{"cases": []}', headers=form).status_code == 200


def test_a_sounding_file_gives_what_python_does(client):
    reply = client.post("/predict/sounding?model=sars-lda", content=SOUNDING_FILE.read_bytes())
    assert reply.json() == hailodds.predict_sounding(SOUNDING_FILE, model="sars-lda")


def test_a_json_sounding_sent_as_a_file_takes_options_in_the_query(client):
    path, profile = "/predict/sounding?model=sars-lda", SOUNDING["an idealised profile"]
    assert client.post(path, content=json.dumps(profile)).json()["model"] == "sars-lda"
    assert (
        client.post(path, content=json.dumps(profile | {"model": "sars-qda"})).json()["model"]
        == "sars-lda"
    )


def test_sounding_arrays_give_their_own_temperature_at_500_hpa(client):
    reply = client.post("/predict/sounding", json=SOUNDING["an idealised profile"]).json()
    assert reply["forecasts"][0]["predictors"]["t500"] == pytest.approx(-10, abs=1e-3)


def test_a_models_card_lists_what_predict_takes(client):
    listed = client.get("/models").json()
    card = client.get(f"/models/{listed['default']}").json()
    assert card in listed["models"]
    assert card["takes_soundings"]
    assert not card.keys() & {"reference_cases", "local_priors"}
    assert set(card["prior_names"]) == {"training", *card["named_priors"]}
    assert [each["name"] for each in card["predictors"]] == list(DODGE_CITY)[1:]
    reply = client.post("/predict", json={"cases": [card["example"]]}).json()
    assert reply["bundle_sha256"] == card["bundle_sha256"]
