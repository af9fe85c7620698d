"""What a kind of forecast declares, and the reading that most kinds share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from hailodds.arrays import Flags, Floats, Labels, interval_names
from hailodds.errors import InputError, listing
from hailodds.limits import Limits
from hailodds.verification.cases import (
    FORECASTS,
    REFERENCE,
    Cases,
    Design,
    Forecast,
    Observed,
    Pairs,
    cut,
)
from hailodds.verification.inputs import (
    ColumnReader,
    Data,
    as_list,
    check_length,
    columns_of,
    is_list,
    joined,
)
from hailodds.verification.options import ScoringOptions
from hailodds.verification.pairing import ColumnOrder, with_columns_by_name
from hailodds.verification.scores.base import Measure, NamedSums
from hailodds.verification.scores.classes import ExclusiveClasses
from hailodds.verification.scores.event import ClassEvent
from hailodds.verification.sums import Grouping

Shape = Literal["number", "label", "row", "outcomes", "grid", "counts"]
CASE_INPUTS = (FORECASTS, "systems", "observations", "weights", REFERENCE, "by", "blocks")


class InputShape(NamedTuple):
    """What one case's forecast and observation are, so that files can be read for any kind."""

    forecasts: Shape
    observations: Shape
    width: int | None = None  # of a row; None if any will do


class Classes(NamedTuple):
    names: list[str] | None
    order_is_known: bool = True


class Reading(NamedTuple):
    """A request's data once read. `cases` still holds the rows that have a missing value."""

    cases: Cases
    classes: Classes
    weights_of: Literal["cases", "cells"] | None
    reference_is_fixed: bool = False
    strata: Mapping[str, list[str]] | None = None  # in the order of their codes, with their parts
    blocks: Sequence[str] = ()
    blocks_are: Literal["labels", "days"] | None = None
    aside: Mapping[str, Flags] = {}  # the rows that the whole forecast's scores leave out, and why


class Kind:
    """A kind of forecast. `options` and `inputs` say what a request of this kind may hold."""

    name: ClassVar[str]
    label: ClassVar[str]
    forecasts_are: ClassVar[str]
    observations_are: ClassVar[str]
    shapes: ClassVar[tuple[Shape, Shape]]
    options: ClassVar[tuple[str, ...]]  # of those that only some kinds take
    inputs: ClassVar[tuple[str, ...]] = CASE_INPUTS  # the fields of `Data`
    has_row_of_classes: ClassVar[bool] = False  # as opposed to a row of members or levels
    always_by_cutoff: ClassVar[bool] = False  # as opposed to a yes for the most likely class
    extra_columns: ClassVar[Mapping[str, str]] = {}  # a further part of `Forecast`, and its column
    unit: ClassVar[str | None] = None  # where its values are always in one
    ranked_by: ClassVar[str | None] = None  # in place of the score of highest precedence
    scores_of_event: ClassVar[tuple[str, ...]] = ()  # which the whole forecast has too

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        """Those of the whole forecast come first."""
        return with_classes(options, classes)

    def check_options(self, options: ScoringOptions) -> None:
        """Raise ValueError if the options do not fit together."""
        if options.classes and len(options.classes) < 2:
            raise ValueError("classes must name at least two")

    def input_shape(self, options: ScoringOptions) -> InputShape:
        forecasts, observations = self.shapes
        width = len(options.classes or ()) or (len(options.edges) + 1 if options.edges else None)
        return InputShape(
            forecasts,
            "number" if options.cuts_values and observations == "label" else observations,
            width if forecasts == "row" else None,
        )

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        size, given = data.common_length(limits), data.forecasts_by_field()
        classes = self.classes(data, reader, limits)
        names = classes.names or []
        limits.check("max_classes", len(names), "classes")
        limits.check("max_values", len(names) * size * len(given), "cases × classes")
        order = ColumnOrder(names if self.has_row_of_classes else [], reader.findings.conversions)
        data = with_columns_by_name(data, order)
        given = data.forecasts_by_field()
        forecasts = {f: self.read_forecast(raw, f, reader, names) for f, raw in given.items()}
        is_fixed = False
        if data.reference is not None:
            forecasts[REFERENCE], is_fixed = self._reference(data.reference, reader, names, size)
        observed = self.read_observed(data.observations, reader, names)
        design, strata, blocks = _read_design(data, reader, size, limits)
        cases = Cases(forecasts, observed, design)
        weights_of: Literal["cases"] | None = None if data.weights is None else "cases"
        blocks_are: Literal["labels", "days"] = "days" if data.blocks is None else "labels"
        return Reading(
            cases, classes, weights_of, is_fixed, strata, blocks, blocks_are if blocks else None
        )

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        """Those that the options name or make."""
        options = reader.options
        if options.thresholds:
            return Classes(options.event_names)
        names = options.classes or (interval_names(options.edges) if options.edges else None)
        if names and len(set(names)) < len(names):
            raise InputError("is required, because the edges are too close to name them", "classes")
        return Classes(names)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        return Forecast(**self._read_column(raw, field, reader, classes))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        return Observed(**self._read_column(raw, "observations", reader, classes))

    def _read_column(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> dict[str, Any]:
        """One label or value for each case. Where the kind scores only classes, values are cut."""
        if self.input_shape(reader.options).observations != "number":
            return {"labels": reader.class_codes(reader.labels(raw, field), field, classes)}
        values = reader.values(raw, field)
        scored = values if self.shapes[1] == "number" else None
        return {"values": scored, **cut(values, reader.options)}

    def is_one_forecast(self, raw: Any, options: ScoringOptions, size: int) -> bool:
        """Whether a reference is fixed, rather than one for each case."""
        if self.input_shape(options).forecasts != "row" or not is_list(raw):
            return not is_list(raw)
        return not any(is_list(row) or isinstance(row, Mapping) for row in as_list(raw, REFERENCE))

    def read_one_forecast(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Forecast:
        return self.read_forecast([raw], REFERENCE, reader, classes)

    def _reference(
        self, raw: Any, reader: ColumnReader, classes: list[str], size: int
    ) -> tuple[Forecast, bool]:
        """A second forecast, or one fixed forecast repeated for every case."""
        if isinstance(raw, Mapping):
            if not self.has_row_of_classes:
                raise InputError(
                    f"must be one forecast, or one per case, for kind {self.name}", REFERENCE
                )
            if set(raw) != set(classes):
                raise InputError(
                    f"must give a probability for each of {listing(classes)}", REFERENCE
                )
            raw = [raw[name] for name in classes]
        if isinstance(raw, Forecast) or not self.is_one_forecast(raw, reader.options, size):
            check_length(raw, REFERENCE, size, "forecasts")
            return self.read_forecast(raw, REFERENCE, reader, classes), False
        try:
            return self.read_one_forecast(raw, reader, classes).repeated(size), True
        except InputError as error:
            raise InputError(replace(problem, index=None) for problem in error.problems) from None

    def size(self, weights: Floats) -> int:
        """How many cases these rows are."""
        return len(weights)

    def pairs(
        self, forecast: Forecast, observed: Observed, grouping: Grouping, options: ScoringOptions
    ) -> Pairs:
        return Pairs(forecast, observed, grouping, options)

    def accumulate(self, measures: list[Measure], pairs: Pairs) -> list[NamedSums]:
        return [measure.accumulate(pairs) for measure in measures]

    def yes_no(self, options: ScoringOptions) -> str:
        """How a probability becomes a yes."""
        if options.thresholds or self.always_by_cutoff:
            return at_cutoff(options)
        most_likely = "the most likely class (the first, in a tie)"
        if options.cutoff is not None:
            return f"the table takes {most_likely}; events say {at_cutoff(options)}"
        return f"the table and the events take {most_likely}"

    def method(self, options: ScoringOptions) -> str | None:
        """The choices that only this kind has."""
        return None


def _read_design(
    data: Data, reader: ColumnReader, size: int, limits: Limits
) -> tuple[Design, dict[str, list[str]] | None, list[str]]:
    """The design, the strata and the names of the blocks."""

    def labels(field: str) -> tuple[Labels, dict[str, list[str]]]:
        columns = [reader.labels(part, field) for part in columns_of(getattr(data, field), field)]
        if len(columns) > 1:
            return joined(columns)
        return columns[0], {name: [name] for name in columns[0].names if field == "by"}

    strata, parts = (None, None) if data.by is None else labels("by")
    limits.check("max_strata", len(parts or ()), "strata")
    weights = np.ones(size) if data.weights is None else reader.weights(data.weights)
    blocks = None
    if data.blocks is None and data.days is not None:
        codes, days = reader.labels(data.days, "blocks")
        blocks = Labels(np.where(codes < 0, len(days), codes), [*days, "undated"])
    elif data.blocks is not None and not isinstance(data.blocks, str):
        blocks = labels("blocks")[0]
    design = Design(
        weights=weights,
        strata=strata.codes if strata else None,
        blocks=blocks.codes if blocks else None,
    )
    return design, parts, blocks.names if blocks else []


def at_cutoff(options: ScoringOptions) -> str:
    return f"yes where the probability ≥ {options.yes_from:g}"


def with_classes(
    options: ScoringOptions, classes: list[str], *others: Measure, one_event: bool = False
) -> list[Measure]:
    """The measures of the whole forecast's classes, then the `others`, then the events."""
    if len(options.thresholds) > 1:
        return [*others, *overlapping_events(options, classes)]
    if one_event or options.thresholds:
        whole = ExclusiveClasses(classes, options.ordered, by_cutoff=True)
        return [whole, *others, ClassEvent(classes[1], 1, classes, options, by_cutoff=True)]
    events = [ClassEvent(name, at, classes, options) for at, name in enumerate(classes)]
    return [ExclusiveClasses(classes, options.ordered), *others, *events] if classes else [*others]


def overlapping_events(options: ScoringOptions, names: list[str]) -> list[Measure]:
    return [ClassEvent(name, at, None, options, by_cutoff=True) for at, name in enumerate(names)]


def both_outcomes(probabilities: Floats) -> Floats:
    """One event's column as two classes. Those of several events stay as they are."""
    is_one = probabilities.shape[1] == 1
    return np.hstack([1 - probabilities, probabilities]) if is_one else probabilities
