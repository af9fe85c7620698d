"""The default model's stated skill, and its making."""

import re

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds.models.registry import local_model
from hailodds_training import calibrate, evaluate
from hailodds_training.bundle import as_served
from scripts.climatology import read_station_days
from scripts.samples import folds, read_samples
from scripts.us_hail import REQUIRED, Geography, fit_us_hail
from tests.cases import ROOT


@pytest.fixture(scope="module")
def storms_file(shared_data):
    return shared_data / "hail/thunderstorms_2008_2016.csv"


@pytest.fixture(scope="module")
def samples(shared_data, storms_file, tmp_path_factory):
    """The supercells are those that sars-supercell keeps, at their stations."""
    model, hail = local_model("sars-supercell"), shared_data / "hail"
    kept, path = model.manifest.reference_cases, tmp_path_factory.mktemp("cases") / "cells.csv"
    positions = pl.read_csv(hail / "supercell_positions_1999_2003.csv")
    cells = pl.DataFrame(kept.values, model.predictor_names, orient="row").with_columns(
        id=pl.Series(kept.ids), time=pl.Series(kept.times), size_mm=pl.Series(kept.sizes_mm)
    )
    cells = cells.join(positions.select("latitude", "longitude", id="file"), on="id")
    local = pl.col("time").str.to_datetime(time_zone="UTC").dt.offset_by("-6h")
    cells.with_columns(day=local.dt.date()).write_csv(path)
    return read_samples(storms_file, path, hail / "sounding_sites.csv")


def test_no_fold_is_fitted_on_a_day_that_it_scores(samples):
    times_scored = 0
    for known, scored in folds(samples):
        days = np.concatenate([each.days[rows] for each, rows in zip(samples, scored, strict=True)])
        assert not any(np.isin(each.days, days).any() for each in known)
        times_scored += np.concatenate(scored)
    assert (times_scored == 1).all()


def test_a_new_fit_reproduces_the_shipped_one(samples, shared_data):
    hail = shared_data / "spc_largest_hail_2010_2011_2016_2022.csv"
    fit = fit_us_hail(
        samples, Geography(read_station_days(hail, shared_data / "hail/sounding_sites.csv"))
    )
    graph, storms = fit.graph(), samples.thunderstorms
    fresh, shipped = (
        model.forecast(storms.data.values, model.priors(None), storms.places).numbers[[0, 1, 2, -1]]
        for model in (as_served(fit.manifest(graph), graph), local_model(None))
    )
    assert abs(fresh - shipped).max() < 0.005


def test_it_is_evaluated_and_recalibrated_on_four_predictors(storms_file, tmp_path):
    storms = pl.read_csv(storms_file).filter(pl.col("size_185km_mm") >= 19)
    found = evaluate("us-hail", storms, target="size_185km_mm", resamples=100)
    assert found["n"] == 1817  # without the stable ones
    assert found["scores"]["rpss"]["value"] == pytest.approx(0.105, abs=0.015)
    calibrate("us-hail", storms, target="size_185km_mm", output=tmp_path / "new", resamples=100)
    cases = storms.select(*REQUIRED, "latitude", "longitude", "time").filter(pl.col("mucape") > 100)
    old, new = (hailodds.predict(cases, model=each) for each in (None, tmp_path / "new"))
    assert (new["expected_size_mm"] - old["expected_size_mm"]).abs().mean() < 1
    assert (new["p_severe_hail"] - old["p_severe_hail"]).abs().max() < 1e-9


@pytest.mark.parametrize("page", ["README.md", "docs/model-card.md"])
def test_the_manual_gives_the_manifests_skill(page):
    scores = local_model(None).manifest.scores
    row = re.search(r"^\| `us-hail` \| (\S+) \| (\S+) \|", (ROOT / page).read_text(), re.MULTILINE)
    assert row.groups() == tuple(f"{scores[n].value:.2f}" for n in ("rpss", "significant_auc"))
