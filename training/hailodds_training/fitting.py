"""From a table to a bundle: fit, cross-validate, export and describe."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing
from hailodds.io.detect import SUFFIXES
from hailodds.io.files import check_writable, staged
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.models.manifest import Estimate, Evaluation, Manifest
from hailodds.verification.results import Scores
from hailodds_training.bundle import as_served, default_priors, describe, named_priors, save_bundle
from hailodds_training.crossval import (
    Fold,
    Guidance,
    convergence_notes,
    cross_validate,
    describe_folds,
    out_of_sample,
    score,
)
from hailodds_training.dataset import Dataset
from hailodds_training.export import export
from hailodds_training.families import refuse_idle_options, settings_in_use
from hailodds_training.model import FittedModel, check_fittable, fit_model
from hailodds_training.options import FitOptions
from hailodds_training.progress import Advance
from hailodds_training.sizes import SizeAlone, slices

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


def out_of_fold_frame(trained: Trained, data: Dataset, later: Dataset | None) -> pl.DataFrame:
    """Under the training priors, which are the ones that fit these cases."""
    names = as_served(trained.manifest, trained.graph).output_names
    numbers = sum(number * fold.held_out for number, fold in enumerate(trained.folds, start=1))
    folds = np.asarray(numbers).astype(str).tolist()
    frames = [_frame(data, folds, out_of_sample(data, trained.folds), names)]
    if later:
        figures = trained.model.forecast(later, data.frequencies)
        frames.append(_frame(later, ["holdout"] * len(later), figures, names))
    return pl.concat(frames).sort("row")


def _frame(data: Dataset, folds: list[str], figures: Floats, names: list[str]) -> pl.DataFrame:
    assert data.rows is not None
    own = [pl.Series("fold", folds), *map(pl.Series, names, figures.T)]
    if data.task == "classes":
        own.append(pl.Series("observed", data.classes).gather(data.labels))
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


def check_table_writable(path: Path | None, flag: str, *, overwrite: bool) -> None:
    if path and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"must end in one of {listing(SUFFIXES)}", flag)
    check_writable(path, overwrite=overwrite)


def write_frame(frame: pl.DataFrame, path: Path, *, overwrite: bool) -> None:
    with staged(path, overwrite=overwrite) as draft, draft.open("wb") as sink:
        write_table([Table(frame, frame.columns)], SUFFIXES[path.suffix.lower()], sink)
