"""A request's data, and reading them as numbers or labels."""

import calendar
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from hailodds.arrays import (
    Flags,
    Floats,
    Integers,
    Labels,
    as_number,
    loose_spelling,
    rounding_allowance,
    without_sentinels,
)
from hailodds.errors import (
    InputError,
    Problem,
    TooLargeError,
    listing,
    quote,
    refuse_rows,
)
from hailodds.limits import Limits
from hailodds.plausibility import Extent, is_usual_sentinel
from hailodds.units import Conversion, base_unit, conversion, convert, is_percent, spellings
from hailodds.verification.cases import FORECASTS, Forecast, role_of, system_field
from hailodds.verification.findings import Findings
from hailodds.verification.options import NO_BLOCKS, ScoringOptions
from hailodds.verification.results import Sources

_MAX_SYSTEMS = 50
_MAX_LABEL_CHARACTERS = 200
MAX_TOTAL_WEIGHT = 1e15  # whole numbers up to here are exact
_LARGEST_VALUE = 1e60  # products of squares stay finite
_NOISE = 1e-6
_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "false", "no", "n", "f"}


@dataclass(frozen=True, kw_only=True)
class Data:
    """The arrays of a request, as the caller gave them."""

    forecasts: Any = None
    systems: Any = None
    observations: Any = None
    counts: Any = None
    weights: Any = None
    mask: Any = None
    reference: Any = None
    by: Any = None
    blocks: Any = None
    days: Any = None  # which serve as blocks where none are given
    units: Mapping[str, str] = dataclasses.field(default_factory=dict)  # that fields state
    conversions: list[str] = dataclasses.field(default_factory=list)  # that were made already
    sources: Sources = dataclasses.field(default_factory=Sources)
    all_labels: Sequence[str] | None = None  # of every chunk, where labels name the classes

    def forecasts_by_field(self) -> dict[str, Any]:
        if self.systems is None:
            return {FORECASTS: self.forecasts}
        if self.forecasts is not None:
            raise InputError("give forecasts or systems, not both", "systems")
        if not isinstance(self.systems, Mapping) or not self.systems:
            raise InputError("must map each system's name to its forecasts", "systems")
        if len(self.systems) > _MAX_SYSTEMS:
            raise TooLargeError(
                f"has {len(self.systems):,}; the limit is {_MAX_SYSTEMS}", "systems"
            )
        for name in self.systems:
            if not (isinstance(name, str) and 0 < len(name) <= _MAX_LABEL_CHARACTERS):
                rule = f"a name is text of 1 to {_MAX_LABEL_CHARACTERS} characters"
                raise InputError(f"{quote(name)} cannot name a system: {rule}", "systems")
        return {system_field(name): forecasts for name, forecasts in self.systems.items()}

    def common_length(self, limits: Limits) -> int:
        forecasts = self.forecasts_by_field()
        first = next(iter(forecasts))
        size = length_of(forecasts[first], first)
        limits.check("max_cases", size, "cases")
        columns = [*forecasts.items(), ("observations", self.observations)]
        for name in ("weights", "by", "blocks"):
            raw = getattr(self, name)
            is_off = name == "blocks" and isinstance(raw, str) and raw == NO_BLOCKS
            if raw is not None and not is_off:
                columns += [(name, part) for part in columns_of(raw, name)]
        for name, raw in columns:
            check_length(raw, name, size, first)
        if not size:
            raise InputError("there are no cases", first)
        return size


def columns_of(raw: Any, field: str) -> list[Any]:
    """The columns of a field that may have several."""
    return list(raw.values()) if isinstance(raw, Mapping) and raw and field != "weights" else [raw]


def is_list(raw: Any) -> bool:
    """Whether `raw` is a list, or an array such as numpy, pandas, polars and xarray have."""
    return isinstance(raw, list | tuple | range) or bool(getattr(raw, "shape", ()))


def _require_list(raw: Any, field: str) -> None:
    if not is_list(raw):
        raise InputError("is required, as a list with one entry per case", field)


def as_list(raw: Any, field: str) -> Any:
    _require_list(raw, field)
    if isinstance(raw, np.ma.MaskedArray):
        return raw.tolist()  # masked entries become None
    return raw if isinstance(raw, list | tuple) else np.asarray(raw)


def length_of(raw: Any, field: str) -> int:
    if isinstance(raw, Forecast):
        return len(next(iter(raw.arrays().values())))
    _require_list(raw, field)
    return len(raw.codes if isinstance(raw, Labels) else raw)


def check_length(raw: Any, field: str, size: int, other: str) -> None:
    if (length := length_of(raw, field)) != size:
        message = f"has {length:,} entries but {other} has {size:,}, so this row has no partner"
        raise InputError([Problem(message, field, min(length, size))])


def width_of(raw: Any, field: str) -> int | None:
    """The length of the first row; None if the entries are not rows."""
    items = as_list(raw, field)
    if isinstance(items, np.ndarray) and items.dtype != object:
        return items.shape[1] if items.ndim > 1 else None
    return next((len(row) for row in items if is_list(row)), None)


class ColumnReader:
    """Reads the columns of one request, and takes notes about them."""

    def __init__(
        self, options: ScoringOptions, data: Data | None = None, unit: str | None = None
    ) -> None:
        """`unit` is the one that the kind's values are always in."""
        self.options, self._fixed_unit = options, unit
        self.findings = Findings(conversions=list(data.conversions if data else ()))
        self.notes = self.findings.notes
        self._given: dict[str, list[Floats | Labels]] = {}  # before sentinels became gaps
        self._stated = data.units if data else {}
        self._unit_now: dict[str, str | None] = {}

    def unit_of(self, field: str) -> str | None:
        return self.options.unit_of(role_of(field)) or self._stated.get(field)

    def is_chance(self, field: str) -> bool:
        """Whether it is a fraction or a percentage, and the observations are something else."""
        own, observed = self.unit_of(field) or "", self.unit_of("observations")
        return observed is not None and base_unit(own) == "fraction" != base_unit(observed)

    def explain_gaps(self, gaps: dict[str, Flags], sources: Sources) -> None:
        for field, rows in gaps.items():
            given, headings = self._given.get(field, []), sources.columns.get(field, [])
            self.findings.explain_gaps(field, rows, given, headings, self.options.missing)

    def numbers(
        self, raw: Any, field: str, width: int | None, per: str = "class", *, booleans: bool = False
    ) -> Floats:
        """One number per case or, with `width`, a row of them."""
        values = _to_floats(raw, field, width, (str,) if booleans else (str, bool), per)
        self._given.setdefault(field, []).append(values)
        values = without_sentinels(values, self.options.missing)
        if field in ("counts", "mask"):
            return values
        return without_sentinels(values, self._found_sentinels(values, field))

    def _found_sentinels(self, values: Floats, field: str) -> list[float]:
        """Those that `missing` leaves us to find, which are then counted."""
        self.findings.add(field, extent := Extent.of(values))
        if self.options.missing is not None:
            return []
        settled = self.options.settled.sentinels
        found = extent.sentinels() if settled is None else settled.get(field, [])
        self.findings.verdicts |= {(field, each, each in found) for each in extent.suspects}
        for sentinel in found:
            self.notes.count(
                f"{field} has ",
                np.count_nonzero(values == sentinel),
                f" of {sentinel:.8g}, left out as missing; to score every number, pass an empty "
                "list as missing",
                noun="value",
            )
        return found

    def flags(self, raw: Any, field: str, width: int, per: str, rule: str) -> Floats:
        """Rows of 0 and 1, or of false and true."""
        rows = self.numbers(raw, field, width=width, per=per, booleans=True)
        wrong = (rows != 0) & (rows != 1) & ~np.isnan(rows)
        refuse_rows(wrong.any(axis=1), field, lambda _: rule)
        return rows

    def values(self, raw: Any, field: str, *, width: int | None = None, per: str = "") -> Floats:
        values = self.numbers(raw, field, width=width, per=per)
        extent = self.findings.extents[field]
        if max(-extent.low, extent.high) > _LARGEST_VALUE:
            too_large = (np.abs(values) > _LARGEST_VALUE).reshape(len(values), -1).any(axis=1)
            refuse_rows(np.asarray(too_large), field, lambda _: "is infinite or too large")
        if (unit := self.unit_of(field)) is None:
            self._unit_now[field] = None
            return values
        wanted = self._shared_unit() or base_unit(unit) or self._fixed_unit or "mm"
        if not (self.options.unit_of(role_of(field)) or conversion(unit, wanted)):
            raise InputError(
                f"is in {quote(unit)}, which does not convert to {quote(wanted)}; convert it, or "
                f"say what it is in, as in units={role_of(field)}:mm",
                field,
            )
        self._unit_now[field] = spellings(wanted)[0] if base_unit(wanted) else wanted
        return self._convert(values, field, wanted)

    def _shared_unit(self) -> str | None:
        """Of the units that values state: a standard one, or else the observations'."""
        if self._fixed_unit or not all(map(self.is_chance, self.options.units or ())):
            return None
        fields = sorted(self._stated, key=lambda field: field != "observations")
        units = [self._stated[field] for field in fields if not self.is_chance(field)]
        standard = (u for u in units if conversion(u, base_unit(u) or "") == Conversion())
        return next(standard, units[0])

    def weights(self, raw: Any, *, width: int | None = None) -> Floats:
        weights = self.numbers(raw, "weights", width=width, per="cell")
        rows = weights.reshape(len(weights), -1)
        least, most = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
        refuse_rows(least < 0, "weights", lambda row: negative("weight", least[row]))
        refuse_rows(most > MAX_TOTAL_WEIGHT, "weights", lambda _: "is infinite or too large")
        if self.options.weighting == "counts":
            refuse_rows(weights % 1 > 0, "weights", lambda _: "a count must be a whole number")
        return weights

    def _convert(self, values: Floats, field: str, wanted: str) -> Floats:
        if (unit := self.unit_of(field)) is None:
            return values
        self.findings.units[field] = unit
        converted = convert(values, given=unit, wanted=wanted, field=field)
        if conversion(unit, wanted) != Conversion():
            self.findings.conversions.append(f"{field} from {unit} to {wanted}")
        return converted

    def common_unit(self) -> str | None:
        """Once every column is read: the unit that their values are now in, if one is known."""
        used = set(map(role_of, self.findings.units))
        if unused := sorted((self.options.units or {}).keys() - used):
            raise InputError(f"{unused[0]} has no unit in this request", "units")
        units = set(filter(None, [*self._unit_now.values(), self._fixed_unit]))
        if len(units) > 1:
            raise InputError(f"{' and '.join(sorted(units))} do not compare", "units")
        unit = next(iter(units), None)
        for field, own in self._unit_now.items():
            if unit and not self._fixed_unit and own is None:
                self.notes.say(f"{field} has no stated unit, and was taken to be in {unit}")
        return unit

    def probabilities(
        self, raw: Any, field: str, *, width: int | None = None, per: str = "class"
    ) -> Floats:
        """Always a matrix, with one column if there is no `width`."""
        values = self.numbers(raw, field, width=width, per=per).reshape(-1, width or 1)
        if self.options.unit_of(role_of(field)) or is_percent(self.unit_of(field)):
            values = self._convert(values, field, "fraction")
        if (values < 0).any() or (values > 1).any():
            outside = (values < -_NOISE) | (values > 1 + _NOISE)
            refuse_rows(
                np.any(outside, axis=1),
                field,
                lambda row: _not_a_probability(values[row][outside[row]][0], field),
            )
            values = values.clip(0, 1)
        return values

    def distributions(self, raw: Any, field: str, *, width: int) -> Floats:
        """Rows of probabilities that sum to 1, to within rounding at two decimals."""
        values = self.probabilities(raw, field, width=width)
        totals = values @ np.ones(width)
        if np.fmax.reduce(totals, initial=0) < 0.5:  # fractions that were taken for percentages
            self.findings.check_units(of_hail=False)
        refuse_rows(
            np.abs(totals - 1) > rounding_allowance(width),
            field,
            lambda row: f"the probabilities sum to {totals[row]:.4g}, not 1",
        )
        return values

    def labels(self, raw: Any, field: str) -> Labels:
        codes, names = raw if isinstance(raw, Labels) else _factorize(raw, field)
        self._given.setdefault(field, []).append(Labels(codes, names))
        if max(map(len, names), default=0) > _MAX_LABEL_CHARACTERS:
            too_long = np.array([*(len(name) > _MAX_LABEL_CHARACTERS for name in names), False])
            complaint = f"is longer than a label may be, {_MAX_LABEL_CHARACTERS} characters"
            refuse_rows(
                too_long[codes], field, lambda row: f"{quote(names[codes[row]])} {complaint}"
            )
        sentinels = set(self.options.missing or ())
        if field not in ("by", "blocks"):  # station 999 is a name, as is a class
            classes = set(map(as_number, self.options.classes or ()))
            numbers = [0 if n is None or n in classes else n for n in map(as_number, names)]
            cells = np.array([*numbers, np.nan])
            has_suspects = Extent.of(cells).suspects
            sentinels.update(self._found_sentinels(cells[codes] if has_suspects else cells, field))
        spelled = [None if sentinels and as_number(name) in sentinels else name for name in names]
        return Labels.merging(codes, spelled)

    def class_codes(self, labels: Labels, field: str, classes: Sequence[str]) -> Integers:
        """Each label's place in `classes`. Letter case matters only where it tells two apart."""
        exact = {name: code for code, name in enumerate(classes)}
        loose = {loose_spelling(name): code for name, code in exact.items()}
        if len(loose) < len(exact):
            loose = {}
        places = [exact.get(name, loose.get(loose_spelling(name), -2)) for name in labels.names]
        return _look_up(labels, places, field, f"is not one of the classes {listing(classes)}")

    def outcomes(self, raw: Any, field: str) -> Integers:
        """1 for yes and 0 for no, however they are spelled."""
        labels = self.labels(raw, field)
        spellings = map(loose_spelling, labels.names)
        places = [1 if name in _YES else 0 if name in _NO else -2 for name in spellings]
        return _look_up(
            labels, places, field, "is not 0/1, yes/no or true/false; for values, give a threshold"
        )


def negative(what: str, value: float) -> str:
    return f"a {what} cannot be {value:g}; if that marks a missing value, name it with missing"


def _not_a_probability(value: float, field: str) -> str:
    advice = sentinel_advice(value)
    if 1 < value <= 100:
        advice = f"; for percentages, pass units={role_of(field)}:percent"
    return f"{value:g} is not a probability from 0 to 1{advice}"


def _look_up(labels: Labels, places: list[int], field: str, complaint: str) -> Integers:
    codes: Integers = np.array([*places, -1])[labels.codes]

    def explain(row: int) -> str:
        label = labels.names[labels.codes[row]]
        return f"{quote(label)} {complaint}{sentinel_advice(as_number(label))}"

    refuse_rows(codes == -2, field, explain)
    return codes


def _to_floats(
    raw: Any, field: str, width: int | None, refused: tuple[type, ...], per: str
) -> Floats:
    """numpy would read "12" and true as numbers, so the `refused` types are looked for first."""
    items = as_list(raw, field)
    shape = (len(items),) if width is None else (len(items), width)
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(items, np.ndarray):
            kinds = set(map(type, items.flat)) if items.dtype == object else set()
            clean = items.dtype.kind in "biufO" and kinds.isdisjoint(refused)
        else:
            if width is not None:
                items = [[None] * width if row is None else row for row in items]
            cells = items if width is None else chain.from_iterable(items)
            clean = set(map(type, cells)).isdisjoint(refused)
        if clean and (values := np.asarray(items, dtype=np.float64)).shape == shape:
            return values

    def fits(item: Any, width: int | None) -> bool:
        if width is None:
            return item is None or (isinstance(item, Real) and not isinstance(item, refused))
        return is_list(item) and len(item) == width and all(fits(cell, None) for cell in item)

    expected = "a number" if width is None else f"a row of {width} numbers, one per {per}"
    error = InputError(
        Problem(f"expected {expected}", field, row)
        for row, item in enumerate(items)
        if not fits(item, width)
    )
    raise error if error.problems else InputError(f"each entry must be {expected}", field)


_MISSING_OBJECTS = ("nan", "NaT", "<NA>")


_MONTHS = [name.lower() for name in (*calendar.month_name[1:], *calendar.month_abbr[1:])]
_PLACES = {name: at % 12 for at, name in enumerate(_MONTHS)} | {"sept": 8, "fall": 9}
_PLACES |= {"winter": 0, "spring": 3, "summer": 6, "autumn": 9}
_PLACES |= {"djf": 0, "mam": 3, "jja": 6, "son": 9}


def natural_order(labels: Iterable[str]) -> list[tuple[float, int, str]]:
    """A sort key: numbers by value, then months and seasons as in the year, then other words."""
    return [
        (np.inf if (n := as_number(label)) is None else n, _PLACES.get(label.lower(), 12), label)
        for label in labels
    ]


def _spell(label: object) -> str:
    """A label as text; empty if it is missing."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    if label is None or (not isinstance(label, str) and str(label) in _MISSING_OBJECTS):
        return ""
    text = f"{label + 0:.15g}" if isinstance(label, float) else str(label).strip()  # −0 is 0
    return text.encode(errors="backslashreplace").decode()  # no reply can hold a lone surrogate


def _factorize(raw: Any, field: str) -> Labels:
    items = as_list(raw, field)
    if isinstance(items, np.ndarray) and items.ndim == 1 and items.dtype.kind in "biuf":
        distinct, codes = np.unique(items, return_inverse=True)
        return Labels(codes, [_spell(label) for label in distinct.tolist()])
    seen: dict[object, int] = {}
    try:
        found = [seen.setdefault(label, len(seen)) for label in items]
    except TypeError:
        raise InputError("must hold one label per case, not rows", field) from None
    return Labels(np.array(found, dtype=np.intp), [_spell(label) for label in seen])


def joined(columns: Sequence[Labels]) -> tuple[Labels, dict[str, list[str]]]:
    """One label for each row of several columns, and the parts of each label."""
    codes = np.zeros(len(columns[0].codes), dtype=np.intp)
    for column in columns:
        combined = codes * (len(column.names) + 1) + column.codes + 1
        _, examples, codes = np.unique(combined, return_index=True, return_inverse=True)
    rows = np.column_stack([column.codes[examples] for column in columns]).tolist()
    parts: dict[str, list[str]] = {}
    names = []
    for row in rows:
        own = [c.names[code] for c, code in zip(columns, row, strict=True) if code >= 0]
        name = " ".join(own) if len(own) == len(columns) else None
        if name is not None and parts.setdefault(name, own) != own:
            raise InputError(f"two different sets of labels join as {listing([name])}")
        names.append(name)
    return Labels.merging(codes, names), parts


def sentinel_advice(value: float | None) -> str:
    if value is None or not is_usual_sentinel(value):
        return ""
    return f"; if that marks a missing value, pass missing={value:.8g}"
