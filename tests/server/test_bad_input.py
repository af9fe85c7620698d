"""Whatever is wrong with a request, the answer is a short problem document that names it."""

import json

import pytest
from starlette.testclient import TestClient

from hailodds.models.model import Model
from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from tests.cases import DODGE_CITY, as_csv

JSON = {"Content-Type": "application/json"}
ONE_CASE = json.dumps({"cases": [DODGE_CITY]})
ROUTES = ["/predict", "/predict/sounding", "/verify", "/verify/report", "/tables/columns"]


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    document = reply.json()
    assert document["status"] == status
    assert document["request_id"] == reply.headers["x-request-id"]
    assert len(document["errors"]) <= 20
    assert len(reply.content) < 10_000
    return document


@pytest.mark.parametrize(
    "value",
    ["NaN", "Infinity", "-Infinity", "1e999", "1e39", "-5", "true", '"12"', "[1]", "9" * 400],
)
def test_a_bad_number_names_its_case_and_field(client, value):
    reply = client.post("/predict", content=ONE_CASE.replace("4181", value), headers=JSON)
    (error,) = problem(reply, 422)["errors"]
    assert (error["index"], error["id"], error["field"]) == (0, "DDC", "mucape")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("", 422, "the body is empty"),
        ("{", 400, "not valid JSON"),
        ("[]", 422, "must be a JSON object"),
        ("{}", 422, "cases: is required"),
        ('{"case": []}', 422, "did you mean 'cases'"),
        ('{"cases": [], "model": "../sars-mlp"}', 404, "choose from sars-lda"),
        ('{"cases": [], "model": "\\ud800"}', 400, "surrogate"),
        (ONE_CASE.replace("DDC", "\\ud800"), 400, "surrogate"),
        (ONE_CASE.replace('"t500"', '"t_500"'), 422, "t_500: is not known"),
        ('{"cases": [], "units": {"t500": "kt"}}', 422, "t500 cannot be given in 'kt'"),
        ('{"cases": [' + "{}," * 99_999 + "{}]}", 422, "mucape: is required"),
        ('{"cases":' + "[" * 100_000 + "]" * 100_000 + "}", 422, "nested too deeply"),
        ('{"cases": [], "' + "x" * 100_000 + '": 1}', 422, "unknown option"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_json(client, body, status, words):
    assert words in problem(client.post("/predict", content=body, headers=JSON), status)["detail"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "media_type", ["application/json", "text/csv", "application/vnd.apache.parquet", "image/png"]
)
def test_binary_under_any_type(client, route, media_type):
    body = bytes(range(255, -1, -1)) * 20
    reply = client.post(route, content=body, headers={"Content-Type": media_type})
    assert reply.status_code in (400, 415, 422)
    problem(reply, reply.status_code)


def test_only_the_first_twenty_faults_are_listed(client):
    reply = client.post("/predict", json={"cases": [DODGE_CITY | {"t500": 263}] * 500})
    assert len(problem(reply, 422)["errors"]) == 20


def test_a_fault_in_a_table_names_its_line(client):
    table = as_csv([DODGE_CITY, DODGE_CITY | {"id": "OUN", "t500": "cold"}])
    (error,) = problem(client.post("/predict", content=table), 422)["errors"]
    assert (error["line"], error["id"], error["field"]) == (3, "OUN", "t500")


def test_a_form_upload_is_told_how_to_send_the_file(client):
    reply = client.post("/predict", files={"file": as_csv([DODGE_CITY])})
    assert "--data-binary" in problem(reply, 415)["detail"]


@pytest.mark.parametrize(
    ("path", "status"),
    [("/nowhere", 404), ("/models/none", 404), ("/static/none.js", 404), ("/predict", 405)],
)
def test_the_frameworks_own_errors_are_problem_documents(client, path, status):
    problem(client.get(path), status)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("limit", [1_000, 5_000_000])
def test_a_body_past_the_limit_names_it(chunked, limit):
    body = b" " * (limit + 1)
    with TestClient(create_app(Settings(max_body_bytes=limit))) as client:
        reply = client.post("/predict", content=iter([body]) if chunked else body, headers=JSON)
    assert "HAILODDS_MAX_BODY_BYTES" in problem(reply, 413)["detail"]


def test_too_many_cases_names_the_limit():
    cases = [DODGE_CITY] * 3
    with TestClient(create_app(Settings(max_cases=2))) as client:
        for body in (json.dumps({"cases": cases}), as_csv(cases)):
            document = problem(client.post("/predict", content=body), 413)
            assert "HAILODDS_MAX_CASES" in document["detail"]


def test_our_own_fault_is_logged_and_not_shown(client, monkeypatch, capsys):
    monkeypatch.setattr(Model, "forecast", lambda *_: 1 / 0)
    document = problem(client.post("/predict", content=ONE_CASE, headers=JSON), 500)
    logged = json.loads(capsys.readouterr().err)
    assert logged["request_id"] == document["request_id"]
    assert "ZeroDivisionError" in logged["traceback"]
    assert "ZeroDivision" not in str(document)
