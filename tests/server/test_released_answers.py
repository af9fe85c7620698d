"""Stored bundles of each format give the replies that they gave at commit 2a7b557.

The replies were recorded from that commit's service, to seven digits. Never record them again.
"""

import json

import pytest
from starlette.testclient import TestClient

from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from tests.cases import ROOT

FIXTURES = ROOT / "tests/fixtures"
RECORDED = json.loads((FIXTURES / "released_answers.json").read_text())


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app(Settings(models=FIXTURES / "bundles", access_log=False))) as client:
        yield client


def leaves(value, path=""):
    """Each number and text of a reply, by its path."""
    if not value or not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        name: leaf for key, part in parts for name, leaf in leaves(part, f"{path}/{key}").items()
    }


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda each: each["request"]["model"])
def test_every_released_field_has_its_released_value(client, recorded):
    given = leaves(client.post("/predict", json=recorded["request"]).raise_for_status().json())
    for path, value in leaves(recorded["reply"]).items():  # a later release may add fields
        if "/analogs/" in path:  # a user's rows are no longer shown
            assert path not in given
            continue
        expected = pytest.approx(value, rel=1e-4) if isinstance(value, float) else value
        assert given[path] == expected, path
