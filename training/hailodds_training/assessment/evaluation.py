"""`evaluate`, for Python and for the command."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from hailodds.io.files import check_writable, write_text
from hailodds.render.html import Section, render_page
from hailodds.verification.results import Scores
from hailodds_training.assessment import results
from hailodds_training.assessment import results as diagnosis
from hailodds_training.assessment.recalibration import Recalibrator
from hailodds_training.assessment.results import Evaluated, against_ship, as_document, summary
from hailodds_training.assessment.trial import Trial, measure, open_trial
from hailodds_training.dataset import title_of
from hailodds_training.options import EvaluateOptions

_Path = str | PathLike[str]


def evaluate(
    bundle: _Path, table: Any, *, html: _Path | None = None, overwrite: bool = False, **options: Any
) -> dict[str, Any]:
    """Score a bundle on cases that it was not fitted to, and say what would improve it.

    `bundle` is a shipped name or a folder, and `table` a path or a pandas or polars frame. The
    options are the flags of `hailodds-train evaluate`, such as `target`, `group` and `priors`. The
    result is what that command prints with --json. Bad input raises `InputError`.
    """
    chosen = EvaluateOptions.from_keywords(options)
    return evaluate_table(bundle, table, chosen, Path(html) if html else None, overwrite)[1]


def evaluate_table(
    bundle: _Path, table: Any, options: EvaluateOptions, html: Path | None, overwrite: bool
) -> tuple[list[Section], dict[str, Any]]:
    check_writable(html, overwrite=overwrite)
    trial = open_trial(bundle, table, options, options.priors)
    priors = trial.model.priors(options.priors)
    issued = trial.forecast(priors)
    scores, mended, findings = measure(issued, trial.data, **trial.resampling), {}, []
    if issued.probabilities is not None and trial.data.task == "classes":
        mended = _mended(trial)
        own, recalibrated = (each["rpss"].value or 0 for each in mended.values())
        rpss = (scores["rpss"].value or 0, own, recalibrated)
        commands = _commands(bundle, table, trial)
        findings = [
            diagnosis.on_priors(trial, issued.probabilities, rpss, commands),
            diagnosis.on_sharpness(scores, recalibrated, commands),
            diagnosis.on_discrimination(scores, trial.model.manifest),
        ]
    found = Evaluated(
        model=trial.model.name,
        **summary(trial),
        priors=priors.shares,
        priors_source=priors.source,
        scores=scores,
        with_own_priors=mended.get("own"),
        recalibrated=mended.get("recalibrated"),
        ship=against_ship(trial, issued),
        diagnosis=findings,
    )
    sections = results.evaluation_sections(found, trial.unit)
    if html:
        title = f"{trial.model.name} on {title_of(table)}"
        page = render_page(title, [*sections, *results.diagram_sections(issued, trial)])
        write_text(html, page, overwrite=overwrite)
    return sections, as_document(found)


def _mended(trial: Trial) -> dict[str, Scores]:
    by_place = trial.model.manifest.local_by_default
    guidances = {
        "own": trial.forecast(trial.model.priors(diagnosis.own_shares(trial))),
        "recalibrated": Recalibrator(trial, by_place=by_place).cross_validated(),
    }
    return {name: measure(g, trial.data, **trial.resampling) for name, g in guidances.items()}


def _commands(bundle: _Path, table: Any, trial: Trial) -> diagnosis.Commands:
    flags = []
    given = trial.options.model_dump(include={"target", "group", "units", "missing", "sheet"})
    for name, value in given.items():
        items = [f"{k}:{v}" for k, v in value.items()] if isinstance(value, dict) else value
        if items is not None:
            flags += [f"--{name}", items if isinstance(items, str) else ",".join(map(str, items))]
    path = fspath(table) if isinstance(table, str | PathLike) else "TABLE"
    return diagnosis.Commands(fspath(bundle), path, flags)
