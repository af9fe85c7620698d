"""Cross-validation that keeps each group in one fold, and the predictors' importance in it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, about
from hailodds.render.terminal import Advance
from hailodds.verification.results import Score
from hailodds_training.dataset import Dataset, correlations
from hailodds_training.families import UNCONVERGED
from hailodds_training.features import filled
from hailodds_training.model import FittedModel, fit_model
from hailodds_training.options import AssessmentOptions, Preparation, Recipe
from hailodds_training.scoring import verify_cases

FOLDS = 10
LINKING_CORRELATION = 0.7
_NO_SKILL, _OVERFITTED = 0.005, 0.1  # shares of the variance explained
_MOST_SHUFFLES = 10
_ENOUGH_VALUES = 100_000  # a table this large averages its own noise out in one shuffle


def assign_folds(data: Dataset, seed: int) -> Integers:
    """A group's rank modulo 10. Without groups, each class is shuffled and dealt out."""
    if data.groups is None or _is_one_day(data):
        shuffle = np.random.default_rng(seed).permutation(len(data))
        return np.lexsort([shuffle, data.strata - data.misses]).argsort() % FOLDS
    ranks = np.unique(data.groups, return_inverse=True)[1]
    if not ranks.any():
        raise InputError("all cases are in one group, so none can be held out", "--group")
    return ranks % FOLDS


def _is_one_day(data: Dataset) -> bool:
    return data.by_days and not np.ptp(data.blocks)


def held_out(data: Dataset, seed: int) -> list[Flags]:
    folds = assign_folds(data, seed)
    return [folds == fold for fold in np.unique(folds)]


def describe_folds(data: Dataset, options: Preparation | AssessmentOptions, of: str = "") -> str:
    kept = "stratified by class" if data.task == "classes" else "at random"
    kept = f"grouped by {data.grouped_by}" if data.grouped_by and not _is_one_day(data) else kept
    return f"{len(held_out(data, options.seed))}-fold cross-validation{of}, {kept}"


@dataclass(frozen=True)
class Fold:
    held_out: Flags
    model: FittedModel
    training_frequencies: Floats


def cross_validate(
    data: Dataset, family: str, recipe: Recipe, advance: Advance = lambda: None
) -> list[Fold]:
    return fit_folds(data, lambda cases: fit_model(cases, family, recipe), recipe.seed, advance)


def fit_folds(
    data: Dataset, fit: Callable[[Dataset], FittedModel], seed: int, advance: Advance = lambda: None
) -> list[Fold]:
    folds = []
    for number, rows in enumerate(held_out(data, seed), start=1):
        training = data.take(~rows)
        with about(f"in training fold {number}{' (by days; see --group)' * data.by_days}"):
            folds.append(Fold(rows, fit(training), training.hail.frequencies))
        advance()
    return folds


def of_hail(cases: Dataset, folds: list[Fold]) -> list[Fold]:
    """The same folds, as they divide `cases.hail`."""
    narrowed = (replace(fold, held_out=fold.held_out[~cases.misses]) for fold in folds)
    return [fold for fold in narrowed if fold.held_out.any()]


def chances_out_of_sample(cases: Dataset, folds: list[Fold]) -> Floats:
    """Each case's `p_severe_hail`, by the model that never saw it."""
    parts = [fold.model.p_severe_hail(cases.take(fold.held_out)) for fold in folds]
    return in_table_order(parts, [fold.held_out for fold in folds])


def convergence_notes(folds: list[Fold]) -> list[str]:
    notes = Counter(n for fold in folds for n in fold.model.notes if n.startswith(UNCONVERGED))
    return [f"in {failed} of {len(folds)} folds, {note}" for note, failed in notes.items()]


def out_of_sample(data: Dataset, folds: list[Fold], priors: Floats | None = None) -> Floats:
    """Each case's forecast by the model that never saw it; by default under that fold's priors."""
    parts = [
        fold.model.forecast(
            data.take(fold.held_out), fold.training_frequencies if priors is None else priors
        )
        for fold in folds
    ]
    return in_table_order(parts, [fold.held_out for fold in folds])


def in_table_order(parts: list[Floats], folds: list[Flags]) -> Floats:
    """Join the rows of each fold."""
    rows = np.concatenate([np.flatnonzero(fold) for fold in folds])
    return np.concatenate(parts)[rows.argsort()]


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
        for name in given:
            data.require_predictor(name, "--importance-groups")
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
    singly: bool = True,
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
        report = verify_cases(
            np.mean(losses, axis=0), unshuffled, data, kind="continuous", seed=seed
        )
        return Importance(names, report.scores["bias"])

    def ranked(sets: dict[str, list[str]]) -> dict[str, Importance]:
        found = {name: importance(names) for name, names in sets.items()}
        return dict(sorted(found.items(), key=lambda item: -(item[1].increase.value or 0)))

    together = ranked(predictor_groups(data, groups))
    alone = ranked({name: [name] for name in data.predictors if singly})
    return Importances(loss, float(unshuffled.mean()), together, alone)


def lack_of_skill(data: Dataset, folds: list[Fold], model: FittedModel) -> str | None:
    """Why a model is no better out of fold than one forecast for all cases; None if it is."""
    observed = data.members if data.classes else np.array(data.sizes_mm)[:, np.newaxis]

    def skill(forecasts: Floats) -> float:
        errors = forecasts[:, : observed.shape[1]] - observed
        return 1 - float((errors**2).mean() / (observed.var(axis=0).mean() or 1))

    if skill(out_of_sample(data, folds)) > _NO_SKILL:
        return None
    fitted = skill(model.forecast(data, data.frequencies))
    if fitted > _OVERFITTED:
        cause = (
            f"It explains {100 * fitted:.0f} % of the variance of the cases that it was fitted to, "
            "so it is probably overfitted: try a simpler model, a higher --decay or more cases."
        )
    elif skill(out_of_sample(data, cross_validate(data, "logistic", Recipe()))) > 2 * _NO_SKILL:
        cause = (
            "A linear model has some, so the settings probably kept this one from learning: try "
            "a lower --decay or, for a network, fewer layers or --activation tanh."
        )
    else:
        cause = "Nor has a linear model, so the predictors probably say little about the target."
    return cause


def _losses(data: Dataset, folds: list[Fold], *, ordered: bool) -> tuple[str, Floats]:
    """A quadratic score, which one confident miss cannot make infinite, for each case."""
    forecasts = out_of_sample(data, folds)
    if data.sizes_mm is not None and not data.classes:
        return "mean squared error in mm²", (forecasts[:, 0] - data.sizes_mm) ** 2
    errors = forecasts[:, : len(data.classes)] - data.members
    if data.task == "classes" and ordered:
        return "RPS", (errors.cumsum(axis=1)[:, :-1] ** 2).mean(axis=1)
    return "mean Brier score", (errors**2).mean(axis=1)
