"""The arguments and the output that the commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from pydantic import BaseModel

from hailodds.cli.terminal import printable
from hailodds.core.files import write_text
from hailodds.reports.page import Section, render_page

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, Excel, Parquet or Arrow file, or the word sars for SPC's cases.",
    ),
]
BundleFolder = Annotated[Path, typer.Option(help="The bundle's folder, which also names it.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Html = Annotated[Path | None, typer.Option(help="Also write a self-contained report here.")]


def show(
    title: str, sections: Sequence[Section], document: object, json: bool, html: Path | None
) -> None:
    if html:
        page = render_page(printable(title), sections)
        write_text(html, page, overwrite=True)  # checked before the work
    print_report(sections, document, json)


def print_report(sections: Sequence[Section], document: object, json: bool) -> None:
    from hailodds_training.reports.terminal import print_sections

    if json:
        encoded = msgspec.json.encode(document, enc_hook=BaseModel.model_dump)
        typer.echo(msgspec.json.format(encoded))
    else:
        print_sections(sections)
