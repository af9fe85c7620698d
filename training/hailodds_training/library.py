"""`fit` from a table to its files, for Python and for the command."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from hailodds.errors import InputError
from hailodds.io.files import check_writable, write_text
from hailodds.render.html import Section, render_page
from hailodds_training.bundle import check_bundle_writable
from hailodds_training.crossval import held_out, importances, predictor_groups
from hailodds_training.dataset import load, title_of
from hailodds_training.dataset.reading import split_after
from hailodds_training.fitting import (
    check_table_writable,
    out_of_fold_frame,
    train,
    write_bundle,
    write_frame,
)
from hailodds_training.options import FitOptions
from hailodds_training.progress import Advance
from hailodds_training.render import fit as fit_report

_Path = str | PathLike[str]
Progress = Callable[[str, int], AbstractContextManager[Advance]]


class Outputs(NamedTuple):
    bundle: Path
    html: Path | None
    out_of_fold: Path | None
    overwrite: bool

    def check(self) -> None:
        """Refuse before the work, not after it."""
        check_bundle_writable(self.bundle, overwrite=self.overwrite)
        check_writable(self.html, overwrite=self.overwrite)
        check_table_writable(self.out_of_fold, "--out-of-fold", overwrite=self.overwrite)
        paths = [path.resolve() for path in (self.bundle, self.html, self.out_of_fold) if path]
        if len(set(paths)) < len(paths):
            raise InputError("--output, --html and --out-of-fold must each have their own path")


def fit(
    table: Any,
    *,
    output: _Path,
    html: _Path | None = None,
    out_of_fold: _Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fit a model, cross-validate it and write its bundle to the folder `output`.

    `table` is a path, a pandas or polars frame, or "sars". The options are the flags of
    `hailodds-train fit`, such as `target`, `edges`, `group` and `family`; docs/training.md and
    docs/methods.md list them. The result is what that command prints with --json. Bad input
    raises `InputError`.
    """
    files = (Path(path) if path else None for path in (html, out_of_fold))
    outputs = Outputs(Path(output), next(files), next(files), overwrite)
    return fit_table(table, FitOptions.from_keywords(options), outputs)[1]


def fit_table(
    table: Any,
    options: FitOptions,
    outputs: Outputs,
    progress: Progress = lambda task, steps: nullcontext(lambda: None),
) -> tuple[list[Section], dict[str, Any]]:
    """Write nothing until all is worked out. Return the report, to show and as a document."""
    outputs.check()
    data, options = load(table, options)
    data, later = data.complete(), None
    if options.holdout_after:
        data, later = split_after(data, options.holdout_after)
        data = data.with_notes(*later.notes)
    if options.importance_groups:
        if not outputs.html:
            raise InputError("applies only with --html", "--importance-groups")
        predictor_groups(data, options.importance_groups)
    with progress("Folds", len(held_out(data, options.seed))) as advance:
        trained = train(data, options, outputs.bundle.resolve().name, advance, later)
    ranked = None
    if outputs.html:
        groups, seed = options.importance_groups, options.seed
        ranked = importances(data, trained.folds, groups, ordered=options.ordered, seed=seed)
    sections = fit_report.sections(trained, data, ranked)
    write_bundle(trained, outputs.bundle, overwrite=outputs.overwrite)
    if outputs.out_of_fold:
        frame = out_of_fold_frame(trained, data, later)
        write_frame(frame, outputs.out_of_fold, overwrite=outputs.overwrite)
    if outputs.html:
        page = render_page(f"Fit to {title_of(table)}", sections)
        write_text(outputs.html, page, overwrite=outputs.overwrite)
    return sections, fit_report.document(trained, data, ranked)
