"""`hailodds-train cases`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.cli.terminal import printable
from hailodds.core.errors import count_of
from hailodds.core.files import check_writable
from hailodds_training.proximity.options import CasesOptions


@with_options(CasesOptions)
def cases(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="SOUNDING_OR_GRID...", help="Files, or folders of them."),
    ],
    options: CasesOptions,
    reports: Annotated[
        list[Path],
        typer.Option(
            help="Hail reports: SPC's daily or yearly files, NCEI's Storm Events details, or any "
            "table of dates, positions and sizes. Name a folder, or repeat the flag."
        ),
    ],
    output: Annotated[Path, typer.Option(help="The table to write: CSV, Parquet, Arrow or xlsx.")],
    positions: Annotated[
        Path | None,
        typer.Option(help="A table of file or station, latitude, longitude and, if needed, time."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Match soundings or grids with hail reports, to make a table of cases."""
    from hailodds_training.proximity.building import collect, write_cases

    check_writable(output, overwrite=overwrite)
    found = collect(sources, reports, positions, options)
    write_cases(found, output, overwrite=overwrite)
    days = found.table()["day"].n_unique()
    typer.echo(f"Wrote {count_of(len(found), 'case')} on {count_of(days, 'day')} to {output}.")
    for note in dict.fromkeys([*found.account(), *found.notes]):
        typer.echo(f"note: {printable(note)}")
