"""`hailodds-train import`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds_training.commands.shared import BundleFolder, Html, Json, TableArgument, show
from hailodds_training.options import ImportOptions


@with_options(ImportOptions)
def import_model(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A classifier's ONNX file.")],
    table: TableArgument,
    options: ImportOptions,
    output: BundleFolder,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Check a classifier from elsewhere on a table, and wrap it as a bundle."""
    from hailodds_training.bundles import check_bundle_writable
    from hailodds_training.dataset import load
    from hailodds_training.importance import importances
    from hailodds_training.importing.wrapping import wrap
    from hailodds_training.reports.fit_report import document, sections
    from hailodds_training.training import write_bundle

    check_bundle_writable(output, overwrite=overwrite)
    check_writable(html, overwrite=overwrite)
    data, options = load(table, options)
    data = data.complete()
    trained = wrap(model, data, options, output.resolve().name)
    ranked = None
    if html:
        ranked = importances(data, trained.folds, ordered=options.ordered, seed=options.seed)
    shown = sections(trained, data, ranked)
    write_bundle(trained, output, overwrite=overwrite)
    show(f"Import of {model.name}", shown, document(trained, data, ranked), json, html)
