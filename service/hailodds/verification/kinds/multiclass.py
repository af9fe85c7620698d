"""Probabilities of classes that exclude each other."""

from typing import TYPE_CHECKING, Any

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.verification.cases import Forecast
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind
from hailodds.verification.kinds.events import with_classes
from hailodds.verification.labels import as_number, loose_spelling
from hailodds.verification.lists import width_of
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.class_scores import CLASSES
from hailodds.verification.request import Classes, Data

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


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
