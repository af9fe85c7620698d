"""`calibrate`, for Python and for the command."""

import hashlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hailodds.errors import InputError
from hailodds.io.files import check_writable, write_text
from hailodds.models.manifest import FORMAT_VERSION, Manifest
from hailodds.options import as_input_error
from hailodds.render.html import Section, render_page
from hailodds.verification.results import Scores
from hailodds_training.assessment import results
from hailodds_training.assessment.recalibration import Recalibration, Recalibrator
from hailodds_training.assessment.results import (
    Calibrated,
    against,
    against_ship,
    as_document,
    summary,
)
from hailodds_training.assessment.trial import Trial, measure, open_trial
from hailodds_training.bundle import (
    GIVEN,
    check_bundle_writable,
    default_priors,
    named_priors,
    save_bundle,
    with_cases,
)
from hailodds_training.dataset import title_of
from hailodds_training.families.base import require_cases
from hailodds_training.fitting import estimates
from hailodds_training.model import FEWEST_CASES
from hailodds_training.options import CalibrateOptions

_Path = str | PathLike[str]
_UNCALIBRATED = {"multilabel": "has labels that occur together", "regression": "has no classes"}


def calibrate(
    bundle: _Path,
    table: Any,
    *,
    output: _Path,
    html: _Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Recalibrate a bundle on a table of cases, and write the new one to the folder `output`.

    `bundle` is a shipped name or a folder, and `table` a path or a pandas or polars frame. The
    options are the flags of `hailodds-train calibrate`, such as `target` and `group`. The result
    is what that command prints with --json. Bad input raises `InputError`.
    """
    chosen, page = CalibrateOptions.from_keywords(options), Path(html) if html else None
    return calibrate_table(bundle, table, chosen, Path(output), page, overwrite)[1]


def calibrate_table(
    bundle: _Path,
    table: Any,
    options: CalibrateOptions,
    output: Path,
    html: Path | None,
    overwrite: bool,
) -> tuple[list[Section], dict[str, Any]]:
    check_bundle_writable(output, overwrite=overwrite)
    check_writable(html, overwrite=overwrite)
    if html and html.resolve().is_relative_to(output.resolve()):
        raise InputError("must lie outside the bundle's folder", "--html")
    trial = open_trial(bundle, table, options)
    data, model = trial.data, trial.model
    if reason := _UNCALIBRATED.get(data.task):
        raise InputError(f"{model.name} {reason}, so it cannot be recalibrated; use fit")
    require_cases(data.labels, data.classes, FEWEST_CASES, "add cases, or give the bundle priors")
    by_place = model.manifest.local_by_default and not isinstance(options.priors, dict)
    recalibrator = Recalibrator(trial, by_place=by_place)
    guidance, fit = recalibrator.cross_validated(), recalibrator.fit()
    found = Calibrated(
        model=output.resolve().name,
        **summary(trial),
        scores=measure(guidance, data, **trial.resampling),
        ship=against_ship(trial, guidance),
        original=model.name,
        before=against(trial, guidance, trial.forecast(model.priors(None))),
        slope=float(fit.logits.weights[0]),
        size_slope=fit.sizes.slope if fit.sizes else None,
    )
    graph = recalibrator.graph(fit)
    changes = _changes(trial, options, fit, found.scores) | _kept_priors(trial, options, by_place)
    changes |= {"name": found.model, "graph_sha256": hashlib.sha256(graph).hexdigest()}
    with as_input_error():
        manifest = Manifest.model_validate(dict(model.manifest) | changes)
    manifest = with_cases(manifest, graph, data, most=options.reference_cases)
    sections = results.calibration_sections(found, trial.unit)
    shown = [*sections, *results.diagram_sections(guidance, trial)] if html else []
    save_bundle(manifest, graph, output, overwrite=overwrite)
    if html:
        title = f"{model.name} recalibrated on {title_of(table)}"
        write_text(html, render_page(title, shown), overwrite=overwrite)
    return sections, as_document(found)


def _changes(
    trial: Trial, options: CalibrateOptions, fit: Recalibration, scores: Scores
) -> dict[str, Any]:
    """The fields of the manifest that now describe the table."""
    data, old = trial.data, trial.model.manifest

    def by_class(rows: Any) -> dict[str, Any]:
        return dict(zip(data.classes, rows.tolist(), strict=True))

    source = GIVEN if isinstance(options.priors, dict) else "the cases of the recalibration"
    kept = f"grouped by {trial.unit}" if trial.options.group else "stratified by class"
    settings = {"recalibrated_from": old.name, "slope": round(float(fit.logits.weights[0]), 4)}
    return {
        "format_version": FORMAT_VERSION,
        "settings": old.settings | settings,
        "training_frequencies": by_class(data.frequencies),
        "fitted_frequencies": by_class(data.frequencies),
        "default_priors": by_class(default_priors(data, options)),
        "priors_source": options.priors_source or source,
        "conditional_on": options.conditional_on or old.conditional_on,
        "use_when": options.use_when
        or f"Cases like the {len(data):,} that it was recalibrated on.",
        "credit": " ".join(filter(None, [old.credit, options.credit])),
        "size_quantiles_mm": by_class(fit.sizes.quantiles_mm)
        if fit.sizes
        else old.size_quantiles_mm,
        "cases": len(data),
        "validation": f"{len(trial.folds)}-fold cross-validation of the recalibration, {kept}, "
        "under the training priors",
        "scores": estimates(scores),
        "independent_scores": [],
        "seed": options.seed,
    }


def _kept_priors(trial: Trial, options: CalibrateOptions, by_place: bool) -> dict[str, Any]:
    """Class shares of other cases still hold. Local ones that were in force follow the table's."""
    old, local = trial.model.manifest, trial.model.manifest.local_priors
    if by_place and local and local.monthly_shares:
        ratios = trial.data.frequencies / trial.model.as_column(old.default_priors)[:, 0]
        monthly = np.array(local.monthly_shares) * ratios
        monthly /= monthly.sum(axis=1, keepdims=True)
        local = local.model_validate(local.model_dump() | {"monthly_shares": monthly.tolist()})
    return {
        "named_priors": old.named_priors | named_priors(trial.data, options),
        "local_priors": local,
        "local_by_default": by_place,
    }
