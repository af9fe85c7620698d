"""Forecasts of classes: probabilities, labels, and a table of counts."""

from typing import Any, ClassVar

import numpy as np

from hailodds.arrays import Floats, as_number, loose_spelling
from hailodds.errors import InputError, quote, refuse_rows
from hailodds.limits import Limits
from hailodds.verification.cases import FORECASTS, Cases, Design, Forecast, Observed
from hailodds.verification.inputs import MAX_TOTAL_WEIGHT, ColumnReader, Data, is_list, width_of
from hailodds.verification.kinds.base import (
    Classes,
    InputShape,
    Kind,
    Reading,
    Shape,
    both_outcomes,
    overlapping_events,
    with_classes,
)
from hailodds.verification.options import ScoringOptions
from hailodds.verification.scores.base import Measure
from hailodds.verification.scores.classes import OverlappingClasses


class Binary(Kind):
    name = "binary"
    label = "Probabilities of one event"
    forecasts_are = "probabilities; with several thresholds, rows of one for each"
    observations_are = "0/1, yes/no or true/false; or values with `threshold`"
    shapes = ("number", "label")
    options = ("threshold", "cutoff", "bins", "weighting")
    always_by_cutoff = True
    ranked_by = "brier"
    scores_of_event = ("brier", "brier_skill", "auc")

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
        seen = ColumnReader(reader.options).labels(data.observations, "observations").names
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
    for field, raw in (columns | {"classes": data.all_labels or []}).items():
        # The labels of every chunk are whole already, and show their own sentinels.
        options = reader.options.settling(sentinels=None) if field == "classes" else reader.options
        names.update(ColumnReader(options).labels(raw, field).names)
        limits.check("max_classes", len(names), "distinct labels")
    classes = list({loose_spelling(name): name for name in sorted(names, reverse=True)}.values())
    if len(classes) < 2:
        raise InputError("is required, because fewer than two labels occur", "classes")
    if None in map(as_number, classes):
        if len(classes) < len(names):
            reader.notes.say("labels that differ only in letter case count as one class")
        return Classes(sorted(classes, key=str.casefold), order_is_known=len(classes) == 2)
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
