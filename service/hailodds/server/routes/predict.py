"""The routes that forecast from predictors and from soundings."""

import io
from typing import BinaryIO

import msgspec
from fastapi import APIRouter, Request, Response

from hailodds.errors import require_extra
from hailodds.forecasting import api
from hailodds.forecasting.api import Forecaster
from hailodds.forecasting.schemas import (
    ColumnsReply,
    ColumnsRequest,
    PredictReply,
    PredictRequest,
    PredictTableOptions,
)
from hailodds.io.detect import MEDIA_TYPES, TableFormat, format_to_echo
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
    **described(ColumnsRequest, openapi.COLUMNS),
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
    explains = b"explain" in call.body or "explain" in dict(call.parameters)
    return not explains and preferred(call.accept, JSON_OR_TABLE) == JSON


def _is_plain_json(call: Call) -> bool:
    return call.is_json and _is_plain(call)


def _predict(call: Call, sink: BinaryIO) -> Reply:
    if not call.is_json:
        return _predict_table(call, sink)
    media_type = preferred(call.accept, JSON_OR_TABLE)
    forecaster, cases = api.read_request(call.json_body(), call.catalogue.get, call.limits)
    if media_type == JSON:
        sink.writelines(forecaster.json_pieces(forecaster.batches(cases)))
    else:
        from hailodds.forecasting.api import cases_as_tables
        from hailodds.io.write import write_table

        write_table(cases_as_tables(cases, forecaster), TableFormat(media_type), sink)
    return _reply(media_type, forecaster)


def _predict_table(call: Call, sink: BinaryIO) -> Reply:
    from hailodds.forecasting.api import forecast_records, forecast_tables
    from hailodds.io.write import write_table

    options = call.options(PredictTableOptions)
    media_type = preferred(call.accept, (format_to_echo(call.body).value, *JSON_OR_TABLE))
    forecaster = Forecaster(call.catalogue.get(options.model), options, call.limits)
    work = (io.BytesIO(call.body), forecaster, options, call.limits)
    if media_type == JSON:
        sink.writelines(forecaster.json_pieces(forecast_records(*work)))
    else:
        write_table(forecast_tables(*work), TableFormat(media_type), sink, keep_tabs=False)
    return _reply(media_type, forecaster)


def _predict_columns(call: Call, sink: BinaryIO) -> Reply:
    preferred(call.accept, (JSON,))
    forecaster, text = api.predict_columns(call.json_body(), call.catalogue.get, call.limits)
    sink.write(text)
    return _reply(JSON, forecaster)


def _predict_sounding(call: Call, sink: BinaryIO) -> Reply:
    from hailodds.soundings.api import forecast_sounding_file

    media_type = preferred(call.accept, JSON_OR_TABLE)
    body = call.json_body() if call.declared_json else call.body
    options = call.options(SoundingOptions)
    answer, forecaster = forecast_sounding_file(
        body, options, call.catalogue.get, call.limits, is_json=call.is_json
    )
    if media_type == JSON:
        sink.write(msgspec.json.encode(answer))
    else:
        from hailodds.forecasting.api import records_as_table
        from hailodds.io.write import write_table

        table = records_as_table(answer["forecasts"], forecaster.model, answer.get("exceed_mm"))
        write_table([table], TableFormat(media_type), sink)
    return _reply(media_type, forecaster)


def _sounding_diagram(call: Call, sink: BinaryIO) -> Reply:
    require_extra("grid", "drawing a sounding")
    from hailodds.plots.skewt import draw_briefing

    format_, call = image_format(call)
    body = call.json_body() if call.declared_json else call.body
    work = (body, call.options(SoundingDiagramOptions), call.catalogue.get, call.limits)
    image, forecaster = draw_briefing(*work, image_format=format_, is_json=call.is_json)
    sink.write(image)
    return Reply(MEDIA_TYPES[format_], Usage(forecaster.cases, forecaster.model.name), NOTHING_RUNS)


def _reply(media_type: str, forecaster: Forecaster) -> Reply:
    name = forecaster.model.name
    usage = Usage(forecaster.cases, name, forecaster.outside_training, forecaster.watched)
    if media_type == JSON:
        return Reply(JSON, usage)
    # A table has no place for what a JSON reply says beside its forecasts.
    beside: dict[str, object] = {**forecaster.provenance()}
    if forecaster.warnings:
        beside["warnings"] = "; ".join(forecaster.warnings)
    return Reply(media_type, usage, as_headers(beside))
