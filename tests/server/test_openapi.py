import json
import os
import re
import subprocess
import sys

import jsonschema_rs
import pytest

from tests.cases import ROOT
from tests.server.helpers import POSTS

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
    assert client.get("/openapi.json").json() == committed, "run make openapi"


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
