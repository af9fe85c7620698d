"""Each command from its table to its files, for the command line and for Python.

A `run_` function asks its own module for the result, and writes nothing until all is worked out.
It imports that module itself, so that `audit` starts without the libraries that fit models. The
public functions at the end only turn keywords into options.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from hailodds.errors import InputError
from hailodds.io.detect import recognise_grid
from hailodds.io.files import check_writable
from hailodds.options import Options, description_of
from hailodds_training.match_reports import Collection, collect, files_in
from hailodds_training.options import (
    CalibrateOptions,
    CasesOptions,
    CompareOptions,
    EvaluateOptions,
    FitOptions,
    ImportOptions,
    SelectOptions,
    TableOptions,
)
from hailodds_training.outputs import (
    AnyPath,
    Outputs,
    Printout,
    Progress,
    check_table_suffix,
    quietly,
    write_frame,
)
from hailodds_training.reading import title_of

_Names = str | Sequence[str]
_Numbers = float | Sequence[float]
_Priors = Mapping[str, float] | str
_Arguments = ParamSpec("_Arguments")
_Options = TypeVar("_Options", bound=Options)
_Result = TypeVar("_Result")


def run_cases(
    sources: Sequence[Path],
    reports: Sequence[Path],
    positions: Path | None,
    options: CasesOptions,
    output: Path,
    *,
    overwrite: bool,
) -> Collection:
    check_table_suffix(output, "--output")
    inputs = files_in([*sources, *reports, *filter(None, [positions])], is_whole=recognise_grid)
    check_writable(output, overwrite=overwrite, inputs=inputs)
    found = collect(sources, reports, positions, options)
    write_frame(found.table(), output, overwrite=overwrite)
    return found


def run_audit(table: Any, options: TableOptions, against: str | None, outputs: Outputs) -> Printout:
    from hailodds_training.auditing import audit_table
    from hailodds_training.render.audit import printout

    outputs.check(table, against)
    shown = printout(audit_table(table, options, against), draw=outputs.draw)
    return outputs.write(f"Audit of {title_of(table)}", shown)


def run_fit(
    table: Any, options: FitOptions, outputs: Outputs, progress: Progress = quietly
) -> Printout:
    from hailodds_training.fitting import fit_table
    from hailodds_training.render.fit import printout

    outputs.check(table, options.named_priors)
    if options.importance_groups and not outputs.draw:
        raise InputError("applies only with --html", "--importance-groups")
    made = fit_table(table, options, outputs.name, progress)
    if outputs.draw:
        made = made.with_importance(options.importance_groups)
    shown = printout(made, draw=outputs.draw)
    outputs.write(f"Fit to {title_of(table)}", shown, made)
    if outputs.out_of_fold:
        write_frame(made.out_of_fold(), outputs.out_of_fold, overwrite=outputs.overwrite)
    return shown


def run_import(model: Path, table: Any, options: ImportOptions, outputs: Outputs) -> Printout:
    from hailodds_training.onnx_import import import_model
    from hailodds_training.render.fit import printout

    outputs.check(model, table, options.named_priors)
    made = import_model(model, table, options, outputs.name)
    if outputs.draw:
        made = made.with_importance()
    shown = printout(made, draw=outputs.draw)
    return outputs.write(f"Import of {model.name}", shown, made)


def run_select(
    table: Any,
    options: SelectOptions,
    outputs: Outputs,
    progress: Progress = quietly,
    *,
    checkpoint: Path,
    jobs: int | None,
    scheduler: str | None,
) -> Printout:
    from hailodds_training.render.select import printout
    from hailodds_training.selection import Runner, select_network

    outputs.check(table, options.named_priors)
    runner = Runner(checkpoint, jobs, scheduler)
    found = select_network(table, options, runner, outputs.name, progress)
    if found.bundle and outputs.draw:
        found = replace(found, bundle=found.bundle.with_importance())
    shown = printout(found, draw=outputs.draw)
    outputs.write(f"Selection on {title_of(table)}", shown, found.bundle)
    runner.forget()
    return shown


def run_compare(
    table: Any, options: CompareOptions, outputs: Outputs, progress: Progress = quietly
) -> Printout:
    from hailodds_training.comparison import compare_families
    from hailodds_training.render.compare import printout

    outputs.check(table)
    shown = printout(compare_families(table, options, progress), draw=outputs.draw)
    return outputs.write(f"Comparison on {title_of(table)}", shown)


def run_evaluate(
    bundle: AnyPath, table: Any, options: EvaluateOptions, outputs: Outputs
) -> Printout:
    from hailodds_training.evaluation import evaluate_bundle
    from hailodds_training.render.evaluate import printout

    outputs.check(bundle, table)
    found = evaluate_bundle(bundle, table, options)
    shown = printout(found, draw=outputs.draw)
    return outputs.write(f"{found.model} on {title_of(table)}", shown)


def run_calibrate(
    bundle: AnyPath, table: Any, options: CalibrateOptions, outputs: Outputs
) -> Printout:
    from hailodds_training.calibration import calibrate_bundle
    from hailodds_training.render.evaluate import printout

    outputs.check(bundle, table, options.named_priors)
    html, folder = outputs.html, outputs.bundle
    if html and folder and html.resolve().is_relative_to(folder.resolve()):
        raise InputError("must lie outside the bundle's folder", "--html")
    made = calibrate_bundle(bundle, table, options, outputs.name)
    shown = printout(made, draw=outputs.draw)
    return outputs.write(f"{made.original} recalibrated on {title_of(table)}", shown, made)


def _takes(
    options: type[Options],
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Add each option's description to a function's help, and explain a misspelt keyword."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        parameters = inspect.signature(function).parameters

        @wraps(function)
        def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            options.refuse_unknown({n: each for n, each in keywords.items() if n not in parameters})
            return function(*arguments, **keywords)

        lines = [inspect.getdoc(function), "\nOptions, where None takes the default:"]
        for name in (name for name in parameters if name in options.model_fields):
            field = options.model_fields[name]
            has_default = not field.is_required() and field.default is not None
            default = f" Default: {field.default!r}." if has_default else ""
            lines.append(f"    {name}: {description_of(field)}{default}")
        call.__doc__ = "\n".join(filter(None, lines))
        return call

    return decorate


def _options_among(arguments: Mapping[str, Any], options: type[_Options]) -> _Options:
    return options.from_values({name: arguments[name] for name in options.model_fields})


@_takes(FitOptions)
def fit(
    table: Any,
    *,
    output: AnyPath,
    html: AnyPath | None = None,
    out_of_fold: AnyPath | None = None,
    overwrite: bool = False,
    target: _Names | None = None,
    edges: _Numbers | None = None,
    classes: Sequence[str] | None = None,
    ordered: bool | None = None,
    multilabel: bool | None = None,
    regression: bool | None = None,
    predictors: _Names | None = None,
    categorical: _Names | None = None,
    group: _Names | None = None,
    units: Mapping[str, str] | None = None,
    missing: _Numbers | None = None,
    sheet: str | None = None,
    holdout_after: date | str | None = None,
    date_column: _Names | None = None,
    fill_missing: bool | None = None,
    transform: Mapping[str, str] | None = None,
    products: _Names | None = None,
    drop_collinear: bool | None = None,
    collinearity: float | None = None,
    drop_outliers: bool | None = None,
    balance: bool | None = None,
    family: str | None = None,
    hidden: int | Sequence[int] | None = None,
    activation: str | None = None,
    decay: float | None = None,
    seeds: int | None = None,
    iterations: int | None = None,
    shrinkage: float | None = None,
    neighbours: int | None = None,
    trees: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    channels: _Names | None = None,
    size_model: str | None = None,
    size_hidden: int | Sequence[int] | None = None,
    size_decay: float | None = None,
    seed: int | None = None,
    importance_groups: Mapping[str, str] | None = None,
    priors: _Priors | None = None,
    priors_source: str | None = None,
    named_priors: Any = None,
    conditional_on: str | None = None,
    credit: str | None = None,
    use_when: str | None = None,
    analogs: bool | None = None,
    reference_cases: int | None = None,
) -> dict[str, Any]:
    """Fit a model, cross-validate it and write its bundle to the folder `output`.

    `table` is a path, a pandas or polars frame, or "sars". `html` is a file for a report with
    figures, and `out_of_fold` one for each case's out-of-fold forecast. Nothing is replaced without
    `overwrite`. Returns what `hailodds-train fit --json` prints. Bad input raises `InputError`.

        fit(frame, target="size_mm", edges=[35, 60], group="day", output="bundles/mine")
    """
    options = _options_among(locals(), FitOptions)
    return run_fit(table, options, Outputs(output, html, out_of_fold, overwrite)).document


@_takes(EvaluateOptions)
def evaluate(
    bundle: AnyPath,
    table: Any,
    *,
    html: AnyPath | None = None,
    overwrite: bool = False,
    target: _Names | None = None,
    group: _Names | None = None,
    units: Mapping[str, str] | None = None,
    missing: _Numbers | None = None,
    sheet: str | None = None,
    priors: _Priors | None = None,
    resamples: int | None = None,
    seed: int | None = None,
) -> dict[str, Any]:
    """Score a bundle on cases that it was not fitted to, and say what would improve it.

    `bundle` is a shipped name or a folder, and `table` a path or a pandas or polars frame; `target`
    is required. `html` is a file for a report with figures, replaced only with `overwrite`.
    Returns what `hailodds-train evaluate --json` prints. Bad input raises `InputError`.

        evaluate("sars-mlp", "cases.csv", target="size_mm")
    """
    options = _options_among(locals(), EvaluateOptions)
    return run_evaluate(bundle, table, options, Outputs(html=html, overwrite=overwrite)).document


@_takes(CalibrateOptions)
def calibrate(
    bundle: AnyPath,
    table: Any,
    *,
    output: AnyPath,
    html: AnyPath | None = None,
    overwrite: bool = False,
    target: _Names | None = None,
    group: _Names | None = None,
    units: Mapping[str, str] | None = None,
    missing: _Numbers | None = None,
    sheet: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    priors: _Priors | None = None,
    priors_source: str | None = None,
    named_priors: Any = None,
    conditional_on: str | None = None,
    credit: str | None = None,
    use_when: str | None = None,
    analogs: bool | None = None,
    reference_cases: int | None = None,
) -> dict[str, Any]:
    """Recalibrate a bundle on a table of cases, and write the new one to the folder `output`.

    `bundle` is a shipped name or a folder, and `table` a path or a pandas or polars frame; `target`
    is required. `html` is a file for a report with figures. Nothing is replaced without
    `overwrite`. Returns what `hailodds-train calibrate --json` prints. Bad input raises
    `InputError`.

        calibrate("sars-mlp", "cases.csv", target="size_mm", output="calibrated")
    """
    options = _options_among(locals(), CalibrateOptions)
    return run_calibrate(bundle, table, options, Outputs(output, html, None, overwrite)).document
