"""The routes that forecast from predictors and from soundings."""

import io
from typing import BinaryIO

from fastapi import APIRouter, Request, Response

from hailodds.errors import require_extra
from hailodds.forecasting import api
from hailodds.forecasting.forecasts import Forecaster
from hailodds.forecasting.schemas import (
    ColumnsReply,
    ColumnsRequest,
    PredictOptions,
    PredictReply,
    PredictRequest,
    PredictTableOptions,
)
from hailodds.io.detect import MEDIA_TYPES, TableFormat, format_to_echo
from hailodds.io.json import top_level
from hailodds.io.write import write_table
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
from hailodds.soundings.api import forecast_sounding_file
from hailodds.soundings.schemas import (
    SoundingDiagramOptions,
    SoundingDiagramRequest,
    SoundingOptions,
    SoundingReply,
    SoundingRequest,
)

router = APIRouter(tags=["forecast"])


@router.post(
    "/predict",
    summary="Forecast from predictors",
    response_model=PredictReply,
    **described(PredictRequest, openapi.PREDICT, query=[PredictTableOptions], files=TABLES),
)
async def predict(request: Request) -> Response:
    """One forecast per case, in order.

    A table is sent as the whole body, with its options in the query. It may be CSV, TSV,
    space-separated text, xlsx, Parquet or Arrow, and is recognised by its content. It is answered
    in the same format unless Accept says otherwise: its own columns, then the forecast's, with the
    model, checksum and priors in Hailodds-* headers.
    """
    return await dispatch(request, _predict, runs_inline=_is_plain_json)


@router.post(
    "/predict/columns",
    summary="Forecast from predictors, with a list for each",
    response_model=ColumnsReply,
    **described(ColumnsRequest, openapi.COLUMNS, query=[PredictOptions], takes_file=False),
)
async def predict_columns(request: Request) -> Response:
    """The quickest JSON for many cases. The reply has a list for each field of a forecast."""
    return await dispatch(request, _predict_columns, runs_inline=_is_plain_json)


@router.post(
    "/predict/sounding",
    summary="Forecast from a sounding",
    response_model=SoundingReply,
    **described(SoundingRequest, openapi.SOUNDING, query=[SoundingOptions], files=TABLES),
)
async def predict_sounding(request: Request) -> Response:
    """One forecast per profile.

    Send JSON arrays, or a file as the whole body: SPC/SHARPpy, University of Wyoming, BUFKIT,
    IGRA2, CM1, Vaisala MW41 or any table of levels. It may be gzipped or zipped.
    """
    return await dispatch(request, _predict_sounding, runs_inline=_is_plain)


@router.post(
    "/predict/sounding/diagram",
    summary="A skew-T and hodograph, with the forecast",
    response_class=Response,
    **described(
        SoundingDiagramRequest,
        openapi.SOUNDING,
        query=[ImageOptions, SoundingDiagramOptions],
        files=IMAGES,
    ),
)
async def sounding_diagram(request: Request) -> Response:
    """Takes whatever /predict/sounding takes.

    Of several profiles it draws the one with the largest hail, unless `profile` chooses.
    """
    return await dispatch(request, _sounding_diagram, always_in_worker=True)


def _is_plain(call: Call) -> bool:
    """Whether the reply is JSON with no explanation, which costs hundreds of forecasts."""
    inside = top_level(call.body).get("explain") if call.is_json else None
    explains = (inside and bytes(inside) != b"false") or "explain" in dict(call.parameters)
    return not explains and preferred(call.accept, JSON_OR_TABLE) == JSON


def _is_plain_json(call: Call) -> bool:
    return call.is_json and _is_plain(call)


def _predict(call: Call, sink: BinaryIO) -> Reply:
    if call.is_json:
        media_type = preferred(call.accept, JSON_OR_TABLE)
        answer = api.forecast_json(call.json_body(PredictOptions), call.catalogue.get, call.limits)
    else:
        options = call.options(PredictTableOptions)
        media_type = preferred(call.accept, (format_to_echo(call.body).value, *JSON_OR_TABLE))
        answer = api.forecast_table(io.BytesIO(call.body), options, call.catalogue.get, call.limits)
    return _write(answer, media_type, sink)


def _predict_columns(call: Call, sink: BinaryIO) -> Reply:
    preferred(call.accept, (JSON,))
    body = call.json_body(PredictOptions)
    forecaster, text = api.forecast_columns(body, call.catalogue.get, call.limits)
    sink.write(text)
    return Reply(JSON, _usage(forecaster))


def _predict_sounding(call: Call, sink: BinaryIO) -> Reply:
    media_type = preferred(call.accept, JSON_OR_TABLE)
    body = call.json_body(SoundingOptions) if call.declared_json else call.body
    work = (body, call.options(SoundingOptions), call.catalogue.get, call.limits)
    return _write(forecast_sounding_file(*work, is_json=call.is_json), media_type, sink)


def _sounding_diagram(call: Call, sink: BinaryIO) -> Reply:
    require_extra("grid", "drawing a sounding")
    from hailodds.plots.skewt import draw_briefing

    format_, call = image_format(call)
    body = call.json_body(SoundingDiagramOptions) if call.declared_json else call.body
    work = (body, call.options(SoundingDiagramOptions), call.catalogue.get, call.limits)
    image, forecaster = draw_briefing(*work, image_format=format_, is_json=call.is_json)
    sink.write(image)
    usage = Usage(forecaster.tally.cases, forecaster.model.name)
    return Reply(MEDIA_TYPES[format_], usage, NOTHING_RUNS)


def _write(answer: api.Answer, media_type: str, sink: BinaryIO) -> Reply:
    provenance = answer.forecaster.provenance()
    if media_type == JSON:
        sink.writelines(api.json_pieces(provenance, answer.batches, answer.warnings))
        return Reply(JSON, _usage(answer.forecaster))
    write_table(answer.tables, TableFormat(media_type), sink, keep_tabs=False)
    # A table has no room for what a JSON reply says beside its forecasts.
    beside: dict[str, object] = {**provenance}
    if answer.warnings:
        beside["warnings"] = "; ".join(answer.warnings)
    return Reply(media_type, _usage(answer.forecaster), as_headers(beside))


def _usage(forecaster: Forecaster) -> Usage:
    tally = forecaster.tally
    return Usage(tally.cases, forecaster.model.name, tally.outside_training, tally.watched)
