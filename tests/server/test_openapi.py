import json
import os
import re
import subprocess
import sys

import jsonschema_rs
import pytest

from hailodds.server.openapi import VERIFY
from hailodds.verification.kinds import KINDS
from tests.cases import ROOT
from tests.server.helpers import POSTS, SCHEMA
from tests.verification.helpers import request_of

EXAMPLES = [
    pytest.param(path, example["value"], id=f"{path} {name}")
    for path, operation in POSTS.items()
    for content in operation["requestBody"]["content"].values()
    for name, example in content.get("examples", {}).items()
]
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


def test_the_committed_schema_is_the_apps(client):
    committed = json.loads((ROOT / "openapi.json").read_text())
    assert client.get("/openapi.json").json() == committed, "run make reference"


@pytest.mark.parametrize(("path", "body"), EXAMPLES)
def test_each_example_runs_and_fits_the_schema(client, path, body):
    reply = client.post(path.format(name="roc"), json=body)
    assert reply.status_code == 200, reply.text
    schema = client.get("/openapi.json").json()
    operation = schema["paths"][path]["post"]
    pairs = [(operation["requestBody"], body)]
    if reply.headers["content-type"] == "application/json":
        pairs.append((operation["responses"]["200"], reply.json()))
    for part, instance in pairs:
        jsonschema_rs.validate(schema | part["content"]["application/json"]["schema"], instance)


def fits(name, body):
    return jsonschema_rs.is_valid(SCHEMA | {"$ref": f"#/components/schemas/{name}"}, body)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_schema_with_only_its_own_options(kind):
    body = VERIFY["Finley's tornado forecasts of 1884"] if kind == "table" else request_of(kind)
    assert fits("VerifyRequest", body)
    assert fits("VerifyRequest", body | {"border": "inner"}) == (kind == "field")
    assert not fits("VerifyRequest", body | {"forecasts": [["lots"]]})


def test_known_predictors_are_typed_and_others_are_free():
    assert fits("PredictRequest", {"cases": [{"mucape": None, "mode": "supercell", "z": 1}]})
    assert not fits("PredictRequest", {"cases": [{"mucape": "lots"}]})
    assert not fits("ColumnsRequest", {"columns": {"mucape": ["lots"]}})


@pytest.mark.parametrize(
    ("media_type", "name"), [("application/x-netcdf", "hailodds.nc"), ("image/png", None)]
)
def test_a_grid_is_an_attachment_so_that_the_docs_page_saves_its_bytes(client, media_type, name):
    grid = client.get("/examples/grid.nc").content
    reply = client.post("/predict/grid", content=grid, headers={"Accept": media_type})
    assert reply.status_code == 200
    assert reply.headers.get("content-disposition") == (name and f'attachment; filename="{name}"')


def test_the_docs_page_loads_only_from_the_service(client):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(addresses) == 3
    for address in addresses:
        assert "//" not in address
        assert client.get(f"/{address}").is_success


def test_schemathesis_finds_no_failure(live_url, tmp_path):
    """Set HAILODDS_FUZZ_EXAMPLES for a long run."""
    examples = os.environ.get("HAILODDS_FUZZ_EXAMPLES", "15")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_url}/openapi.json"]
    flags = ["--checks", CHECKS, "--seed", "1", "--max-examples", examples, "--phases", "fuzzing"]
    run = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
