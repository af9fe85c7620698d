"""One class forecast for each case."""

from typing import TYPE_CHECKING, Any, ClassVar

from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.verification.cards import Shape
from hailodds.verification.cases import Forecast
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind, Takes
from hailodds.verification.kinds.events import with_classes
from hailodds.verification.labels import as_number, loose_spelling
from hailodds.verification.measures.base import Measure
from hailodds.verification.request import Classes, Data
from hailodds.verification.sentinels import sentinel_advice
from hailodds.verification.thresholds import cut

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
