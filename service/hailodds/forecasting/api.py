"""Forecasting from cases, for HTTP, the command line and Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from os import PathLike
from typing import Any, BinaryIO, NamedTuple, Never, Protocol, TypeVar, overload, runtime_checkable

import msgspec
import polars as pl

from hailodds.errors import MAX_PROBLEMS, InputError
from hailodds.forecasting.forecasts import Forecaster, Forecasts
from hailodds.forecasting.inputs import (
    Cases,
    cases_from_mappings,
    decode_cases,
    decode_columns,
    located,
)
from hailodds.forecasting.schemas import (
    ColumnsRequest,
    PredictOptions,
    PredictReply,
    PredictRequest,
    PredictTableOptions,
    Provenance,
)
from hailodds.forecasting.tables import (
    PLACE_HEADINGS,
    added_columns,
    as_table,
    cases_in,
    labelled_cases_in,
    with_forecasts,
)
from hailodds.io.json import split_body
from hailodds.io.read import from_frame, read_batches
from hailodds.io.table import Table
from hailodds.io.table_times import day_columns
from hailodds.limits import Limits
from hailodds.models.registry import FindModel, local_model

_ROWS_SAMPLED = 100  # of a frame, to find its dates without converting every column


class Answer(NamedTuple):
    """A request's forecasts in two forms. Go through one: it is computed a batch at a time."""

    forecaster: Forecaster
    batches: Iterable[Forecasts]
    tables: Iterable[Table]  # the input's own columns, followed by the forecast's
    warnings: list[str]  # about the input as a whole; complete after the last batch

    def to_reply(self) -> Any:
        """For Python, whose caller may change it."""
        forecasts = [forecast for batch in self.batches for forecast in batch.to_dicts()]
        return {**deepcopy(self.forecaster.provenance()), "forecasts": forecasts}


def json_pieces(
    provenance: Provenance, batches: Iterable[Forecasts], warnings: list[str]
) -> Iterator[bytes | memoryview]:
    """A reply in pieces, so that a large one is never whole in memory."""
    yield msgspec.json.encode(provenance)[:-1] + b',"forecasts":['
    for number, records in enumerate(filter(None, map(Forecasts.to_records, batches))):
        yield b"," * (number > 0)
        yield memoryview(msgspec.json.encode(records))[1:-1]
    yield b'],"warnings":%b}' % msgspec.json.encode(warnings) if warnings else b"]}"


def forecast_json(
    body: bytes, find_model: FindModel, limits: Limits, overrides: PredictOptions | None = None
) -> Answer:
    """Answer a `PredictRequest`. `overrides` take the place of the same options in it."""
    options, bulk = split_body(body, PredictRequest, PredictOptions, limits)
    if overrides:
        options = options.model_copy(update=overrides.model_dump(exclude_unset=True))
    forecaster = Forecaster(find_model(options.model), options, limits)
    return _answer(decode_cases(bulk.get("cases"), forecaster.model, limits), forecaster)


def forecast_columns(
    body: bytes, find_model: FindModel, limits: Limits
) -> tuple[Forecaster, bytes]:
    """A `ColumnsRequest` in, a `ColumnsReply` out."""
    options, bulk = split_body(body, ColumnsRequest, PredictOptions, limits)
    forecaster = Forecaster(find_model(options.model), options, limits)
    cases = decode_columns(bulk.get("columns"), forecaster.model, limits)
    columns = _forecast(forecaster, cases).to_columns()
    return forecaster, msgspec.json.encode({**forecaster.provenance(), "columns": columns})


def _answer(cases: Cases, forecaster: Forecaster) -> Answer:
    batches = cases.batches()
    forecasts = (_forecast(forecaster, batch) for batch in batches)
    return Answer(forecaster, forecasts, _as_tables(batches, forecaster), [])


def _forecast(forecaster: Forecaster, cases: Cases) -> Forecasts:
    try:
        return forecaster.forecast(cases)
    except InputError as error:
        raise located(error, cases.ids, cases.start) from None


def _as_tables(batches: Iterable[Cases], forecaster: Forecaster) -> Iterator[Table]:
    model = forecaster.model
    for cases in batches:
        yield with_forecasts(as_table(cases, model), cases, _forecast(forecaster, cases), model)


def forecast_table(
    stream: BinaryIO, options: PredictTableOptions, find_model: FindModel, limits: Limits
) -> Answer:
    """Answer a table in any format."""
    model = find_model(options.model)
    forecaster = Forecaster(model, options, limits)
    warnings: list[str] = []

    def read() -> Iterator[Table]:
        for table in read_batches(stream, model.predictor_names, limits, sheet=options.sheet):
            warnings.extend(table.notes[: MAX_PROBLEMS - len(warnings)])
            yield table

    def forecast(table: Table) -> Forecasts:
        cases = labelled_cases_in(table, forecaster, options)
        with table.located():
            return forecaster.forecast(cases)

    def extended(table: Table) -> Table:
        cases = cases_in(table, forecaster, options)
        with table.located():
            return with_forecasts(table, cases, forecaster.forecast(cases), model)

    return Answer(forecaster, map(forecast, read()), map(extended, read()), warnings)


def _forecast_frame(frame: Any, forecaster: Forecaster, options: PredictOptions) -> Any:
    dates = day_columns(from_frame(frame.head(_ROWS_SAMPLED)))
    table = from_frame(frame, ["id", *forecaster.model.predictor_names, *PLACE_HEADINGS, *dates])
    cases = cases_in(table, forecaster, options)
    with table.located():
        added = added_columns(forecaster.forecast(cases), table.headings)
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(added)
    extended = frame.assign(**{column.name: column.to_numpy() for column in added})
    extended.attrs["hailodds"] = deepcopy(forecaster.provenance())
    return extended


@runtime_checkable
class Frame(Protocol):
    """What pandas and polars frames share, so that neither is imported to recognise one."""

    @property
    def columns(self) -> Any: ...
    @property
    def dtypes(self) -> Any: ...


FrameT = TypeVar("FrameT", bound=Frame)


@overload
def predict(
    cases: FrameT,
    *,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    exceed_mm: Sequence[float] | None = None,
    explain: bool = False,
    units: Mapping[str, str] | None = None,
    missing: Sequence[float] | None = None,
) -> FrameT: ...
@overload
def predict(
    cases: Iterable[Mapping[str, Any]],
    *,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    exceed_mm: Sequence[float] | None = None,
    explain: bool = False,
    units: Mapping[str, str] | None = None,
    missing: Sequence[float] | None = None,
) -> PredictReply: ...
def predict(
    cases: Frame | Iterable[Mapping[str, Any]],
    *,
    model: str | PathLike[str] | None = None,
    priors: Mapping[str, float] | str | None = None,
    exceed_mm: Sequence[float] | None = None,
    explain: bool = False,
    units: Mapping[str, str] | None = None,
    missing: Sequence[float] | None = None,
    **unknown: Never,
) -> Frame | PredictReply:
    """Forecast hail from each case's predictors.

    Args:
        cases: A pandas or polars frame, or a mapping for each case. Each has the model's
            required predictors, with None or NaN for a missing value. It may have the optional
            ones, and may have an `id`, a `latitude`,
            a `longitude` and a `time`.
        model: A shipped model's name, or a bundle's folder. By default, the default model.
        priors: How common each class is; or the name of priors that the model has, such as
            "local" or "training". By default, the model's own.
        exceed_mm: Sizes in mm. Each forecast gains the chance of each size or more.
        explain: Add each predictor's contribution to the expected size, and the nearest
            training cases.
        units: The predictors that are given in another unit, such as {"shear_0_6km": "kt"}.
        missing: Numbers that stand for a missing value, such as [-999].

    Returns:
        For a frame, a new one of its kind: its index and its own columns, then the forecast's.
        Otherwise the reply of POST /predict.

    Raises:
        InputError: An option is unknown or out of range, or a case lacks a predictor or has an
            impossible value. Its `problems` name each row and field.

    Example:
        forecasts = hailodds.predict(pandas.read_csv("cases.csv"), exceed_mm=[40])
        print(forecasts[["expected_size_mm", "p_exceed_40_mm"]])
    """
    common = {"model": model, "priors": priors, "exceed_mm": exceed_mm, "explain": explain}
    options = PredictOptions.from_values({**common, "units": units, "missing": missing, **unknown})
    forecaster = Forecaster(local_model(options.model), options)
    if isinstance(cases, Frame):
        extended: Frame = _forecast_frame(cases, forecaster, options)
        return extended
    if isinstance(cases, Mapping | str | PathLike):
        raise InputError("must be a frame, or a list with a mapping for each case", "cases")
    mappings = (dict(case) if hasattr(case, "keys") else case for case in cases)
    reply: PredictReply = _answer(
        cases_from_mappings(mappings, forecaster.model), forecaster
    ).to_reply()
    return reply
