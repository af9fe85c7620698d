"""Several equally likely values forecast for each case."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError
from hailodds.core.limits import Limits
from hailodds.verification.cases import REFERENCE, Forecast
from hailodds.verification.columns import ColumnReader
from hailodds.verification.kinds.base import Kind, Takes
from hailodds.verification.kinds.events import both_outcomes, check_cut, with_classes
from hailodds.verification.lists import is_list, length_of, width_of
from hailodds.verification.measures.base import Measure
from hailodds.verification.measures.ensemble import Members
from hailodds.verification.measures.ensemble_scores import ENSEMBLES
from hailodds.verification.measures.values import Values
from hailodds.verification.request import Data, Request
from hailodds.verification.sums import SLICE_VALUES
from hailodds.verification.thresholds import class_of, meets

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


class Ensemble(Kind):
    name = "ensemble"
    label = "Ensemble members"
    forecasts_are = "rows of members, of which some may be missing"
    observations_are = "values; `threshold` or `edges` adds the scores of events"
    shapes = ("row", "number")
    options = ("classes", "edges", "threshold", "cutoff", "bins", "weighting")
    families = (ENSEMBLES,)

    def check(self, options: "VerifyOptions") -> None:
        check_cut(options)

    def takes(self, options: "VerifyOptions") -> Takes:
        return Takes(*self.shapes)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Request:
        size, members = data.common_length(limits), 0
        for field, raw in (data.forecasts_by_field() | {REFERENCE: data.reference}).items():
            if is_list(raw):
                is_fixed = field == REFERENCE and self.is_one_forecast(raw, reader.options, size)
                width = len(raw) if is_fixed else width_of(raw, field) or 1
                limits.check("max_columns", width, "members")
                members += width
        limits.check("max_values", size * members, "cases × members")
        return super().read(data, reader, limits)

    def is_one_forecast(self, raw: Any, options: "VerifyOptions", size: int) -> bool:
        """A flat list with an entry for each case is an ensemble of one member."""
        return super().is_one_forecast(raw, options, size) and not (
            is_list(raw) and len(raw) == size
        )

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        if (width := width_of(raw, field)) == 0:
            raise InputError("has a row without members", field)
        members = reader.values(raw, field, width=width, per="member")
        members = members.reshape(length_of(raw, field), -1)
        totals, sizes = members @ np.ones(members.shape[1]), np.full(len(members), members.shape[1])
        gappy = np.flatnonzero(np.isnan(totals))
        totals[gappy] = np.nansum(members[gappy], axis=1)
        sizes[gappy] -= np.isnan(members[gappy]).sum(axis=1)
        fewer = gappy[sizes[gappy] > 0]
        missing = (members.shape[1] - sizes[fewer]).sum()
        reader.notes.count(f"{field} has ", missing, " missing", noun="member")
        reader.notes.count(
            f"{field} lacks some members in ", len(fewer), ", scored on the members that remain"
        )
        divisor = np.where(sizes > 0, sizes, np.nan)
        probabilities = None
        if classes:
            counts = _counts(members, reader.options)
            shares = counts / divisor[:, np.newaxis]
            probabilities = shares if reader.options.edges else both_outcomes(shares)
        return Forecast(
            probabilities=probabilities,
            samples=members,
            sample_sizes=sizes,
            values=totals / divisor,
        )

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        return [Members(), Values(), *with_classes(options, classes)]

    def method(self, options: "VerifyOptions") -> str:
        return (
            "members are equally likely, and missing ones are left out; a probability is the share "
            "of members; bias to mse_skill are of the ensemble mean; an observation that ties with "
            "members is shared equally among their ranks; spread_error_ratio has the factor "
            "√((m + 1) ÷ m), so that 1 is right at any size"
        )


def _counts(members: Floats, options: "VerifyOptions") -> Integers:
    """How many of each case's members are in each class, or meet each threshold."""
    counts = []
    for part in np.array_split(members, -(-members.size // SLICE_VALUES)):
        if options.edges:
            codes = class_of(part.ravel(), options.edges, options.operator).reshape(part.shape)
            flags = [(codes == code) & ~np.isnan(part) for code in range(len(options.edges) + 1)]
        else:
            flags = [meets(part, threshold, options.operator) for threshold in options.thresholds]
        counts.append(np.column_stack([each.sum(axis=1) for each in flags]))
    return np.vstack(counts)
