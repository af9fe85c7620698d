"""From a data set to a bundle: fit, cross-validate, export and describe."""

from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from hailodds.core.arrays import Floats
from hailodds.forecasting.manifest import Estimate, Evaluation, Manifest
from hailodds.verification.results import Scores
from hailodds_training.bundles import save_bundle
from hailodds_training.dataset import Dataset
from hailodds_training.describing import describe
from hailodds_training.export import export
from hailodds_training.fitting import FittedModel, check_fittable, fit_model
from hailodds_training.options import FitOptions
from hailodds_training.progress import Advance
from hailodds_training.scoring import Guidance, score
from hailodds_training.settings import refuse_idle_options, settings_in_use
from hailodds_training.sizes import SizeAlone, slices
from hailodds_training.stated_priors import default_priors, named_priors
from hailodds_training.validation import (
    Fold,
    convergence_notes,
    cross_validate,
    describe_folds,
    out_of_sample,
)

IMPORTED = "imported"  # the family of a model that was fitted elsewhere
_WEIGHTED_SCORES = ("rpss", "size_rmse_mm", "size_bias_mm")


@dataclass(frozen=True)
class Trained:
    model: FittedModel
    folds: list[Fold]
    manifest: Manifest
    graph: bytes
    export_error: float

    @property
    def notes(self) -> list[str]:
        return self.model.notes + (convergence_notes(self.folds) if self.model.converged else [])


def train(
    data: Dataset,
    options: FitOptions,
    name: str,
    advance: Advance = lambda: None,
    later: Dataset | None = None,
) -> Trained:
    """`later` cases are only scored."""
    refuse_idle_options(options)
    check_fittable(data, options)
    priors, named = default_priors(data, options), named_priors(data, options)
    # Sums are ordered by the number of threads, and the same seed must give the same bytes.
    with threadpool_limits(1):
        model = fit_model(data, options.family, options)
        graph, export_error = export(model, data.columns(model.features.predictors))
        folds = cross_validate(data, options.family, options, advance)
        model = _with_honest_errors(model, data, folds)
        stated = priors if isinstance(options.priors, dict) else None
        scores = fold_scores(data, folds, stated, ordered=options.ordered, seed=options.seed)
        held_out = [_evaluation(model, data, later, options)] if later else []
    validation = describe_folds(data, options)
    manifest = describe(
        model,
        graph,
        data,
        options,
        name=name,
        family=options.family if data.classes else options.size_model,
        settings=settings_in_use(options) | {"features": model.features.names},
        edges=options.edges,
        named_priors=named,
        validation=f"{validation}, under the training priors" if data.classes else validation,
        scores=scores,
        independent_scores=held_out,
        seed=options.seed,
    )
    return Trained(model, folds, manifest, graph, export_error)


def _with_honest_errors(model: FittedModel, data: Dataset, folds: list[Fold]) -> FittedModel:
    """A regression alone takes its spread from its errors on cases that it had not seen."""
    if not isinstance(model.sizes, SizeAlone) or data.sizes_mm is None:
        return model
    errors_mm = data.sizes_mm.copy()
    for rows, fitted in ((fold.held_out, fold.model) for fold in folds):
        errors_mm[rows] -= fitted.outputs(data.columns(fitted.features.predictors)[rows])[0][:, 0]
    return replace(model, sizes=replace(model.sizes, residuals_mm=slices(errors_mm)))


def fold_scores(
    data: Dataset, folds: list[Fold], priors: Floats | None, *, ordered: bool, seed: int
) -> dict[str, Estimate]:
    """Under the training priors and, with the cases weighted to match, under `priors`."""
    guidance = Guidance.from_forecast(out_of_sample(data, folds), data)
    scores = score(guidance, data, ordered=ordered, seed=seed)
    if priors is not None and data.task == "classes":
        weighted = score(
            Guidance.from_forecast(out_of_sample(data, folds, priors), data),
            data,
            ordered=ordered,
            seed=seed,
            weights=(priors / data.frequencies)[data.labels],
            weighting="importance",
        )
        scores |= {
            f"{n}_under_default_priors": weighted[n] for n in _WEIGHTED_SCORES if n in scores
        }
    return estimates(scores)


def _evaluation(
    model: FittedModel, data: Dataset, later: Dataset, options: FitOptions
) -> Evaluation:
    guidance = Guidance.from_forecast(model.forecast(later, data.frequencies), later)
    return Evaluation(
        name=f"cases after {options.holdout_after}",
        cases=len(later),
        priors="training",
        validation="held out of every fit, with skill against their own frequencies",
        scores=estimates(score(guidance, later, ordered=options.ordered, seed=options.seed)),
    )


def estimates(scores: Scores) -> dict[str, Estimate]:
    def short(value: float | None) -> float | None:
        return None if value is None else round(value, 4)

    return {
        name: Estimate(value=short(each.value), low=short(each.low), high=short(each.high))
        for name, each in scores.items()
    }


def write_bundle(trained: Trained, folder: Path, *, overwrite: bool) -> None:
    save_bundle(trained.manifest, trained.graph, folder, overwrite=overwrite)
