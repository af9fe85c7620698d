"""The arguments and the output that the commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from pydantic import BaseModel

from hailodds.core.files import write_text
from hailodds.reports.page import Section, render_page
from hailodds_training.options import FitOptions

if TYPE_CHECKING:
    from hailodds_training.dataset import Dataset
    from hailodds_training.training import Trained

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, Excel, Parquet or Arrow file, or the word sars for SPC's cases.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Html = Annotated[Path | None, typer.Option(help="Also write a self-contained report here.")]


def write_trained(data: "Dataset", options: FitOptions, folder: Path, overwrite: bool) -> "Trained":
    from hailodds_training.reports.terminal import progress
    from hailodds_training.training import train, write_bundle
    from hailodds_training.validation import held_out

    with progress("Folds", len(held_out(data, options.seed))) as advance:
        trained = train(data, options, folder.resolve().name, advance)
    write_bundle(trained, folder, overwrite=overwrite)
    return trained


def show(
    title: str, sections: Sequence[Section], document: object, json: bool, html: Path | None
) -> None:
    from hailodds_training.reports.terminal import print_sections

    if html:
        write_text(html, render_page(title, sections), overwrite=True)  # checked before the work
    if json:
        encoded = msgspec.json.encode(document, enc_hook=BaseModel.model_dump)
        typer.echo(msgspec.json.format(encoded))
    else:
        print_sections(sections)
