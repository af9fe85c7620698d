"""The small softmax behind every recalibration, against scikit-learn and resampling."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from hailodds_training.logits import fit_logits, log_term, standard_errors

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=400)
EVENTS = (GENERATOR.random(400) < expit(0.5 * X - 1)).astype(int)
TERMS = log_term(np.column_stack([expit(-X), expit(X)]))


def test_the_weight_of_log_posteriors_is_the_logistic_slope():
    peer = LogisticRegression(C=np.inf, tol=1e-10).fit(X[:, np.newaxis], EVENTS)
    fit = fit_logits(TERMS, EVENTS, penalty=0)
    assert fit.weights == pytest.approx(peer.coef_[0], abs=1e-4)
    assert fit.probabilities(TERMS) == pytest.approx(peer.predict_proba(X[:, np.newaxis]), abs=1e-4)


def test_a_term_for_each_class_is_a_multinomial_regression():
    labels = np.digitize(X + np.random.default_rng(1).normal(size=400), [-0.5, 0.5])
    peer = LogisticRegression(C=0.1, tol=1e-10).fit(X[:, np.newaxis], labels)
    fit = fit_logits(X[:, np.newaxis, np.newaxis] * np.eye(3), labels, penalty=10)
    assert fit.weights == pytest.approx(peer.coef_[:, 0], abs=1e-4)


def test_the_standard_error_is_the_bootstraps_and_copies_in_a_group_add_nothing():
    fit, rows = fit_logits(TERMS, EVENTS, penalty=0), np.arange(400)
    error = standard_errors(fit, TERMS, EVENTS, rows)
    draws = np.random.default_rng(2).integers(0, 400, (150, 400))
    slopes = [fit_logits(TERMS[draw], EVENTS[draw], penalty=0).weights for draw in draws]
    assert error == pytest.approx(np.std(slopes), rel=0.15)
    thrice = np.tile(rows, 3)
    assert standard_errors(fit, TERMS[thrice], EVENTS[thrice], thrice) == pytest.approx(error)
