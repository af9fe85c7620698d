"""Ordered classes coded as one number: a network with a single output, cut at thresholds."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError
from hailodds_training.families.base import Examples, Linear
from hailodds_training.families.networks import RegressionNetworks, fit_regression_mlp
from hailodds_training.graph_builder import GraphBuilder
from hailodds_training.options import Recipe

# Classes that the output separates perfectly would otherwise get an infinite slope.
_STEEPEST = 50


@dataclass(frozen=True)
class Thresholded:
    """P(class > k) is the logistic function of column k of `cuts`, a line in the output."""

    network: RegressionNetworks
    cuts: Linear

    def posteriors(self, features: Floats) -> Floats:
        return _class_shares(self.cuts, self.network.of(features))

    def compile(self, graph: GraphBuilder, features: str) -> str:
        above = graph.add(
            "Sigmoid", self.cuts.compile(graph, self.network.compile(graph, features))
        )
        return graph.add("Abs", _differences(len(self.cuts.biases) + 1).compile(graph, above))


def fit_ordinal(examples: Examples, recipe: Recipe) -> Thresholded:
    """Regress the class's rank by least squares, then place the thresholds."""
    if not recipe.ordered:
        raise InputError("the family ordinal needs classes that have an order", "--no-ordered")
    network = fit_regression_mlp(examples, examples.labels.astype(np.float64), recipe)
    return Thresholded(network, fit_cuts(network.of(examples.features), examples.labels))


def fit_cuts(outputs: Floats, labels: Integers) -> Linear:
    """McCullagh's (1980) proportional odds on a column of outputs, by maximum likelihood."""
    thresholds = labels.max()

    def cuts(parameters: Floats) -> Linear:
        slope, steps = parameters[0], parameters[1:]
        return Linear(np.full((1, thresholds), slope), -np.cumsum(steps))

    def loss(parameters: Floats) -> float:
        shares = _class_shares(cuts(parameters), outputs)[np.arange(len(labels)), labels]
        return float(-np.log(shares + 1e-300).mean())

    # Each threshold after the first is a positive step from the one before.
    bounds = [(0, _STEEPEST), (None, None), *[(1e-6, None)] * (thresholds - 1)]
    start = np.array([1, 0.5, *[1] * (thresholds - 1)])
    return cuts(minimize(loss, start, method="L-BFGS-B", bounds=bounds, tol=1e-10).x)


def _differences(classes: int) -> Linear:
    """From each P(class > k) to each P(class = k)."""
    return Linear(np.diff(np.eye(classes), axis=0), np.eye(classes)[0])


def _class_shares(cuts: Linear, outputs: Floats) -> Floats:
    return _differences(len(cuts.biases) + 1).of(expit(cuts.of(outputs)))
