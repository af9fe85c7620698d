"""Fitting sars-supercell.

SARS's hail cases teach which soundings favour large hail, and give an index: a network's log size,
blended with log SHIP. The supercell cases, which are too few and too noisy for that, only say
how much the index and the month are worth.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from hailodds.arrays import Flags, Floats
from hailodds.models.graph import INPUT
from hailodds.models.priors import MONTHS, LocalPriors, Places, correct
from hailodds.render.terminal import Advance
from hailodds.times import utc_time
from hailodds_training.assessment import Assessment
from hailodds_training.baselines import SHIP_FLOOR
from hailodds_training.crossval import held_out, in_table_order
from hailodds_training.dataset import Dataset
from hailodds_training.export import GraphBuilder
from hailodds_training.families import Examples, Linear, Softmax
from hailodds_training.families.networks import RegressionNetworks, fit_regression_mlp
from hailodds_training.features import Features, fit_features
from hailodds_training.logits import fit_logits, log_term
from hailodds_training.model import FittedModel
from hailodds_training.options import Recipe
from hailodds_training.scoring import Predictions
from hailodds_training.sizes import fit_sizes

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
_SHIP_WEIGHTS = (0, 1 / 3, 2 / 3, 1)
_LOG_PLACE_PENALTIES = (0.5, 1, 1.5, 2, 2.5, 3)  # the last all but leaves place and month out
_APART_S = 36 * 3600  # a case's reports can come from the dates on either side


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


@dataclass(frozen=True)
class Supercell:
    model: FittedModel
    local: LocalPriors
    ship_weight: float
    place_penalty: float

    def forecast(self, data: Dataset, places: Places | None) -> Floats:
        """A row per case, as in `FittedModel.forecast`."""
        posteriors, class_sizes_mm = self.model.outputs(data.values)
        probabilities = posteriors.T
        if places:
            probabilities = _by_place(self.model, self.local, data, places).T
        assert self.model.sizes
        sizes = self.model.sizes.distribution().describe(probabilities, class_sizes_mm)
        return np.vstack([probabilities, sizes]).T


def fit_supercell(
    hail: Dataset, data: Dataset, places: Places, climatology: LocalPriors
) -> Supercell:
    """`places` follow `data`. Both settings are chosen by cross-validation within it."""
    ingredients = fit_ingredients(hail)
    weight = _chosen(data, _SHIP_WEIGHTS, partial(_by_sounding, ingredients, data))
    model = _fit_model(ingredients, data, weight)

    def by_place(log_penalty: float, rows: Flags) -> Floats:
        penalty = 10**log_penalty
        local = _fit_local(model, data.take(~rows), _take(places, ~rows), climatology, penalty)
        return _by_place(model, local, data.take(rows), _take(places, rows))

    penalty = 10 ** _chosen(data, _LOG_PLACE_PENALTIES, by_place)
    return Supercell(model, _fit_local(model, data, places, climatology, penalty), weight, penalty)


def cross_validated(
    hail: Dataset, assessment: Assessment, climatology: LocalPriors, advance: Advance
) -> tuple[Predictions, Predictions]:
    """With each case's place and month, and without. A day is held out of both sets of cases."""
    data, places, folds = assessment.data, assessment.places, assessment.folds
    assert places
    hail_s, own_s = _seconds(hail), _seconds(data)
    placed, unplaced = [], []
    for rows in folds:
        apart = np.flatnonzero(abs(hail_s[:, np.newaxis] - own_s[rows]).min(axis=1) > _APART_S)
        fit = fit_supercell(hail.take(apart), data.take(~rows), _take(places, ~rows), climatology)
        placed.append(fit.forecast(data.take(rows), _take(places, rows)))
        unplaced.append(fit.forecast(data.take(rows), None))
        advance()
    return (
        Predictions.from_forecast(in_table_order(placed, folds), data),
        Predictions.from_forecast(in_table_order(unplaced, folds), data),
    )


def _chosen(
    data: Dataset, settings: Sequence[float], forecast: Callable[[float, Flags], Floats]
) -> float:
    """The mean of `settings`, weighted by likelihood: the best alone would be mostly chance.

    `forecast` gives the probabilities of some rows, from a fit to the others.
    """
    folds, members = held_out(data, seed=0), data.members
    likelihoods = [
        sum(np.log(forecast(setting, rows)[members[rows]]).sum() for rows in folds)
        for setting in settings
    ]
    return float(softmax(likelihoods) @ settings)


def _fit_model(ingredients: Ingredients, data: Dataset, ship_weight: float) -> FittedModel:
    """An ordinal regression: the index raises each class's odds against the one below alike."""
    features = blended(ingredients, data.values, ship_weight)
    index, ranks = features.of(data.values), np.arange(len(data.classes))
    terms: Floats = (index * ranks)[..., np.newaxis]
    logits = fit_logits(terms, data.labels, penalty=0)
    classifier = Softmax(Linear(np.outer(logits.weights, ranks), logits.shifts))
    sizes = fit_sizes(data, Examples(index, data.labels, ["index"], data.classes), Recipe())
    return FittedModel(features, classifier, sizes, data.frequencies, [])


def _by_sounding(ingredients: Ingredients, data: Dataset, weight: float, rows: Flags) -> Floats:
    return _fit_model(ingredients, data.take(~rows), weight).outputs(data.values[rows])[0]


def _by_place(model: FittedModel, local: LocalPriors, data: Dataset, places: Places) -> Floats:
    ratios = local.at(places, model.fitted_frequencies).shares / model.fitted_frequencies
    return correct(model.outputs(data.values)[0], ratios.T).T


def _fit_local(
    model: FittedModel, data: Dataset, places: Places, climatology: LocalPriors, penalty: float
) -> LocalPriors:
    """What the month and the climatology of the place add to the sounding, in three weights."""
    shares, _, weight = climatology.at(places, model.fitted_frequencies)
    reached = weight == 1
    pooled = np.sum([site.counts for site in climatology.sites], axis=(0, 1))
    angles = 2 * np.pi * np.arange(MONTHS) / MONTHS
    ranks = np.arange(len(data.classes))
    waves = np.stack([np.outer(wave(angles), ranks) for wave in (np.cos, np.sin)], axis=2)
    of_month = waves[places.month[reached].astype(np.intp) - 1]
    of_place = log_term(shares[reached] * pooled.sum() / pooled)
    offsets = np.log(model.outputs(data.values[reached])[0])
    terms = np.concatenate([of_month, of_place], axis=2, dtype=np.float64)
    fit = fit_logits(terms, data.labels[reached], penalty=penalty, offsets=offsets)
    if fit.weights[2] < 0:  # the climatology is not to be reversed
        terms[..., 2] = 0
        fit = fit_logits(terms, data.labels[reached], penalty=penalty, offsets=offsets)
    monthly = softmax(waves @ fit.weights[:2] + fit.shifts + np.log(model.fitted_frequencies), 1)
    changes = {
        "source": "what the month and the place added to the sounding, in the supercell cases",
        "monthly_shares": monthly.round(4).tolist(),
        "strength": round(fit.weights[2], 4),
    }
    return LocalPriors.model_validate(dict(climatology) | changes)


def _take(places: Places, rows: Flags) -> Places:
    return Places(*(column[rows] for column in places))


def _seconds(data: Dataset) -> Floats:
    times = map(utc_time, data.tags["time"])
    return np.array([time.timestamp() if time else np.nan for time in times])
