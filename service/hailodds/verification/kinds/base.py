"""What a kind of forecast declares, and the reading that most kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from hailodds.arrays import Floats, interval_names
from hailodds.errors import InputError, listing
from hailodds.limits import Limits
from hailodds.verification.cases import REFERENCE, Cases, Forecast, Observed
from hailodds.verification.inputs import (
    Classes,
    ColumnReader,
    Data,
    Request,
    as_list,
    check_column_order,
    check_length,
    is_list,
    read_design,
)
from hailodds.verification.pairs import Pairs, cut, cutoff_of, event_names
from hailodds.verification.scores.base import Family, Measure, Shape
from hailodds.verification.scores.classes import ExclusiveClasses
from hailodds.verification.scores.event import ClassEvent
from hailodds.verification.sums import Grouping

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Takes(NamedTuple):
    """What one case's forecast and observation are, so that a door can read them for any kind."""

    forecasts: Shape
    observations: Shape
    width: int | None = None  # of a row; None if any will do


class Kind(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    forecasts_are: ClassVar[str]
    observations_are: ClassVar[str]
    shapes: ClassVar[tuple[Shape, Shape]]
    options: ClassVar[tuple[str, ...]]  # of those that only some kinds take
    has_row_of_classes: ClassVar[bool] = False  # as opposed to a row of members or levels
    extra_columns: ClassVar[Mapping[str, str]] = {}  # a further part of `Forecast`, and its column
    families: ClassVar[tuple[Family, ...]] = ()  # the scores that this kind brings
    unit: ClassVar[str | None] = None  # where its values are always in one
    ranked_by: ClassVar[str | None] = None  # in place of the score of highest precedence

    @abstractmethod
    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast: ...

    @abstractmethod
    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        """Those of the whole forecast come first."""

    def check(self, options: "VerifyOptions") -> None:
        """Raise ValueError if the options do not fit together."""
        if options.classes and len(options.classes) < 2:
            raise ValueError("classes must name at least two")

    def takes(self, options: "VerifyOptions") -> Takes:
        forecasts, observations = self.shapes
        width = len(options.classes or ()) or (len(options.edges) + 1 if options.edges else None)
        return Takes(
            forecasts,
            "number" if options.cuts_values and observations == "label" else observations,
            width if forecasts == "row" else None,
        )

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Request:
        for field, kind in (("counts", "table"), ("mask", "field")):
            if getattr(data, field) is not None:
                raise InputError(f"applies only to kind {kind}", field)
        size, given = data.common_length(limits), data.forecasts_by_field()
        classes = self.classes(data, reader, limits)
        names = classes.names or []
        limits.check("max_classes", len(names), "classes")
        limits.check("max_values", len(names) * size * len(given), "cases × classes")
        others = {"observations": data.observations, REFERENCE: data.reference}
        for field, raw in (given | others).items():
            check_column_order(getattr(raw, "columns", ()), names, field)
        forecasts = {f: self.read_forecast(raw, f, reader, names) for f, raw in given.items()}
        is_fixed = False
        if data.reference is not None:
            forecasts[REFERENCE], is_fixed = self._reference(data.reference, reader, names, size)
        observed = self.read_observed(data.observations, reader, names)
        design, strata, blocks = read_design(data, reader, size, limits)
        cases = Cases(forecasts, observed, design)
        weights_of: Literal["cases"] | None = None if data.weights is None else "cases"
        return Request(cases, classes, weights_of, is_fixed, strata, blocks)

    def classes(self, data: Data, reader: ColumnReader, limits: Limits) -> Classes:
        """Those that the options name or make."""
        options = reader.options
        if options.thresholds:
            return Classes(event_names(options))
        names = options.classes or (interval_names(options.edges) if options.edges else None)
        if names and len(set(names)) < len(names):
            raise InputError("is required, because the edges are too close to name them", "classes")
        return Classes(names)

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        field = "observations"
        if self.takes(reader.options).observations == "number":
            values = reader.values(raw, field)
            scored = values if self.shapes[1] == "number" else None
            return Observed(values=scored, **cut(values, reader.options))
        return Observed(labels=reader.class_codes(reader.labels(raw, field), field, classes))

    def is_one_forecast(self, raw: Any, options: "VerifyOptions", size: int) -> bool:
        """Whether a reference is fixed, rather than one for each case."""
        if self.takes(options).forecasts != "row" or not is_list(raw):
            return not is_list(raw)
        return not any(is_list(row) or isinstance(row, Mapping) for row in as_list(raw, REFERENCE))

    def read_one_forecast(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Forecast:
        return self.read_forecast([raw], REFERENCE, reader, classes)

    def _reference(
        self, raw: Any, reader: ColumnReader, classes: list[str], size: int
    ) -> tuple[Forecast, bool]:
        """A second forecast, or one fixed forecast repeated for every case."""
        if isinstance(raw, Mapping):
            if not self.has_row_of_classes:
                raise InputError(
                    f"must be one forecast, or one per case, for kind {self.name}", REFERENCE
                )
            if set(raw) != set(classes):
                raise InputError(
                    f"must give a probability for each of {listing(classes)}", REFERENCE
                )
            raw = [raw[name] for name in classes]
        if isinstance(raw, Forecast) or not self.is_one_forecast(raw, reader.options, size):
            check_length(raw, REFERENCE, size, "forecasts")
            return self.read_forecast(raw, REFERENCE, reader, classes), False
        try:
            return self.read_one_forecast(raw, reader, classes).repeated(size), True
        except InputError as error:
            raise InputError(replace(problem, index=None) for problem in error.problems) from None

    def size(self, weights: Floats) -> int:
        """How many cases these rows are."""
        return len(weights)

    def pairs(
        self, forecast: Forecast, observed: Observed, grouping: Grouping, options: "VerifyOptions"
    ) -> Pairs:
        return Pairs(forecast, observed, grouping, options)

    def yes_no(self, options: "VerifyOptions") -> str:
        """How a probability becomes a yes."""
        if options.thresholds:
            return at_cutoff(options)
        most_likely = "the most likely class (the first, in a tie)"
        if options.cutoff is not None:
            return f"the table takes {most_likely}; events say {at_cutoff(options)}"
        return f"the table and the events take {most_likely}"

    def method(self, options: "VerifyOptions") -> str | None:
        """The choices that only this kind has."""
        return None


def at_cutoff(options: "VerifyOptions") -> str:
    return f"yes where the probability ≥ {cutoff_of(options):g}"


def check_cut(options: "VerifyOptions") -> None:
    """For kinds that forecast values, which have classes only if they are cut."""
    if options.classes and not options.edges:
        raise ValueError(f"classes needs edges for kind {options.kind}")
    for name in ("cost_loss", "cutoff", "bins"):
        if getattr(options, name) is not None and not options.cuts_values:
            raise ValueError(f"{name} needs edges or a threshold for kind {options.kind}")


def with_classes(
    options: "VerifyOptions", classes: list[str], *others: Measure, one_event: bool = False
) -> list[Measure]:
    """The measures of the whole forecast's classes, then the `others`, then the events."""
    if len(options.thresholds) > 1:
        return [*others, *overlapping_events(options, classes)]
    if one_event or options.thresholds:
        whole = ExclusiveClasses(classes, options.ordered, by_cutoff=True)
        return [whole, *others, ClassEvent(classes[1], 1, classes, options, by_cutoff=True)]
    events = [ClassEvent(name, at, classes, options) for at, name in enumerate(classes)]
    return [ExclusiveClasses(classes, options.ordered), *others, *events] if classes else [*others]


def overlapping_events(options: "VerifyOptions", names: list[str]) -> list[Measure]:
    return [ClassEvent(name, at, None, options, by_cutoff=True) for at, name in enumerate(names)]


def both_outcomes(probabilities: Floats) -> Floats:
    """One event's column as two classes. Those of several events stay as they are."""
    is_one = probabilities.shape[1] == 1
    return np.hstack([1 - probabilities, probabilities]) if is_one else probabilities
