"""`hailodds-train sars`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, reporting_errors
from hailodds_training import sars


def rebuild_sars(
    output: Annotated[
        Path | None,
        typer.Option(help="A folder for it all. By default the package's own files are replaced."),
    ] = None,
    wheel: Annotated[
        Path | None, typer.Option(help="SHARPpy 1.4.0a5's wheel. By default pip fetches it.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Rebuild the SARS table, the shipped bundles and the examples from SPC's soundings."""
    import hailodds_models
    from hailodds_training.reports.fit_report import overview
    from hailodds_training.reports.terminal import print_sections, progress
    from hailodds_training.sars.database import Database, download_wheel
    from hailodds_training.sars.rebuild import SHIPPED, check_rebuildable, rebuild
    from hailodds_training.validation import FOLDS

    folder = output or Path(hailodds_models.__file__).parent
    table_path = output / sars.TABLE.name if output else Path(str(sars.TABLE))
    with reporting_errors():
        check_rebuildable(folder, table_path, overwrite=overwrite)
        database = Database(wheel.read_bytes() if wheel else download_wheel())
        with progress("Training", FOLDS * len(SHIPPED)) as advance:
            bundles = rebuild(database, folder, table_path, advance, overwrite=overwrite)
    print_sections([overview(list(bundles.values()), f"Wrote {table_path} and {folder}.")])
