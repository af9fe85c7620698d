"""One value forecast for each case."""

from typing import TYPE_CHECKING, Any

from hailodds.verification.cases import Forecast
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind
from hailodds.verification.kinds.events import check_cut, with_classes
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.values import VALUES, Values
from hailodds.verification.thresholds import cut

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Continuous(Kind):
    name = "continuous"
    label = "Values"
    forecasts_are = "values"
    observations_are = "values; `edges` or `threshold` adds the scores of classes"
    shapes = ("number", "number")
    options = ("classes", "edges", "threshold", "weighting")
    families = (VALUES,)

    def check(self, options: "VerifyOptions") -> None:
        check_cut(options)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        values = reader.values(raw, field)
        return Forecast(values=values, **cut(values, reader.options))

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return with_classes(options, classes, Values())
