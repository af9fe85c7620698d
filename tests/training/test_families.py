"""Each family's mathematics, and that its graph gives what its model gives."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from scipy.optimize import approx_fprime
from sklearn.neural_network import MLPClassifier

from hailodds import InputError
from hailodds.models.graph import Graph
from hailodds_training.families.networks import loss_and_gradient
from hailodds_training.fitting import discriminants
from hailodds_training.model import export, fit_model
from hailodds_training.options import FAMILIES, Recipe
from tests.training.helpers import bayes, gaussian_cases

QUICK = Recipe(seeds=2, trees=20)


@pytest.fixture(scope="module")
def two_class_cases():
    """Whole numbers, so that cases repeat, tie as neighbours and land on splits."""
    data = gaussian_cases([120, 60])
    return replace(data, values=data.values.round())


def graph_posteriors(model, values):
    return Graph(export(model, values)[0], sizes=False).run(values)[0]


@pytest.mark.parametrize("cases", ["sars_cases", "wine_cases", "two_class_cases"])
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "cnn"])  # see test_cnn
def test_graph_matches_model_on_unseen_cases(family, cases, request):
    data = request.getfixturevalue(cases)
    unseen = np.arange(len(data)) % 4 == 0
    model = fit_model(data.take(~unseen), family, QUICK)
    graph = Graph(export(model, data.values[~unseen])[0], sizes=False)
    posteriors = graph.run(data.values[unseen])[0]
    assert posteriors == pytest.approx(model.outputs(data.values[unseen])[0], abs=1e-4)
    assert (posteriors.argmax(axis=1) == data.labels[unseen]).mean() > data.frequencies.max()
    assert model.converged


@pytest.mark.parametrize("counts", [[70, 30], [50, 30, 20]])
@pytest.mark.parametrize("family", ["lda", "qda"])
def test_discriminants_are_bayes_rule_with_gaussian_densities(family, counts):
    data = gaussian_cases(counts)
    members = [data.values[data.labels == label] for label in range(len(counts))]
    covariances = [np.cov(rows.T, bias=True) for rows in members]  # maximum likelihood
    if family == "lda":
        covariances = [np.average(covariances, axis=0, weights=counts)] * len(counts)
    points = gaussian_cases([20, 20, 20], seed=1).values
    expected = bayes(points, [rows.mean(axis=0) for rows in members], covariances, data.frequencies)
    model = fit_model(data, family, Recipe())
    assert graph_posteriors(model, points) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("counts", [[70, 30], [50, 30, 20]])
@pytest.mark.parametrize("family", ["lda", "qda"])
def test_printed_discriminant_is_twice_the_log_odds(family, counts):
    data = gaussian_cases(counts)
    model = fit_model(data, family, Recipe(shrinkage=0.1))
    priors = np.arange(1, len(counts) + 1) / sum(range(len(counts) + 1))
    posteriors, x = model.forecast(data, priors), data.values
    functions = discriminants(model, dict(zip(data.classes, priors, strict=True)))
    for label, each in enumerate(functions, start=1):
        d2 = ((x @ each.quadratic) * x).sum(axis=1) + x @ each.linear + each.constant + each.prior
        assert d2 == pytest.approx(2 * np.log(posteriors[:, label] / posteriors[:, 0]))
        assert each.prior == pytest.approx(2 * np.log(label + 1))
        assert np.any(each.quadratic) == (family == "qda")


@pytest.mark.parametrize("counts", [[40, 30], [40, 30, 20]])
@pytest.mark.parametrize("hidden", [[4], [6, 3]])
def test_fused_networks_are_the_mean_of_scikit_learns(hidden, counts):
    data = gaussian_cases(counts)
    model = fit_model(data, "mlp", Recipe(hidden=hidden, activation="logistic", seeds=3, decay=0.3))
    z_scores = model.features.of(data.values)
    settings = {"activation": "logistic", "solver": "lbfgs", "alpha": 0.3, "max_iter": 2000}
    expected = [
        MLPClassifier(hidden, random_state=seed, **settings)
        .fit(z_scores, data.labels)
        .predict_proba(z_scores)
        for seed in np.random.SeedSequence(0).generate_state(3).tolist()
    ]
    assert graph_posteriors(model, data.values) == pytest.approx(np.mean(expected, 0), abs=1e-5)


def test_networks_with_huge_weights_export_without_overflow():
    data = gaussian_cases([30, 30, 30])
    model = fit_model(data, "mlp", Recipe(hidden=[8], seeds=2, decay=1e-9, iterations=400))
    assert abs(model.classifier.members[0][-1].weights).max() > 89  # exp(89) overflows float32
    assert export(model, data.values)[1] < 1e-8


def test_graph_does_not_grow_with_the_number_of_networks():
    data = gaussian_cases([20, 20, 20])
    graphs = [export(fit_model(data, "mlp", Recipe(seeds=n)), data.values)[0] for n in (1, 5)]
    assert len({len(onnx.load_from_string(graph).graph.node) for graph in graphs}) == 1


@pytest.mark.parametrize("classes", [2, 4])
def test_softmax_gradient_matches_finite_differences(classes):
    generator = np.random.default_rng(0)
    inputs = np.column_stack([generator.normal(size=(30, 3)), np.ones(30)])
    targets = np.eye(classes)[generator.integers(classes, size=30)]
    parameters = generator.normal(size=(4, classes))

    def loss(flat):
        return loss_and_gradient(flat.reshape(4, classes), inputs, targets, 0.3)[0]

    gradient = loss_and_gradient(parameters, inputs, targets, 0.3)[1]
    assert gradient.ravel() == pytest.approx(approx_fprime(parameters.ravel(), loss), abs=1e-6)


@pytest.mark.parametrize("batch_size", [0, 16])
def test_gradient_descent_reaches_scikit_learns_optimum(batch_size, wine_cases):
    ours = fit_model(wine_cases, "softmax-sgd", Recipe(batch_size=batch_size))
    theirs = fit_model(wine_cases, "logistic", Recipe())
    expected = theirs.outputs(wine_cases.values)[0]
    assert ours.outputs(wine_cases.values)[0] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("family", ["mlp", "logistic", "softmax-sgd"])
def test_a_fit_that_stops_short_says_so(family, wine_cases):
    model = fit_model(wine_cases, family, Recipe(iterations=2))
    assert not model.converged
    assert "raise --iterations" in model.notes[-1]


@pytest.mark.parametrize(("family", "which"), [("lda", "pooled"), ("qda", "of class a")])
def test_singular_covariance_names_the_cause_and_a_remedy_that_works(family, which):
    data = gaussian_cases([30, 30])
    values = np.column_stack([data.values, 2 * data.values[:, 0]])
    data = replace(data, predictors=["x", "y", "twice_x"], values=values)
    with pytest.raises(InputError, match=f"{which}.*singular, because x, twice_x depend"):
        fit_model(data, family, Recipe())
    for remedy in (Recipe(drop_collinear=True), Recipe(shrinkage=0.01)):
        posteriors = fit_model(data, family, remedy).forecast(data, data.frequencies)
        assert posteriors[data.labels == 0, 0].mean() > 0.6


@pytest.mark.parametrize(
    ("family", "counts", "message"),
    [
        ("mlp", [30, 2], "class b has 2 cases to fit on and needs 3; add cases"),
        ("svm", [30, 4], "class b has 4 cases to fit on and needs 5"),
        ("knn", [10, 10], "--neighbours: must be below the 20 cases"),
    ],
)
def test_too_few_cases(family, counts, message):
    with pytest.raises(InputError, match=message):
        fit_model(gaussian_cases(counts), family, Recipe())


def test_qda_needs_more_cases_than_predictors(wine_cases):
    with pytest.raises(InputError, match="needs 14; use fewer --predictors"):
        fit_model(wine_cases.take(np.arange(140)), "qda", Recipe())
