import pytest
from starlette.testclient import TestClient

from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from tests.server.helpers import POSTS

PREFLIGHT = {"Origin": "https://desk.example", "Access-Control-Request-Method": "POST"}


@pytest.fixture(scope="module")
def guarded():
    settings = Settings(api_key="sesame", cors_origins="https://desk.example")
    with TestClient(create_app(settings)) as client:
        yield client


@pytest.mark.parametrize("path", [path.format(name="roc") for path in POSTS])
@pytest.mark.parametrize("headers", [{}, {"X-API-Key": "sesam"}, {"X-API-Key": b"s\xe9same"}])
def test_every_route_that_computes_wants_the_key(guarded, path, headers):
    assert guarded.post(path, json={"cases": []}, headers=headers).status_code == 401


def test_the_key_opens_them_and_the_rest_need_none(guarded):
    assert guarded.post("/predict", json={"cases": []}, headers={"X-API-Key": "sesame"}).is_success
    for path in (
        "/",
        "/docs",
        "/favicon.ico",
        "/health",
        "/ready",
        "/metrics",
        "/models",
        "/openapi.json",
    ):
        assert guarded.get(path).is_success


def test_cors_is_closed_unless_configured(client, guarded):
    allowed = "access-control-allow-origin"
    assert allowed not in client.options("/predict", headers=PREFLIGHT).headers
    assert guarded.options("/predict", headers=PREFLIGHT).headers[allowed] == PREFLIGHT["Origin"]
    stranger = PREFLIGHT | {"Origin": "https://other.example"}
    assert allowed not in guarded.options("/predict", headers=stranger).headers


@pytest.mark.parametrize("path", ["/", "/health", "/ready", "/models", "/models/sars-lda"])
def test_head_is_answered_as_get_is(client, path):
    head, get = client.head(path), client.get(path)
    assert (head.status_code, head.content) == (200, b"")
    assert head.headers["content-length"] == get.headers["content-length"]


@pytest.mark.parametrize(("given", "kept"), [("trace-12.a", True), ('a" b', False)])
def test_a_callers_request_id_is_kept_if_it_is_plain(client, given, kept):
    reply = client.get("/health", headers={"X-Request-ID": given})
    assert (reply.headers["x-request-id"] == given) is kept
