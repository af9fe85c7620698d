"""Both clients, generated from the committed schema with default options, against a service."""

import os
import subprocess
import sys

import pytest

import hailodds
from hailodds.verification.kinds import KINDS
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
    output(
        "mypy",
        "--config-file=",
        "--strict",
        "python/example.py",
        "python/generated/hailodds_client",
    )

    (forecast,) = hailodds.predict_sounding(SOUNDING_FILE, model="sars-lda")["forecasts"]
    counted = dict.fromkeys(KINDS, 1) | {
        "binary": 2,
        "categorical": 2,
        "continuous": 2,
        "table": 2803,
    }
    expected = dict.fromkeys(("sounding", "predict"), forecast["expected_size_mm"]) | counted
    for example in (("python", "python/example.py"), ("node", "typescript/generated/example.js")):
        lines = map(str.split, output(*example, live_url).splitlines())
        assert {name: float(value) for name, value in lines} == pytest.approx(expected)
