"""`hailodds-train evaluate`."""

from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds_training.assessment.options import EvaluateOptions
from hailodds_training.commands.shared import Html, Json, TableArgument, print_report

BundleArgument = Annotated[
    str, typer.Argument(metavar="BUNDLE", help="A shipped model's name, or a bundle's folder.")
]


@with_options(EvaluateOptions)
def evaluate(
    bundle: BundleArgument,
    table: TableArgument,
    options: EvaluateOptions,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a bundle on cases that it was not fitted to, and say what would improve it."""
    from hailodds_training.assessment.evaluation import evaluate_table

    print_report(*evaluate_table(bundle, table, options, html, overwrite), json)
