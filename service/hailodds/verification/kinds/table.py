"""A contingency table. Its cells become cases, weighted by their counts."""

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, quote, refuse_rows
from hailodds.core.limits import Limits
from hailodds.verification.cases import FORECASTS, Cases, Design, Forecast, Observed
from hailodds.verification.columns import MAX_TOTAL_WEIGHT, ColumnReader
from hailodds.verification.kinds.categorical import Categorical
from hailodds.verification.lists import is_list
from hailodds.verification.request import Classes, Data, Request

_OF_CASES = ("forecasts", "systems", "observations", "weights", "mask", "reference", "by", "blocks")


class Table(Categorical):
    name = "table"
    label = "A table of counts"
    forecasts_are = "none: give `counts`, rows observed and columns forecast, with `classes`"
    observations_are = "none"
    shapes = ("counts", "counts")
    options = ("classes",)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Request:
        for field in _OF_CASES:
            if getattr(data, field) is not None:
                raise InputError("does not apply to kind table, which takes counts", field)
        counts = _counts(data, reader, limits)
        observed, forecast = np.indices(counts.shape).reshape(2, -1)
        forecasts = {FORECASTS: Forecast(labels=forecast)}
        cases = Cases(forecasts, Observed(labels=observed), Design(weights=counts.ravel()))
        return Request(cases, Classes(reader.options.classes), "cases")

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
