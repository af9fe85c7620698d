"""Labels that can occur together."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

import hailodds
from hailodds_training.dataset import Dataset
from hailodds_training.model import export, fit_model
from hailodds_training.options import Recipe
from tests.training.helpers import as_frame, fit, served

LABELS = ["hail", "wind", "tornado"]


@pytest.fixture(scope="module")
def cases():
    generator = np.random.default_rng(0)
    values = generator.normal(size=(200, 2))
    chances = expit(values @ [[2, 1, 0], [0, 1, -2]] + [1, 0, -1])
    return Dataset(["x", "y"], {}, LABELS, values, 1 * (generator.random((200, 3)) < chances))


@pytest.fixture(scope="module")
def frame(cases):
    hail, wind, tornado = cases.labels.T
    return as_frame(cases, hail=hail, wind=wind == 1, tornado=np.where(tornado, "Yes", "no"))


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_the_network_is_scikit_learns_multilabel_network(cases):
    model = fit_model(cases, "mlp", Recipe(hidden=[2], seeds=1))
    seed = int(np.random.SeedSequence(0).generate_state(1)[0])
    peer = MLPClassifier([2], "logistic", solver="lbfgs", alpha=1, max_iter=2000, random_state=seed)
    expected = peer.fit(z_scores(cases.values), cases.labels).predict_proba(z_scores(cases.values))
    assert model.outputs(cases.values)[0] == pytest.approx(expected, abs=1e-3)
    assert export(model, cases.values)[1] < 1e-6


@pytest.mark.parametrize("family", ["qda", "knn", "ordinal"])
def test_other_families_export_a_model_for_each_label(family, cases):
    model = fit_model(cases, family, Recipe(seeds=1, hidden=[1]))
    assert export(model, cases.values)[1] < 1e-6
    assert roc_auc_score(cases.labels, model.outputs(cases.values)[0], average=None).min() > 0.75


def test_each_label_is_served_under_its_own_prior_and_verified(cases, frame, tmp_path):
    priors = {"hail": 0.9, "wind": 0.8, "tornado": 0.01}
    options = {"target": LABELS, "multilabel": True, "family": "logistic", "priors": priors}
    reply = fit(frame, tmp_path / "out", out_of_fold=tmp_path / "folds.csv", **options)
    z = z_scores(cases.values)
    log_odds = [LogisticRegression().fit(z, each).decision_function(z) for each in cases.labels.T]
    # Bayes' rule: the log odds move by as much as the prior's do.
    shifts = logit(list(priors.values())) - logit(cases.labels.mean(axis=0))
    expected = expit(np.transpose(log_odds) + shifts)
    assert served(tmp_path / "out", ["x", "y"], cases.values) == pytest.approx(expected, abs=1e-6)

    forecasts = pl.read_csv(tmp_path / "folds.csv").select(f"p_{name}" for name in LABELS)
    report = hailodds.verify(
        kind="multilabel",
        forecasts=forecasts,
        observations=cases.labels,
        classes=LABELS,
        resamples=0,
    )
    area = roc_auc_score(cases.labels[:, 1], forecasts["p_wind"])
    assert report.events["wind"].scores["auc"].value == pytest.approx(area)
    assert reply["manifest"]["scores"]["auc_wind"]["value"] == pytest.approx(area, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"hail": 2}, {}, "row 1 .*hail: '2' is not 0 or 1"),
        ({"hail": 1}, {}, "class not hail has 0 cases"),
        ({}, {"balance": True}, "--balance: does not apply to --multilabel"),
        ({}, {"edges": [35]}, "--edges: does not apply to --multilabel"),
        ({}, {"target": "hail,snow"}, "no column is named snow"),
    ],
)
def test_faults_are_named(changes, options, message, frame, tmp_path):
    options = {"target": LABELS, "multilabel": True} | options
    with pytest.raises(hailodds.InputError, match=message):
        fit(frame.with_columns(**changes), tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
