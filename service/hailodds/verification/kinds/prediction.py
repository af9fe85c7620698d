"""The forecasts of /predict: hail-size classes, sizes, and significant hail."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hailodds.arrays import exceeds
from hailodds.errors import InputError, Problem, listing, refuse_rows
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.cases import REFERENCE, Forecast, Observed
from hailodds.verification.inputs import ColumnReader, negative
from hailodds.verification.kinds.base import Kind, at_cutoff, with_classes
from hailodds.verification.pairs import Pairs, cutoff_of, without_noise
from hailodds.verification.scores.base import Measure, Place
from hailodds.verification.scores.event import ClassEvent, EventCases
from hailodds.verification.scores.values import Values

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


SIZE_COLUMNS = {
    "values": "expected_size_mm",
    "low": "size_low_mm",
    "high": "size_high_mm",
    "p_further": "p_significant",
}
_NO_FORECAST = {"probabilities": None}


class SignificantHail(ClassEvent):
    def __post_init__(self) -> None:
        self.place = Place("significant", "significant")

    def cases(self, pairs: Pairs) -> EventCases | None:
        raw, sizes_mm = pairs.forecast.p_further, pairs.observed.values
        if raw is None or sizes_mm is None:
            return None
        tidy = without_noise(raw)
        occurred = exceeds(sizes_mm, SIGNIFICANT_SIZE_MM)
        return EventCases(tidy >= cutoff_of(self.options), occurred, tidy, raw)


class Prediction(Kind):
    name = "prediction"
    label = "Hail forecasts from hailodds"
    forecasts_are = "the `forecasts` of a `/predict` reply, unchanged"
    observations_are = "sizes in mm"
    shapes = ("row", "number")
    options = ("classes", "edges", "cutoff", "bins", "weighting", "model")
    has_row_of_classes = True
    extra_columns = SIZE_COLUMNS
    unit = "mm"

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        """Read the forecasts of a /predict reply: as its records, or as columns from a table."""
        if reader.options.unit_of(field):
            raise InputError(f"{field} of kind prediction are always in mm", "units")
        parts = raw.arrays() if isinstance(raw, Forecast) else _record_columns(raw, field, classes)
        read: dict[str, Any] = {
            "probabilities": reader.distributions(
                parts.pop("probabilities"), field, width=len(classes)
            )
        }
        for name, part in parts.items():
            is_size = name != "p_further"
            read[name] = (
                reader.values(part, field) if is_size else reader.probabilities(part, field)[:, 0]
            )
        return Forecast(**read)

    def read_one_forecast(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Forecast:
        return Forecast(probabilities=reader.distributions([raw], REFERENCE, width=len(classes)))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        observed = super().read_observed(raw, reader, classes)
        sizes = observed.values
        assert sizes is not None
        refuse_rows(sizes < 0, "observations", lambda row: negative("size", sizes[row]))
        return observed

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        significant = SignificantHail("significant", 0, None, options)
        return [*with_classes(options, classes, Values()), significant]

    def yes_no(self, options: "VerifyOptions") -> str:
        further = f"; significant says {at_cutoff(options)}" if options.cutoff is None else ""
        return super().yes_no(options) + further


def _record_columns(records: Any, field: str, classes: list[str]) -> dict[str, Any]:
    if hasattr(records, "columns"):
        raise InputError("is a frame; pass it as data, with a column of observations", field)
    records = [_NO_FORECAST if record is None else record for record in records]
    rows = []
    for index, record in enumerate(records):
        given = record.get("probabilities", ()) if isinstance(record, Mapping) else ()
        if given is not None and not (isinstance(given, Mapping) and set(given) == set(classes)):
            message = f"expected a forecast from /predict, with probabilities of {listing(classes)}"
            raise InputError([Problem(message, field, index)])
        rows.append(None if given is None else [given[name] for name in classes])
    columns: dict[str, Any] = {"probabilities": rows}
    for name, key in SIZE_COLUMNS.items():
        if any(key in record for record in records):
            columns[name] = [record.get(key) for record in records]
    return columns
