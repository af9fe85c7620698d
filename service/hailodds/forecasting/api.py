"""Forecasting from cases, for HTTP, the command line and Python."""

import copy
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import Any, BinaryIO, Protocol, TypeVar, overload, runtime_checkable

import msgspec
import numpy as np
import polars as pl

from hailodds.arrays import Floats, without_sentinels
from hailodds.errors import MAX_PROBLEMS, InputError, listing
from hailodds.forecasting.forecasts import Answers, Record, as_dicts, to_columns, to_records
from hailodds.forecasting.inputs import (
    PLACE_HEADINGS,
    Cases,
    cases_from_mappings,
    category_indices,
    decode_cases,
    decode_columns,
    echoed_places,
    located,
    places_in,
)
from hailodds.forecasting.schemas import (
    ColumnsRequest,
    ForecastOptions,
    PredictOptions,
    PredictReply,
    PredictRequest,
    PredictTableOptions,
    Provenance,
)
from hailodds.io.json import split_body
from hailodds.io.read import from_frame, read_batches
from hailodds.io.table import Table
from hailodds.limits import Limits
from hailodds.models.explain import Explanation, explainer_of
from hailodds.models.model import Model, Outputs
from hailodds.models.registry import FindModel, local_model
from hailodds.models.screening import STATUS_NAMES, Findings
from hailodds.models.sizes import exceedance_name
from hailodds.units import is_percent

_WATCHED_CASES = 250  # of a batch, for the measure of drift


class Forecaster:
    """One request's model and options, and a tally of what it has been asked."""

    def __init__(
        self, model: Model, options: ForecastOptions, limits: Limits | None = None
    ) -> None:
        self.model, self.options, self._limits = model, options, limits
        self.priors = model.priors(options.priors)
        self.cases = 0
        self.outside_training: dict[str, int] = {}
        self.watched: list[Floats] = []
        self.warnings: list[str] = []  # about the input as a whole, not one case

    def provenance(self) -> Provenance:
        model = self.model
        provenance: Provenance = {
            "model": model.name,
            "bundle_sha256": model.sha256,
            "classes": model.classes,
            "priors": self.priors.shares,
            "priors_source": self.priors.source,
            "conditional_on": model.manifest.conditional_on,
            "units": model.units,
        }
        if self.options.exceed_mm:
            provenance["exceed_mm"] = self.options.exceed_mm
        return provenance

    def answer(self, cases: Cases) -> Answers:
        options, values = self.options, cases.values
        if isinstance(options, PredictOptions):
            values = without_sentinels(values, options.missing)
            values = self.model.in_own_units(values, options.units) if options.units else values
        forecasts = self.model.forecast(values, self.priors, cases.places, options.exceed_mm or ())
        self.cases += len(values)
        self.watched.append(values[:: len(values) // _WATCHED_CASES + 1].copy())
        if forecasts.findings:
            for name, count in forecasts.findings.outside_training.items():
                self.outside_training[name] = self.outside_training.get(name, 0) + count
        explained = isinstance(options, ForecastOptions) and options.explain
        return Answers(cases, forecasts, self._explain(values, forecasts) if explained else None)

    def _explain(self, values: Floats, forecasts: Outputs) -> list[Explanation]:
        explainer = explainer_of(self.model)
        if self._limits:
            self._limits.check("max_explained", self.cases, "cases to explain")
        shares = forecasts.local_shares
        if shares is None:
            shares = np.repeat(self.model.as_column(self.priors.shares), len(values), axis=1)
        return [
            Explanation(None, None, []) if unanswered else explainer.explain(case, shares[:, [row]])
            for row, (case, unanswered) in enumerate(
                zip(values, np.isnan(forecasts.numbers[0]), strict=True)
            )
        ]

    def records(self, cases: Cases) -> list[Record]:
        with located(cases.ids, cases.start):
            return to_records(self.model, self.answer(cases))

    def batches(self, cases: Cases) -> Iterator[list[Record]]:
        return map(self.records, cases.batches())

    def json_pieces(self, batches: Iterable[Sequence[Record]]) -> Iterator[bytes | memoryview]:
        """A `PredictReply` in pieces, so that a large one is never whole in memory."""
        yield msgspec.json.encode(self.provenance())[:-1] + b',"forecasts":['
        for number, batch in enumerate(filter(None, batches)):
            yield b"," * (number > 0)
            yield memoryview(msgspec.json.encode(batch))[1:-1]
        yield b'],"warnings":%b}' % msgspec.json.encode(self.warnings) if self.warnings else b"]}"


def read_request(body: bytes, find_model: FindModel, limits: Limits) -> tuple[Forecaster, Cases]:
    options, bulk = split_body(body, PredictRequest, PredictOptions, limits)
    model = find_model(options.model)
    return Forecaster(model, options, limits), decode_cases(bulk.get("cases"), model, limits)


def predict_columns(body: bytes, find_model: FindModel, limits: Limits) -> tuple[Forecaster, bytes]:
    """A `ColumnsRequest` in, a `ColumnsReply` out."""
    options, bulk = split_body(body, ColumnsRequest, PredictOptions, limits)
    forecaster = Forecaster(find_model(options.model), options, limits)
    cases = decode_columns(bulk.get("columns"), forecaster.model, limits)
    with located(cases.ids):
        columns = to_columns(forecaster.model, forecaster.answer(cases))
    return forecaster, msgspec.json.encode({**forecaster.provenance(), "columns": columns})


def _exceedance_names(sizes_mm: Sequence[float] | None) -> list[str]:
    return list(map(exceedance_name, sizes_mm or ()))


def _prior_names(model: Model) -> list[str]:
    return [f"prior_{name}" for name in model.classes]


def _explanation_names(model: Model) -> list[str]:
    return ["baseline_size_mm", *(f"contribution_{name}_mm" for name in model.predictor_names)]


def forecast_columns(
    answers: Answers, forecaster: Forecaster, taken: Collection[str]
) -> list[pl.Series]:
    """What is added to a table that has the columns `taken`."""
    model = forecaster.model
    figures, findings, local_shares = answers.forecasts
    findings = findings or Findings.none(figures.shape[1])
    missing, classes, named = findings.missing, len(model.classes), len(model.output_names)
    has_gaps = bool(missing.any())

    def numbers(names: Sequence[str], rows: Floats) -> list[pl.Series]:
        return [pl.Series(*each, nan_to_null=has_gaps) for each in zip(names, rows, strict=True)]

    columns = numbers(model.output_names, figures[:named])
    if classes:
        likeliest = np.where(missing, classes, figures[:classes].argmax(axis=0))
        columns.insert(classes, pl.Series("most_likely", [*model.classes, None])[likeliest])
    warnings = pl.Series("warnings", list(map("; ".join, findings.warning_lists)))
    # A status of the user's own, such as a station's, is common enough not to be refused.
    status = pl.Series("forecast_status" if "status" in taken else "status", STATUS_NAMES)
    columns += [warnings[findings.warning_codes], status[findings.statuses]]
    columns += numbers(_exceedance_names(forecaster.options.exceed_mm), figures[named:])
    if local_shares is not None:
        columns += numbers(_prior_names(model), local_shares)
    if answers.explanations is not None and model.size_fields:
        names = _explanation_names(model)
        explained_mm = np.full((len(names), len(missing)), np.nan)
        for case, (baseline_mm, contributions_mm, _) in enumerate(answers.explanations):
            if contributions_mm:
                explained_mm[:, case] = [baseline_mm, *contributions_mm.values()]
        columns += numbers(names, explained_mm)
    if repeated := [column.name for column in columns if column.name in taken]:
        raise InputError(f"the table already has {listing(repeated)}; rename or remove them")
    return columns


def records_as_table(
    records: Sequence[Any], model: Model, exceed_mm: Sequence[float] | None = None
) -> Table:
    """Forecasts from soundings, with their predictors, in the columns that tables get."""
    text, number = pl.String(), pl.Float64()
    classes = model.output_names[: len(model.classes)]
    schema = {
        **dict.fromkeys(("id", "station", "time"), text),
        **dict.fromkeys((*model.predictor_names, *classes), number),
        **({"most_likely": text} if classes else {}),
        **dict.fromkeys(model.size_fields, number),
        **dict.fromkeys(("warnings", "status"), text),
        **dict.fromkeys(("latitude", "longitude", *_exceedance_names(exceed_mm)), number),
    }
    rows = []
    for record in records:
        further = dict(zip(_prior_names(model), record.get("priors", {}).values(), strict=False))
        if contributions_mm := record.get("contributions_mm"):
            explained_mm = [record["baseline_size_mm"], *contributions_mm.values()]
            further |= zip(_explanation_names(model), explained_mm, strict=True)
        further |= record.get("indices") or {}
        schema |= dict.fromkeys(further, number)
        row = {**record, **further, **(record["predictors"] or {})}
        row |= zip(classes, (record["probabilities"] or {}).values(), strict=False)
        row |= zip(_exceedance_names(exceed_mm), record.get("p_exceed") or (), strict=False)
        rows.append(row | {"warnings": "; ".join(record["warnings"])})
    return Table(pl.DataFrame(rows, schema=schema), list(schema))


def forecast_records(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[list[Record]]:
    for table in _batches(stream, forecaster, options, limits):
        answers = _answer(table, forecaster, options)
        ids = table.ids() or [None] * len(table)
        echoed = echoed_places(table, options.missing, predictors=forecaster.model.predictor_names)
        cases = answers.cases._replace(ids=ids, echoed=echoed)
        yield to_records(forecaster.model, answers._replace(cases=cases))


def forecast_tables(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    """The input's own columns, followed by the forecast's."""
    for table in _batches(stream, forecaster, options, limits):
        yield _with_forecasts(table, _answer(table, forecaster, options), forecaster)


def forecast_frame(frame: Any, forecaster: Forecaster, options: PredictOptions) -> Any:
    """The same for a pandas or polars frame, as a new frame of its kind."""
    wanted = ["id", *forecaster.model.predictor_names, *PLACE_HEADINGS]
    table = from_frame(frame, wanted)
    added = forecast_columns(_answer(table, forecaster, options), forecaster, table.headings)
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(added)
    extended = frame.assign(**{column.name: column.to_numpy() for column in added})
    extended.attrs["hailodds"] = deepcopy(forecaster.provenance())
    return extended


def cases_as_tables(cases: Cases, forecaster: Forecaster) -> Iterator[Table]:
    """The same for cases from JSON, whose columns are their fields as given."""
    model = forecaster.model
    for batch in cases.batches():
        columns = [pl.Series("id", [None if n is None else str(n) for n in batch.ids], pl.String)]
        for name, given in batch.echoed.items():
            columns.append(pl.Series(name, given, pl.String if name == "time" else pl.Float64))
        for name, values in zip(model.predictor_names, batch.values.T, strict=True):
            column = pl.Series(name, values, nan_to_null=True)
            if name in model.categories:
                column = pl.Series(name, model.categories[name]).gather(column.cast(pl.Int64))
            columns.append(column)
        frame = pl.DataFrame(columns)
        with located(batch.ids, batch.start):
            answers = forecaster.answer(batch)
        yield _with_forecasts(Table(frame, frame.columns, batch.start), answers, forecaster)


def _batches(
    stream: BinaryIO, forecaster: Forecaster, options: PredictOptions, limits: Limits
) -> Iterator[Table]:
    sheet = options.sheet if isinstance(options, PredictTableOptions) else None
    for table in read_batches(stream, forecaster.model.predictor_names, limits, sheet=sheet):
        forecaster.warnings += table.notes[: MAX_PROBLEMS - len(forecaster.warnings)]
        yield table


def _answer(table: Table, forecaster: Forecaster, options: PredictOptions) -> Answers:
    values = table_values(table, forecaster.model, options.units)
    places = places_in(table, options.missing) if forecaster.priors.local else None
    with table.located():
        return forecaster.answer(Cases(range(len(table)), values, places))


def table_values(table: Table, model: Model, units: Mapping[str, str] | None) -> Floats:
    """The model's predictors as given, with each category as its index."""
    units = {**model.units, **(units or {})}
    numeric = [name for name in model.predictor_names if name not in model.categories]
    percent = [name for name in numeric if is_percent(units.get(name))]
    # A predictor without a unit may be a yes or a no. A quantity may not.
    for name, column in zip(numeric, table.columns(numeric), strict=True):
        if name in model.units and column.dtype == pl.Boolean:
            raise InputError(f"holds true and false, not numbers in {model.units[name]}", name)
    values = table.numbers(numeric, percent=percent, booleans=True)
    for place, name in enumerate(model.predictor_names):
        if name in model.categories:
            codes, names = table.labels([name])
            with table.located():
                written = np.array([*names, None], dtype=object)[codes].tolist()
                indices = category_indices(written, model.categories[name], name)
            values = np.insert(values, place, indices, axis=1)
    return values


def _with_forecasts(table: Table, answers: Answers, forecaster: Forecaster) -> Table:
    model = forecaster.model
    added = forecast_columns(answers, forecaster, table.frame.columns)
    given = zip(
        model.predictor_names,
        table.columns(model.predictor_names),
        answers.cases.values.T,
        strict=True,
    )
    parsed = [
        pl.Series(column.name, numbers, nan_to_null=True)
        for name, column, numbers in given
        if column.dtype == pl.String and name not in model.categories
    ]
    return replace(table, frame=table.frame.hstack(added), parsed=parsed)


@runtime_checkable
class Frame(Protocol):
    """What pandas and polars frames share, so that neither is imported to recognise one."""

    @property
    def columns(self) -> Any: ...
    @property
    def dtypes(self) -> Any: ...


FrameT = TypeVar("FrameT", bound=Frame)


@overload
def predict(cases: FrameT, **options: Any) -> FrameT: ...
@overload
def predict(cases: Iterable[Mapping[str, Any]], **options: Any) -> PredictReply: ...
def predict(cases: Any, **options: Any) -> Any:
    """Forecast `cases`, and return what POST /predict would. None and NaN are missing.

    A pandas or polars frame comes back as a new frame, with its index and its own columns, and
    then the forecast's. The options are `model` (a name, or a bundle's folder), `priors`,
    `exceed_mm`, `explain`, `units` and `missing`.
    """
    chosen = PredictOptions.from_values(options)
    forecaster = Forecaster(local_model(chosen.model), chosen)
    if isinstance(cases, Frame):
        return forecast_frame(cases, forecaster, chosen)
    if isinstance(cases, Mapping | str | PathLike):
        raise InputError("must be a frame, or a list with a mapping for each case", "cases")
    mappings = (dict(case) if hasattr(case, "keys") else case for case in cases)
    batches = forecaster.batches(cases_from_mappings(mappings, forecaster.model))
    forecasts = [forecast for batch in batches for forecast in as_dicts(batch)]
    return {**copy.deepcopy(forecaster.provenance()), "forecasts": forecasts}
