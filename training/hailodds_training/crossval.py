"""Cross-validation that keeps each group in one fold, and its scores."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from hailodds import verify
from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, quote
from hailodds.models.sizes import SIZE_FIELDS
from hailodds.options import suggestion
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.results import Report, Score, Scored, Scores
from hailodds_training.dataset import Dataset
from hailodds_training.dataset.cases import correlations
from hailodds_training.families.base import UNCONVERGED
from hailodds_training.features import filled
from hailodds_training.model import FittedModel, fit_model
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


_AVERAGED = [f"{s}_{over}" for over in ("micro", "macro") for s in ("precision", "recall", "f1")]
_CLASS_SCORES = ["rpss", "rps", "log_score", "misclassification_rate", *_AVERAGED]


@dataclass(frozen=True)
class Guidance:
    """What a method forecasts for each case. Not every method gives every part."""

    probabilities: Floats | None = None
    size_mm: Floats | None = None
    p_significant: Floats | None = None

    @classmethod
    def from_forecast(cls, figures: Floats, data: Dataset) -> Self:
        classes = len(data.classes)
        fields = dict(zip(SIZE_FIELDS, figures.T[classes:], strict=False))
        return cls(
            figures[:, :classes] if classes else None,
            fields.get("expected_size_mm"),
            fields.get("p_significant"),
        )


def verify_classes(probabilities: Floats, data: Dataset, **options: Any) -> Report:
    exclusive = data.task == "classes"
    return verify(
        kind="multiclass" if exclusive else "multilabel",
        forecasts=probabilities,
        observations=[data.classes[label] for label in data.labels] if exclusive else data.labels,
        classes=data.classes,
        **options,
    )


def score(guidance: Guidance, data: Dataset, **options: Any) -> Scores:
    """Score each part of `guidance`, resampling whole groups. `options` are those of `verify`."""
    return {
        ours: scored.scores[theirs]
        for scored, names in _verifications(guidance, Guidance(), data, options)
        for ours, theirs in names.items()
        if theirs in scored.scores
    }


def differences(guidance: Guidance, other: Guidance, data: Dataset, **options: Any) -> Scores:
    """The scores of `guidance` minus those of `other`, with both on the same resamples."""
    found = {
        ours: scored.differences[theirs]
        for scored, names in _verifications(guidance, other, data, options)
        for ours, theirs in names.items()
        if scored.differences and theirs in scored.differences
    }
    if "rps" in found:
        # Given a reference, `verify` measures skill against it. Ours stays against climatology.
        constant = np.tile(data.frequencies, (len(data), 1))
        climatology = verify_classes(constant, data, resamples=0).scores["rps"].value
        assert climatology
        found["rpss"] = _as_skill(found["rps"], climatology)
    return found


def _as_skill(rps: Score, climatology: float) -> Score:
    def scaled(value: float | None, sign: int = -1) -> float | None:
        return None if value is None else sign * value / climatology

    return Score(
        value=scaled(rps.value),
        standard_error=scaled(rps.standard_error, sign=1),
        low=scaled(rps.high),
        high=scaled(rps.low),
        undefined=rps.undefined,
    )


def _verifications(
    guidance: Guidance, reference: Guidance, data: Dataset, options: dict[str, Any]
) -> Iterator[tuple[Scored, dict[str, str]]]:
    """A verification of each part, with our names for the scores to take from it."""
    options = options | {"blocks": data.groups}
    if guidance.probabilities is not None:
        report = verify_classes(
            guidance.probabilities, data, reference=reference.probabilities, **options
        )
        yield report, {name: name for name in _CLASS_SCORES}
        each = ("auc",) if data.task == "classes" else ("auc", "brier_skill")
        for name, event in report.events.items():
            yield event, {f"{score}_{name}": score for score in each}
    options.pop("ordered", None)
    options["observations"] = data.sizes_mm
    if guidance.size_mm is not None:
        report = verify(
            kind="continuous", forecasts=guidance.size_mm, reference=reference.size_mm, **options
        )
        yield report, {f"size_{name}_mm": name for name in ("rmse", "mae", "bias")}
    if guidance.p_significant is not None:
        report = verify(
            kind="binary",
            forecasts=guidance.p_significant,
            reference=reference.p_significant,
            threshold=SIGNIFICANT_SIZE_MM,
            **options,
        )
        yield report.events["event"], {"significant_brier": "brier"}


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
