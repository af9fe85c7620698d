"""`hailodds-train audit`."""

from pathlib import Path

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds_training.commands.shared import Html, Json, TableArgument, show
from hailodds_training.options import TableOptions


@with_options(TableOptions)
def audit(
    table: TableArgument,
    options: TableOptions,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Show a table's classes, distributions, correlations, outliers and gaps."""
    from hailodds_training.audit import audit
    from hailodds_training.dataset import load
    from hailodds_training.reports.audit_report import sections

    check_writable(html, overwrite=overwrite)
    data, options = load(table, options)
    found = audit(data, options.collinearity)
    show(f"Audit of {Path(table).name}", sections(found, draw=bool(html)), found, json, html)
