"""Cross-validation that keeps each group of cases in one fold."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.core.errors import InputError
from hailodds_training.dataset import Dataset
from hailodds_training.families.base import UNCONVERGED
from hailodds_training.fitting import FittedModel, fit_model
from hailodds_training.options import FamilyName, Preparation, Recipe
from hailodds_training.progress import Advance

FOLDS = 10


def assign_folds(data: Dataset, seed: int) -> Integers:
    """A group's rank modulo 10. Without groups, each class is shuffled and dealt out."""
    if data.groups is None:
        shuffle = np.random.default_rng(seed).permutation(len(data))
        return np.lexsort([shuffle, data.strata]).argsort() % FOLDS
    ranks = np.unique(data.groups, return_inverse=True)[1]
    if not ranks.any():
        raise InputError("all cases are in one group, so none can be held out", "--group")
    return ranks % FOLDS


def held_out(data: Dataset, seed: int) -> list[Flags]:
    folds = assign_folds(data, seed)
    return [folds == fold for fold in np.unique(folds)]


def describe_folds(data: Dataset, options: Preparation) -> str:
    kept = "stratified by class" if data.task == "classes" else "at random"
    kept = f"grouped by {' and '.join(options.group)}" if options.group else kept
    return f"{len(held_out(data, options.seed))}-fold cross-validation, {kept}"


@contextmanager
def within(part: str) -> Iterator[None]:
    """Say which part of the cases an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"in {part}: {error}") from None


@dataclass(frozen=True)
class Fold:
    held_out: Flags
    model: FittedModel
    training_frequencies: Floats


def cross_validate(
    data: Dataset, family: FamilyName, recipe: Recipe, advance: Advance = lambda: None
) -> list[Fold]:
    return fit_folds(data, lambda cases: fit_model(cases, family, recipe), recipe.seed, advance)


def fit_folds(
    data: Dataset, fit: Callable[[Dataset], FittedModel], seed: int, advance: Advance = lambda: None
) -> list[Fold]:
    folds = []
    for number, rows in enumerate(held_out(data, seed), start=1):
        training = data.take(~rows)
        with within(f"training fold {number}"):
            folds.append(Fold(rows, fit(training), training.frequencies))
        advance()
    return folds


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
    rows = np.concatenate([np.flatnonzero(fold.held_out) for fold in folds])
    return np.vstack(parts)[rows.argsort()]
