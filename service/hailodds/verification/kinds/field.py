"""Gridded forecasts and observations. A case is one time, and it is times that are resampled."""

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, count_of, refuse_rows
from hailodds.limits import Limits
from hailodds.verification.cases import REFERENCE, Forecast, Observed
from hailodds.verification.inputs import ColumnReader, Data, Request, as_list, is_list
from hailodds.verification.kinds.base import Kind, check_cut, with_classes
from hailodds.verification.pairs import cut
from hailodds.verification.scores.base import Measure
from hailodds.verification.scores.fractions import FIELDS, Cells, Fractions
from hailodds.verification.scores.values import Values
from hailodds.verification.sums import Grouping

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


_MOST_NEIGHBOURHOODS = 200


class Field(Kind):
    name = "field"
    label = "Gridded fields"
    forecasts_are = "a list of 2-D arrays, one for each time"
    observations_are = "the same, on the same grid"
    shapes = ("grid", "grid")
    options = ("threshold", "windows", "border")
    families = (FIELDS,)

    def check(self, options: "VerifyOptions") -> None:
        check_cut(options)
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

    def read(self, data: Data, reader: ColumnReader, limits: Limits) -> Request:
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
        request = super().read(
            replace(
                data,
                forecasts=grids[first] if data.systems is None else None,
                systems=data.systems and dict(zip(data.systems, grids.values(), strict=True)),
                observations=observations,
                reference=None if reference is None else np.broadcast_to(reference, shape),
                weights=None if weighs_cells else data.weights,
                mask=None,
            ),
            reader,
            limits,
        )
        weights = _cell_weights(data, request, reader, first, weighs_cells=weighs_cells)
        is_scored = weights.any(axis=(1, 2))
        observed = replace(
            request.cases.observed, sample_weights=weights, values=np.where(is_scored, 0, np.nan)
        )
        return request._replace(
            cases=replace(request.cases, observed=observed),
            weights_of="cells" if weighs_cells else request.weights_of,
            reference_is_fixed=reference is not None and len(reference) < shape[0],
        )

    def is_one_forecast(self, raw: Any, options: "VerifyOptions", size: int) -> bool:
        return False

    def read_forecast(
        self, raw: Any, field: str, reader: ColumnReader, classes: list[str]
    ) -> Forecast:
        fields = _values(raw, field, reader)
        is_empty = np.isnan(np.fmax.reduce(fields, axis=(1, 2)))
        return Forecast(samples=fields, values=np.where(is_empty, np.nan, 0))

    def read_observed(self, raw: Any, reader: ColumnReader, classes: list[str]) -> Observed:
        return Observed(samples=_values(raw, "observations", reader))

    def pairs(
        self, forecast: Forecast, observed: Observed, grouping: Grouping, options: "VerifyOptions"
    ) -> Cells:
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
        return Cells(
            Forecast(values=f, **cut(f, options)),
            Observed(values=o, **cut(o, options)),
            Grouping(matrix, overall),
            options,
            fields,
            truths,
            weights,
            grouping.matrix,
        )

    def measures(self, options: "VerifyOptions", classes: list[str]) -> list[Measure]:
        windows = sorted(options.windows or ())
        fractions = [Fractions(t, window) for t in options.thresholds for window in windows]
        return [Values(), *with_classes(options, classes), *fractions]

    def method(self, options: "VerifyOptions") -> str:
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
    data: Data, request: Request, reader: ColumnReader, first: str, *, weighs_cells: bool
) -> Floats:
    """0 where the mask or a gap in any field leaves a cell out."""
    parts: dict[str, Forecast | Observed] = {
        **request.cases.forecasts,
        "observations": request.cases.observed,
    }
    fields = {field: part.samples for field, part in parts.items() if part.samples is not None}
    shape = fields[first].shape
    weights = np.ones(shape)
    for field, raw in (("weights", data.weights if weighs_cells else None), ("mask", data.mask)):
        if raw is not None:
            grids = _grids(raw, field)
            _check_shape(grids, field, shape, first, one_will_do=True)
            rows = grids.reshape(len(grids), -1)
            read = (
                reader.weights(rows, width=rows.shape[1])
                if field == "weights"
                else _mask(rows, reader)
            )
            weights *= np.nan_to_num(read).reshape(grids.shape)
    gaps = {field: np.isnan(values) & (weights > 0) for field, values in fields.items()}
    for field, missing in gaps.items():
        number, after = np.count_nonzero(missing), ", left out of every field"
        reader.notes.count(f"{field} has no value in ", number, after, noun="cell")
        weights[missing] = 0
    return weights


def _mask(rows: Any, reader: ColumnReader) -> Floats:
    mask = np.nan_to_num(
        reader.numbers(rows, "mask", width=rows.shape[1], per="cell", booleans=True)
    )
    wrong = ((mask != 0) & (mask != 1)).any(axis=1)
    refuse_rows(wrong, "mask", lambda _: "each cell must be true or 1 (scored), or false or 0")
    return mask
