"""Small tables, and short ways to read, write and forecast them."""

import io

import openpyxl
import polars as pl

from hailodds.forecasting.api import forecast_table
from hailodds.forecasting.schemas import PredictTableOptions
from hailodds.io.read import read_table
from hailodds.io.write import write_table
from hailodds.limits import Limits
from hailodds.models.registry import local_model

LIMITS = Limits()
PACKED = {
    "Arrow stream": pl.DataFrame.write_ipc_stream,
    "Arrow file": pl.DataFrame.write_ipc,
    "Parquet": pl.DataFrame.write_parquet,
}


def read(content, wanted=("size", "hail"), limits=LIMITS, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(content), wanted, limits, **options)


def packed(frame, write, **options):
    write(frame, sink := io.BytesIO(), **options)
    return sink.getvalue()


def workbook(*sheets, formats=None, change=None):
    """Each sheet is a list of rows. `formats` gives number formats for cells of the last,
    and `change` edits it.
    """
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, shown_as in (formats or {}).items():
        sheet[cell].number_format = shown_as
    if change:
        change(sheet)
    return packed(book, openpyxl.Workbook.save)


def written(batches, format_):
    write_table(batches, format_, sink := io.BytesIO())
    return sink.getvalue()


def forecast(content, **options):
    chosen = PredictTableOptions(**options)
    return list(forecast_table(io.BytesIO(content), chosen, local_model, LIMITS).tables)
