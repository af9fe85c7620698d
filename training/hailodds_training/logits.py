"""A softmax with very few parameters: a weight for each term, and a shift for each class.

A term has a value for each case and class. With log posteriors as the only term, its weight is the
calibration slope. With an index times each class's rank, this is an ordinal regression.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from hailodds.arrays import Floats, Integers

SMALLEST_PROBABILITY = 1e-6  # a tree's vote can be 0, whose logarithm would outweigh all else
_SHIFT_PENALTY = 1e-6  # keeps the shifts centred, and finite for a class that never occurs


class Logits(NamedTuple):
    weights: Floats
    shifts: Floats

    def probabilities(self, terms: Floats, offsets: Floats | float = 0) -> Floats:
        """`terms` has the shape (cases, classes, terms)."""
        shares: Floats = softmax(terms @ self.weights + self.shifts + offsets, axis=1)
        return shares


def log_term(probabilities: Floats) -> Floats:
    logs: Floats = np.log(probabilities.clip(SMALLEST_PROBABILITY))
    return logs[:, :, np.newaxis]


def fit_logits(
    terms: Floats, labels: Integers, *, penalty: float, offsets: Floats | float = 0
) -> Logits:
    """By maximum likelihood, less half of `penalty` times the squares of the weights."""
    cases, classes, count = terms.shape
    observed = np.eye(classes)[labels]
    penalties = np.repeat([penalty, _SHIFT_PENALTY], [count, classes])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs = log_softmax(terms @ parameters[:count] + parameters[count:] + offsets, axis=1)
        errors = np.exp(logs) - observed
        gradient = np.append(np.tensordot(errors, terms, 2), errors.sum(axis=0))
        total = 0.5 * penalties @ parameters**2 - (observed * logs).sum()
        return total / cases, (gradient + penalties * parameters) / cases

    best = minimize(loss, np.zeros(count + classes), jac=True, method="BFGS", tol=1e-8).x
    return Logits(best[:count], best[count:])


def standard_errors(fit: Logits, terms: Floats, labels: Integers, groups: Integers) -> Floats:
    """Of the weights, by the sandwich estimator, in which a group's cases may err together."""
    cases, classes, count = terms.shape
    shifts = np.broadcast_to(np.eye(classes)[:, 1:], (cases, classes, classes - 1))
    design = np.concatenate([terms, shifts], axis=2)
    probabilities = fit.probabilities(terms)
    design = design - np.einsum("nk,nkj->nj", probabilities, design)[:, np.newaxis]
    information = np.einsum("nk,nki,nkj->ij", probabilities, design, design)
    codes = np.unique(groups, return_inverse=True)[1]
    gradients = np.zeros((codes.max() + 1, design.shape[2]))
    np.add.at(gradients, codes, design[np.arange(cases), labels])
    influence = gradients @ np.linalg.pinv(information)
    correction = len(gradients) / (len(gradients) - 1)
    errors: Floats = np.sqrt(correction * (influence**2).sum(axis=0))[:count]
    return errors
