"""The options and replies that only HTTP has."""

from pydantic import BaseModel, Field

from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.options import Name, Options


class ReportOptions(Options):
    title: Name = Field("Forecast verification", description="The report's heading.")


class ColumnsOptions(Options):
    containing: Name | None = Field(
        None, description="One column's name, to find a header that is not the first line."
    )
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)


class TableColumns(BaseModel):
    columns: list[str]
    rows: list[list[str | None]] = Field(description="The first few rows, as text.")
    sheet: str | None = Field(None, description="Of a workbook, the sheet that was read.")
    sheets: list[str] = Field([], description="A workbook's visible sheets.")
    warnings: list[str] = []
