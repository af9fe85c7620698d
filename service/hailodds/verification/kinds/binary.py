"""Probabilities of one event, or of passing each of several thresholds."""

from typing import TYPE_CHECKING, Any

from hailodds.core.limits import Limits
from hailodds.verification.cases import Forecast, Observed
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind, Takes, at_cutoff
from hailodds.verification.kinds.events import both_outcomes, with_classes
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.event_scores import PROBABILITY, YES_NO
from hailodds.verification.request import Classes, Data
from hailodds.verification.thresholds import event_names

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
