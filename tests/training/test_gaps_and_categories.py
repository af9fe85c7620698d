"""Predictors that are names, and predictors with gaps, in the folds and in the graph."""

import numpy as np
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import hailodds
from tests.training.helpers import as_frame, fit, gaussian_cases

LDA = {"target": "kind", "family": "lda", "categorical": "region"}
CHANCES = ["p_a", "p_b", "p_c"]


@pytest.fixture(scope="module")
def frame():
    data, generator = gaussian_cases([60, 40, 30]), np.random.default_rng(1)
    regions = np.take(
        ["west", "east", "south", "west"], data.labels + generator.integers(-1, 2, 130)
    )
    gaps = generator.random((2, 130)) < 0.15
    x, region = np.where(gaps[0], np.nan, data.values[:, 0]), np.where(gaps[1], None, regions)
    return as_frame(data, x=x, region=region.tolist())


def test_folds_and_graph_agree_with_a_scikit_learn_pipeline(frame, tmp_path):
    fit(frame, tmp_path / "out", fill_missing=True, out_of_fold=tmp_path / "folds.parquet", **LDA)
    names = make_pipeline(
        SimpleImputer(missing_values=None, strategy="most_frequent"), OneHotEncoder(drop="first")
    )
    columns = make_column_transformer((SimpleImputer(strategy="median"), [0, 1]), (names, [2]))
    peer = make_pipeline(columns, LinearDiscriminantAnalysis(solver="lsqr"))
    cases, kinds = np.array(frame["x", "y", "region"].rows(), dtype=object), frame["kind"].to_list()
    folds = PredefinedSplit(frame["half"])
    expected = cross_val_predict(peer, cases, kinds, cv=folds, method="predict_proba")
    assert pl.read_parquet(tmp_path / "folds.parquet")[CHANCES].to_numpy() == pytest.approx(
        expected
    )

    forecasts = hailodds.predict(frame, model=tmp_path / "out")
    expected = peer.fit(cases, kinds).predict_proba(cases)
    assert forecasts[CHANCES].to_numpy() == pytest.approx(expected)


def test_unasked_a_gap_leaves_its_case_out_and_gets_no_forecast(frame, tmp_path):
    reply = fit(frame, tmp_path / "out", **LDA)
    assert reply["manifest"]["cases"] == len(frame.drop_nulls().drop_nans("x"))
    assert reply["manifest"]["predictors"][2]["categories"] == ["east", "south", "west"]
    case = {"x": None, "y": 10, "region": "east"}
    assert hailodds.predict([case], model=tmp_path / "out")["forecasts"][0]["probabilities"] is None


def test_a_category_that_one_fold_lacks_counts_there_as_the_commonest(frame, tmp_path):
    whole = frame.drop_nulls().drop_nans("x")
    options = LDA | {"shrinkage": 0.01}
    for name in ("west", "north"):
        renamed = whole.with_columns(region=pl.Series([name, *whole["region"][1:]]))
        reply = fit(renamed, tmp_path / name, out_of_fold=tmp_path / f"{name}.csv", **options)
    west, north = (pl.read_csv(tmp_path / f"{n}.csv")[CHANCES].row(0) for n in ("west", "north"))
    assert north == pytest.approx(west)
    assert "region has categories with fewer than 3 cases: 'north'" in reply["notes"]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"predictors": ["x"]}, "--categorical: region must be among the predictors"),
        ({}, {"transform": {"region": "log"}}, "'region' holds categories"),
        ({"x": None}, {"predictors": ["x", "region"]}, "x: has no value in any case"),
    ],
)
def test_faults_are_named(changes, options, message, frame, tmp_path):
    with pytest.raises(hailodds.InputError, match=message):
        fit(frame.with_columns(**changes), tmp_path / "out", fill_missing=True, **LDA, **options)
