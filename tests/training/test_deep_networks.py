"""Hidden layers and their activations, and what a fit without skill says."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from hailodds_training.dataset import Dataset
from hailodds_training.model import export, fit_model
from hailodds_training.options import Recipe
from tests.training.helpers import as_frame, fit, gaussian_cases, run, true_posteriors


def auc_on_new_cases(cases, **settings):
    model = fit_model(cases(0), "mlp", Recipe(seeds=2, **settings))
    new = cases(1)
    return roc_auc_score(new.labels, model.outputs(new.values)[0][:, 1])


@pytest.mark.parametrize("layers", [2, 3, 4, 6])
@pytest.mark.parametrize("counts", [[300, 300], [1940, 60]])
def test_deep_networks_come_near_bayes_rule_with_their_defaults(layers, counts):
    new = gaussian_cases(counts, 1)
    best = roc_auc_score(new.labels, true_posteriors(new.values, [0.5, 0.5])[:, 1])
    auc = auc_on_new_cases(lambda seed: gaussian_cases(counts, seed), hidden=[8] * layers)
    assert auc > best - 0.02


def test_stopping_early_leaves_time_to_learn_what_no_line_can():
    def quadrants(seed):
        values = np.random.default_rng(seed).normal(size=(600, 2))
        return Dataset(["x", "y"], {}, ["a", "b"], values, (values.prod(axis=1) > 0).astype(int))

    assert auc_on_new_cases(quadrants, hidden=[8] * 4) > 0.95


@pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])
@pytest.mark.parametrize("family", ["mlp", "ordinal"])
def test_each_activation_is_exported(sars_cases, family, activation):
    data = sars_cases.complete().take(np.arange(0, 1100, 5))
    recipe = Recipe(hidden=[4, 3], activation=activation, seeds=2, size_model="mlp")
    model = fit_model(data, family, recipe)
    assert model.sizes.regression.activation == activation
    assert export(model, data.values)[1] < 1e-4


@pytest.mark.parametrize(
    ("informative", "options", "cause"),
    [
        (True, {"hidden": [8] * 4, "activation": "logistic", "seeds": 1}, "--activation tanh"),
        (False, {"family": "forest", "trees": 10}, "overfitted"),
        (False, {"family": "lda"}, "predictors probably say little"),
    ],
)
def test_a_fit_without_skill_says_so_first_and_why(tmp_path, informative, options, cause):
    frame = as_frame(gaussian_cases([200, 200]))
    if not informative:
        frame = frame.with_columns(pl.col("kind").shuffle(0))
    first = fit(frame, tmp_path / "model", target="kind", **options)["notes"][0]
    assert "no skill" in first
    assert cause in first


def test_the_terminal_has_that_first_too_but_not_for_a_model_with_skill(table):
    flags = ["--target", "kind", "--classes", "a,b,c", "--family", "logistic", "--overwrite"]
    assert run("fit", table, *flags, "--decay", 1e9, "--output", "m").stdout.split()[:2] == [
        "No",
        "skill",
    ]
    assert "no skill" not in run("fit", table, *flags, "--output", "m").stdout
