"""`hailodds-train fit`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds_training.commands.shared import BundleFolder, Html, Json, TableArgument, print_report
from hailodds_training.options import FitOptions


@with_options(FitOptions)
def fit(
    table: TableArgument,
    options: FitOptions,
    output: BundleFolder,
    out_of_fold: Annotated[
        Path | None, typer.Option(help="Also write each case's out-of-fold forecast to this table.")
    ] = None,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit one model, cross-validate it and write its bundle."""
    from hailodds_training.library import Outputs, fit_table
    from hailodds_training.progress import progress

    outputs = Outputs(output, html, out_of_fold, overwrite)
    print_report(*fit_table(table, options, outputs, progress), json)
