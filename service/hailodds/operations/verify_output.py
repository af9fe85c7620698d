"""A report in other forms than JSON."""

from typing import BinaryIO, cast, get_args

from hailodds.core.errors import NotFoundError, listing, quote
from hailodds.reports.names import DiagramName
from hailodds.tables.formats import TableFormat
from hailodds.verification.results import Report


def write_scores(report: Report, format_: TableFormat, sink: BinaryIO) -> None:
    from hailodds.operations.verify_library import scores_table
    from hailodds.tables.table import Table
    from hailodds.tables.writing import write_table

    frame = scores_table(report)
    write_table([Table(frame, frame.columns)], format_, sink)


def diagram_named(name: str) -> DiagramName:
    if name not in (names := get_args(DiagramName)):
        raise NotFoundError(f"there is no diagram {quote(name)}; choose from {listing(names)}")
    return cast(DiagramName, name)
