"""The regression of size: within each class, or alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from sklearn.linear_model import Ridge

from hailodds.arrays import Floats
from hailodds.models.sizes import SizeMixture, SizeRegression
from hailodds_training.dataset import Dataset
from hailodds_training.families import UNCONVERGED, Examples, Linear
from hailodds_training.families.networks import Layers, RegressionNetworks, fit_regression_mlp
from hailodds_training.options import Recipe

SIZE_SLICES = 200
# Within a class, predictors say little more of size: a strong penalty keeps near the class mean.
_CLASS_RIDGE = 200
_ALONE_RIDGE = 1


@dataclass(frozen=True)
class Sizes:
    regression: Linear | RegressionNetworks  # each class's mean size in mm, from the features
    quantiles_mm: Floats  # a row per class

    def distribution(self) -> SizeMixture:
        return SizeMixture(self.quantiles_mm)


@dataclass(frozen=True)
class SizeAlone:
    regression: Linear | RegressionNetworks
    residuals_mm: Floats  # quantiles of observed less regressed size
    smallest_mm: float

    def distribution(self) -> SizeRegression:
        return SizeRegression(self.residuals_mm, self.smallest_mm)


def slices(sizes_mm: Floats) -> Floats:
    """The values at the middles of equal slices."""
    levels = (np.arange(SIZE_SLICES) + 0.5) / SIZE_SLICES
    return np.quantile(sizes_mm, levels, method="inverted_cdf")


def fit_sizes(data: Dataset, examples: Examples, recipe: Recipe) -> Sizes | SizeAlone | None:
    if data.sizes_mm is None:
        return None
    if not data.classes:
        return _fit_alone(examples, data.sizes_mm, recipe)
    if recipe.size_model == "mlp":
        return Sizes(_fit_class_network(examples, data.sizes_mm, recipe), class_quantiles_mm(data))
    return Sizes(fit_class_ridges(examples.features, data), class_quantiles_mm(data))


def class_quantiles_mm(data: Dataset) -> Floats:
    assert data.sizes_mm is not None
    return np.array([slices(data.sizes_mm[rows]) for rows in data.members.T])


def fit_class_ridges(z_scores: Floats, data: Dataset) -> Linear:
    assert data.sizes_mm is not None
    return _as_linear(
        [Ridge(_CLASS_RIDGE).fit(z_scores[rows], data.sizes_mm[rows]) for rows in data.members.T]
    )


def _as_linear(ridges: list[Ridge]) -> Linear:
    weights = np.column_stack([ridge.coef_ for ridge in ridges])
    return Linear(weights, np.array([ridge.intercept_ for ridge in ridges]))


def _fit_alone(examples: Examples, sizes_mm: Floats, recipe: Recipe) -> SizeAlone:
    regression = (
        _fit_network(examples, sizes_mm, recipe)
        if recipe.size_model == "mlp"
        else _as_linear([Ridge(_ALONE_RIDGE).fit(examples.features, sizes_mm)])
    )
    residuals_mm = sizes_mm - regression.of(examples.features)[:, 0]
    return SizeAlone(regression, slices(residuals_mm), float(sizes_mm.min()))


def _fit_network(examples: Examples, sizes_mm: Floats, recipe: Recipe) -> RegressionNetworks:
    own = replace(examples, notes=[])
    settings = {"hidden": recipe.size_hidden, "decay": recipe.size_decay}
    networks = fit_regression_mlp(own, sizes_mm, recipe.model_copy(update=settings))
    if own.notes:
        examples.notes.append(f"{UNCONVERGED} for sizes; raise --iterations or --size-decay")
    return networks


def _fit_class_network(examples: Examples, sizes_mm: Floats, recipe: Recipe) -> RegressionNetworks:
    """Regress a size's departure from its class's mean on the features and the class."""
    one_hot = np.eye(len(examples.classes))[examples.labels]
    means_mm = sizes_mm @ one_hot / one_hot.sum(axis=0)
    with_class = replace(examples, features=np.hstack([examples.features, one_hot]))
    networks = _fit_network(with_class, sizes_mm - one_hot @ means_mm, recipe)
    return replace(networks, members=[_for_every_class(m, means_mm) for m in networks.members])


def _for_every_class(layers: Layers, means_mm: Floats) -> Layers:
    """A copy of the network for each class, side by side, with that class's input set to 1."""
    classes = len(means_mm)
    first, *later = layers
    of_features, of_class = first.weights[:-classes], first.weights[-classes:]
    *hidden, last = [
        Linear(np.tile(of_features, classes), (first.biases + of_class).ravel()),
        *(Linear(block_diag(*[w] * classes), np.tile(b, classes)) for w, b in later),
    ]
    return [*hidden, Linear(last.weights, last.biases + means_mm)]
