"""Permutation importance: how much worse the out-of-fold forecasts get with predictors shuffled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from hailodds import verify
from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, quote
from hailodds.core.options import suggestion
from hailodds.verification.results import Score
from hailodds_training.cleaning import correlations
from hailodds_training.dataset import Dataset
from hailodds_training.features import filled
from hailodds_training.validation import Fold, out_of_sample

LINKING_CORRELATION = 0.7
_MOST_SHUFFLES = 10
_ENOUGH_VALUES = 100_000  # a table this large averages its own noise out in one shuffle


@dataclass(frozen=True)
class Importance:
    predictors: list[str]
    increase: Score  # in the loss, with these predictors shuffled together


@dataclass(frozen=True)
class Importances:
    """Each from the most important down. Correlated predictors stand in for each other alone."""

    loss: str
    unshuffled: float
    groups: dict[str, Importance]
    alone: dict[str, Importance]


def predictor_groups(data: Dataset, given: dict[str, str] | None) -> dict[str, list[str]]:
    """As given, or else the predictors that chains of strong correlations link."""
    if given:
        if unknown := next((name for name in given if name not in data.predictors), None):
            advice = suggestion(unknown, data.predictors)
            message = f"{quote(unknown)} is not a predictor; {advice}"
            raise InputError(message, "--importance-groups")
        return {group: [n for n in given if given[n] == group] for group in given.values()}
    links = abs(correlations(filled(data))) >= LINKING_CORRELATION
    count, component = connected_components(links, directed=False)
    members = (np.array(data.predictors)[component == each].tolist() for each in range(count))
    return {" + ".join(names): names for names in members if len(names) > 1}


def importances(
    data: Dataset,
    folds: list[Fold],
    groups: dict[str, str] | None = None,
    *,
    ordered: bool,
    seed: int,
) -> Importances:
    loss, unshuffled = _losses(data, folds, ordered=ordered)
    generator = np.random.default_rng(seed)
    shuffles = np.clip(_ENOUGH_VALUES // data.values.size, 1, _MOST_SHUFFLES)
    orders = [generator.permutation(len(data)) for _ in range(shuffles)]

    def importance(names: list[str]) -> Importance:
        is_shuffled = np.isin(data.predictors, names)
        tables = (np.where(is_shuffled, data.values[order], data.values) for order in orders)
        losses = [_losses(replace(data, values=t), folds, ordered=ordered)[1] for t in tables]
        # The bias of one loss against another is their mean difference.
        report = verify(
            kind="continuous",
            forecasts=np.mean(losses, axis=0),
            observations=unshuffled,
            blocks=data.groups,
            seed=seed,
        )
        return Importance(names, report.scores["bias"])

    def ranked(sets: dict[str, list[str]]) -> dict[str, Importance]:
        found = {name: importance(names) for name, names in sets.items()}
        return dict(sorted(found.items(), key=lambda item: -(item[1].increase.value or 0)))

    together = ranked(predictor_groups(data, groups))
    alone = ranked({name: [name] for name in data.predictors})
    return Importances(loss, float(unshuffled.mean()), together, alone)


def _losses(data: Dataset, folds: list[Fold], *, ordered: bool) -> tuple[str, Floats]:
    """A quadratic score, which one confident miss cannot make infinite, for each case."""
    figures = out_of_sample(data, folds)
    if data.sizes_mm is not None and not data.classes:
        return "mean squared error in mm²", (figures[:, 0] - data.sizes_mm) ** 2
    errors = figures[:, : len(data.classes)] - data.members
    if data.task == "classes" and ordered:
        return "RPS", (errors.cumsum(axis=1)[:, :-1] ** 2).mean(axis=1)
    return "mean Brier score", (errors**2).mean(axis=1)
