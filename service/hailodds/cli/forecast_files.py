"""Forecasting from a file, whichever kind it turns out to be."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.json_body import decode_bulk, looks_like_json, split_body
from hailodds.operations.json_cases import Record, decode_cases
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import forecast_soundings, sounding_from_arrays
from hailodds.operations.predict_table import (
    cases_as_tables,
    forecast_records,
    forecast_tables,
    records_as_table,
)
from hailodds.operations.schemas import PredictOptions, PredictRequest, SoundingRequest
from hailodds.soundings import formats as sounding_formats
from hailodds.soundings.levels import Sounding
from hailodds.tables import formats as table_formats
from hailodds.tables.table import Table


class FileForecasts(NamedTuple):
    """A file's forecasts, batch by batch, in either of two forms."""

    forecaster: Forecaster
    records: Callable[[], Iterable[Sequence[Record]]]
    tables: Callable[[], Iterable[Table]]


def forecast_file(stream: BinaryIO, options: PredictOptions, limits: Limits) -> FileForecasts:
    start = stream.read(2 * sounding_formats.SIGNATURE_CHARACTERS)
    stream.seek(0)
    if looks_like_json(start):
        return _from_json(stream.read(), options, limits)
    forecaster = _forecaster(options)
    is_text = table_formats.recognise(start) is table_formats.TableFormat.CSV
    if is_text and sounding_formats.recognise(sounding_formats.decode(start)):
        text = sounding_formats.decode(stream.read())
        return _from_soundings(sounding_formats.read_soundings(text, limits), options, limits)
    work = (stream, forecaster, options, limits)
    return FileForecasts(
        forecaster, partial(forecast_records, *work), partial(forecast_tables, *work)
    )


def _forecaster(options: PredictOptions) -> Forecaster:
    return Forecaster(local_model(options.model), options)


def _from_json(body: bytes, flags: PredictOptions, limits: Limits) -> FileForecasts:
    """The file is the body of a request. A flag takes the place of the same option in it."""
    has_cases = b'"cases"' in body
    request = PredictRequest if has_cases else SoundingRequest
    options, bulk = split_body(body, request, PredictOptions, limits)
    options = options.model_copy(update=flags.model_dump(exclude_unset=True))
    if not has_cases:
        return _from_soundings([sounding_from_arrays(decode_bulk(bulk, request))], options, limits)
    forecaster = _forecaster(options)
    cases = decode_cases(bulk.get("cases"), forecaster.model, limits)
    return FileForecasts(
        forecaster,
        partial(forecaster.batches, cases, options),
        partial(cases_as_tables, cases, forecaster, options),
    )


def _from_soundings(
    soundings: list[Sounding], options: PredictOptions, limits: Limits
) -> FileForecasts:
    for name in ("units", "missing"):
        if getattr(options, name):
            raise InputError("does not apply to a sounding, whose format settles it", name)
    forecaster = _forecaster(options)
    records = forecast_soundings(soundings, forecaster, limits)["forecasts"]
    return FileForecasts(
        forecaster, lambda: [records], lambda: [records_as_table(records, forecaster.model)]
    )
