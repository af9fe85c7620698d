"""The numbers behind the figures in the report of `fit`."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.inspection import permutation_importance

from hailodds_training.crossval import cross_validate, importances, predictor_groups
from hailodds_training.dataset import Dataset
from hailodds_training.model import fit_model
from hailodds_training.options import Recipe
from hailodds_training.render import fit as fit_view
from hailodds_training.render.fit import likelihoods
from tests.training.helpers import MEANS, as_frame, fit, gaussian_cases, true_posteriors


def test_likelihoods_and_posteriors_are_those_of_the_true_gaussians():
    found = likelihoods(gaussian_cases([20_000, 30_000, 50_000]), "x")
    truth = norm.pdf(found.points, MEANS[:, :1], 1)
    assert found.densities == pytest.approx(truth, abs=0.025)
    for priors in ([0.2, 0.3, 0.5], [0.7, 0.2, 0.1]):
        joint = truth * np.array(priors)[:, np.newaxis]
        assert found.posteriors(np.array(priors)) == pytest.approx(joint / joint.sum(0), abs=0.04)


def test_categories_are_counted_and_a_rare_one_gets_no_posterior():
    values, labels = np.repeat([[0.0], [1], [2]], [10, 20, 1], 0), np.arange(31) % 5 == 0
    data = Dataset(["x"], {}, ["a", "b"], values, 1 * labels, categories={"x": ["u", "v", "w"]})
    found = likelihoods(data, "x")
    assert found.densities[1] == pytest.approx([2 / 7, 4 / 7, 1 / 7])
    assert found.posteriors(data.frequencies)[1] == pytest.approx([0.2, 0.2, np.nan], nan_ok=True)


def test_importance_agrees_with_scikit_learn_and_groups_twins():
    base, generator = gaussian_cases([400, 400]), np.random.default_rng(1)
    x, noise = base.values[:, 0], generator.normal(size=(2, 800))
    values = np.column_stack([x + 0.3 * noise[0], x - 0.3 * noise[0], noise[1]])
    data = Dataset(["x", "twin", "noise"], {}, base.classes, values, base.labels)
    data = replace(data, groups=np.arange(800) % 2)
    found = importances(data, cross_validate(data, "lda", Recipe()), ordered=True, seed=0)
    peers = []
    for held in (data.groups == 0, data.groups == 1):
        peer = LinearDiscriminantAnalysis().fit(values[~held], data.labels[~held])
        scored = (values[held], data.labels[held])
        peers.append(
            permutation_importance(peer, *scored, scoring="neg_brier_score", random_state=0)
        )
    expected = np.mean([each.importances_mean for each in peers], axis=0)
    ours = [found.alone[name].increase.value for name in data.predictors]
    assert ours == pytest.approx(expected, abs=0.008)
    assert list(found.alone)[-1] == "noise"
    assert found.groups["x + twin"].increase.value > sum(ours)
    assert predictor_groups(data, {"x": "g", "noise": "g"}) == {"g": ["x", "noise"]}


def test_the_boundaries_drawn_are_where_the_true_posteriors_tie():
    data, after = gaussian_cases([20_000, 20_000]), np.array([0.9, 0.1])
    figure = fit_view.boundaries(fit_model(data, "lda", Recipe()), data, ["x", "y"], after).figure
    for axes, priors in zip(figure.axes, ([0.5, 0.5], after), strict=True):
        line = next(each for each in axes.collections if not getattr(each, "filled", True))
        points = line.get_paths()[0].vertices
        assert true_posteriors(points, priors) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        (
            {"target": "kind", "family": "lda", "priors": {"a": 0.9, "b": 0.1}},
            ["Attributes", "Refinement", "Discrimination", "Decision boundaries", "Likelihoods"],
        ),
        ({"target": "size", "regression": True}, ["against observed", "Regression surface"]),
    ],
)
def test_the_page_has_the_figures_of_its_task(options, titles, tmp_path):
    frame = as_frame(gaussian_cases([30, 30])).with_columns(size=50 + pl.col("x"))
    page = tmp_path / "fit.html"
    reply = fit(frame, tmp_path / "out", predictors=["x", "y"], html=page, **options)
    assert list(reply["importance"]["alone"]) == ["x", "y"]
    assert [title for title in titles if title not in page.read_text()] == []
