"""Both clients, generated from the committed schema, against a service."""

import os
import subprocess
import sys

import pytest

import hailodds
from tests.cases import SOUNDING_FILE

pytestmark = pytest.mark.system


def test_both_clients_generate_type_check_and_call(checkout, live_url):
    clients = checkout / "clients"
    generated = str(clients / "python/generated")
    path = f"{sys.prefix}/bin:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHONPATH": generated, "MYPYPATH": generated}

    def output(*command):
        run = subprocess.run(command, cwd=clients, env=env, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout + run.stderr

    assert "warn" not in output("./generate").lower()
    operations = list((clients / "python/generated/hailodds_client/api").glob("*/[a-z]*.py"))
    assert len(operations) == (checkout / "openapi.json").read_text().count('"operationId"')
    output("mypy", "--config-file=", "--strict", "python/example.py")

    size_mm = hailodds.predict_sounding(SOUNDING_FILE)["forecasts"][0]["expected_size_mm"]
    expected = {"sounding": size_mm, "predict": size_mm, "verify": size_mm - 100}
    for example in (("python", "python/example.py"), ("node", "typescript/generated/example.js")):
        lines = map(str.split, output(*example, live_url).splitlines())
        assert {name: float(value) for name, value in lines} == pytest.approx(expected)
