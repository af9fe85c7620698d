"""What the public functions return: dicts that have frames and figures, and may forecast."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import log_loss

import hailodds
from hailodds_training import audit, calibrate, compare, evaluate, fit, select
from tests.plots.samples import Parsed
from tests.training.helpers import as_frame, gaussian_cases, run

MARKUP = "<img src=x>"
KINDS = {"target": "kind", "classes": ["a", "b", MARKUP]}
LDA = KINDS | {"family": "lda"}
FRAME = as_frame(gaussian_cases([50, 30, 20])).with_columns(pl.col("kind").replace("c", MARKUP))
FRAME = FRAME.drop("half")
TRIALS = {"hidden": [0, 2], "trials": 2, "seeds": 1, "jobs": 1}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model():
    return fit(FRAME, **LDA)


def assert_shows_itself(result):
    assert len(repr(result)) < 500
    page = Parsed(result._repr_html_())
    assert "table" in str(page.tags)
    assert "img" not in str(page.tags)


@pytest.mark.parametrize(
    ("function", "options"),
    [(audit, {}), (select, TRIALS), (compare, {"families": ["lda"], "resamples": 20})],
)
def test_a_function_gives_what_its_command_prints_and_writes_nothing(function, options):
    result = function(pd.DataFrame(FRAME.to_dict(as_series=False)), **KINDS, **options)
    assert not list(Path().iterdir())
    assert_shows_itself(result)
    FRAME.write_csv("cases.csv")
    flags = [
        f"--{name}={','.join(map(str, np.atleast_1d(value)))}"
        for name, value in (KINDS | options).items()
    ]
    printed = json.loads(run(function.__name__, "cases.csv", *flags, "--json").stdout)
    assert json.loads(json.dumps(result), parse_constant=lambda nan: None) == printed


def test_an_audit_gives_frames(model):
    found = audit(FRAME, against=model, **KINDS)
    assert found.classes.rows() == [("a", 50), ("b", 30), (MARKUP, 20)]
    assert found.predictors["median_a"].to_list() == pytest.approx(FRAME[:50, :2].median().row(0))
    assert found.drift["name"].to_list()[:2] == ["x", "y"]
    assert set(found.drift["change"]) == {"none shown"}
    far = FRAME.with_columns(FRAME["x"].scatter(4, 99))
    assert audit(far, **KINDS).outliers.row(0) == (5, "a", "x", 99)
    assert audit(FRAME, against=model).predictors.is_empty()


def test_the_choice_of_a_selection_goes_to_fit():
    found = select(FRAME, **KINDS, **TRIALS)
    chosen = found.scores.filter("chosen", part="validation", score="cross_entropy")
    settings = fit(FRAME, seeds=1, **KINDS, **found.choice)["manifest"]["settings"]
    assert settings["hidden"] == [int(chosen["hidden"].item())]
    with pytest.raises(hailodds.InputError, match="jobs: must be at least 1"):
        select(FRAME, jobs=0, **KINDS)


def test_a_comparison_has_each_methods_scores_and_differences():
    scores = compare(FRAME, families="lda", resamples=20, **KINDS).scores.filter(score="rps")
    assert scores["method"].to_list() == ["lda", "climatology"]
    assert scores["difference"][1] == pytest.approx(scores["value"][1] - scores["value"][0])


def test_a_fit_forecasts_and_is_saved_as_if_it_had_a_folder(model):
    forecasts = model.predict(FRAME, priors="training")
    assert not list(Path().iterdir())
    fit(FRAME, output="direct/mine", **LDA)
    saved = model.save("later/mine")
    for name in ("manifest.json", "model.onnx"):
        assert (saved / name).read_bytes() == Path("direct/mine", name).read_bytes()
    for same in (saved, model, pickle.loads(pickle.dumps(model))):
        assert hailodds.predict(FRAME, model=same, priors="training").equals(forecasts)
    with pytest.raises(hailodds.InputError, match="overwrite"):
        model.save(saved)


def test_a_fit_gives_frames_and_figures(model):
    assert_shows_itself(model)
    assert "rpss" in repr(model)
    held_out = model.out_of_fold
    labels = [KINDS["classes"].index(name) for name in held_out["observed"]]
    loss = log_loss(labels, held_out.select("^p_.*$").to_numpy())
    assert model.scores.filter(score="log_score")["value"].item() == pytest.approx(loss, abs=1e-4)
    assert isinstance(model.figures["Permutation importance"], Figure)


def test_a_fit_is_evaluated_and_recalibrated_with_no_folder(model):
    found = evaluate(model, FRAME, target="kind", resamples=100)
    assert found.scores.filter(score="rpss")["value"].item() == found["scores"]["rpss"]["value"]
    again = calibrate(model, FRAME[30:], target="kind", resamples=100)
    for each in (found, again):
        assert_shows_itself(each)
    # A fitted shift makes the mean forecast equal the frequency: 20 of the 70 are of class a.
    assert again.predict(FRAME[30:])["p_a"].mean() == pytest.approx(20 / 70, abs=0.01)
