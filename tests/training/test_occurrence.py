"""Cases of size 0 teach whether severe hail falls, and the others how large."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import hailodds
from hailodds_training import calibrate, evaluate, fit
from tests.training.helpers import manifest_in, unexplained_mm

SIZES = {"target": "size", "edges": [35], "family": "logistic"}


def storms(count, seed=0):
    """Made up. Hail falls with the chance expit(x), and a fifth of it is under 1 in."""
    generator = np.random.default_rng(seed)
    x, y = generator.normal(size=(2, count))
    size = np.where(generator.random(count) < expit(y), 50, 25.4)
    size = np.where(generator.random(count) < 0.2, 19, size) * (generator.random(count) < expit(x))
    days = np.datetime64("2020-01-01") + np.arange(count) % 50
    return pl.DataFrame({"date": days, "x": x, "y": y, "size": size})


def forecast(bundle, **case):
    return hailodds.predict([{"x": 0, "y": 0} | case], model=bundle)["forecasts"][0]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_occurrence_is_of_one_inch_and_size_is_that_of_the_hail_alone():
    table = storms(6000)
    scores = fit(table, output="m", out_of_fold="o.csv", **SIZES)["manifest"]["scores"]
    fit(table.filter(pl.col("size") > 0), output="hail", **SIZES)
    for x in (-1, 0, 1):
        assert forecast("m", x=x)["p_severe_hail"] == pytest.approx(0.8 * expit(x), abs=0.04)
    assert forecast("m")["expected_size_mm"] == forecast("hail")["expected_size_mm"]
    assert "p_severe_hail" not in forecast("hail")
    assert manifest_in("m")["occurrence"]["frequency"] == (table["size"] >= 25.4).mean()

    held_out = pl.read_csv("o.csv")
    auc = roc_auc_score(held_out["observed_size_mm"] >= 25.4, held_out["p_severe_hail"])
    assert scores["severe_hail_auc"]["value"] == pytest.approx(auc, abs=1e-3)
    assert held_out.group_by("date").agg(pl.col("fold").n_unique())["fold"].max() == 1
    assert held_out["observed"].is_null().equals(table["size"] == 0)


@pytest.mark.parametrize(
    "options",
    [
        {"family": "mlp", "seeds": 1, "balance": True, "html": "m.html"},
        {"family": "forest", "trees": 5, "holdout_after": "2020-02-05"},
        {"family": "qda", "products": ["x*y"], "fill_missing": True},
        {"family": None, "edges": None, "regression": True},
    ],
)
def test_any_recipe_gives_a_chance_with_skill(options):
    manifest = fit(storms(600), output="m", **SIZES | options)["manifest"]
    assert manifest["scores"]["severe_hail_auc"]["value"] > 0.55
    assert all("severe_hail_auc" in each["scores"] for each in manifest["independent_scores"])
    assert 0 <= forecast("m")["p_severe_hail"] <= 1
    assert unexplained_mm("m", [{"x": 1, "y": 1}]) < 0.01


def test_evaluate_scores_it_and_calibrate_keeps_it():
    fit(storms(600), output="m", **SIZES)
    other = storms(500, seed=1)
    found = evaluate("m", other, target="size", resamples=100, html="e.html")
    answers = hailodds.predict(other["x", "y"].to_dicts(), model="m")["forecasts"]
    auc = roc_auc_score(other["size"] >= 25.4, [each["p_severe_hail"] for each in answers])
    assert found["scores"]["severe_hail_auc"]["value"] == pytest.approx(auc, abs=1e-3)
    assert found["n"] == (other["size"] > 0).sum()
    calibrate("m", other, target="size", output="again", resamples=100)
    assert forecast("again")["p_severe_hail"] == forecast("m")["p_severe_hail"]


def test_calibrate_leaves_out_and_counts_sizes_of_0():
    table = storms(500)
    fit(storms(600, seed=1).filter(pl.col("size") > 0), output="m", **SIZES)
    notes = calibrate("m", table, target="size", output="again", resamples=100)["notes"]
    assert f"left out of the sizes: {(table['size'] == 0).sum()} cases of size 0" in notes
    assert forecast("again")["size_low_mm"] >= 19


def test_a_few_zeros_teach_nothing_and_a_class_of_zeros_stays_a_class():
    table = storms(600)
    few = table.filter((pl.col("size") > 0) | (pl.int_range(600) < 10))
    assert "no p_severe_hail" in " ".join(fit(few, output="few", **SIZES)["notes"])
    manifest = fit(table, output="m", **SIZES | {"edges": [1, 35]})["manifest"]
    assert (manifest["cases"], manifest["occurrence"]) == (600, None)
    assert evaluate("m", table, target="size", resamples=100)["n"] == 600


def test_stable_air_has_no_forecast_and_so_no_part_in_the_scores():
    unstable = storms(400).with_columns(mucape=1000 + 10 * pl.col("y"))
    stable = unstable[:100].with_columns(mucape=99.0, size=0.0)
    options = SIZES | {"units": {"mucape": "J/kg"}, "predictors": ["x", "mucape"]}
    both = fit(pl.concat([stable, unstable]), **options)
    assert both.predict(stable)["p_severe_hail"].is_null().all()
    assert both.scores.equals(fit(unstable, **options).scores)
    assert both.out_of_fold["row"].min() == 101
    assert "left out 100 cases in stable air" in " ".join(both["notes"])


def test_a_dropped_predictor_may_have_a_transform():
    table = storms(300).with_columns(twin=pl.col("x") + 10)
    model = fit(table, transform={"twin": "sqrt"}, drop_collinear=True, **SIZES)
    assert [each["name"] for each in model["manifest"]["predictors"]] == ["x", "y"]
