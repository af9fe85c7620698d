"""The one way from a table to a bundle: fit, cross-validate, export and describe."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from hailodds.arrays import Floats
from hailodds.models.manifest import Evaluation, Manifest
from hailodds.verification.results import Scores
from hailodds_training.bundle import as_served, default_priors, describe, named_priors
from hailodds_training.crossval import (
    Fold,
    Importances,
    chances_out_of_sample,
    convergence_notes,
    describe_folds,
    fit_folds,
    held_out,
    importances,
    lack_of_skill,
    of_hail,
    out_of_sample,
    predictor_groups,
)
from hailodds_training.dataset import Dataset, split_after
from hailodds_training.families import Softmax
from hailodds_training.families.classical import Converted
from hailodds_training.model import (
    FEWEST_OUTCOMES,
    FittedModel,
    as_occurrences,
    check_fittable,
    export,
    fit_model,
    fit_with_occurrence,
    teaches_occurrence,
)
from hailodds_training.options import (
    BundleOptions,
    FitOptions,
    ImportOptions,
    Preparation,
    refuse_idle_options,
    settings_in_use,
)
from hailodds_training.outputs import Progress, quietly
from hailodds_training.reading import load
from hailodds_training.scoring import Predictions, estimates, score, score_occurrence
from hailodds_training.sizes import SizeAlone, slices

IMPORTED = "imported"  # the family of a model that was fitted elsewhere
_WEIGHTED_SCORES = ("rpss", "size_rmse_mm", "size_bias_mm")


@dataclass(frozen=True)
class Fit:
    """A model, its bundle and its cross-validation on `cases`. `later` ones were only scored."""

    model: FittedModel
    manifest: Manifest
    graph: bytes
    export_error: float
    cases: Dataset
    case_folds: list[Fold]
    ordered: bool
    later: Dataset | None = None
    importance: Importances | None = None
    no_skill: str | None = None  # the likely cause

    @property
    def data(self) -> Dataset:
        """The cases but for any misses."""
        return self.cases.hail

    @property
    def folds(self) -> list[Fold]:
        return of_hail(self.cases, self.case_folds)

    @property
    def notes(self) -> list[str]:
        unconverged = convergence_notes(self.folds) if self.model.converged else []
        return [*self.data.notes, *self.model.notes, *unconverged]

    def with_importance(self, groups: dict[str, str] | None = None) -> Self:
        """One level of a channel says little alone, so a channel is shuffled whole."""
        seed, channels = self.manifest.seed, self.manifest.channel_of
        found = importances(
            self.data,
            self.folds,
            groups or channels,
            ordered=self.ordered,
            seed=seed,
            singly=not channels,
        )
        return replace(self, importance=found)

    def out_of_fold(self) -> pl.DataFrame:
        """Under the training priors, which are the ones that fit these cases."""
        names = as_served(self.manifest, self.graph).output_names
        parts = [
            (self.cases.take(fold.held_out), str(number), fold.model, fold.training_frequencies)
            for number, fold in enumerate(self.case_folds, start=1)
        ]
        parts += [(self.later, "holdout", self.model, self.data.frequencies)] if self.later else []
        return pl.concat(_frame(*part, names) for part in parts).sort("row")


def fit_table(table: Any, options: FitOptions, name: str, progress: Progress = quietly) -> Fit:
    """`table` is a path, a frame or "sars", and `name` is the bundle's."""
    data, options = load(table, options)
    data, later = data.answered(), None
    if options.holdout_after:
        data, later = split_after(data, options.holdout_after)
        data = data.with_notes(*later.notes)
    return train(data, options, name, progress, later)


def train(
    data: Dataset,
    options: FitOptions,
    name: str,
    progress: Progress = quietly,
    later: Dataset | None = None,
) -> Fit:
    refuse_idle_options(options)
    check_inputs(data, options, options)
    if options.importance_groups:
        predictor_groups(data, options.importance_groups)
    has_occurrence = teaches_occurrence(data)
    if data.misses.any() and not has_occurrence:
        needs = f"{FEWEST_OUTCOMES} cases of size 0, and as many of 25.4 mm or more"
        data = data.with_notes(f"the bundle has no p_severe_hail, which needs {needs}")
    fitter = fit_with_occurrence if has_occurrence else fit_model
    learn = partial(fitter, family=options.family, recipe=options)
    # Sums are ordered by the number of threads, and the same seed must give the same bytes.
    with threadpool_limits(1), progress("Folds", len(held_out(data, options.seed))) as advance:
        model = learn(data)
        folds = fit_folds(data, learn, options.seed, advance)
        model = _with_honest_errors(model, data.hail, of_hail(data, folds))
        validation = describe_folds(data, options)
        fit = assemble(
            model,
            folds,
            data,
            options,
            name=name,
            family=options.family if data.classes else options.size_model,
            settings=settings_in_use(options) | {"features": model.features.names},
            validation=f"{validation}, under the training priors" if data.classes else validation,
            independent_scores=[_evaluation(model, data, later, options)] if later else [],
        )
        return replace(fit, later=later, no_skill=_no_skill(fit))


def _no_skill(fit: Fit) -> str | None:
    part = "The model of size" if fit.model.occurrence else "The model"
    causes = {part: lack_of_skill(fit.data, fit.folds, fit.model)}
    if occurrence := fit.model.occurrence:
        folds = [
            Fold(fold.held_out, model, model.fitted_frequencies)
            for fold in fit.case_folds
            if (model := fold.model.occurrence)
        ]
        causes["p_severe_hail"] = lack_of_skill(as_occurrences(fit.cases), folds, occurrence)
    verdict = "has no skill out of fold: it is no better than climatology."
    return " ".join(f"{part} {verdict} {cause}" for part, cause in causes.items() if cause) or None


def check_inputs(data: Dataset, preparation: Preparation, options: BundleOptions) -> None:
    """Refuse at once what would otherwise fail only after the work."""
    check_fittable(data, preparation)
    default_priors(data.hail, options)
    named_priors(data, options)


def assemble(
    model: FittedModel,
    folds: list[Fold],
    data: Dataset,
    options: FitOptions | ImportOptions,
    **fields: Any,
) -> Fit:
    """Export a model, score its folds and describe it. `fields` say in the manifest how it came."""
    values = data.columns(model.features.predictors)
    graph, export_error = export(model, values, beyond=isinstance(options, FitOptions))
    scores = _fold_scores(data.hail, of_hail(data, folds), options)
    if model.occurrence:
        scores |= score_occurrence(chances_out_of_sample(data, folds), data, seed=options.seed)
    manifest = describe(
        model,
        graph,
        data,
        options,
        edges=options.edges,
        named_priors=named_priors(data, options),
        scores=estimates(scores),
        seed=options.seed,
        **fields,
    )
    return Fit(model, manifest, graph, export_error, data, folds, options.ordered)


def _fold_scores(data: Dataset, folds: list[Fold], options: FitOptions | ImportOptions) -> Scores:
    """Under the training priors and, with the cases weighted to match, under stated ones."""

    def scored(priors: Floats | None, **weighting: Any) -> Scores:
        predictions = Predictions.from_forecast(out_of_sample(data, folds, priors), data)
        return score(predictions, data, ordered=options.ordered, seed=options.seed, **weighting)

    scores = scored(None)
    if isinstance(options.priors, dict) and data.task == "classes":
        priors = default_priors(data, options)
        weights = (priors / data.frequencies)[data.labels]
        weighted = scored(priors, weights=weights, weighting="importance")
        scores |= {
            f"{n}_under_default_priors": weighted[n] for n in _WEIGHTED_SCORES if n in scores
        }
    return scores


def _with_honest_errors(model: FittedModel, data: Dataset, folds: list[Fold]) -> FittedModel:
    """A regression alone takes its spread from its errors on cases that it had not seen."""
    if not isinstance(model.sizes, SizeAlone) or data.sizes_mm is None:
        return model
    errors_mm = data.sizes_mm.copy()
    for rows, fitted in ((fold.held_out, fold.model) for fold in folds):
        errors_mm[rows] -= fitted.outputs(data.columns(fitted.features.predictors)[rows])[0][:, 0]
    return replace(model, sizes=replace(model.sizes, residuals_mm=slices(errors_mm)))


def _evaluation(
    model: FittedModel, data: Dataset, later: Dataset, options: FitOptions
) -> Evaluation:
    scores: Scores = {}
    if hail := later.hail:
        predictions = Predictions.from_forecast(model.forecast(hail, data.hail.frequencies), hail)
        scores = score(predictions, hail, ordered=options.ordered, seed=options.seed)
    if model.occurrence:
        scores |= score_occurrence(model.p_severe_hail(later), later, seed=options.seed)
    return Evaluation(
        name=f"cases after {options.holdout_after}",
        cases=len(later),
        priors="training",
        validation="held out of every fit, with skill against their own frequencies",
        scores=estimates(scores),
    )


def _frame(
    data: Dataset, fold: str, model: FittedModel, priors: Floats, names: list[str]
) -> pl.DataFrame:
    assert data.rows is not None
    forecasts = [*model.forecast(data, priors).T]
    forecasts += [model.p_severe_hail(data)] if model.occurrence else []
    own = [pl.Series("fold", [fold] * len(data)), *map(pl.Series, names, forecasts)]
    if data.task == "classes":
        observed = pl.Series("observed", data.classes).gather(data.labels)
        own.append(observed.set(pl.Series(data.misses), None))
    else:
        own += map(pl.Series, (f"observed_{name}" for name in data.classes), data.labels.T)
    if data.sizes_mm is not None:
        own.append(pl.Series("observed_size_mm", data.sizes_mm))
    taken = {"row", *(column.name for column in own)}
    tags = (
        pl.Series(f"table_{name}" if name in taken else name, column.tolist(), pl.String)
        for name, column in data.tags.items()
    )
    return pl.DataFrame([pl.Series("row", data.rows + 1), *tags, *own])


@dataclass(frozen=True)
class Discriminant:
    """D² = xᵀ·quadratic·x + linear·x + constant + prior, for features x in their own units."""

    numerator: str
    denominator: str
    features: list[str]
    quadratic: list[list[float]]
    linear: list[float]
    constant: float
    prior: float


def discriminants(model: FittedModel, priors: dict[str, float]) -> list[Discriminant]:
    """Each class against the first, for a model of the family lda or qda."""
    classes = list(priors)
    scales = model.features.scales
    shifts = model.features.means / scales
    quadratics, linears, constants = (terms - terms[0] for terms in _log_densities(model))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_priors = 2 * np.log(list(priors.values()))
        prior_terms = log_priors - log_priors[0]
    functions = []
    for label in range(1, len(classes)):
        # Undo the z-scores.
        quadratic, linear = quadratics[label], linears[label]
        with np.errstate(over="ignore"):
            own_quadratic = quadratic / scales / scales[:, np.newaxis]
            own_linear = (linear - 2 * quadratic @ shifts) / scales
        functions.append(
            Discriminant(
                numerator=classes[label],
                denominator=classes[0],
                features=model.features.names,
                quadratic=own_quadratic.tolist(),
                linear=own_linear.tolist(),
                constant=float(constants[label] - linear @ shifts + shifts @ quadratic @ shifts),
                prior=float(prior_terms[label]),
            )
        )
    return functions


def _log_densities(model: FittedModel) -> tuple[Floats, Floats, Floats]:
    """Twice each class's log density in z-scores, less what all share, as its three terms."""
    if isinstance(model.classifier, Softmax):
        weights, biases = model.classifier.logits
        flat = np.zeros((len(biases), len(weights), len(weights)))
        return flat, 2 * weights.T, 2 * (biases - np.log(model.fitted_frequencies))
    assert isinstance(model.classifier, Converted)
    qda = model.classifier.estimator
    axes, variances = np.array(qda.rotations_), np.array(qda.scalings_)
    precisions = np.einsum("kia,ka,kja->kij", axes, 1 / variances, axes)
    pulls = np.einsum("kij,kj->ki", precisions, qda.means_)
    return -precisions, 2 * pulls, -(pulls * qda.means_).sum(axis=1) - np.log(variances).sum(axis=1)
