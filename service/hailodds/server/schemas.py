"""The options and replies that only HTTP has."""

from pydantic import BaseModel, Field

from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.models.manifest import Description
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


class ModelCard(Description):
    """What a bundle says of itself, under the name by which the service offers it.

    The shares of the named priors `local` are those of a case that has no place.
    """

    bundle_sha256: str = Field(description="The SHA-256 of manifest.json, as in each forecast.")
    takes_soundings: bool = Field(description="Whether a sounding gives all of its predictors.")
    prior_names: list[str] = Field([], description="Every name that `priors` takes.")
    labels: dict[str, str] = Field({}, description="Short names of the predictors that we know.")


class ModelList(BaseModel):
    default: str = Field(description="The model that a request gets if it names none.")
    models: list[ModelCard]


class Status(BaseModel):
    status: str
    version: str


class InputProblem(BaseModel):
    """One fault in the request, and where it is."""

    message: str
    field: str | None = Field(description="The option, predictor or column.")
    index: int | None = Field(description="The case or row, counted from 0.")
    id: str | None = Field(description="The case's id.")
    line: int | None = Field(description="The line of the file, counted from 1.")


class ProblemDocument(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str = Field(description="As in the X-Request-ID header and the service's log.")
    errors: list[InputProblem] = Field(description="The first 20 faults at most.")
