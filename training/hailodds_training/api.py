"""Each command as a function, from its table to its result and its files.

Each asks its own module for the result, and writes nothing until all is worked out. It imports
that module itself, so that `audit` starts without the libraries that fit models.
"""

from collections.abc import Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

from hailodds.errors import InputError
from hailodds.io.detect import recognise_grid
from hailodds.io.files import check_writable
from hailodds.render.terminal import progress as bar
from hailodds_training.keywords import (
    CalibrateKeywords,
    CasesKeywords,
    CompareKeywords,
    EvaluateKeywords,
    FitKeywords,
    SelectKeywords,
    TableKeywords,
    spelled_out,
)
from hailodds_training.match_reports import collect
from hailodds_training.options import (
    CHECKPOINT,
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
    check_table_suffix,
    quietly,
    write_frame,
)
from hailodds_training.reading import title_of
from hailodds_training.reports import files_in
from hailodds_training.results import (
    AuditResult,
    BundleResult,
    CasesResult,
    CompareResult,
    EvaluateResult,
    FitResult,
    SelectResult,
)


def _several(given: Any) -> list[Any]:
    items = given if isinstance(given, list | tuple) else [given]
    return [Path(each) if isinstance(each, str | PathLike) else each for each in items]


@spelled_out(CasesOptions)
def cases(
    sources: AnyPath | Sequence[AnyPath],
    *,
    reports: Any,
    positions: Any = None,
    output: AnyPath | None = None,
    overwrite: bool = False,
    **keywords: Unpack[CasesKeywords],
) -> CasesResult:
    """Match soundings or grids with hail reports. The result's `table` is a frame of the cases.

    `sources` are files or folders. So are `reports`, which may also be frames. `positions` is a
    file or frame that places the soundings. `output` is a file to write the table to.

        cases("soundings", reports="2011_hail.csv", keep_misses=True).table
    """
    from hailodds_training.render.cases import printout

    options, files = CasesOptions.from_values(keywords), _several(sources)
    if not all(isinstance(each, Path) for each in files):
        raise InputError("must be a file or folder, or a list of them", "sources")
    reports, output = _several(reports), Path(output) if output else None
    positions = Path(positions) if isinstance(positions, str | PathLike) else positions
    check_table_suffix(output, "--output")
    paths = [each for each in (*files, *reports, positions) if isinstance(each, Path)]
    check_writable(output, overwrite=overwrite, inputs=files_in(paths, is_whole=recognise_grid))
    found = collect(files, reports, positions, options)
    result = CasesResult("Cases", partial(printout, found))
    result.table = found.table()
    if output:
        write_frame(result.table, output, overwrite=overwrite)
    return result


@spelled_out(TableOptions)
def audit(
    table: Any,
    *,
    against: AnyPath | None = None,
    html: AnyPath | None = None,
    overwrite: bool = False,
    **keywords: Unpack[TableKeywords],
) -> AuditResult:
    """Show a table's classes, distributions, correlations, outliers and gaps.

    `against` is a bundle from whose training cases to measure drift; it needs no `target`. The
    other arguments are as for `fit`.

        audit(frame, target="size_mm", edges=[35, 60]).predictors
    """
    from hailodds_training.auditing import audit_table
    from hailodds_training.render.audit import printout

    options, outputs = TableOptions.from_values(keywords), Outputs(None, html, None, overwrite)
    outputs.check(table, against)
    show = partial(printout, audit_table(table, options, fspath(against) if against else None))
    return outputs.write(AuditResult(f"Audit of {title_of(table)}", show, draw=outputs.draw))


@spelled_out(SelectOptions)
def select(
    table: Any,
    *,
    output: AnyPath | None = None,
    html: AnyPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: AnyPath = CHECKPOINT,
    progress: bool = False,
    **keywords: Unpack[SelectKeywords],
) -> SelectResult:
    """Choose a network's size and weight decay by bootstrap trials.

    They run in `jobs` processes, by default one for each core, or on a Dask `scheduler`. Finished
    ones wait in the folder `checkpoint` until the run ends. The other arguments are as for `fit`.

        fit("sars", **select("sars", hidden=[0, 2, 4]).choice)
    """
    from hailodds_training.render.select import printout
    from hailodds_training.selection import Runner, select_network

    options, outputs = SelectOptions.from_values(keywords), Outputs(output, html, None, overwrite)
    outputs.check(table, options.named_priors)
    runner = Runner(Path(checkpoint), jobs, scheduler)
    found = select_network(table, options, runner, outputs.name, bar if progress else quietly)
    title = f"Selection on {title_of(table)}"
    result = SelectResult(title, partial(printout, found), draw=outputs.draw)
    outputs.write(result, found.bundle)
    runner.forget()
    return result


@spelled_out(CompareOptions)
def compare(
    table: Any,
    *,
    html: AnyPath | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **keywords: Unpack[CompareKeywords],
) -> CompareResult:
    """Score families on the same folds, each paired with the best.

    The arguments are as for `fit`.

        compare("sars", families=["lda", "mlp"]).scores
    """
    from hailodds_training.comparison import compare_families
    from hailodds_training.render.compare import printout

    options, outputs = CompareOptions.from_values(keywords), Outputs(None, html, None, overwrite)
    outputs.check(table)
    show = partial(printout, compare_families(table, options, bar if progress else quietly))
    return outputs.write(CompareResult(f"Comparison on {title_of(table)}", show, draw=outputs.draw))


@spelled_out(FitOptions)
def fit(
    table: Any,
    *,
    output: AnyPath | None = None,
    html: AnyPath | None = None,
    out_of_fold: AnyPath | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **keywords: Unpack[FitKeywords],
) -> FitResult:
    """Fit a model and cross-validate it. The result can `predict`, and `save` its bundle.

    `table` is a path, a pandas or polars frame, or "sars". `output` is a folder for the bundle,
    `html` a file for a report with figures, and `out_of_fold` one for each case's out-of-fold
    forecast. Nothing is replaced without `overwrite`. `progress` is shown on standard error. Bad
    input raises `InputError`.

        fit(frame, target="size_mm", edges=[35, 60]).predict(other_frame)
    """
    from hailodds_training.fitting import fit_table
    from hailodds_training.render.fit import printout

    options = FitOptions.from_values(keywords)
    outputs = Outputs(output, html, out_of_fold, overwrite)
    outputs.check(table, options.named_priors)
    made = fit_table(table, options, outputs.name or "unsaved", bar if progress else quietly)
    show = partial(printout, made, options.importance_groups)
    result = FitResult(f"Fit to {title_of(table)}", show, made, draw=outputs.draw)
    outputs.write(result, made)
    if outputs.out_of_fold:
        write_frame(result.out_of_fold, outputs.out_of_fold, overwrite=outputs.overwrite)
    return result


@spelled_out(EvaluateOptions)
def evaluate(
    bundle: AnyPath,
    table: Any,
    *,
    html: AnyPath | None = None,
    overwrite: bool = False,
    **keywords: Unpack[EvaluateKeywords],
) -> EvaluateResult:
    """Score a bundle on cases that it was not fitted to, and say what would improve it.

    `bundle` is a shipped name, a folder or what `fit` returned. The others are as for `fit`.

        evaluate("sars-mlp", "cases.csv", target="size_mm").scores
    """
    from hailodds_training.evaluation import evaluate_bundle
    from hailodds_training.render.evaluate import printout

    options, outputs = EvaluateOptions.from_values(keywords), Outputs(None, html, None, overwrite)
    outputs.check(bundle, table)
    found = evaluate_bundle(bundle, table, options)
    title = f"{found.model} on {title_of(table)}"
    return outputs.write(EvaluateResult(title, partial(printout, found), draw=outputs.draw))


@spelled_out(CalibrateOptions)
def calibrate(
    bundle: AnyPath,
    table: Any,
    *,
    output: AnyPath | None = None,
    html: AnyPath | None = None,
    overwrite: bool = False,
    **keywords: Unpack[CalibrateKeywords],
) -> BundleResult:
    """Recalibrate a bundle on a table of cases. The result can `predict`, and `save` the new one.

    `bundle` is a shipped name, a folder or what `fit` returned. The others are as for `fit`.

        calibrate("sars-mlp", "cases.csv", target="size_mm", output="calibrated")
    """
    from hailodds_training.calibration import calibrate_bundle
    from hailodds_training.render.evaluate import printout

    options = CalibrateOptions.from_values(keywords)
    outputs = Outputs(output, html, None, overwrite)
    outputs.check(bundle, table, options.named_priors)
    if html and output and Path(html).resolve().is_relative_to(Path(output).resolve()):
        raise InputError("must lie outside the bundle's folder", "--html")
    made = calibrate_bundle(bundle, table, options, outputs.name or "recalibrated")
    title = f"{made.original} recalibrated on {title_of(table)}"
    result = BundleResult(title, partial(printout, made), made, draw=outputs.draw)
    return outputs.write(result, made)


def import_(model: Path, table: Any, options: ImportOptions, outputs: Outputs) -> FitResult:
    from hailodds_training.onnx_import import import_model
    from hailodds_training.render.fit import printout

    outputs.check(model, table, options.named_priors)
    made = import_model(model, table, options, outputs.name)
    result = FitResult(f"Import of {model.name}", partial(printout, made), made, draw=outputs.draw)
    return outputs.write(result, made)
