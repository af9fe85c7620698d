"""Forecasts of values: one for each case, an ensemble, quantiles, or a gridded field."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, Problem, count_of
from hailodds.limits import Limits
from hailodds.verification.cases import (
    FORECASTS,
    REFERENCE,
    Forecast,
    Observed,
    class_of,
    cut,
    meets,
)
from hailodds.verification.findings import MOST_EXAMPLES
from hailodds.verification.inputs import (
    ColumnReader,
    Data,
    as_list,
    is_list,
    length_of,
    width_of,
)
from hailodds.verification.kinds.base import (
    CASE_INPUTS,
    InputShape,
    Kind,
    Reading,
    both_outcomes,
    with_classes,
)
from hailodds.verification.options import ScoringOptions
from hailodds.verification.scores.base import Measure
from hailodds.verification.scores.ensemble import Members
from hailodds.verification.scores.fractions import FieldPairs, Fractions
from hailodds.verification.scores.quantiles import Interval, Levels
from hailodds.verification.scores.values import Values
from hailodds.verification.sums import SLICE_VALUES, Grouping


class ValueKind(Kind):
    """Values have classes only if edges or a threshold cut them."""

    def check_options(self, options: ScoringOptions) -> None:
        if options.classes and not options.edges:
            raise ValueError(f"classes needs edges for kind {self.name}")
        for name in ("cost_loss", "cutoff", "bins"):
            if getattr(options, name) is not None and not options.cuts_values:
                raise ValueError(f"{name} needs edges or a threshold for kind {self.name}")


class Continuous(ValueKind):
    name = "continuous"
    label = "Values"
    forecasts_are = "values"
    observations_are = "values; `edges` or `threshold` adds the scores of classes"
    shapes = ("number", "number")
    options = ("classes", "edges", "threshold", "weighting")

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        return with_classes(options, classes, Values())


class Ensemble(ValueKind):
    name = "ensemble"
    label = "Ensemble members"
    forecasts_are = "rows of members, of which some may be missing"
    observations_are = "values; `threshold` or `edges` adds the scores of events"
    shapes = ("row", "number")
    options = ("classes", "edges", "threshold", "cutoff", "bins", "weighting")

    def input_shape(self, options: ScoringOptions) -> InputShape:
        return InputShape(*self.shapes)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        size, members = data.common_length(limits), 0
        for field, raw in (data.forecasts_by_field() | {REFERENCE: data.reference}).items():
            if is_list(raw):
                is_fixed = field == REFERENCE and self.is_one_forecast(raw, reader.options, size)
                width = len(raw) if is_fixed else width_of(raw, field) or 1
                limits.check("max_columns", width, "members")
                members += width
        limits.check("max_values", size * members, "cases × members")
        return super().read(data, reader, limits)

    def is_one_forecast(self, raw: Any, options: ScoringOptions, size: int) -> bool:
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

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        return [Members(), Values(), *with_classes(options, classes)]

    def method(self, options: ScoringOptions) -> str:
        return (
            "members are equally likely, and missing ones are left out; a probability is the share "
            "of members; bias to mse_skill are of the ensemble mean; an observation that ties with "
            "members is shared equally among their ranks; spread_error_ratio has the factor "
            "√((m + 1) ÷ m), so that 1 is right at any size"
        )


def _counts(members: Floats, options: ScoringOptions) -> Integers:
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


class Quantile(ValueKind):
    name = "quantile"
    label = "Quantiles"
    forecasts_are = "rows of quantiles, in the order of `levels`"
    observations_are = "values"
    shapes = ("row", "number")
    options = ("levels", "weighting")

    def input_shape(self, options: ScoringOptions) -> InputShape:
        return InputShape(*self.shapes, len(options.levels or ()) or None)

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        if not (levels := reader.options.levels):
            raise InputError("is required for kind quantile, as in 0.1,0.5,0.9", "levels")
        if not all(low < high for low, high in zip([0, *levels], [*levels, 1], strict=True)):
            raise InputError("must increase, and lie between 0 and 1, as in 0.1,0.5,0.9", "levels")
        limits.check("max_bins", len(levels), "levels")
        size = data.common_length(limits) * len(data.forecasts_by_field())
        limits.check("max_values", size * len(levels), "cases × levels")
        return super().read(data, reader, limits)

    def is_one_forecast(self, raw: Any, options: ScoringOptions, size: int) -> bool:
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
                for row, at in ((row, falls[row].argmax()) for row in crossing[:MOST_EXAMPLES])
            ],
        )
        return Forecast(rows=rows, values=rows[:, levels.index(0.5)] if 0.5 in levels else None)

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        levels = np.array(options.levels)
        paired = np.isclose(levels[:, np.newaxis] + levels, 1, rtol=0, atol=1e-9)
        intervals = [Interval(levels, low, high) for low, high in np.argwhere(np.triu(paired, 1))]
        return [Levels(levels), Values(), *reversed(intervals)]

    def method(self, options: ScoringOptions) -> str:
        return (
            "wis is twice the mean pinball loss; an interval includes its ends; quantiles that "
            "cross are not sorted; bias to mse_skill are of the median, if that is a level"
        )


_MOST_NEIGHBOURHOODS = 200


class Field(ValueKind):
    """A case is one time, and it is times that are resampled."""

    name = "field"
    label = "Gridded fields"
    forecasts_are = "a list of 2-D arrays, one for each time"
    observations_are = "the same, on the same grid"
    shapes = ("grid", "grid")
    options = ("threshold", "windows", "border")
    inputs = (*CASE_INPUTS, "mask")

    def check_options(self, options: ScoringOptions) -> None:
        super().check_options(options)
        windows = options.windows or []
        if windows and not options.thresholds:
            raise ValueError("windows needs a threshold")
        if options.border and not windows:
            raise ValueError("border needs windows")
        if any(window % 2 == 0 for window in windows):
            raise ValueError("windows must be odd, so that each has a centre cell")
        if any(small >= large for small, large in pairwise(sorted(windows))):
            raise ValueError("windows must not repeat a width")
        if len(windows) * len(options.thresholds) > _MOST_NEIGHBOURHOODS:
            raise ValueError(f"thresholds × windows may be at most {_MOST_NEIGHBOURHOODS}")

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Reading:
        given = data.forecasts_by_field() | {"observations": data.observations}
        given |= {REFERENCE: data.reference} if is_list(data.reference) else {}
        grids = {field: _grids(raw, field) for field, raw in given.items()}
        first = next(iter(grids))
        shape = grids[first].shape
        limits.check("max_values", grids[first].size * (len(grids) - 1), "cells")
        for field, own in grids.items():
            _check_shape(own, field, shape, first, one_will_do=field == REFERENCE)
        reference = grids.pop(REFERENCE, data.reference)
        if reference is not None and not is_list(reference):
            reference = _grids(np.full(shape[1:], reference, dtype=object), REFERENCE)
        weighs_cells = _dimensions(data.weights) > 1
        observations = grids.pop("observations")
        reading = super().read(
            replace(
                data,
                forecasts=grids[first] if data.systems is None else None,
                systems=data.systems and dict(zip(data.systems, grids.values(), strict=True)),
                observations=observations,
                reference=None if reference is None else np.broadcast_to(reference, shape),
                weights=None if weighs_cells else data.weights,
            ),
            reader,
            limits,
        )
        weights = _cell_weights(data, reading, reader, first, weighs_cells=weighs_cells)
        is_scored = weights.any(axis=(1, 2))
        observed = replace(
            reading.cases.observed, sample_weights=weights, values=np.where(is_scored, 0, np.nan)
        )
        return reading._replace(
            cases=replace(reading.cases, observed=observed),
            weights_of="cells" if weighs_cells else reading.weights_of,
            reference_is_fixed=reference is not None and len(reference) < shape[0],
        )

    def is_one_forecast(self, raw: Any, options: ScoringOptions, size: int) -> bool:
        return False

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        chances = None
        if any(map(reader.is_chance, reader.findings.units.keys() | {field, FORECASTS})):
            if len(reader.options.thresholds) != 1 or reader.options.windows:
                message = "are probabilities, so give their event's one threshold, and no windows"
                raise InputError(message, field)
            rows = raw.reshape(len(raw), -1)
            chances = reader.probabilities(rows, field, width=rows.shape[1], per="cell")
            chances = chances.reshape(raw.shape)
        fields = _values(raw, field, reader) if chances is None else chances
        is_empty = np.isnan(np.fmax.reduce(fields, axis=(1, 2)))
        return Forecast(probabilities=chances, samples=fields, values=np.where(is_empty, np.nan, 0))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        return Observed(samples=_values(raw, "observations", reader))

    def pairs(
        self, forecast: Forecast, observed: Observed, grouping: Grouping, options: ScoringOptions
    ) -> FieldPairs:
        fields, truths, weights = forecast.samples, observed.samples, observed.sample_weights
        assert fields is not None and truths is not None and weights is not None  # noqa: PT018
        scored = slice(None) if weights.all() else np.flatnonzero(weights)
        f, o, cell_weights = (array.reshape(-1)[scored] for array in (fields, truths, weights))
        counts = np.count_nonzero(weights, axis=(1, 2))
        overall = np.repeat(grouping.weights, counts) * cell_weights
        matrix = overall[np.newaxis]
        if not isinstance(grouping.matrix, np.ndarray):
            times = np.repeat(np.arange(len(counts)), counts)
            matrix = (grouping.matrix[:, times] * cell_weights).tocsc()
        return FieldPairs(
            Forecast(values=f, **cut(f, options))
            if forecast.probabilities is None
            else Forecast(probabilities=both_outcomes(f[:, np.newaxis])),
            Observed(values=o, **cut(o, options)),
            Grouping(matrix, overall),
            options,
            fields,
            truths,
            weights,
            grouping.matrix,
        )

    def measures(self, options: ScoringOptions, classes: list[str]) -> list[Measure]:
        windows = sorted(options.windows or ())
        fractions = [Fractions(t, window) for t in options.thresholds for window in windows]
        return [Values(), *with_classes(options, classes), *fractions]

    def method(self, options: ScoringOptions) -> str:
        edge = (
            "only windows that lie within the grid are scored"
            if options.border == "inner"
            else "a window is centred on every scored cell, and holds zeros beyond the grid's edge"
        )
        windows = f"; {edge}; a cell that is not scored counts as no event in both fields"
        return (
            "n counts times; a cell is scored where the mask allows and no field is missing; sums "
            "run over all cells and times before dividing"
        ) + (windows if options.windows else "")


def _dimensions(raw: Any) -> int:
    if not is_list(raw):
        return 0
    if (shape := getattr(raw, "shape", None)) is not None:
        return len(shape)
    return 1 + _dimensions(next((entry for entry in raw if entry is not None), None))


def _grids(raw: Any, field: str) -> Any:
    """An array of times, rows and columns. The reader checks what is in its cells."""
    if _dimensions(raw) not in (2, 3):
        raise InputError("must be a 2-D array, or a list of them with one for each time", field)
    items = as_list(raw, field)
    if isinstance(items, np.ndarray):
        grids = items.reshape(-1, *items.shape[-2:]) if items.size else items
    else:
        times = items if _dimensions(items) == 3 else [items]
        arrays = [None if t is None else np.array(as_list(t, field), dtype=object) for t in times]
        shape = next(array.shape for array in arrays if array is not None)
        for time, array in enumerate(arrays):
            if array is not None and (array.ndim != 2 or array.shape != shape):
                message = "its rows differ in length or in number from those of the first field"
                raise InputError([Problem(message, field, time)])
        grids = np.array([np.full(shape, None) if array is None else array for array in arrays])
    if not grids.size:
        raise InputError("has no cells", field)
    return grids


def _check_shape(
    grids: Any, field: str, shape: tuple[int, ...], first: str, *, one_will_do: bool
) -> None:
    def words(shape: tuple[int, ...]) -> str:
        return f"{count_of(shape[0], 'time')} of {shape[1]} × {shape[2]} cells"

    if grids.shape != shape and not (one_will_do and grids.shape == (1, *shape[1:])):
        message = f"the grids do not match: it has {words(grids.shape)}, but {first} has"
        raise InputError(f"{message} {words(shape)}", field)


def _values(grids: Any, field: str, reader: ColumnReader) -> Floats:
    rows = grids.reshape(len(grids), -1)
    return reader.values(rows, field, width=rows.shape[1], per="cell").reshape(grids.shape)


def _cell_weights(
    data: Data, reading: Reading, reader: ColumnReader, first: str, *, weighs_cells: bool
) -> Floats:
    """0 where the mask or a gap in any field leaves a cell out."""
    parts: dict[str, Forecast | Observed] = {
        **reading.cases.forecasts,
        "observations": reading.cases.observed,
    }
    fields = {field: part.samples for field, part in parts.items() if part.samples is not None}
    shape = fields[first].shape
    weights = np.ones(shape)
    for field, raw in (("weights", data.weights if weighs_cells else None), ("mask", data.mask)):
        if raw is not None:
            grids = _grids(raw, field)
            _check_shape(grids, field, shape, first, one_will_do=True)
            rows = grids.reshape(len(grids), -1)
            if field == "weights":
                read = reader.weights(rows, width=rows.shape[1])
            else:
                rule = "each cell must be true or 1 (scored), or false or 0"
                read = reader.flags(rows, field, rows.shape[1], "cell", rule)
            weights *= np.nan_to_num(read).reshape(grids.shape)
    gaps = {field: np.isnan(values) & (weights > 0) for field, values in fields.items()}
    for field, missing in gaps.items():
        number, after = np.count_nonzero(missing), ", left out of every field"
        reader.notes.count(f"{field} has no value in ", number, after, noun="cell")
        weights[missing] = 0
    return weights
