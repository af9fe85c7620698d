"""The one result of forecasting, as named columns, and the forecaster that makes it.

Cases, soundings and grid points all end here. A reader with more to say adds columns, and every
form of reply then has them: records, lists by field, and a frame.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
import orjson
import polars as pl

from hailodds.arrays import Flags, Floats, Integers, without_sentinels
from hailodds.forecasting.inputs import Cases, number_struct, with_nulls
from hailodds.forecasting.schemas import ForecastOptions, PredictOptions, Provenance
from hailodds.limits import Limits
from hailodds.models.explain import explainer_of
from hailodds.models.manifest import ESCAPED_IN_JSON
from hailodds.models.model import Model, Outputs
from hailodds.models.priors import Places
from hailodds.models.screening import STABLE, STATUS_NAMES, Findings
from hailodds.models.sizes import exceedance_name

_WATCHED_CASES = 250  # of a batch, for the measure of drift
_BY_CLASS = ("probabilities", "priors")
_HELICITY = "srh_0_3km"
_UNMIRRORED = (
    f"{_HELICITY} is negative, south of the equator, so it may not have been mirrored; give the "
    "left mover's helicity with its sign reversed, or send the sounding with its latitude"
)


class Texts(NamedTuple):
    """Case i has `values[codes[i]]`: a text, None, or a list of texts, which a table joins."""

    codes: Integers
    values: list[Any]

    @classmethod
    def of(cls, values: list[Any]) -> Self:
        return cls(np.arange(len(values)), values)

    def cells(self) -> list[Any]:
        values = self.values
        if len(values) == 1:
            return values * len(self.codes)
        return [values[code] for code in self.codes.tolist()]

    def series(self, name: str) -> pl.Series:
        texts = ["; ".join(each) if isinstance(each, list) else each for each in self.values]
        return pl.Series(name, texts, pl.String)[self.codes]


class Group(NamedTuple):
    """Several numbers for each case: one field of a record, and a column each in a table."""

    rows: Floats
    headings: Sequence[str]  # of each row, in a table
    keys: Sequence[str] | None  # of each row, in a record; without them the field is a list
    blank: Sequence[int] = ()  # the cases whose field is `nothing`
    nothing: Any = None

    def cells(self) -> list[Any]:
        cells: list[Any]
        if self.keys is None:
            cells = self.rows.T.tolist()
        elif self.keys:
            cells = list(map(_mapping_type(*self.keys), *with_nulls(self.rows)))
        else:
            cells = [{}] * self.rows.shape[1]
        for case in self.blank:
            cells[case] = self.nothing
        return cells


# In an array, NaN is null. A plain sequence may hold anything, so tables leave it out.
Column = Floats | Texts | Group | Sequence[Any]


class Forecasts(dict[str, Column]):
    """A batch of forecasts: a column for each field, in the order of a reply."""

    def cells(self, name: str) -> Sequence[Any]:
        return _cells(self[name])

    def to_records(self) -> list[msgspec.Struct]:
        """A struct per case. It is the same in JSON as a dict, at a fraction of the cost."""
        return list(map(_record_type(*self), *map(_cells, self.values())))

    def to_dicts(self) -> list[Any]:
        dicts: list[Any] = msgspec.to_builtins(self.to_records())
        return dicts

    def to_columns(self) -> dict[str, Any]:
        """A list for each field, for msgspec. `probabilities` and `priors` have one per class."""
        return {
            name: dict(zip(column.keys or (), map(_as_list, column.rows), strict=True))
            if name in _BY_CLASS and isinstance(column, Group)
            else _as_list(column)
            for name, column in self.items()
        }

    def to_frame(self) -> pl.DataFrame:
        series: list[pl.Series] = []
        for name, column in self.items():
            if isinstance(column, Texts):
                series.append(column.series(name))
            elif isinstance(column, Group):
                series += map(_numbers, column.headings, column.rows)
            elif isinstance(column, np.ndarray):
                series.append(_numbers(name, column))
        return pl.DataFrame(series)


def _cells(column: Column) -> Sequence[Any]:
    if isinstance(column, np.ndarray):
        return with_nulls(column)
    return column.cells() if isinstance(column, (Texts, Group)) else column


def _as_list(column: Column) -> Sequence[Any] | msgspec.Raw:
    """orjson writes the same digits straight from numpy, in half the time, and NaN as null."""
    if isinstance(column, np.ndarray):
        return msgspec.Raw(orjson.dumps(column.ravel(), option=orjson.OPT_SERIALIZE_NUMPY))
    return _cells(column)


def _numbers(name: str, numbers: Floats) -> pl.Series:
    return pl.Series(name, numbers, nan_to_null=bool(np.isnan(numbers).any()))


@lru_cache(maxsize=256)
def _record_type(*fields: str) -> type[msgspec.Struct]:
    return msgspec.defstruct("Forecast", fields, gc=False)


@lru_cache(maxsize=256)
def _mapping_type(*keys: str) -> Callable[..., object]:
    if any(map(ESCAPED_IN_JSON.search, keys)):
        return lambda *numbers: dict(zip(keys, numbers, strict=True))
    return number_struct(keys)


@lru_cache(maxsize=4)
def _nothing_to_report(count: int) -> tuple[Texts, Texts]:
    """The warnings and statuses of familiar cases."""
    zeros = np.broadcast_to(np.intp(0), count)
    return Texts(zeros, [[]]), Texts(zeros, ["ok"])


def _warned(outputs: Outputs, cases: Flags, warning: str) -> Outputs:
    findings = outputs.findings or Findings.none(len(cases))
    findings.warn(cases & ~findings.unanswered, warning)
    return outputs._replace(findings=findings)


@dataclass
class Tally:
    """What one request has had forecast, for its limits and for the service's metrics."""

    cases: int = 0
    outside_training: dict[str, int] = field(default_factory=dict)
    watched: list[Floats] = field(default_factory=list)

    def add(self, values: Floats, findings: Findings | None, refused: int) -> None:
        self.cases += len(values) - refused
        self.watched.append(values[:: len(values) // _WATCHED_CASES + 1].copy())
        if findings:
            for name, count in findings.outside_training.items():
                self.outside_training[name] = self.outside_training.get(name, 0) + count


class Forecaster:
    """A model under one request's options."""

    def __init__(
        self, model: Model, options: ForecastOptions, limits: Limits | None = None
    ) -> None:
        self.model, self.options, self._limits = model, options, limits
        self.priors = model.priors(options.priors)
        self.tally = Tally()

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
        if stated := model.manifest.occurrence:
            provenance["occurrence"] = {
                "event": stated.event,
                "conditional_on": stated.conditional_on,
            }
        if self.options.exceed_mm:
            provenance["exceed_mm"] = self.options.exceed_mm
        return provenance

    def forecast(self, cases: Cases) -> Forecasts:
        model, options, values = self.model, self.options, cases.values
        if isinstance(options, PredictOptions):
            values = without_sentinels(values, options.missing) if options.missing else values
            values = model.in_own_units(values, options.units) if options.units else values
        outputs = model.forecast(
            values, self.priors, cases.places, options.exceed_mm or (), cases.refusals
        )
        if cases.places and isinstance(options, PredictOptions):  # a sounding has been mirrored
            outputs = self._doubting_helicity(values, cases.places, outputs)
        if cases.warning:
            outputs = _warned(outputs, np.ones(len(values), dtype=bool), cases.warning)
        forecasts = self._named(cases, outputs)
        if options.explain:
            forecasts |= self._explanations(values, outputs)
        refused = sum(len(rows) for why, rows in cases.refusals.items() if why != STABLE)
        self.tally.add(values, outputs.findings, refused)
        return forecasts

    def _doubting_helicity(self, values: Floats, places: Places, outputs: Outputs) -> Outputs:
        if _HELICITY not in (names := self.model.predictor_names):
            return outputs
        doubted = (places.latitude < 0) & (values[:, names.index(_HELICITY)] < 0)
        return _warned(outputs, doubted, _UNMIRRORED) if doubted.any() else outputs

    def _named(self, cases: Cases, outputs: Outputs) -> Forecasts:
        model, (numbers, findings, local_shares) = self.model, outputs
        classes, named = len(model.classes), len(model.output_names)
        blank = np.flatnonzero(np.isnan(numbers[0])).tolist() if findings else []
        forecasts = Forecasts(id=cases.ids)
        forecasts["probabilities"] = Group(
            numbers[:classes], model.output_names[:classes], model.classes, blank
        )
        if classes:
            likeliest = numbers[:classes].argmax(axis=0)
            if blank:
                likeliest[blank] = classes
            forecasts["most_likely"] = Texts(likeliest, [*model.classes, None])
        else:
            forecasts["most_likely"] = [None] * len(cases.ids)
        for row in range(classes, named):
            forecasts[model.output_names[row]] = numbers[row]
        if findings:
            forecasts["warnings"] = Texts(findings.warning_codes, findings.warning_lists)
            forecasts["status"] = Texts(findings.statuses, STATUS_NAMES)
        else:
            forecasts["warnings"], forecasts["status"] = _nothing_to_report(len(cases.ids))
        forecasts.update(cases.echoed)
        if sizes_mm := self.options.exceed_mm:
            headings = list(map(exceedance_name, sizes_mm))
            forecasts["p_exceed"] = Group(numbers[named:], headings, None, blank)
        if local_shares is not None:
            headings = [f"prior_{name}" for name in model.classes]
            forecasts["priors"] = Group(local_shares, headings, model.classes)
        return forecasts

    def _explanations(self, values: Floats, outputs: Outputs) -> dict[str, Column]:
        model, count, shares = self.model, len(values), outputs.local_shares
        explainer = explainer_of(model)
        if self._limits:
            self._limits.check("max_explained", self.tally.cases + count, "cases to explain")
        if shares is None:
            shares = np.repeat(model.as_column(self.priors.shares), count, axis=1)
        blank = np.isnan(outputs.numbers[0])
        analogs = [None if blank[row] else explainer.analogs(values[row]) for row in range(count)]
        baseline: Column = [None] * count
        contributions: Column = [None] * count
        if model.size_fields:
            names = explainer.contributors
            parts_mm = np.full((1 + len(names), count), np.nan)
            for row in np.flatnonzero(~blank):
                parts_mm[0, row], parts_mm[1:, row] = explainer.shapley(
                    values[row], shares[:, [row]]
                )
            headings = [f"contribution_{name}_mm" for name in names]
            baseline = parts_mm[0]
            contributions = Group(parts_mm[1:], headings, names, np.flatnonzero(blank).tolist())
        return {"baseline_size_mm": baseline, "contributions_mm": contributions, "analogs": analogs}
