"""`hailodds-train cases`."""

from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.cli.terminal import printable
from hailodds.core.errors import count_of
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
    from hailodds_training.proximity.building import collect
    from hailodds_training.table_files import check_table_writable, write_frame

    check_table_writable(output, "--output", overwrite=overwrite)
    found = collect(sources, reports, positions, options)
    table = found.table()
    write_frame(table, output, overwrite=overwrite)
    days = table["day"].n_unique()
    typer.echo(f"Wrote {count_of(len(found), 'case')} on {count_of(days, 'day')} to {output}.")
    for note in dict.fromkeys([*found.account(), *found.notes]):
        typer.echo(f"note: {printable(note)}")
