"""Transforms, cleaning and folds."""

from dataclasses import replace

import numpy as np
import pytest

from hailodds import InputError
from hailodds.models.graph import Graph
from hailodds_training.crossval import assign_folds, cross_validate, out_of_sample
from hailodds_training.dataset import Dataset, collinear_pairs, outlying, redundant_predictors
from hailodds_training.model import export, fit_model
from hailodds_training.options import Recipe
from tests.training.helpers import gaussian_cases


def test_callers_send_raw_values_to_a_transformed_model(sars_cases):
    data = sars_cases.with_predictors(["mucape", "shear_0_6km", "shear_0_3km", "t500"])
    transform = {"mucape": "sqrt", "shear_0_6km": "log", "shear_0_3km": "log1p"}
    model = fit_model(data, "lda", Recipe(transform=transform, products=["mucape * t500"]))
    cape, deep, low, t500 = data.values.T
    by_hand = np.column_stack([cape**0.5, np.log(deep), np.log1p(low), t500, cape**0.5 * t500])
    plain = fit_model(replace(data, predictors=list("abcde"), values=by_hand), "lda", Recipe())
    graph = Graph(export(model, data.values)[0], sizes=True)
    assert np.array(graph.run(data.values)) == pytest.approx(np.array(plain.outputs(by_hand)))
    assert np.isfinite(graph.run(np.array([[-1.0, 0, -5, -10]]))).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": {"x": "sqrt"}}, "x goes down to -.*too low for sqrt"),
        ({"transform": {"xx": "log"}}, "'xx' is not a predictor; did you mean 'x'"),
        ({"products": ["x*z"]}, "'z' is not a predictor"),
        ({"products": ["x"]}, "two or more"),
    ],
)
def test_impossible_features(options, message):
    with pytest.raises(InputError, match=message):
        fit_model(gaussian_cases([20, 20]), "lda", Recipe(**options))


def test_a_pair_is_collinear_only_if_it_is_so_in_every_class():
    base, other = np.random.default_rng(0).normal(size=(2, 200))
    labels = np.arange(200) % 2
    columns = {
        "base": base,
        "copy": 3 - 2 * base,
        "in_one_class": np.where(labels, base, other),
        "opposed": np.where(labels, other, -other),
        "other": other,
        "shifted": np.roll(base, 7) + 50 * labels,  # this and the next correlate only when pooled
        "shifted_too": np.roll(other, 13) + 50 * labels,
    }
    data = Dataset(list(columns), {}, ["a", "b"], np.column_stack(list(columns.values())), labels)
    assert collinear_pairs(data, 0.8) == [("base", "copy")]
    assert redundant_predictors(data, 0.8) == {"copy": "base"}
    model = fit_model(data, "logistic", Recipe(drop_collinear=True))
    assert "copy" not in model.features.predictors
    assert model.notes == ["removed copy, which is collinear with base"]


def test_outliers_are_judged_within_their_class():
    # By hand: the quartiles of class a are 2 and 6, so its fences are −10 and 18.
    values = np.array([0, 1, 2, 3, 4, 5, 6, 18, 19, 18, 19, 20, 21], dtype=float)[:, np.newaxis]
    data = Dataset(["x"], {}, ["a", "b"], values, np.array([0] * 9 + [1] * 4))
    assert np.flatnonzero(outlying(data)).tolist() == [8]
    model = fit_model(data, "lda", Recipe(drop_outliers=True))
    assert model.notes == ["removed 1 outlying case"]
    assert model.fitted_frequencies == pytest.approx([8 / 12, 4 / 12])


def test_a_groups_fold_is_its_rank_modulo_ten():
    data = replace(gaussian_cases([12, 12]), groups=5 * (np.arange(24)[::-1] // 2))
    assert assign_folds(data, seed=0).tolist() == [rank // 2 % 10 for rank in range(24)][::-1]


def test_folds_without_groups_share_out_each_class():
    data = gaussian_cases([70, 20])
    folds = assign_folds(data, seed=0)
    assert {tuple(data.take(folds == fold).counts) for fold in range(10)} == {(7, 2)}


def test_nothing_about_a_held_out_case_reaches_the_model_that_forecasts_it(sars_cases):
    recipe = Recipe(drop_outliers=True, drop_collinear=True, balance=True, collinearity=0.65)
    held = assign_folds(sars_cases, seed=0) == 3
    spoiled = replace(
        sars_cases,
        values=np.where(held[:, np.newaxis], 40 * sars_cases.values, sars_cases.values),
        labels=np.where(held, 0, sars_cases.labels),
        sizes_mm=np.where(held, 20, sars_cases.sizes_mm),
    )
    honest, other = (
        out_of_sample(sars_cases, cross_validate(data, "lda", recipe))
        for data in (sars_cases, spoiled)
    )
    assert (honest[held] == other[held]).all()
    assert (honest[~held] != other[~held]).any()
