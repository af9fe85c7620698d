"""`hailodds-train audit`."""

from typing import Annotated, Any

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds.reports.page import Section
from hailodds_training.commands.shared import Html, Json, TableArgument, show
from hailodds_training.options import TableOptions


@with_options(TableOptions)
def audit(
    table: TableArgument,
    options: TableOptions,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="BUNDLE", help="Compare with this bundle's training cases; needs no --target."
        ),
    ] = None,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Show a table's classes, distributions, correlations, outliers and gaps, or its drift."""
    from hailodds.forecasting.catalogue import local_model
    from hailodds_training.audit import audit
    from hailodds_training.dataset import load, title_of
    from hailodds_training.drift import drift
    from hailodds_training.reports import audit_report, drift_report

    check_writable(html, overwrite=overwrite)
    shown: list[Section] = []
    document: dict[str, Any] = {}
    if options.target or not against:
        found = audit(load(table, options)[0], options.collinearity)
        shown += audit_report.sections(found, draw=bool(html))
        document |= vars(found)
    if against:
        document["drift"] = shifts = drift(table, local_model(against), options)
        shown += drift_report.sections(shifts, draw=bool(html))
    show(f"Audit of {title_of(table)}", shown, document, json, html)
