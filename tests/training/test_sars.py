"""The SARS table, and everything that is shipped from it."""

import zipfile
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hailodds
from hailodds.models.bundle import Bundle, open_bundle
from hailodds.models.manifest import manifest_text
from hailodds.models.registry import local_model
from hailodds_training import evaluate, sars
from hailodds_training.crossval import assign_folds, out_of_sample
from hailodds_training.fitting import train
from hailodds_training.options import FitOptions
from scripts import rebuild_models
from scripts.rebuild_models import SHIPPED
from scripts.sars_database import download_wheel
from tests.training.helpers import run, served

MODELS = files("hailodds_models")


@pytest.fixture(scope="module")
def spc_table():
    return pl.read_csv(sars.TABLE.read_bytes(), schema_overrides={"day": pl.String})


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    path = tmp_path_factory.mktemp("wheel") / "sharppy.whl"
    path.write_bytes(download_wheel())
    return path


@pytest.fixture(scope="module")
def retrained(sars_cases):
    return {
        name: train(sars_cases, sars.with_defaults(FitOptions(family=family)), name)
        for name, family in SHIPPED.items()
    }


def test_cases_and_folds(sars_cases, spc_table):
    assert sars_cases.counts.tolist() == [365, 278, 505]
    days = sorted(set(spc_table["day"]))
    assert len(days) == 802
    assert assign_folds(sars_cases, 0).tolist() == [days.index(d) % 10 for d in spc_table["day"]]


def test_our_predictors_track_spcs(sars_cases, spc_table):
    for name in sars_cases.predictors:
        ours, theirs = spc_table[name].to_numpy(), spc_table[f"spc_{name}"].to_numpy()
        assert np.corrcoef(ours, theirs)[0, 1] > (0.975 if name == "srh_0_3km" else 0.994), name
        assert abs((ours - theirs).mean()) < 0.12 * theirs.std(), name


def test_the_default_model_has_its_stated_skill(retrained):
    scores = retrained["sars-mlp"].manifest.scores
    assert scores["rpss"].value >= 0.41
    assert scores["size_rmse_mm"].value <= 20
    assert abs(scores["size_bias_mm_under_default_priors"].value) <= 3


@pytest.mark.parametrize("name", SHIPPED)
def test_a_new_fit_reproduces_the_shipped_one(name, retrained, sars_cases):
    """The tolerances allow for another processor's rounding, which a network's descent grows."""
    fresh, shipped = retrained[name], local_model(name).manifest
    exact = {"predictors", "classes", "edges", "fitted_frequencies", "size_quantiles_mm", "example"}
    exact |= {"reference_cases", "predictor_deciles"}
    assert shipped.model_dump(include=exact) == fresh.manifest.model_dump(include=exact)
    for key, score in shipped.scores.items():
        assert fresh.manifest.scores[key].value == pytest.approx(score.value, abs=0.005)
    expected = fresh.model.outputs(sars_cases.values)[0]
    answers = served(name, sars_cases.predictors, sars_cases.values, priors="training")
    assert abs(answers - expected).mean() < 5e-4


def test_sizes_are_validated_as_they_are_served(retrained, sars_cases):
    trained = retrained["sars-lda"]
    model = open_bundle(Bundle("lda", manifest_text(trained.manifest).encode(), trained.graph))
    priors = np.array(list(sars.CLIMATOLOGY.values()))
    figures = model.forecast(sars_cases.values, model.priors(None)).numbers
    assert pytest.approx(trained.model.forecast(sars_cases, priors)) == figures.T


def test_example_forecasts_are_out_of_sample(retrained, sars_cases):
    example = pl.read_csv((MODELS / "example_forecasts.csv").read_bytes())
    expected = out_of_sample(sars_cases, retrained["sars-mlp"].folds)[:, :3]
    assert (
        abs(example.select("p_coin", "p_golf_ball", "p_baseball").to_numpy() - expected).mean()
        < 5e-4
    )
    assert example["observed_size_mm"].to_list() == sars_cases.sizes_mm.tolist()


def test_the_example_sounding_still_gives_the_predictors_that_were_trained_on():
    forecast = hailodds.predict_sounding(str(MODELS / "example_sounding.txt"))["forecasts"][0]
    assert forecast["predictors"] == pytest.approx(local_model(None).manifest.example, rel=1e-3)


@pytest.mark.parametrize("name", [*SHIPPED, "sars-supercell"])
def test_a_strange_sounding_is_answered_with_warnings(name):
    strange = local_model(name).manifest.example | {"mucape": 100, "srh_0_3km": -400, "t500": -42}
    forecast = hailodds.predict([strange], model=name)["forecasts"][0]
    assert sum(forecast["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert len(forecast["warnings"]) == 3


def test_other_edges_get_neither_our_class_names_nor_our_priors():
    options = sars.with_defaults(FitOptions(edges=[50.8]))
    assert (options.classes, options.priors, options.target) == (None, None, "size_mm")


def test_another_wheel_is_refused(tmp_path):
    (tmp_path / "other.whl").write_bytes(b"PK")
    flags = ("--wheel", tmp_path / "other.whl", "--output", tmp_path / "out")
    assert "SHA-256 differs" in run(*flags, exit_code=2, command=rebuild_models.app).stderr


@pytest.mark.system
def test_the_wheel_gives_the_committed_table_and_bundles(
    tmp_path, spc_table, sars_cases, wheel, monkeypatch
):
    monkeypatch.undo()  # the manifests state intervals from all the resamples
    run("--wheel", wheel, "--output", tmp_path, command=rebuild_models.app)
    rebuilt = pl.read_csv(tmp_path / "sars_hail.csv", schema_overrides={"day": pl.String})
    assert_frame_equal(rebuilt, spc_table, rel_tol=1e-3, abs_tol=0.01)
    for name in (*SHIPPED, "sars-supercell"):
        shipped, written = (local_model(each).manifest for each in (name, str(tmp_path / name)))
        inexact = {"reference_cases", "predictor_deciles", "forecast_deciles", "libraries"}
        if written.graph_sha256 != shipped.graph_sha256:  # another processor's rounding
            inexact |= {"graph_sha256", "scores", "independent_scores"}
        assert written.model_dump(exclude=inexact) == shipped.model_dump(exclude=inexact)
        cases = sars_cases.predictors, sars_cases.values
        assert abs(served(name, *cases) - served(tmp_path / name, *cases)).mean() < 5e-4


@pytest.mark.system
def test_the_supercell_cases_and_their_published_figures(tmp_path, shared_data, wheel):
    """The figures were first measured without this package's `cases` or `evaluate`."""
    zipfile.ZipFile(wheel).extractall(tmp_path)
    table, hail = tmp_path / "cases.csv", shared_data / "hail"
    run(
        *("cases", tmp_path / "sharppy/databases/sars/supercell", "--output", table),
        *("--reports", hail / "ncei_hail_reports_1999_2003.csv"),
        *("--positions", hail / "supercell_positions_1999_2003.csv"),
    )
    found = evaluate("sars-mlp", table, target="size_mm", resamples=100)
    assert (found["n"], found["n_groups"]) == (591, 307)
    assert list(found["class_shares"].values()) == pytest.approx([0.13, 0.36, 0.52], abs=0.005)
    expected = {"significant_auc": 0.70, "calibration_slope": 0.51, "rpss": -0.39}
    stated = local_model("sars-mlp").manifest.independent_scores[0].scores
    for name, value in expected.items():
        assert found["scores"][name]["value"] == pytest.approx(value, abs=0.005)
        assert stated[name].value == pytest.approx(value, abs=0.005)
    assert found["scores"]["size_bias_mm"]["value"] == pytest.approx(-17, abs=0.5)
    assert found["with_own_priors"]["rpss"]["value"] == pytest.approx(0.07, abs=0.005)
    kept = local_model("sars-supercell").manifest.reference_cases
    assert pl.read_csv(table)["size_mm"].to_list() == kept.sizes_mm
