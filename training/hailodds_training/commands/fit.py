"""`hailodds-train fit`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds_training.commands.shared import Html, Json, TableArgument, show, write_trained
from hailodds_training.options import FitOptions


@with_options(FitOptions)
def fit(
    table: TableArgument,
    options: FitOptions,
    output: Annotated[Path, typer.Option(help="The bundle's folder, which also names it.")],
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit one model, cross-validate it and write its bundle."""
    from hailodds_training.dataset import load
    from hailodds_training.reports.fit_report import document, sections
    from hailodds_training.training import check_bundle_writable

    check_bundle_writable(output, overwrite=overwrite)
    check_writable(html, overwrite=overwrite)
    data, options = load(table, options)
    data = data.complete()
    trained = write_trained(data, options, output, overwrite)
    shown = sections(trained, data, draw=bool(html))
    show(f"Fit to {Path(table).name}", shown, document(trained, data), json, html)
