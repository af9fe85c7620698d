"""The routes that verify, and that draw the results."""

import io
from functools import partial
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from hailodds.errors import InputError
from hailodds.io.detect import MEDIA_TYPES, SHEET_DESCRIPTION, TableFormat
from hailodds.options import Name, Options
from hailodds.plots.diagrams import DIAGRAMS, FigureOptions, diagram_named, render_diagram
from hailodds.server import openapi
from hailodds.server.calls import (
    IMAGES,
    JSON,
    JSON_OR_TABLE,
    NOTHING_RUNS,
    TABLES,
    Call,
    ImageOptions,
    Reply,
    Usage,
    as_headers,
    image_format,
    preferred,
)
from hailodds.server.dispatch import dispatch
from hailodds.server.openapi import described
from hailodds.verification import api
from hailodds.verification.results import Report
from hailodds.verification.schemas import (
    TableVerifyOptions,
    VerifyCatalogue,
    VerifyOptions,
    VerifyRequest,
)

router = APIRouter(tags=["verify"])


class PageOptions(Options):
    title: Name = Field("Forecast verification", description="The report's heading.")


class ColumnsOptions(Options):
    containing: Name | None = Field(
        None, description="One column's name, to find a header that is not the first line."
    )
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)


class TableColumns(BaseModel):
    columns: list[str]
    rows: list[list[str | None]] = Field(description="The first few rows, as text.")
    sheet: str | None = Field(description="Of a workbook, the sheet that was read.")
    sheets: list[str] = Field(description="A workbook's visible sheets.")
    warnings: list[str]


@router.post(
    "/verify",
    summary="Score forecasts against observations",
    response_model=Report,
    **described(VerifyRequest, openapi.VERIFY, query=[TableVerifyOptions], files=TABLES),
)
async def verify(request: Request) -> Response:
    """Scores with bootstrap intervals, and the data of each diagram.

    A table is sent as the whole body, with its options in the query. It may be CSV, TSV,
    space-separated text, xlsx, Parquet, Arrow or NetCDF, and is recognised by its content. If
    Accept prefers a table, the reply has a row for each score.
    """
    return await dispatch(request, _verify)


@router.post(
    "/verify/report",
    summary="The verification as one self-contained page",
    response_class=HTMLResponse,
    **described(VerifyRequest, openapi.VERIFY, query=[PageOptions, TableVerifyOptions]),
)
async def verify_report(request: Request) -> Response:
    """Takes whatever /verify takes."""
    return await dispatch(request, _verify_report, always_in_worker=True)


@router.post(
    "/verify/diagrams/{name}",
    summary="One diagram of the verification",
    response_class=Response,
    **described(
        VerifyRequest,
        {"multiclass": openapi.VERIFY["multiclass"]},
        path={"name": Annotated[str, Field(json_schema_extra={"enum": [*DIAGRAMS]})]},
        query=[ImageOptions, FigureOptions, TableVerifyOptions],
        files=IMAGES,
    ),
)
async def verify_diagram(request: Request) -> Response:
    """Takes whatever /verify takes."""
    diagram_named(name := request.path_params["name"])  # refused before the body is read
    return await dispatch(request, partial(_verify_diagram, name), always_in_worker=True)


@router.get("/verify/catalogue")
def verify_catalogue() -> VerifyCatalogue:
    """Every kind of forecast with its options, and every score with its formula and range."""
    return api.catalogue()


@router.post(
    "/tables/columns",
    summary="A table's headings and first rows",
    response_model=TableColumns,
    **described(query=[ColumnsOptions]),
)
async def table_columns(request: Request) -> Response:
    """For a user to choose columns from. The table is the whole body."""
    return await dispatch(request, _table_columns)


def _report(call: Call) -> Report:
    if call.is_json:
        return api.verify_json(call.json_body(VerifyOptions), call.catalogue.get, call.limits)
    options = call.options(TableVerifyOptions)
    return api.verify_table(io.BytesIO(call.body), options, call.catalogue.get, call.limits)


def _verify(call: Call, sink: BinaryIO) -> Reply:
    media_type = preferred(call.accept, JSON_OR_TABLE)
    report = _report(call)
    if media_type == JSON:
        sink.write(report.model_dump_json().encode())
        return Reply(JSON, Usage(report.n))
    api.write_scores(report, TableFormat(media_type), sink)
    beside = {"warnings": "; ".join(report.warnings)} if report.warnings else {}
    return Reply(media_type, Usage(report.n), as_headers(beside))


def _verify_report(call: Call, sink: BinaryIO) -> Reply:
    from hailodds.plots.page import report_page

    options, call = call.take(PageOptions)
    report = _report(call)
    sink.write(report_page(report, options.title).encode())
    return Reply("text/html", Usage(report.n), NOTHING_RUNS)


def _verify_diagram(name: str, call: Call, sink: BinaryIO) -> Reply:
    format_, call = image_format(call)
    options, call = call.take(FigureOptions)
    report = _report(call)
    sink.write(render_diagram(name, report, format_, options))
    return Reply(MEDIA_TYPES[format_], Usage(report.n), NOTHING_RUNS)


def _table_columns(call: Call, sink: BinaryIO) -> Reply:
    if call.is_json:
        raise InputError("the body is JSON; send a table")
    options = call.options(ColumnsOptions)
    preview = api.table_columns(
        io.BytesIO(call.body), options.containing, options.sheet, call.limits
    )
    sink.write(TableColumns(**preview).model_dump_json().encode())
    return Reply(JSON)
