"""Reading a request's columns as numbers, probabilities or labels. NaN and −1 mark gaps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hailodds.core.arrays import Floats, Integers, Labels, rounding_allowance, without_sentinels
from hailodds.core.errors import InputError, listing, quote, refuse_rows
from hailodds.core.units import base_unit, convert
from hailodds.verification.cases import role_of
from hailodds.verification.labels import as_number, factorize, loose_spelling
from hailodds.verification.lists import to_floats
from hailodds.verification.notes import Notes
from hailodds.verification.sentinels import extremes, sentinel_advice, suspects

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions

MAX_LABEL_CHARACTERS = 200
MAX_TOTAL_WEIGHT = 1e15  # whole numbers up to here are exact
_LARGEST_VALUE = 1e60  # products of squares stay finite
_NOISE = 1e-6
_YES = {"1", "true", "yes", "y", "t"}
_NO = {"0", "false", "no", "n", "f"}


class ColumnReader:
    """Reads the columns of one request, and takes notes about them."""

    def __init__(self, options: "VerifyOptions") -> None:
        self.options = options
        self.notes = Notes()
        self._given: dict[str, list[Floats | Labels]] = {}
        self._converted: set[str] = set()
        self._base_unit_of: dict[str, str | None] = {}

    def given(self, field: str) -> list[Floats | Labels]:
        """What was read for a field, before sentinels became gaps."""
        return self._given.get(field, [])

    def numbers(
        self,
        raw: Any,
        field: str,
        *,
        width: int | None = None,
        per: str = "class",
        booleans: bool = False,
    ) -> Floats:
        """One number per case or, with `width`, a row of them."""
        values = to_floats(raw, field, width, (str,) if booleans else (str, bool), per)
        self._given.setdefault(field, []).append(values)
        return without_sentinels(values, self.options.missing)

    def values(self, raw: Any, field: str, *, width: int | None = None, per: str = "") -> Floats:
        values = self.numbers(raw, field, width=width, per=per)
        ends = extremes(values)
        if max(map(abs, ends)) > _LARGEST_VALUE:
            too_large = (np.abs(values) > _LARGEST_VALUE).reshape(len(values), -1).any(axis=1)
            refuse_rows(np.asarray(too_large), field, lambda _: "is infinite or too large")
        self._note_sentinels(values, field, ends)
        unit = self.options.unit_of(field)
        self._base_unit_of[role_of(field)] = base = base_unit(unit) if unit else None
        return self._convert(values, field, base or "mm")

    def weights(self, raw: Any, *, width: int | None = None) -> Floats:
        weights = self.numbers(raw, "weights", width=width, per="cell")
        rows = weights.reshape(len(weights), -1)
        least, most = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
        refuse_rows(least < 0, "weights", lambda row: negative("weight", least[row]))
        refuse_rows(most > MAX_TOTAL_WEIGHT, "weights", lambda _: "is infinite or too large")
        self._note_sentinels(weights, "weights", extremes(weights))
        if self.options.weighting == "counts":
            refuse_rows(weights % 1 > 0, "weights", lambda _: "a count must be a whole number")
        return weights

    def _note_sentinels(self, values: Floats, field: str, ends: tuple[float, float]) -> None:
        for suspect in suspects(values, ends):
            self.notes.count(
                f"{field} is {suspect:.8g} in ",
                np.count_nonzero((values == suspect).reshape(len(values), -1).any(axis=1)),
                f", which were scored as they are{sentinel_advice(suspect)}",
            )

    def _convert(self, values: Floats, field: str, wanted: str) -> Floats:
        if (unit := self.options.unit_of(field)) is None:
            return values
        self._converted.add(role_of(field))
        return convert(values, given=unit, wanted=wanted, field=field)

    def common_unit(self, fixed: str | None) -> str | None:
        """Once every column is read: the unit that their values are now in, if one is known."""
        if unused := sorted((self.options.units or {}).keys() - self._converted):
            raise InputError(f"{unused[0]} has no unit in this request", "units")
        units = set(filter(None, [*self._base_unit_of.values(), fixed]))
        if len(units) > 1:
            raise InputError(f"{' and '.join(sorted(units))} do not compare", "units")
        unit = next(iter(units), None)
        for field, base in self._base_unit_of.items():
            if unit and not fixed and base is None:
                self.notes.say(f"{field} has no stated unit, and was taken to be in {unit}")
        return unit

    def probabilities(
        self, raw: Any, field: str, *, width: int | None = None, per: str = "class"
    ) -> Floats:
        """Always a matrix, with one column if there is no `width`."""
        values = self.numbers(raw, field, width=width, per=per).reshape(-1, width or 1)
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
        refuse_rows(
            np.abs(totals - 1) > rounding_allowance(width),
            field,
            lambda row: f"the probabilities sum to {totals[row]:.4g}, not 1",
        )
        return values

    def labels(self, raw: Any, field: str) -> Labels:
        codes, names = raw if isinstance(raw, Labels) else factorize(raw, field)
        self._given.setdefault(field, []).append(Labels(codes, names))
        if max(map(len, names), default=0) > MAX_LABEL_CHARACTERS:
            too_long = np.array([*(len(name) > MAX_LABEL_CHARACTERS for name in names), False])
            complaint = f"is longer than a label may be, {MAX_LABEL_CHARACTERS} characters"
            refuse_rows(
                too_long[codes], field, lambda row: f"{quote(names[codes[row]])} {complaint}"
            )
        sentinels = set(self.options.missing or ())
        spelled = [None if sentinels and as_number(name) in sentinels else name for name in names]
        distinct = {name: code for code, name in enumerate(dict.fromkeys(filter(None, spelled)))}
        recoded = np.array([*(distinct.get(name or "", -1) for name in spelled), -1])
        return Labels(recoded[codes], list(distinct))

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
