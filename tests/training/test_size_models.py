"""The size network, and a regression alone, on made-up sizes whose true means are known."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hailodds
from hailodds_training.dataset import Dataset
from hailodds_training.model import export, fit_model
from hailodds_training.options import Recipe
from tests.training.helpers import as_frame, fit, run, unexplained_mm

NETWORK = {"size_model": "mlp", "size_hidden": [3], "size_decay": 0.01, "seeds": 1}


def true_means_mm(x):
    """A column per class. Neither is a line, and they bend opposite ways."""
    return np.column_stack([25 + 3 * np.tanh(2 * x), 70 - 5 * np.tanh(2 * x)])


@pytest.fixture(scope="module")
def cases():
    generator = np.random.default_rng(0)
    x, labels = generator.uniform(-2, 2, 600), generator.integers(2, size=600)
    sizes_mm = true_means_mm(x)[np.arange(600), labels] + generator.normal(0, 2, 600)
    return Dataset(["x"], {}, ["small", "large"], x[:, np.newaxis], labels, sizes_mm)


@pytest.fixture(scope="module")
def hump():
    generator = np.random.default_rng(0)
    x = generator.uniform(-2, 2, 300)
    data = Dataset(["x"], {}, [], x[:, np.newaxis], np.empty((300, 0), dtype=int))
    return as_frame(data, size=60 - 8 * x**2 + generator.normal(0, 2, 300))


@pytest.mark.parametrize("hidden", [[4], [3, 2]])
def test_the_network_finds_each_classs_mean_and_follows_the_priors(hidden, cases):
    recipe = Recipe(**NETWORK | {"size_hidden": hidden, "iterations": 300})
    model, ridge = fit_model(cases, "lda", recipe), fit_model(cases, "lda", Recipe())
    truth = true_means_mm(cases.values[:, 0])
    posteriors, means_mm = model.outputs(cases.values)
    assert (
        abs(means_mm - truth).mean()
        < 0.4
        < 0.8
        < abs(ridge.outputs(cases.values)[1] - truth).mean()
    )
    assert export(model, cases.values)[1] < 1e-6

    # E[size] = Σ P(class) · E[size | class], wherever the means are within the mixture's reach.
    middle = abs(cases.values[:, 0]) < 0.2
    for priors in ([0.9, 0.1], [0.2, 0.8]):
        weights = posteriors * priors / cases.frequencies
        expected_mm = (weights * means_mm).sum(axis=1) / weights.sum(axis=1)
        assert model.forecast(cases, np.array(priors))[middle, 2] == pytest.approx(
            expected_mm[middle]
        )


def test_a_network_alone_is_served_with_the_spread_of_its_errors(hump, tmp_path):
    manifest = fit(hump, tmp_path / "out", target="size", iterations=300, **NETWORK)["manifest"]
    assert (manifest["task"], manifest["classes"]) == ("regression", [])
    forecast = hailodds.predict([{"x": 1.0}], model=tmp_path / "out")["forecasts"][0]
    # The truth is normal about 52 with a deviation of 2: deciles ± 2.56, and P(≥ 50.8) is 0.73.
    sizes = [forecast[name] for name in ("size_low_mm", "expected_size_mm", "size_high_mm")]
    assert sizes == pytest.approx([49.44, 52, 54.56], abs=0.8)
    assert forecast["p_significant"] == pytest.approx(0.73, abs=0.1)
    assert unexplained_mm(tmp_path / "out", [{"x": 1.0}]) < 0.01


def test_a_regressions_errors_are_those_of_scikit_learn_out_of_sample(hump, tmp_path):
    manifest = fit(hump, tmp_path / "out", target="size", regression=True)["manifest"]
    peer, sizes = make_pipeline(StandardScaler(), Ridge()), hump["size"].to_numpy()
    folds = PredefinedSplit(hump["half"])
    errors = sizes - cross_val_predict(peer, hump.select("x").to_numpy(), sizes, cv=folds)
    assert manifest["scores"]["size_rmse_mm"]["value"] == pytest.approx(
        (errors**2).mean() ** 0.5, 1e-4
    )
    assert manifest["residual_quantiles_mm"][0] == pytest.approx(errors.min(), abs=1e-4)


def test_compare_pairs_the_size_models(cases, tmp_path):
    as_frame(cases, size=cases.sizes_mm).write_csv(tmp_path / "cases.csv")
    flags = "--target=size --edges=50 --group=half --families=lda --resamples=20 --json"
    network = "--size-models=ridge,mlp --size-hidden=1 --seeds=1 --iterations=30"
    reply = json.loads(run("compare", tmp_path / "cases.csv", *f"{flags} {network}".split()).stdout)
    errors = {name: e["scores"]["size_rmse_mm"]["value"] for name, e in reply["methods"].items()}
    assert {"lda, ridge sizes", "lda, mlp sizes", "ridge size alone", "mlp size alone"} < {*errors}
    paired = reply["methods"]["lda, mlp sizes"]["differences"]["size_rmse_mm"]["value"]
    assert paired == pytest.approx(errors["lda, mlp sizes"] - errors[reply["best"]])
    assert errors["lda, mlp sizes"] != errors["lda, ridge sizes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regression": True, "edges": [40]}, "--edges: does not apply to a regression alone"),
        ({"regression": True, "family": "svm"}, "--family: does not apply to a regression alone"),
        ({"size_model": "mlp", "hidden": 8}, "--hidden: is for classifiers; see --size-hidden"),
        ({"edges": [40], "size_hidden": 8}, "--size-hidden: applies only to --size-model mlp"),
    ],
)
def test_a_flag_that_would_change_nothing_is_refused(options, message, hump, tmp_path):
    with pytest.raises(hailodds.InputError, match=message):
        fit(hump, tmp_path / "out", target="size", **options)
