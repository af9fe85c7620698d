"""The families that are layers of weights: networks and softmax regressions."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError
from hailodds_training.export import GraphBuilder
from hailodds_training.families import Examples, Linear, Softmax
from hailodds_training.options import Activation, Recipe

# While no unit's weights add up to this, single precision is accurate and exp cannot overflow.
_MILD_WEIGHTS = 50
Layers = list[Linear]
# Classes that the output separates perfectly would otherwise get an infinite slope.
_STEEPEST = 50
_GRADIENT_TOLERANCE = 1e-3
_EARLY_STOP = 0.005  # a gradient this flat ends the fit of tanh or relu units
_ACTIVATIONS: dict[Activation, tuple[Callable[[Floats], Floats], str]] = {
    "logistic": (expit, "Sigmoid"),
    "tanh": (np.tanh, "Tanh"),
    "relu": (lambda sums: np.maximum(sums, 0), "Relu"),
}


@dataclass(frozen=True)
class Ensemble:
    """Networks of one shape, whose outputs are averaged."""

    members: list[Layers]
    activation: Activation = "logistic"

    def _outputs(self, features: Floats) -> Floats:
        """By member, case and output unit."""
        outputs = []
        for *hidden, last in self.members:
            units = features
            for layer in hidden:
                units = _ACTIVATIONS[self.activation][0](layer.of(units))
            outputs.append(last.of(units))
        return np.array(outputs)

    def _compile_layers(
        self, graph: GraphBuilder, units: str, dtype: type[np.floating[Any]] = np.float64
    ) -> str:
        """From a row per case to a row per output unit, which is the faster way round."""
        for depth, (weights, biases) in enumerate(_side_by_side(self.members)):
            units = graph.add(
                "Gemm",
                weights.T.astype(dtype),
                graph.add(_ACTIVATIONS[self.activation][1], units) if depth else units,
                biases[:, np.newaxis].astype(dtype),
                transB=int(depth == 0),
            )
        return units

    def _compile_mean(
        self, graph: GraphBuilder, units: str, dtype: type[np.floating[Any]] = np.float64
    ) -> str:
        """Average the members, and return to a row per case."""
        count, outputs = len(self.members), len(self.members[0][-1].biases)
        mean = np.tile(np.eye(outputs) / count, (count, 1)).astype(dtype)
        return graph.add("Gemm", units, mean, transA=1)


class Networks(Ensemble):
    """A softmax output, for classes that exclude each other."""

    def posteriors(self, features: Floats) -> Floats:
        mean: Floats = softmax(self._outputs(features), axis=2).mean(axis=0)
        return mean

    def compile(self, graph: GraphBuilder, features: str) -> str:
        layers = _side_by_side(self.members)
        members, classes = len(self.members), len(self.members[0][-1].biases)
        # Only a hidden layer of logistic units both bounds the outputs and damps rounding errors.
        mild = (
            len(layers) > 1
            and self.activation == "logistic"
            and all((abs(w).sum(axis=0) + abs(b)).max() < _MILD_WEIGHTS for w, b in layers)
        )
        dtype = np.float32 if mild else np.float64
        units = self._compile_layers(graph, graph.cast(features, dtype), dtype)
        if mild:  # several times as fast as Softmax, which would transpose twice
            odds = graph.add("Exp", units)
            totals = np.kron(np.eye(members), np.ones((classes, classes))).astype(dtype)
            shares = graph.add("Div", odds, graph.add("MatMul", totals, odds))
        else:
            logits = graph.add("Reshape", units, np.array([members, classes, -1]))
            shares = graph.add("Flatten", graph.add("Softmax", logits, axis=1), axis=2)
        return graph.cast(self._compile_mean(graph, shares, dtype), np.float64)


class LabelNetworks(Ensemble):
    """A logistic output for each label, on hidden units that the labels share."""

    def posteriors(self, features: Floats) -> Floats:
        mean: Floats = expit(self._outputs(features)).mean(axis=0)
        return mean

    def compile(self, graph: GraphBuilder, features: str) -> str:
        units = self._compile_layers(graph, features)
        return self._compile_mean(graph, graph.add("Sigmoid", units))


class RegressionNetworks(Ensemble):
    """Linear outputs."""

    def of(self, features: Floats) -> Floats:
        mean: Floats = self._outputs(features).mean(axis=0)
        return mean

    def compile(self, graph: GraphBuilder, features: str) -> str:
        return self._compile_mean(graph, self._compile_layers(graph, features))


def _side_by_side(members: list[Layers]) -> Layers:
    """All members as one wide network. They share their inputs, and nothing after that."""
    layers = []
    for depth, parts in enumerate(zip(*members, strict=True)):
        weights, biases = zip(*parts, strict=True)
        joined = block_diag(*weights) if depth else np.hstack(weights)
        layers.append(Linear(joined, np.concatenate(biases)))
    return layers


def fit_mlp(examples: Examples, recipe: Recipe) -> Networks:
    members, activation = _fit_members(MLPClassifier, examples, examples.labels, recipe)
    return Networks([[*hidden, last.per_class()] for *hidden, last in members], activation)


def fit_label_mlp(examples: Examples, recipe: Recipe) -> LabelNetworks:
    return LabelNetworks(*_fit_members(MLPClassifier, examples, examples.labels, recipe))


def fit_regression_mlp(examples: Examples, targets: Floats, recipe: Recipe) -> RegressionNetworks:
    """Least squares on the z-score of `targets`, so that `decay` does not depend on their unit."""
    mean, spread = targets.mean(), targets.std() or 1.0
    members, activation = _fit_members(MLPRegressor, examples, (targets - mean) / spread, recipe)
    unscaled = [
        [*hidden, Linear(last.weights * spread, last.biases * spread + mean)]
        for *hidden, last in members
    ]
    return RegressionNetworks(unscaled, activation)


def fit_logistic(examples: Examples, recipe: Recipe) -> Softmax:
    regression = LogisticRegression(C=1 / recipe.decay, max_iter=recipe.iterations)
    _fit_noting_failure(regression, examples, examples.labels)
    return Softmax(Linear(regression.coef_.T, regression.intercept_).per_class())


def _fit_members(
    kind: Any, examples: Examples, targets: NDArray[Any], recipe: Recipe
) -> tuple[list[Layers], Activation]:
    hidden = [units for units in recipe.hidden if units]
    # Each logistic layer shrinks the signal to a quarter, so a deep stack of them learns nothing.
    activation = recipe.activation or ("tanh" if len(hidden) > 1 else "logistic")
    restraint = {"alpha": recipe.decay}
    if hidden and activation != "logistic":
        # These units are steeper: run to the end, they would learn each day's weather by heart.
        restraint = {"alpha": recipe.decay * len(hidden), "tol": _EARLY_STOP}
        if kind is MLPClassifier:  # a rare class has a faint gradient
            shares = (
                targets.mean(axis=0) if targets.ndim > 1 else np.bincount(targets) / len(targets)
            )
            restraint["tol"] *= 2 * np.minimum(shares, 1 - shares).min()
    members = []
    for seed in np.random.SeedSequence(recipe.seed).generate_state(recipe.seeds).tolist():
        network = kind(
            hidden_layer_sizes=hidden,
            activation=activation,
            solver="lbfgs",
            max_iter=recipe.iterations,
            max_fun=10 * recipe.iterations,
            random_state=seed,
            **restraint,
        )
        _fit_noting_failure(network, examples, targets)
        members.append(list(map(Linear, network.coefs_, network.intercepts_)))
    return members, activation


def _fit_noting_failure(estimator: Any, examples: Examples, targets: NDArray[Any]) -> None:
    with warnings.catch_warnings(record=True, action="always") as raised:
        estimator.fit(examples.features, targets)
    if any(each.category is ConvergenceWarning for each in raised):
        examples.note_unconverged()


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
        raise InputError(
            "the family ordinal needs classes that have an order: list them in that order under "
            "--classes, without --no-ordered"
        )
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


def loss_and_gradient(
    parameters: Floats, inputs: Floats, targets: Floats, penalty: float
) -> tuple[float, Floats]:
    """Mean cross-entropy plus penalty × ½‖weights‖², and its gradient.

    The last column of `inputs` is all ones, so the last row of `parameters` is the biases, which
    are not penalised. `targets` is 1-of-c.
    """
    weights = parameters[:-1]
    log_posteriors = log_softmax(inputs @ parameters, axis=1)
    loss = -np.vdot(targets, log_posteriors) / len(inputs) + penalty / 2 * np.vdot(weights, weights)
    gradient = inputs.T @ (np.exp(log_posteriors) - targets) / len(inputs)
    gradient[:-1] += penalty * weights
    return float(loss), gradient


def fit_softmax_sgd(examples: Examples, recipe: Recipe) -> Softmax:
    """Descend until the gradient is flat. An epoch that raises the loss halves the step."""
    cases = len(examples.labels)
    inputs = np.column_stack([examples.features, np.ones(cases)])
    targets = np.eye(len(examples.classes))[examples.labels]
    penalty, rate = recipe.decay / cases, recipe.learning_rate
    if rate * penalty >= 1:
        raise InputError("would make the descent diverge; lower it, or --decay", "--learning-rate")
    batch_size = recipe.batch_size or cases
    generator = np.random.default_rng(recipe.seed)
    parameters = np.zeros((inputs.shape[1], targets.shape[1]))
    loss, gradient = loss_and_gradient(parameters, inputs, targets, penalty)
    for _ in range(recipe.iterations):
        trial = parameters.copy()
        for rows in np.array_split(generator.permutation(cases), -(-cases // batch_size)):
            trial -= rate * loss_and_gradient(trial, inputs[rows], targets[rows], penalty)[1]
        trial_loss, trial_gradient = loss_and_gradient(trial, inputs, targets, penalty)
        if trial_loss < loss:
            parameters, loss, gradient = trial, trial_loss, trial_gradient
            rate = min(1.1 * rate, recipe.learning_rate)
        else:
            rate /= 2
        if np.abs(gradient).max() < _GRADIENT_TOLERANCE:
            break
    else:
        examples.note_unconverged("raise --iterations, --learning-rate or --decay")
    return Softmax(Linear(parameters[:-1], parameters[-1]))
