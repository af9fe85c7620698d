"""`hailodds verify`: from the files on the command line to a report."""

import io
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, NamedTuple, cast, get_args

from typer import Argument, Option, echo

from hailodds.cli.flags import Overwrite, reporting_errors, with_options
from hailodds.errors import InputError, count_of, listing, printable
from hailodds.io.detect import SUFFIXES, ImageFormat, TableFormat
from hailodds.io.files import check_writable, staged
from hailodds.plots.diagrams import FigureOptions, diagram_named, render_diagram
from hailodds.plots.page import report_page
from hailodds.render.score_tables import all_warnings, score_tables
from hailodds.render.terminal import print_table, reading
from hailodds.verification.api import Input, verify_local, write_scores
from hailodds.verification.results import Report
from hailodds.verification.schemas import TableVerifyOptions

_STANDARD_INPUT = Path("-")


@with_options(TableVerifyOptions)
def verify(
    files: Annotated[
        list[Path],
        Argument(help="Tables or NetCDF files, or - for standard input. A table may be gzipped."),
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
    if json and (csv or output):
        raise InputError("give --json, or --csv or --output, not both")
    if output and output.suffix.lower() not in SUFFIXES:
        raise InputError(f"must end in one of {listing(SUFFIXES)}", "output")
    given = {"width": width, "height": height, "title": title, "score": score}
    look = FigureOptions.from_values(given)
    idle = look.model_dump(exclude_none=True, exclude={"title"} if html else None)
    if idle and not figure:
        raise InputError("applies to a --figure, and none is asked for", min(idle))
    figures = [_figure(each) for each in figure or []]
    inputs = [*files, *(against or []), *([Path(options.model)] if options.model else [])]
    _check_outputs([output, html, *(each.path for each in figures)], inputs, overwrite=overwrite)

    report = _verify_files(files, against or [], options, scheduler)

    contents = {
        path: render_diagram(name, report, format_, look) for name, path, format_ in figures
    }
    if output:
        contents[output] = _scores(report, SUFFIXES[output.suffix.lower()])
    if html:
        contents[html] = report_page(report, title or _title(report)).encode()
    with ExitStack() as stack:  # all the files, or none
        for path, content in contents.items():
            stack.enter_context(staged(path, overwrite=overwrite)).write_bytes(content)
    if json:
        sys.stdout.buffer.write(report.model_dump_json().encode() + b"\n")
    elif csv:
        table = _scores(report, TableFormat.CSV)
        if sys.stdout.isatty():
            table = "\n".join(map(printable, table.decode().split("\n"))).encode()
        sys.stdout.buffer.write(table)
        _print_warnings(report, err=True)
    else:
        _print_report(report)


class _Figure(NamedTuple):
    diagram: str
    path: Path
    image_format: ImageFormat


def _figure(text: str) -> _Figure:
    name, _, file = text.partition("=")
    path = Path(file or name)
    if (format_ := path.suffix.lower()[1:]) not in (formats := get_args(ImageFormat)):
        raise InputError(f"must end in one of {listing(f'.{each}' for each in formats)}", "figure")
    diagram_named(name := name if file else path.stem)
    return _Figure(name, path, cast(ImageFormat, format_))


def _check_outputs(paths: list[Path | None], inputs: list[Path], *, overwrite: bool) -> None:
    """Refuse before the scoring, which may be long."""
    written = [path.resolve() for path in paths if path]
    if len(set(written)) < len(written):
        raise InputError("two outputs have the same name")
    for path in paths:
        check_writable(path, overwrite=overwrite, inputs=inputs)


def _verify_files(
    files: list[Path], against: list[Path], options: TableVerifyOptions, scheduler: str | None
) -> Report:
    paths = [*files, *against]
    if paths.count(_STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once")
    only = paths[0] if len(paths) == 1 and paths != [_STANDARD_INPUT] else None
    with reporting_errors(only), ExitStack() as stack:
        inputs = [_input(path, stack) for path in paths]
        if only and not scheduler and inputs[0].is_plain_file:
            watched = stack.enter_context(reading(inputs[0].content, progress=True))
            inputs = [Input(watched, inputs[0].name)]
        own, observed = inputs[: len(files)], inputs[len(files) :]
        return verify_local(own, options, against=observed, scheduler=scheduler)


def _input(path: Path, stack: ExitStack) -> Input:
    """A pipe is copied, because a file is read more than once."""
    if path != _STANDARD_INPUT and path.is_file():
        return Input(path.absolute(), printable(str(path)))
    is_standard = path == _STANDARD_INPUT
    pipe = sys.stdin.buffer if is_standard else stack.enter_context(path.open("rb"))
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hailodds-")), "input")
    with copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return Input(copy, "standard input" if is_standard else str(path))


def _scores(report: Report, format_: TableFormat) -> bytes:
    write_scores(report, format_, sink := io.BytesIO())
    return sink.getvalue()


def _title(report: Report) -> str:
    files = report.sources.files
    what = files[0] if len(files) == 1 else count_of(len(files), "file")
    return f"Verification of {what}"


def _print_report(report: Report) -> None:
    echo(f"{count_of(report.n, 'case')} scored, {report.n_dropped:,} dropped\n")
    for table in score_tables(report):
        print_table(table)
    echo("Conventions")
    for name, text in report.conventions:
        if text is not None:
            echo(printable(f"  {name}: {text}"))
    _print_warnings(report, err=False)


def _print_warnings(report: Report, *, err: bool) -> None:
    for warning in all_warnings(report):
        echo(printable(f"warning: {warning}"), err=err)
