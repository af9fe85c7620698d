"""A user's training cases reach callers only with `analogs`."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient

import hailodds
import hailodds_training
from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from hailodds_training import calibrate, evaluate
from tests.training.helpers import fit, manifest_in, unexplained_mm

BUNDLES = Path(__file__).parents[1] / "fixtures" / "bundles"
SIZES = {"target": "size", "edges": [35], "family": "lda", "predictors": ["x", "y"]}
CASE = {"x": 1.0, "y": -1.0}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y, noise = np.random.default_rng(0).normal(size=(3, 300))
    dates = (np.datetime64("1987-01-01") + np.arange(300)).astype(str)
    size = (36 + 5 * x + 3 * y + 3 * noise).round()
    return pl.DataFrame({"x": x, "y": y, "size": size, "date": dates, "half": np.arange(300) % 2})


def explained(bundle, case=CASE):
    return hailodds.predict([case], model=bundle, explain=True)["forecasts"][0]


def test_no_row_or_date_is_stored_unasked_by_fit_or_calibrate(frame):
    fit(frame, "open", analogs=True, **SIZES)
    fit(frame, "closed", **SIZES)
    calibrate("open", frame, target="size", output="again", resamples=100)
    assert len(explained("open")["analogs"]) == 10
    for bundle in ("closed", "again"):
        manifest = manifest_in(bundle)
        stored = [*manifest["reference_cases"]["values"], list(manifest["example"].values())]
        assert not np.isin(stored, frame["x", "y"].to_numpy()).any()
        assert "1987-" not in json.dumps(manifest)
        assert explained(bundle)["analogs"] == []
        assert unexplained_mm(bundle, [CASE]) < 0.01


def test_contributions_without_the_cases_are_near_those_with_them(frame):
    fit(frame, "open", analogs=True, **SIZES)
    fit(frame, "closed", **SIZES)
    expected = explained("open")["contributions_mm"]
    assert explained("closed")["contributions_mm"] == pytest.approx(expected, rel=0.1)


def test_a_bundle_still_knows_its_own_training_table(frame):
    fit(frame, "closed", **SIZES)
    notes = evaluate("closed", frame, target="size", resamples=100)["notes"]
    assert any("fitted to 300 of these 300 cases" in note for note in notes)


def test_the_rows_of_an_older_bundle_give_contributions_but_are_not_served():
    forecast = explained(BUNDLES / "v2-regression", {"mucape": 3000, "shear_0_6km": 20})
    assert forecast["analogs"] == []
    assert forecast["contributions_mm"]["mucape"]
    with TestClient(create_app(Settings(models=BUNDLES, access_log=False))) as client:
        for folder in BUNDLES.iterdir():
            if (stored := manifest_in(folder))["format_version"] < 3:
                example = client.get(f"/models/{folder.name}").json()["example"]
                assert example != stored["example"]
                assert hailodds.predict([example], model=folder)["forecasts"][0]["status"] == "ok"


def test_a_family_whose_graph_holds_cases_says_so(frame):
    result = hailodds_training.fit(frame, **SIZES | {"family": "knn"})
    assert "graph holds" in result.sections[0].text
