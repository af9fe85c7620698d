"""Forecasting from a file, whichever kind it turns out to be."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

from hailodds.cli.predict_options import PredictFlags
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.forecast_columns import records_as_table
from hailodds.operations.json_body import looks_like_json, split_body
from hailodds.operations.json_cases import decode_cases
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import holds_soundings, predict_sounding
from hailodds.operations.predict_table import cases_as_tables, forecast_records, forecast_tables
from hailodds.operations.records import Record
from hailodds.operations.schemas import PredictOptions, PredictRequest, PredictTableOptions
from hailodds.operations.sounding_schemas import SoundingOptions
from hailodds.tables.table import Table

_START_BYTES = 2**10


class FileForecasts(NamedTuple):
    """A file's forecasts, batch by batch, in either of two forms."""

    forecaster: Forecaster
    records: Callable[[], Iterable[Sequence[Record]]]
    tables: Callable[[], Iterable[Table]]


def forecast_file(stream: BinaryIO, flags: PredictFlags, limits: Limits) -> FileForecasts:
    model = local_model(flags.model)
    if holds_soundings(stream, model):
        return _from_soundings(stream.read(), flags, limits)
    is_json = looks_like_json(stream.read(_START_BYTES))
    stream.seek(0)
    if is_json:
        return _from_json(stream.read(), flags, limits)
    options = flags.only(PredictTableOptions, "a table, whose columns say it")
    forecaster = Forecaster(model, options, limits)
    work = (stream, forecaster, options, limits)
    return FileForecasts(
        forecaster, partial(forecast_records, *work), partial(forecast_tables, *work)
    )


def _from_json(body: bytes, flags: PredictFlags, limits: Limits) -> FileForecasts:
    """The file is the body of a request. A flag takes the place of the same option in it."""
    options, bulk = split_body(body, PredictRequest, PredictOptions, limits)
    given = flags.only(PredictOptions, "cases in JSON").model_dump(exclude_unset=True)
    options = options.model_copy(update=given)
    forecaster = Forecaster(local_model(options.model), options, limits)
    cases = decode_cases(bulk.get("cases"), forecaster.model, limits)
    return FileForecasts(
        forecaster, partial(forecaster.batches, cases), partial(cases_as_tables, cases, forecaster)
    )


def _from_soundings(content: bytes, flags: PredictFlags, limits: Limits) -> FileForecasts:
    options = flags.only(SoundingOptions, "a sounding, whose format settles it")
    reply, forecaster = predict_sounding(content, options, local_model, limits)
    records = reply["forecasts"]
    as_table = partial(records_as_table, records, forecaster.model, reply.get("exceed_mm"))
    return FileForecasts(forecaster, lambda: [records], lambda: [as_table()])
