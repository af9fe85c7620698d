"""One class forecast for each case, or a contingency table of them."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hailodds.arrays import Floats, as_number, loose_spelling
from hailodds.errors import InputError, quote, refuse_rows
from hailodds.limits import Limits
from hailodds.verification.cases import FORECASTS, Cases, Design, Forecast, Observed
from hailodds.verification.inputs import (
    MAX_TOTAL_WEIGHT,
    Classes,
    ColumnReader,
    Data,
    Request,
    is_list,
    sentinel_advice,
)
from hailodds.verification.kinds.base import Kind, Takes, with_classes
from hailodds.verification.pairs import cut
from hailodds.verification.scores.base import Measure, Shape

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Categorical(Kind):
    name = "categorical"
    label = "Classes"
    forecasts_are = "labels, or values with `edges`"
    observations_are = "labels, or values with `edges`"
    shapes: ClassVar[tuple[Shape, Shape]] = ("label", "label")
    options: ClassVar[tuple[str, ...]] = ("classes", "edges", "weighting")

    def takes(self, options: "VerifyOptions") -> Takes:
        return Takes("number", "number") if options.edges else Takes(*self.shapes)

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        named = super().classes(data, reader, limits)
        return named if named.names else _classes_seen(data, reader, limits)

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        if reader.options.edges:
            return Forecast(**cut(reader.values(raw, field), reader.options))
        return Forecast(labels=reader.class_codes(reader.labels(raw, field), field, classes))

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return with_classes(options, classes)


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
