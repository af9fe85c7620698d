"""Forecasting for one request, and the parts of the reply that every door shares."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np

from hailodds.core.arrays import Floats, without_sentinels
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import FindModel
from hailodds.forecasting.explanation import Explanation, explainer_of
from hailodds.forecasting.model import Forecasts, Model
from hailodds.operations.cases import Cases, located
from hailodds.operations.json_body import split_body
from hailodds.operations.json_cases import decode_cases, decode_columns
from hailodds.operations.records import Answers, Record, to_columns, to_records
from hailodds.operations.schemas import (
    CaseOptions,
    ColumnsRequest,
    ForecastOptions,
    PredictOptions,
    PredictRequest,
    Provenance,
)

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
        explained = isinstance(options, CaseOptions) and options.explain
        return Answers(cases, forecasts, self._explain(values, forecasts) if explained else None)

    def _explain(self, values: Floats, forecasts: Forecasts) -> list[Explanation]:
        explainer = explainer_of(self.model)
        if self._limits:
            self._limits.check("max_explained", self.cases, "cases to explain")
        shares = forecasts.local_shares
        if shares is None:
            shares = np.repeat(self.model.as_column(self.priors.shares), len(values), axis=1)
        return [
            Explanation(None, None, []) if unanswered else explainer.explain(case, shares[:, [row]])
            for row, (case, unanswered) in enumerate(
                zip(values, np.isnan(forecasts.figures[0]), strict=True)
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
