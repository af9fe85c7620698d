"""One number for how large hail a sounding favours: a network's log size, blended with log SHIP."""

from dataclasses import dataclass

import numpy as np

from hailodds.arrays import Floats
from hailodds.models.graph import INPUT
from hailodds_training.assessment.trial import SHIP_FLOOR
from hailodds_training.dataset import Dataset
from hailodds_training.families.base import Examples, Linear
from hailodds_training.families.networks import RegressionNetworks, fit_regression_mlp
from hailodds_training.features import Features, fit_features
from hailodds_training.graph_builder import GraphBuilder
from hailodds_training.options import Recipe

RECIPE = Recipe(
    transform=dict.fromkeys(["mucape", "shear_0_3km", "shear_0_6km", "shear_0_9km"], "sqrt"),
    hidden=[4],
    decay=2,
    seeds=10,
)

_TINY = 1e-9
# SHIP is the product of these: each a predictor times a scale, between two limits. Its reduction
# under a low freezing level is left out, since that is not one of the nine predictors.
_SHIP_FACTORS = [
    ("mucape", 1 / 42e6, _TINY, np.inf),
    ("mucape", 1 / 1300, _TINY, 1),
    ("mu_mixing_ratio", 1, 11, 13.6),
    ("lapse_700_500", 1, _TINY, np.inf),
    ("lapse_700_500", 1 / 5.8, _TINY, 1),
    ("t500", -1, 5.5, np.inf),
    ("shear_0_6km", 1, 7, 27),
]
_SCALES, _LEAST, _MOST = np.array([factor[1:] for factor in _SHIP_FACTORS], dtype=np.float64).T


@dataclass(frozen=True)
class Ingredients:
    """A column for the networks' log size, and one for log SHIP."""

    features: Features
    networks: RegressionNetworks

    @property
    def _ship_columns(self) -> list[int]:
        return [self.features.predictors.index(name) for name, *_ in _SHIP_FACTORS]

    def of(self, values: Floats) -> Floats:
        factors = (values[:, self._ship_columns] * _SCALES).clip(_LEAST, _MOST)
        log_ship = np.log(factors.prod(axis=1).clip(SHIP_FLOOR))
        return np.column_stack([self.networks.of(self.features.of(values)), log_ship])

    def compile(self, graph: GraphBuilder, values: str) -> str:
        factors = graph.add("Gather", values, np.array(self._ship_columns), axis=1)
        factors = graph.add(
            "Min", graph.add("Max", graph.add("Mul", factors, _SCALES), _LEAST), _MOST
        )
        ship = graph.add("ReduceProd", factors, np.array([1]))
        log_ship = graph.add("Log", graph.add("Max", ship, np.array(SHIP_FLOOR)))
        log_size = self.networks.compile(graph, self.features.compile(graph, values))
        return graph.add("Concat", log_size, log_ship, axis=1)


@dataclass(frozen=True, kw_only=True)
class SizeIndex(Features):
    """The index, as the only feature of a model."""

    ingredients: Ingredients
    blend: Linear

    def of(self, values: Floats) -> Floats:
        return self.blend.of(self.ingredients.of(values))

    def compile(self, graph: GraphBuilder, values: str = INPUT) -> str:
        return self.blend.compile(graph, self.ingredients.compile(graph, values))


def fit_ingredients(hail: Dataset) -> Ingredients:
    assert hail.sizes_mm is not None
    features = fit_features(hail, hail.predictors, RECIPE)
    examples = Examples(features.of(hail.values), hail.labels, features.names, hail.classes)
    return Ingredients(features, fit_regression_mlp(examples, np.log(hail.sizes_mm), RECIPE))


def blended(ingredients: Ingredients, values: Floats, ship_weight: float) -> SizeIndex:
    """A weighted mean of the ingredients' z-scores among `values`."""
    columns = ingredients.of(values)
    weights = np.array([1 - ship_weight, ship_weight]) / columns.std(axis=0)
    blend = Linear(weights[:, np.newaxis], np.array([-columns.mean(axis=0) @ weights]))
    return SizeIndex(**vars(ingredients.features), ingredients=ingredients, blend=blend)
