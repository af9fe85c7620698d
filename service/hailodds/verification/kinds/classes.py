"""Forecasts of classes: probabilities, labels, a table of counts, and the replies of /predict."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from hailodds.arrays import Floats, as_number, exceeds, loose_spelling
from hailodds.errors import InputError, Problem, listing, quote, refuse_rows
from hailodds.limits import Limits
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.cases import (
    FORECASTS,
    REFERENCE,
    Cases,
    Design,
    Forecast,
    Observed,
    Pairs,
    role_of,
    without_noise,
)
from hailodds.verification.inputs import (
    MAX_TOTAL_WEIGHT,
    ColumnReader,
    Data,
    is_list,
    negative,
    sentinel_advice,
    width_of,
)
from hailodds.verification.kinds.base import (
    Classes,
    InputShape,
    Kind,
    Reading,
    Shape,
    at_cutoff,
    both_outcomes,
    overlapping_events,
    with_classes,
)
from hailodds.verification.options import ScoringOptions
from hailodds.verification.results import Event
from hailodds.verification.scores.base import Measure, Slot
from hailodds.verification.scores.classes import OverlappingClasses
from hailodds.verification.scores.event import ClassEvent, EventCases
from hailodds.verification.scores.values import Values


class Binary(Kind):
    name = "binary"
    label = "Probabilities of one event"
    forecasts_are = "probabilities; with several thresholds, rows of one for each"
    observations_are = "0/1, yes/no or true/false; or values with `threshold`"
    shapes = ("number", "label")
    options = ("threshold", "cutoff", "bins", "weighting")
    always_by_cutoff = True
    ranked_by = "brier"

    def input_shape(self, options: ScoringOptions) -> InputShape:
        width = len(options.thresholds)
        return InputShape("row", "number", width) if width > 1 else super().input_shape(options)

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        return Classes(reader.options.event_names)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        width = self.input_shape(reader.options).width
        given = reader.probabilities(raw, field, width=width, per="threshold")
        return Forecast(probabilities=both_outcomes(given))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        if reader.options.thresholds:
            return super().read_observed(raw, reader, classes)
        return Observed(labels=reader.outcomes(raw, "observations"))

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        return with_classes(options, classes, one_event=True)


class Multiclass(Kind):
    name = "multiclass"
    label = "Probabilities of several classes"
    forecasts_are = "rows of probabilities, in the order of `classes`"
    observations_are = "labels, or values with `edges`"
    shapes = ("row", "label")
    options = ("classes", "edges", "cutoff", "bins", "weighting")
    has_row_of_classes = True

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        if (named := super().classes(data, reader, limits)).names:
            return named
        field, raw = next(iter(data.forecasts_by_field().items()))
        numbered = [str(number) for number in range(width_of(raw, field) or 0)]
        seen = reader.labels(data.observations, "observations").names
        if len(numbered) > 1 and set(map(loose_spelling, seen)) <= set(numbered):
            return Classes(numbered)
        if len(seen) > len(numbered) > 1 and None not in map(as_number, seen):
            raise InputError("is required, to sort the observed values into classes", "edges")
        raise InputError("is required, to say which probability belongs to which label", "classes")

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        return Forecast(probabilities=reader.distributions(raw, field, width=len(classes)))


class Multilabel(Kind):
    name = "multilabel"
    label = "Probabilities of several events"
    forecasts_are = "rows of probabilities, one for each name in `classes`"
    observations_are = "rows of 0/1"
    shapes = ("row", "outcomes")
    options = ("classes", "cutoff", "bins", "weighting")
    has_row_of_classes = True
    always_by_cutoff = True

    def check_options(self, options: ScoringOptions) -> None:
        """One class is enough."""

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        if reader.options.classes is None:
            raise InputError("is required for kind multilabel", "classes")
        return Classes(reader.options.classes)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        return Forecast(probabilities=reader.probabilities(raw, field, width=len(classes)))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        rows = reader.flags(raw, "observations", len(classes), "class", "each entry must be 0 or 1")
        return Observed(outcomes=np.where(np.isnan(rows), -1, rows).astype(np.int8))

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        return [OverlappingClasses(classes), *overlapping_events(options, classes)]


class Categorical(Kind):
    name = "categorical"
    label = "Classes"
    forecasts_are = "labels, or values with `edges`"
    observations_are = "labels, or values with `edges`"
    shapes: ClassVar[tuple[Shape, Shape]] = ("label", "label")
    options: ClassVar[tuple[str, ...]] = ("classes", "edges", "weighting")

    def input_shape(self, options: ScoringOptions) -> InputShape:
        return InputShape("number", "number") if options.edges else InputShape(*self.shapes)

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        named = super().classes(data, reader, limits)
        return named if named.names else _classes_seen(data, reader, limits)


def _classes_seen(data: Data, reader: ColumnReader, limits: Limits) -> Classes:
    names: set[str] = set()
    columns = {"observations": data.observations, **data.forecasts_by_field()}
    for field, raw in (columns | {"classes": list(data.all_labels or ())}).items():
        names.update(reader.labels(raw, field).names)
        limits.check("max_classes", len(names), "distinct labels")
    classes = list({loose_spelling(name): name for name in sorted(names, reverse=True)}.values())
    if len(classes) < 2:
        raise InputError("is required, because fewer than two labels occur", "classes")
    numbers = [as_number(name) for name in classes]
    if None in numbers:
        if len(classes) < len(names):
            reader.notes.say("labels that differ only in letter case count as one class")
        return Classes(sorted(classes, key=str.casefold), order_is_known=len(classes) == 2)
    for number in numbers:
        if advice := sentinel_advice(number):
            reader.notes.say(f"{number:g} was scored as a class{advice}")
    return Classes(sorted(map(loose_spelling, classes), key=float))


class Table(Categorical):
    name = "table"
    label = "A table of counts"
    forecasts_are = "none: give `counts`, rows observed and columns forecast, with `classes`"
    observations_are = "none"
    shapes = ("counts", "counts")
    options = ("classes",)
    inputs = ("counts",)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        counts = _counts(data, reader, limits)
        observed, forecast = np.indices(counts.shape).reshape(2, -1)
        forecasts = {FORECASTS: Forecast(labels=forecast)}
        cases = Cases(forecasts, Observed(labels=observed), Design(weights=counts.ravel()))
        return Reading(cases, Classes(reader.options.classes), "cases")

    def size(self, weights: Floats) -> int:
        return int(weights.sum())


def _counts(data: Data, reader: ColumnReader, limits: Limits) -> Floats:
    if not is_list(data.counts) or len(data.counts) < 2:
        raise InputError("is required: a row for each observed class, at least two", "counts")
    classes = reader.options.classes
    if classes is None:
        raise InputError("is required, to say which row is which", "classes")
    limits.check("max_classes", len(classes), "classes")
    if len(data.counts) != len(classes):
        raise InputError(f"has {len(data.counts)} rows for {len(classes)} classes", "counts")
    counts = reader.numbers(data.counts, "counts", width=len(classes))
    wrong = ~((counts >= 0) & (counts <= MAX_TOTAL_WEIGHT) & (np.floor(counts) == counts))
    refuse_rows(
        wrong.any(axis=1),
        "counts",
        lambda row: f"{quote(counts[row][wrong[row]][0])} is not a whole number of cases",
    )
    if not 1 <= counts.sum() <= MAX_TOTAL_WEIGHT:
        raise InputError(f"the total must be from 1 to {MAX_TOTAL_WEIGHT:g}", "counts")
    return counts


SIZE_COLUMNS = {
    "values": "expected_size_mm",
    "low": "size_low_mm",
    "high": "size_high_mm",
    "p_further": "p_significant",
}
_NO_FORECAST = {"probabilities": None}


class SignificantHail(ClassEvent):
    def __post_init__(self) -> None:
        self.slot = Slot("significant", Event, "significant")

    def cases(self, pairs: Pairs) -> EventCases | None:
        raw, sizes_mm = pairs.forecast.p_further, pairs.observed.values
        if raw is None or sizes_mm is None:
            return None
        tidy = without_noise(raw)
        occurred = exceeds(sizes_mm, SIGNIFICANT_SIZE_MM)
        return EventCases(tidy >= self.options.yes_from, occurred, tidy, raw)


class Prediction(Kind):
    name = "prediction"
    label = "Hail forecasts from hailodds"
    forecasts_are = "the `forecasts` of a `/predict` reply, unchanged"
    observations_are = "sizes in mm"
    shapes = ("row", "number")
    options = ("classes", "edges", "cutoff", "bins", "weighting", "model")
    has_row_of_classes = True
    extra_columns = SIZE_COLUMNS
    unit = "mm"

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        """Read the forecasts of a /predict reply: as its records, or as columns from a table."""
        if reader.options.unit_of(role_of(field)):
            raise InputError(f"{field} of kind prediction are always in mm", "units")
        parts = raw.arrays() if isinstance(raw, Forecast) else _record_columns(raw, field, classes)
        read: dict[str, Any] = {
            "probabilities": reader.distributions(
                parts.pop("probabilities"), field, width=len(classes)
            )
        }
        for name, part in parts.items():
            is_size = name != "p_further"
            read[name] = (
                reader.values(part, field) if is_size else reader.probabilities(part, field)[:, 0]
            )
        return Forecast(**read)

    def read_one_forecast(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Forecast:
        return Forecast(probabilities=reader.distributions([raw], REFERENCE, width=len(classes)))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        observed = super().read_observed(raw, reader, classes)
        sizes = observed.values
        assert sizes is not None
        refuse_rows(sizes < 0, "observations", lambda row: negative("size", sizes[row]))
        return observed

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        significant = SignificantHail("significant", 0, None, options)
        return [*with_classes(options, classes, Values()), significant]

    def yes_no(self, options: ScoringOptions) -> str:
        further = f"; significant says {at_cutoff(options)}" if options.cutoff is None else ""
        return super().yes_no(options) + further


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
    for name, key in SIZE_COLUMNS.items():
        if any(key in record for record in records):
            columns[name] = [record.get(key) for record in records]
    return columns
