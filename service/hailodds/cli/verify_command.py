"""The arguments of `hailodds verify`. Its work is imported only when it is run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hailodds.cli.flags import Overwrite, with_options
from hailodds.operations.verify_schemas import TableVerifyOptions


@with_options(TableVerifyOptions)
def verify(
    files: Annotated[
        list[Path],
        Argument(help="Tables or NetCDF files, or - for standard input. Text may be gzipped."),
    ],
    options: TableVerifyOptions,
    against: Annotated[
        list[Path] | None,
        Option(help="A file of observations; needed only if its columns do not tell it apart."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler whose workers see the files.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the reply that HTTP would give.")] = False,
    csv: Annotated[bool, Option("--csv", help="Print the scores as a tidy table.")] = False,
    output: Annotated[
        Path | None, Option(help="Write the tidy scores as .csv, .tsv, .xlsx, .parquet or .arrow.")
    ] = None,
    html: Annotated[Path | None, Option(help="Write a report with the diagrams.")] = None,
    figure: Annotated[
        list[str] | None,
        Option(
            help="Write a diagram as .pdf, .svg or .png: roc.pdf, or roc=figure-2.pdf. May repeat.",
            metavar="[NAME=]FILE",
        ),
    ] = None,
    width: Annotated[float | None, Option(help="Of each figure, in inches.")] = None,
    height: Annotated[float | None, Option(help="Of each figure, in inches.")] = None,
    title: Annotated[str | None, Option(help="Of each figure, and of the report.")] = None,
    score: Annotated[str | None, Option(help="The score that the diagram strata shows.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score forecasts against observations."""
    from hailodds.cli.verify import verify_files
    from hailodds.cli.verify_outputs import Outputs

    look = {"width": width, "height": height, "title": title, "score": score}
    outputs = Outputs(
        as_json=json,
        as_csv=csv,
        scores=output,
        html=html,
        figures=figure or [],
        look={name: value for name, value in look.items() if value is not None},
        overwrite=overwrite,
    )
    outputs.deliver(verify_files(files, against or [], options, scheduler))
