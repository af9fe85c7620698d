"""`hailodds verify`."""

from pathlib import Path

from typer import echo

from hailodds.cli.flags import reporting_errors
from hailodds.cli.terminal import print_table, printable, reading
from hailodds.core.errors import count_of
from hailodds.core.files import check_writable, write_text
from hailodds.core.limits import local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.operations.verify_table import verify_table
from hailodds.reports.score_tables import all_warnings, score_tables
from hailodds.verification.results import Report


def run_verify(
    file: Path, options: TableVerifyOptions, *, as_json: bool, html: Path | None, overwrite: bool
) -> None:
    check_writable(html, overwrite=overwrite)
    with reporting_errors(file), reading(file, progress=True) as stream:
        report = verify_table(stream, options, local_model, local_limits())
    if html:
        from hailodds.reports.verification_page import report_html

        write_text(html, report_html(report, f"Verification of {file.name}"), overwrite=overwrite)
    if as_json:
        echo(report.model_dump_json())
    else:
        _print_report(report)


def _print_report(report: Report) -> None:
    echo(f"{count_of(report.n, 'case')} scored, {report.n_dropped:,} dropped as missing\n")
    for table in score_tables(report):
        print_table(table)
    echo("Conventions")
    for name, text in report.conventions:
        echo(printable(f"  {name}: {text}"))
    for warning in all_warnings(report):
        echo(printable(f"warning: {warning}"))
