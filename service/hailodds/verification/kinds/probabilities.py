"""Probabilities of one event, of exclusive classes, or of labels that may occur together."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.arrays import as_number, loose_spelling
from hailodds.errors import InputError, refuse_rows
from hailodds.limits import Limits
from hailodds.verification.cases import Forecast, Observed
from hailodds.verification.inputs import Classes, ColumnReader, Data, width_of
from hailodds.verification.kinds.base import (
    Kind,
    Takes,
    at_cutoff,
    both_outcomes,
    overlapping_events,
    with_classes,
)
from hailodds.verification.pairs import event_names
from hailodds.verification.scores.base import Measure
from hailodds.verification.scores.classes import CLASSES, OverlappingClasses
from hailodds.verification.scores.event import PROBABILITY, YES_NO

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Binary(Kind):
    name = "binary"
    label = "Probabilities of one event"
    forecasts_are = "probabilities; with several thresholds, rows of one for each"
    observations_are = "0/1, yes/no or true/false; or values with `threshold`"
    shapes = ("number", "label")
    options = ("threshold", "cutoff", "bins", "weighting")
    families = (YES_NO, PROBABILITY)
    ranked_by = "brier"

    def takes(self, options: "VerifyOptions") -> Takes:
        width = len(options.thresholds)
        return Takes("row", "number", width) if width > 1 else super().takes(options)

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        return Classes(event_names(reader.options))

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        width = self.takes(reader.options).width
        given = reader.probabilities(raw, field, width=width, per="threshold")
        return Forecast(probabilities=both_outcomes(given))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        if reader.options.thresholds:
            return super().read_observed(raw, reader, classes)
        return Observed(labels=reader.outcomes(raw, "observations"))

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return with_classes(options, classes, one_event=True)

    def yes_no(self, options: "VerifyOptions") -> str:
        return at_cutoff(options)


class Multiclass(Kind):
    name = "multiclass"
    label = "Probabilities of several classes"
    forecasts_are = "rows of probabilities, in the order of `classes`"
    observations_are = "labels, or values with `edges`"
    shapes = ("row", "label")
    options = ("classes", "edges", "cutoff", "bins", "weighting")
    has_row_of_classes = True
    families = (CLASSES,)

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

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return with_classes(options, classes)


class Multilabel(Kind):
    name = "multilabel"
    label = "Probabilities of several events"
    forecasts_are = "rows of probabilities, one for each name in `classes`"
    observations_are = "rows of 0/1"
    shapes = ("row", "outcomes")
    options = ("classes", "cutoff", "bins", "weighting")
    has_row_of_classes = True

    def check(self, options: "VerifyOptions") -> None:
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
        rows = reader.numbers(raw, "observations", width=len(classes), booleans=True)
        wrong = ((rows != 0) & (rows != 1) & ~np.isnan(rows)).any(axis=1)
        refuse_rows(wrong, "observations", lambda _: "each entry must be 0 or 1")
        return Observed(outcomes=np.where(np.isnan(rows), -1, rows).astype(np.int8))

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return [OverlappingClasses(classes), *overlapping_events(options, classes)]

    def yes_no(self, options: "VerifyOptions") -> str:
        return at_cutoff(options)
