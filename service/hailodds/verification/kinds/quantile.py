"""Quantiles at fixed levels, forecast for each case."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.verification.cases import Forecast
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind, Takes
from hailodds.verification.kinds.events import check_cut
from hailodds.verification.lists import width_of
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.quantiles import QUANTILES, Interval, Levels
from hailodds.verification.measures.values import Values
from hailodds.verification.request import Data, Request

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Quantile(Kind):
    name = "quantile"
    label = "Quantiles"
    forecasts_are = "rows of quantiles, in the order of `levels`"
    observations_are = "values"
    shapes = ("row", "number")
    options = ("levels", "weighting")
    families = (QUANTILES,)

    def check(self, options: "VerifyOptions") -> None:
        check_cut(options)

    def takes(self, options: "VerifyOptions") -> Takes:
        return Takes(*self.shapes, len(options.levels or ()) or None)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Request:
        if not (levels := reader.options.levels):
            raise InputError("is required for kind quantile, as in 0.1,0.5,0.9", "levels")
        if not all(low < high for low, high in zip([0, *levels], [*levels, 1], strict=True)):
            raise InputError("must increase, and lie between 0 and 1, as in 0.1,0.5,0.9", "levels")
        limits.check("max_bins", len(levels), "levels")
        size = data.common_length(limits) * len(data.forecasts_by_field())
        limits.check("max_values", size * len(levels), "cases × levels")
        return super().read(data, reader, limits)

    def is_one_forecast(self, raw: Any, options: "VerifyOptions", size: int) -> bool:
        is_flat = super().is_one_forecast(raw, options, size)
        return is_flat and not (len(options.levels or ()) == 1 < np.size(raw))

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        levels = reader.options.levels or []
        width = len(levels) if len(levels) > 1 or width_of(raw, field) else None
        rows = reader.values(raw, field, width=width, per="level").reshape(-1, len(levels))
        falls = rows[:, 1:] < rows[:, :-1]
        crossing = np.flatnonzero(falls.any(axis=1))
        reader.notes.count(
            f"the quantiles of {field} cross in ",
            len(crossing),
            ", and were scored as they are",
            examples=[
                f"case {row + 1}: level {levels[at]:g} is above {levels[at + 1]:g}"
                for row, at in zip(crossing[:5], falls[crossing[:5]].argmax(axis=1), strict=True)
            ]
            if len(crossing)
            else (),
        )
        return Forecast(rows=rows, values=rows[:, levels.index(0.5)] if 0.5 in levels else None)

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        levels = np.array(options.levels)
        paired = np.isclose(levels[:, np.newaxis] + levels, 1, rtol=0, atol=1e-9)
        intervals = [Interval(levels, low, high) for low, high in np.argwhere(np.triu(paired, 1))]
        return [Levels(levels), Values(), *reversed(intervals)]

    def method(self, options: "VerifyOptions") -> str:
        return (
            "wis is twice the mean pinball loss; an interval includes its ends; quantiles that "
            "cross are not sorted; bias to mse_skill are of the median, if that is a level"
        )
