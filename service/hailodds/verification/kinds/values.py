"""Forecasts of a value: one, an ensemble of them, or quantiles."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError
from hailodds.limits import Limits
from hailodds.verification.cases import REFERENCE, Forecast
from hailodds.verification.inputs import ColumnReader, Data, Request, is_list, length_of, width_of
from hailodds.verification.kinds.base import Kind, Takes, both_outcomes, check_cut, with_classes
from hailodds.verification.pairs import class_of, cut, meets
from hailodds.verification.scores.base import Measure
from hailodds.verification.scores.ensemble import ENSEMBLES, Members
from hailodds.verification.scores.quantiles import QUANTILES, Interval, Levels
from hailodds.verification.scores.values import VALUES, Values
from hailodds.verification.sums import SLICE_VALUES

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
