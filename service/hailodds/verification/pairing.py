"""Inputs that carry their own labels or units: pandas, xarray and pint, none of them imported."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix
from typing import Any

from hailodds.arrays import Labels, loose_spelling
from hailodds.errors import InputError, count_of, listing, quote
from hailodds.io.read import from_frame
from hailodds.io.table_times import day_columns, days_of
from hailodds.units import base_unit
from hailodds.verification.cases import FORECASTS, REFERENCE, role_of, system_field
from hailodds.verification.inputs import Data, length_of

_LABELLED = (FORECASTS, "systems", "observations", REFERENCE, "weights", "mask", "by", "blocks")
_SCORED = (FORECASTS, "observations", REFERENCE)
_BY_POSITION = "to pair them by position, pass .to_numpy()"


def mapped(data: Data, change: Callable[[str, Any], Any]) -> Data:
    """Change each input, given its field's name. Systems and groupings may have several."""

    def changed(field: str, raw: Any) -> Any:
        if field in ("systems", "by", "blocks") and (isinstance(raw, Mapping) or _is_frame(raw)):
            return {
                name: change(system_field(name) if field == "systems" else field, raw[name])
                for name in (raw.columns if _is_frame(raw) else raw)
            }
        return change(field, raw)

    return replace(data, **{field: changed(field, getattr(data, field)) for field in _LABELLED})


def _is_frame(raw: Any) -> bool:
    return hasattr(type(raw), "columns")


def with_own_units(data: Data) -> Data:
    """Move the units of quantities, and of `units` attributes, to `Data.units`."""
    units: dict[str, str] = {}
    observed_in = getattr(_quantity(data.observations), "units", None)

    def plain(field: str, raw: Any) -> Any:
        unit = getattr(raw, "attrs", {}).get("units")
        if (quantity := _quantity(raw)) is not None:
            spelled = (f"{each:~}" for each in (quantity.units, observed_in or quantity.units))
            only_pint_knows = not all(map(base_unit, spelled))
            if only_pint_knows and observed_in and quantity.is_compatible_with(observed_in):
                if quantity.units != observed_in:
                    data.conversions.append(f"{field} from {quantity.units:~} to {observed_in:~}")
                quantity = quantity.to(observed_in)
            unit = f"{quantity.units:~}" or "1"
            raw = raw.copy(data=quantity.magnitude) if has_coords(raw) else quantity.magnitude
        if unit and role_of(field) in _SCORED:
            units[field] = str(unit)
        return raw

    return replace(mapped(data, plain), units=units)


def has_coords(raw: Any) -> bool:
    return hasattr(type(raw), "coords")


def _quantity(raw: Any) -> Any:
    inner = raw.data if has_coords(raw) else raw
    return inner if hasattr(type(inner), "magnitude") else None


def aligned_cases(data: Data, *, has_rows: bool) -> Data:
    """Put the cases of every labelled input in the order of the first, and find their days."""
    observed = data.observations
    dim = observed.dims[0] if has_coords(observed) and observed.ndim else None
    anchor: tuple[str, Any] | None = None
    days = None

    def aligned(field: str, raw: Any) -> Any:
        nonlocal anchor, days
        labelled = _as_pandas(raw, dim)
        if days is None and anchor is None and has_coords(raw):
            days = _days_of_coordinate(raw, dim if dim in raw.dims else next(iter(raw.dims), None))
        if role_of(field) == FORECASTS:
            _refuse_observations_in(labelled, observed, field)
        if not hasattr(labelled, "iloc"):
            return labelled
        if field == REFERENCE and has_rows and labelled.ndim == 1:
            is_named = labelled.index.inferred_type == "string"
            if len(labelled) != length_of(observed, "observations"):  # one fixed forecast
                return labelled.to_dict() if is_named else labelled
        anchor = anchor or (field, labelled.index)
        if not labelled.index.equals(anchor[1]):
            labelled = labelled.iloc[_order(labelled.index, field, *anchor)]
            data.conversions.append(f"{field} put in the order of {anchor[0]}, by their labels")
        elif days is None:
            days = _days_of_index(labelled.index)
        return labelled

    _refuse_observations_in(data.systems, observed, "systems")
    data = mapped(data, aligned)
    return replace(data, days=days)


def _as_pandas(raw: Any, dim: Hashable) -> Any:
    """An array's cases lie along `dim`, or else its first. Without a coordinate it is plain."""
    if not has_coords(raw) or raw.ndim not in (1, 2):
        return raw
    raw = raw.transpose(dim, ...) if dim in raw.dims else raw
    return raw.to_pandas() if raw.dims[0] in raw.indexes else raw


def _refuse_observations_in(frame: Any, observed: Any, field: str) -> None:
    name = getattr(observed, "name", None)
    if _is_frame(frame) and isinstance(name, str) and name in frame.columns:
        raise InputError(f"its column {quote(name)} is the observations; leave it out", field)


def _order(index: Any, field: str, first: str, wanted: Any) -> Any:
    if index.nlevels > 1 and None not in index.names and set(index.names) == set(wanted.names):
        index = index.reorder_levels(wanted.names)
    if not (index.is_unique and wanted.is_unique):
        message = f"its labels differ from those of {first}, and some repeat; {_BY_POSITION}"
        raise InputError(message, field)
    mine, theirs = index.to_flat_index(), wanted.to_flat_index()
    order = mine.get_indexer(theirs)
    if (order < 0).any() or len(mine) > len(theirs):
        alone = [*theirs[order < 0], *mine[theirs.get_indexer(mine) < 0]]
        raise InputError(
            f"does not match {first}: only one has {count_of(len(alone), 'label')} "
            f"({listing(alone[:3])}); select the cases that both have or, {_BY_POSITION}",
            field,
        )
    return order


def _days_of_coordinate(array: Any, dim: Hashable) -> Labels | None:
    for name in ("valid_time", "time"):
        if name in array.coords and array[name].dims == (dim,):
            return days_in(array[name].to_series().to_frame("time"))
    return None


def _days_of_index(index: Any) -> Labels | None:
    return None if hasattr(index, "step") else days_in(index.to_frame(index=False))


def days_in(frame: Any) -> Labels | None:
    """Each row's day, if the frame has a date or a time."""
    table = from_frame(frame)
    return days_of(table, columns) if (columns := day_columns(table)) else None


class ColumnOrder:
    """Puts each row's columns in the order of the classes, or else of an earlier row's columns.

    What all the names start or end with is no part of them: p_rain is rain, and so is rain_48h.
    """

    def __init__(self, classes: Sequence[str], conversions: list[str]) -> None:
        self._models, self._conversions = [_stems(classes)], conversions

    def of(self, field: str, headings: Sequence[object]) -> list[int]:
        stems, order = _stems(headings), list(range(len(headings)))
        fitting = (each for each in self._models if sorted(stems) == sorted(set(each)))
        if (wanted := next(fitting, stems)) != stems and len(stems) > 1:
            order = list(map(stems.index, wanted))
            named = listing([headings[place] for place in order])
            self._conversions.append(
                f"the columns of {field} matched by name, in the order {named}"
            )
        self._models.append([stems[place] for place in order])
        return order


def with_columns_by_name(data: Data, order: ColumnOrder) -> Data:
    def ordered(field: str, raw: Any) -> Any:
        is_labelled = has_coords(raw) and raw.ndim == 2 and raw.dims[1] in raw.indexes
        raw = raw.to_pandas() if is_labelled else raw
        if not _is_frame(raw) or hasattr(raw.columns, "step"):  # a range only numbers the columns
            return raw
        places = order.of(field, headings := raw.columns)
        return raw if places == sorted(places) else raw[[headings[place] for place in places]]

    return mapped(data, ordered)


def _stems(headings: Sequence[object]) -> list[str]:
    names = [loose_spelling(str(heading)).replace(" ", "_") for heading in headings]
    for _ in ("start", "end"):
        shared = len(commonprefix(names))  # noqa: RUF071, these are no paths
        names = [name[shared:][::-1] for name in names]
    return names
