"""Probabilities of classes of which several can occur at once."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.core.errors import InputError, refuse_rows
from hailodds.core.limits import Limits
from hailodds.verification.cases import Forecast, Observed
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind, at_cutoff
from hailodds.verification.kinds.events import overlapping_events
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.classes import OverlappingClasses
from hailodds.verification.request import Classes, Data

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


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
