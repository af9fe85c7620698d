"""One output cut at thresholds, and networks with no hidden layer."""

import json

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from hailodds_training.comparison import families_to_compare
from hailodds_training.families.networks import fit_cuts
from hailodds_training.model import export, fit_model
from hailodds_training.options import CompareOptions, Recipe, SelectOptions
from tests.training.helpers import gaussian_cases, run


def test_thresholds_recover_a_proportional_odds_model():
    generator = np.random.default_rng(0)
    outputs = generator.normal(size=(20_000, 1))
    labels = np.digitize(2 * outputs[:, 0] + generator.logistic(size=20_000), [-1, 0.5, 3])
    slopes, biases = fit_cuts(outputs, labels)
    assert slopes[0] == pytest.approx([2, 2, 2], abs=0.06)
    assert -biases == pytest.approx([-1, 0.5, 3], abs=0.08)


def test_one_threshold_is_scikit_learns_logistic_regression():
    data = gaussian_cases([60, 40])
    outputs = data.values[:, :1]
    peer = LogisticRegression(C=1e9, tol=1e-10).fit(outputs, data.labels)
    ours = expit(fit_cuts(outputs, data.labels).of(outputs))[:, 0]
    assert ours == pytest.approx(peer.predict_proba(outputs)[:, 1], abs=1e-4)


def test_compare_has_the_row_wherever_classes_have_an_order():
    assert "ordinal" in families_to_compare(CompareOptions())
    assert "ordinal" not in families_to_compare(CompareOptions(ordered=False))


def test_no_hidden_units_is_logistic_regression():
    data = gaussian_cases([50, 30, 20])
    model = fit_model(data, "mlp", Recipe(hidden=[0], seeds=1))
    z_scores = (data.values - data.values.mean(axis=0)) / data.values.std(axis=0)
    expected = LogisticRegression(tol=1e-8).fit(z_scores, data.labels).predict_proba(z_scores)
    assert model.outputs(data.values)[0] == pytest.approx(expected, abs=2e-3)
    assert export(model, data.values)[1] < 1e-9


def test_select_starts_from_no_hidden_units_and_keeps_them_for_a_linear_truth(table):
    assert SelectOptions().hidden[0] == "0"
    flags = ("--target=kind", "--hidden=0,2", "--seeds=1", "--trials=3", "--jobs=1", "--json")
    reply = json.loads(run("select", table, *flags).stdout)
    assert [each["hidden"] for each in reply["settings"]] == [[0], [2]]
    assert reply["chosen"] == 0


@pytest.mark.parametrize("hidden", ["4x0", "-1", "two", "1000", "2.5"])
def test_a_bad_shape_is_explained_in_words(hidden, table):
    refusal = run("select", table, "--target=kind", f"--hidden={hidden}", exit_code=2).stderr
    assert "write each as 0 to 999 units, or as layers of at least 1, such as 16x8" in refusal
