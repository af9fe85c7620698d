"""Drift in /metrics, and the example alert on it."""

import json
import shutil
import subprocess
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from starlette.testclient import TestClient

from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from tests.cases import DODGE_CITY, ROOT
from tests.server.helpers import metric_values

TABLE = files("hailodds_training") / "sars/sars_hail.csv"
SARS = pl.read_csv(TABLE.read_bytes(), comment_prefix="#").select(list(DODGE_CITY)[1:])
HALVED = SARS.with_columns(pl.col("mucape") / 2)


def scrapes(tables, **settings):
    """/metrics before and after the tables are forecast."""
    settings |= {"access_log": False, "default_model": "sars-mlp"}
    with TestClient(create_app(Settings(**settings))) as client:
        before = client.get("/metrics").text
        for table in tables:
            client.post("/predict", json={"cases": table.to_dicts()}).raise_for_status()
        return before, client.get("/metrics").text


def test_cases_are_counted_between_the_cards_deciles(client):
    edges = client.get("/models/sars-mlp").json()["predictor_deciles"]["mucape"]["edges"]
    values = metric_values(scrapes(HALVED.iter_slices(50))[1])
    counts = [
        values["drift_cases_total", str(n), "predictor", "sars-mlp", "mucape"] for n in range(1, 11)
    ]
    at_or_below = [(HALVED["mucape"] <= edge).sum() for edge in edges]
    assert counts == np.diff([0, *at_or_below, len(HALVED)]).tolist()


def test_only_the_models_that_were_used_have_series():
    before, after = (
        [line for line in text.splitlines() if line.startswith("hailodds_drift")]
        for text in scrapes([SARS[:5]])
    )
    assert not before
    assert any(line.startswith("hailodds_drift_training_share") for line in after)
    assert all('model="sars-mlp"' in line for line in after)


def test_it_can_be_turned_off():
    assert "hailodds_drift_cases_total{" not in scrapes([SARS[:5]], drift_metrics=False)[1]


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Prometheus")
@pytest.mark.parametrize("drifted", [False, True], ids=["unchanged", "halved CAPE"])
def test_the_example_alert(tmp_path, drifted):
    before, after = (
        dict(line.rsplit(" ", 1) for line in text.splitlines() if line.startswith("hailodds_drift"))
        for text in scrapes([HALVED if drifted else SARS])
    )
    assert not before
    series = [{"series": name, "values": f"_ {after[name]}x8"} for name in after]
    firing = 'ALERTS{alertname="HailoddsDrift", alertstate="firing"%s}'
    query = firing % (', kind="predictor"' if drifted else "")
    expected = [{"labels": '{variable="mucape"}', "value": 1}] * drifted
    check = {"expr": f"sum by (variable) ({query})", "eval_time": "30m", "exp_samples": expected}
    test = {"interval": "4m", "input_series": series, "promql_expr_test": [check]}
    plan = {"rule_files": [str(ROOT / "deploy/alerts.yml")], "tests": [test]}
    (tmp_path / "plan.yml").write_text(json.dumps(plan))
    subprocess.run(["promtool", "test", "rules", tmp_path / "plan.yml"], check=True)
