"""The `hailodds-train` command. Each command only parses and prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from hailodds.cli.flags import Overwrite, new_app, with_options
from hailodds.errors import InputError, count_of, printable
from hailodds.options import Options
from hailodds.render.terminal import print_sections
from hailodds_training.options import (
    CHECKPOINT,
    CalibrateOptions,
    CasesOptions,
    CompareOptions,
    EvaluateOptions,
    FitOptions,
    ImportOptions,
    SelectOptions,
    TableOptions,
)
from hailodds_training.outputs import Outputs

if TYPE_CHECKING:
    from hailodds_training.results import Result

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, Excel, Parquet or Arrow file, or the word sars for SPC's cases.",
    ),
]
BundleArgument = Annotated[
    str, typer.Argument(metavar="BUNDLE", help="A shipped model's name, or a bundle's folder.")
]
BundleFolder = Annotated[Path, typer.Option(help="The bundle's folder, which also names it.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Html = Annotated[Path | None, typer.Option(help="Also write a self-contained report here.")]
app = new_app("From a table of cases to a model that hailodds can serve.")


def _given(options: Options, **flags: Any) -> dict[str, Any]:
    return options.model_dump(exclude_unset=True) | flags


def _show(result: "Result", json: bool) -> None:
    if json:
        typer.echo(msgspec.json.format(msgspec.json.encode(dict(result))))
    else:
        print_sections(result.sections)


@app.command()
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
    from hailodds_training import api

    given = _given(options, positions=positions, output=output, overwrite=overwrite)
    found = api.cases(sources, reports=reports, **given)
    written = f"{count_of(found['n'], 'case')} on {count_of(found['n_days'], 'day')}"
    typer.echo(f"Wrote {written} to {printable(str(output))}.")
    if options.keep_misses:
        typer.echo(f"Of those, {found['n_misses']:,} had no report, and have size 0.")
    for note in found["notes"]:
        typer.echo(f"note: {printable(note)}")


@app.command()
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
    from hailodds_training import api

    given = _given(options, against=against, html=html, overwrite=overwrite)
    _show(api.audit(table, **given), json)


@app.command()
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
    from hailodds_training import api

    if options.importance_groups and not html:
        raise InputError("applies only with --html", "--importance-groups")
    given = _given(options, output=output, html=html, out_of_fold=out_of_fold, overwrite=overwrite)
    _show(api.fit(table, progress=True, **given), json)


@app.command()
@with_options(SelectOptions)
def select(
    table: TableArgument,
    options: SelectOptions,
    output: Annotated[Path | None, typer.Option(help="Write the chosen bundle here.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes; by default all cores.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    checkpoint: Annotated[
        Path, typer.Option(help="Where finished trials wait, in case the run is interrupted.")
    ] = Path(CHECKPOINT),
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Choose a network's size and weight decay by bootstrap trials."""
    from hailodds_training import api

    given = _given(options, output=output, html=html, overwrite=overwrite, checkpoint=checkpoint)
    _show(api.select(table, jobs=jobs, scheduler=scheduler, progress=True, **given), json)


@app.command()
@with_options(CompareOptions)
def compare(
    table: TableArgument,
    options: CompareOptions,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Score families on the same folds, each paired with the best."""
    from hailodds_training import api

    given = _given(options, html=html, overwrite=overwrite)
    _show(api.compare(table, progress=True, **given), json)


@app.command()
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
    from hailodds_training import api

    _show(api.evaluate(bundle, table, **_given(options, html=html, overwrite=overwrite)), json)


@app.command()
@with_options(CalibrateOptions)
def calibrate(
    bundle: BundleArgument,
    table: TableArgument,
    options: CalibrateOptions,
    output: BundleFolder,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Recalibrate a bundle's probabilities and sizes on your cases, as a new bundle."""
    from hailodds_training import api

    given = _given(options, output=output, html=html, overwrite=overwrite)
    _show(api.calibrate(bundle, table, **given), json)


@app.command("import")
@with_options(ImportOptions)
def import_(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A classifier's ONNX file.")],
    table: TableArgument,
    options: ImportOptions,
    output: BundleFolder,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Check a classifier from elsewhere on a table, and wrap it as a bundle."""
    from hailodds_training import api

    outputs = Outputs(output, html, overwrite=overwrite)
    _show(api.import_(model, table, options, outputs), json)
