"""What `hailodds verify` prints and writes."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

from typer import echo

from hailodds.cli.terminal import print_table, printable
from hailodds.core.errors import InputError, count_of, listing
from hailodds.core.files import check_writable, staged
from hailodds.operations.verify_output import diagram_named, write_scores
from hailodds.reports.names import DiagramName, FigureOptions, ImageFormat
from hailodds.reports.score_tables import all_warnings, score_tables
from hailodds.tables.formats import SUFFIXES, TableFormat
from hailodds.verification.results import Report


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    as_csv: bool
    scores: Path | None
    html: Path | None
    figures: list[str]
    look: dict[str, Any]
    overwrite: bool

    def __post_init__(self) -> None:
        """Refuse before the scoring, which may be long."""
        if self.as_json and (self.as_csv or self.scores):
            raise InputError("give --json, or --csv or --output, not both")
        if self.scores and self.scores.suffix.lower() not in SUFFIXES:
            raise InputError(f"must end in one of {listing(SUFFIXES)}", "output")
        FigureOptions.from_values(self.look)
        if not self.figures and (idle := self.look.keys() - ({"title"} if self.html else set())):
            raise InputError("applies to a --figure, and none is asked for", min(idle))
        paths = [self.scores, self.html, *(_figure(each)[1] for each in self.figures)]
        written = [path.resolve() for path in paths if path]
        if len(set(written)) < len(written):
            raise InputError("two outputs have the same name")
        for path in paths:
            check_writable(path, overwrite=self.overwrite)

    def deliver(self, report: Report) -> None:
        with ExitStack() as stack:  # all the files, or none
            for path, content in self._files(report):
                stack.enter_context(staged(path, overwrite=self.overwrite)).write_bytes(content)
        if self.as_json:
            sys.stdout.buffer.write(report.model_dump_json().encode() + b"\n")
        elif self.as_csv:
            sys.stdout.buffer.write(_scores(report, TableFormat.CSV))
            _print_warnings(report, err=True)
        else:
            _print_report(report)

    def _files(self, report: Report) -> Iterator[tuple[Path, bytes]]:
        if self.scores:
            yield self.scores, _scores(report, SUFFIXES[self.scores.suffix.lower()])
        for name, path, format_ in map(_figure, self.figures):
            from hailodds.reports.diagrams import render_diagram

            yield path, render_diagram(name, report, format_, FigureOptions.from_values(self.look))
        if self.html:
            from hailodds.reports.verification_page import report_html

            yield self.html, report_html(report, self.look.get("title") or _title(report)).encode()


def _figure(text: str) -> tuple[DiagramName, Path, ImageFormat]:
    name, _, file = text.partition("=")
    path = Path(file or name)
    if (format_ := path.suffix.lower()[1:]) not in (formats := get_args(ImageFormat)):
        raise InputError(f"must end in one of {listing(f'.{each}' for each in formats)}", "figure")
    return diagram_named(name if file else path.stem), path, cast(ImageFormat, format_)


def _scores(report: Report, format_: TableFormat) -> bytes:
    write_scores(report, format_, sink := io.BytesIO())
    return sink.getvalue()


def _title(report: Report) -> str:
    files = report.sources.files
    what = files[0] if len(files) == 1 else count_of(len(files), "file")
    return f"Verification of {what}"


def _print_report(report: Report) -> None:
    echo(f"{count_of(report.n, 'case')} scored, {report.n_dropped:,} dropped as missing\n")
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
