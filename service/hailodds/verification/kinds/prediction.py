"""The replies of /predict: sizes, given that hail falls, and the chance that it does."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, NotRequired

import numpy as np
import polars as pl
from pydantic import Field

from hailodds.arrays import Flags, exceeds
from hailodds.errors import InputError, Problem, listing, refuse_rows
from hailodds.limits import Limits
from hailodds.models.sizes import ForecastFigures
from hailodds.units import SEVERE_SIZE_MM, SIGNIFICANT_SIZE_MM
from hailodds.verification.bootstrap import Resampler
from hailodds.verification.cases import (
    REFERENCE,
    Forecast,
    Observed,
    Pairs,
    role_of,
    without_noise,
)
from hailodds.verification.inputs import ColumnReader, Data, is_list, negative
from hailodds.verification.kinds.base import Kind, Reading, at_cutoff, with_classes
from hailodds.verification.options import ScoringOptions
from hailodds.verification.pairing import days_in
from hailodds.verification.results import Event
from hailodds.verification.scores.base import Measure, Measured, NamedSums, Slot
from hailodds.verification.scores.event import ClassEvent, EventCases
from hailodds.verification.scores.values import Values
from hailodds.verification.sums import column_totals

STABLE = "stable"  # a status, and the part of `Forecast` that is 1 where a case has it
_SIZES = {"values": "expected_size_mm", "low": "size_low_mm", "high": "size_high_mm"}
_FIGURES = _SIZES | {"p_significant": "p_significant", "p_severe_hail": "p_severe_hail"}
_NO_FORECAST = {"probabilities": None}
_HAIL_FROM_MM = 5  # smaller ice is graupel or pellets
_REPORTED_FROM_MM = 19  # 0.75 in, from which the US records hail


class PredictedCase(ForecastFigures):
    """What verification reads of a forecast from /predict."""

    status: NotRequired[Annotated[str | None, Field(description="If stable, it has no size.")]]
    time: NotRequired[Annotated[str | None, Field(description="Days are resampled together.")]]


class SizeEvent(ClassEvent):
    """Hail from `size_mm`, whose chance is the part p_`name` of a forecast."""

    size_mm = SIGNIFICANT_SIZE_MM

    def __post_init__(self) -> None:
        self.slot = Slot(self.name, Event, self.name)

    def cases(self, pairs: Pairs) -> EventCases | None:
        raw, sizes_mm = getattr(pairs.forecast, f"p_{self.name}"), pairs.observed.values
        if raw is None or sizes_mm is None:
            return None
        tidy = without_noise(raw)
        return EventCases(tidy >= self.options.yes_from, exceeds(sizes_mm, self.size_mm), tidy, raw)


class Occurrence(SizeEvent):
    size_mm = SEVERE_SIZE_MM

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        _, false_alarms, _, negatives = column_totals(sums["table"].matrix)
        if false_alarms + negatives:
            return super().finish(sums, resampler)
        why = (
            f"p_severe_hail is not scored, because every case had hail of {self.size_mm:g} mm or "
            "more; add the thunderstorms without it, with size 0"
        )
        return Measured({}, warnings=[why])


class Prediction(Kind):
    name = "prediction"
    label = "Hail forecasts from hailodds"
    forecasts_are = "the `forecasts` of a `/predict` reply, unchanged"
    observations_are = "sizes in mm, with 0 for no hail"
    shapes = ("row", "number")
    options = ("classes", "edges", "cutoff", "bins", "weighting", "model")
    has_row_of_classes = True
    extra_columns = _FIGURES | {STABLE: "status"}
    unit = "mm"

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        if data.days is None and data.blocks is None:
            times = _times(next(iter(data.forecasts_by_field().values())))
            data = replace(data, days=days_in(pl.DataFrame({"time": times})) if times else None)
        reading = super().read(data, reader, limits)
        cases, sizes_mm = reading.cases, reading.cases.observed.values
        assert sizes_mm is not None
        unmet, lacking = _unmet_condition(sizes_mm, reader.options)
        aside = {f"sizes are forecast given that hail falls, and there was {lacking}": unmet}
        for field, forecast in cases.forecasts.items():
            if forecast.stable is not None:
                aside[f"{field} has no size for stable air"] = stable = forecast.stable > 0
                _count_stable(sizes_mm[stable], field, forecast, reader)
        observed = replace(cases.observed, is_aside=np.logical_or.reduce(list(aside.values())))
        return reading._replace(cases=replace(cases, observed=observed), aside=aside)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        """Read the forecasts of a /predict reply: as its records, or as columns from a table."""
        if reader.options.unit_of(role_of(field)):
            raise InputError(f"{field} of kind prediction are always in mm", "units")
        parts = raw.arrays() if isinstance(raw, Forecast) else _record_columns(raw, field, classes)
        rows, stable = parts.pop("probabilities"), parts.pop(STABLE, None)
        read: dict[str, Any] = {
            "probabilities": reader.distributions(rows, field, width=len(classes))
        }
        for name, part in parts.items():
            is_size = name in _SIZES
            read[name] = (
                reader.values(part, field) if is_size else reader.probabilities(part, field)[:, 0]
            )
        if stable is not None:  # its nulls are no gaps: they say that there is no chance of hail
            stable = np.equal(stable, 1)
            read = {name: np.where(stable, 0, part.T).T for name, part in read.items()}
        return Forecast(**read, stable=stable)

    def read_one_forecast(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Forecast:
        return Forecast(probabilities=reader.distributions([raw], REFERENCE, width=len(classes)))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        observed = super().read_observed(raw, reader, classes)
        sizes = observed.values
        assert sizes is not None
        refuse_rows(sizes < 0, "observations", lambda row: negative("size", sizes[row]))
        return observed

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        significant = SizeEvent("significant", 0, None, options)
        occurrence = Occurrence("severe_hail", 0, None, options)
        return [*with_classes(options, classes, Values()), significant, occurrence]

    def accumulate(self, measures: list[Measure], pairs: Pairs) -> list[NamedSums]:
        *of_sizes, occurrence = measures
        assert pairs.observed.is_aside is not None
        rows = np.flatnonzero(~pairs.observed.is_aside)
        met = pairs if len(rows) == len(pairs.observed.is_aside) else pairs.take(rows)
        sums = [measure.accumulate(met) if len(rows) else {} for measure in of_sizes]
        return [*sums, occurrence.accumulate(pairs)]

    def yes_no(self, options: ScoringOptions) -> str:
        further = f"; significant and severe_hail say {at_cutoff(options)}"
        return super().yes_no(options) + (further if options.cutoff is None else "")

    def method(self, options: ScoringOptions) -> str:
        lacking = _unmet_condition(np.empty(0), options)[1]
        unmet = f" and the cases with {lacking}" if lacking else ""
        return (
            f"classes, sizes and significant leave out stable air{unmet}, "
            "and n counts the rest; severe_hail takes those too, with no chance in stable air"
        )


def _unmet_condition(sizes_mm: Any, options: ScoringOptions) -> tuple[Flags, str | None]:
    """The cases that a model's sizes do not speak of, and what they lack."""
    smallest_mm = options.settled.smallest_size_mm
    if smallest_mm is None:  # a first class that is too small for hail stands for none
        smallest_mm = 0 if min(options.edges or [0]) <= _HAIL_FROM_MM else _HAIL_FROM_MM
    if smallest_mm == 0:
        return np.zeros(len(sizes_mm), dtype=bool), None
    if smallest_mm < _REPORTED_FROM_MM:
        return sizes_mm == 0, "no hail"
    return sizes_mm < _REPORTED_FROM_MM, f"no hail of {_REPORTED_FROM_MM} mm or more"


def _count_stable(sizes_mm: Any, field: str, forecast: Forecast, reader: ColumnReader) -> None:
    use = "" if forecast.p_severe_hail is None else ", and count as a p_severe_hail of 0"
    reader.notes.count(
        f"{field} says stable air in ",
        len(sizes_mm),
        f", of which {{}} had hail; they are left out of the scores of size{use}",
        noun="case",
        among=np.count_nonzero(sizes_mm > 0),
    )


def _times(records: Any) -> list[str | None]:
    records = records if is_list(records) else ()
    times = [record.get("time") if isinstance(record, Mapping) else None for record in records]
    return [time and str(time) for time in times] if any(times) else []


def _record_columns(records: Any, field: str, classes: list[str]) -> dict[str, Any]:
    if hasattr(records, "columns"):
        raise InputError("is a frame; pass it as data, with a column of observations", field)
    records = [_NO_FORECAST if record is None else record for record in records]
    rows = []
    for index, record in enumerate(records):
        given = record.get("probabilities", ()) if isinstance(record, Mapping) else ()
        if given is not None and not (isinstance(given, Mapping) and set(given) == set(classes)):
            message = f"expected a forecast from /predict, with probabilities of {listing(classes)}"
            raise InputError([Problem(message, field, index)])
        rows.append(None if given is None else [given[name] for name in classes])
    columns: dict[str, Any] = {"probabilities": rows}
    for name, key in _FIGURES.items():
        if any(key in record for record in records):
            columns[name] = [record.get(key) for record in records]
    return columns | {STABLE: [record.get("status") == STABLE for record in records]}
