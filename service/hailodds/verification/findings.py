"""What reading has to say of the data. Chunks' findings merge, and judge the whole columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsInt

import numpy as np

from hailodds.arrays import Flags, Floats, Labels, as_number, without_sentinels
from hailodds.errors import InputError, count_of, listing
from hailodds.plausibility import Extent, must_be_inches
from hailodds.units import is_percent
from hailodds.verification.cases import role_of

MOST_EXAMPLES = 5
_EMPTY = "has no value"


class _Sentence(NamedTuple):
    before: str
    noun: str | None
    after: str


@dataclass
class Notes:
    """Sentences that count rows. Those of several chunks merge by adding the counts."""

    _counts: dict[_Sentence, tuple[int, int, list[str]]] = field(default_factory=dict)

    def say(self, text: str) -> None:
        self._add(_Sentence(text, None, ""), 0, 0, ())

    def count(
        self,
        before: str,
        number: SupportsInt,
        after: str = "",
        *,
        noun: str = "row",
        among: SupportsInt = 0,
        examples: Iterable[str] = (),
    ) -> None:
        """Note `before`, so many rows if any, and `after`, whose {} is the number `among` them."""
        if int(number):
            self._add(_Sentence(before, noun, after), int(number), int(among), examples)

    def _add(self, sentence: _Sentence, number: int, among: int, examples: Iterable[str]) -> None:
        total, some, first = self._counts.get(sentence, (0, 0, []))
        self._counts[sentence] = total + number, some + among, [*first, *examples][:MOST_EXAMPLES]

    def extend(self, other: "Notes") -> None:
        for sentence, counts in other._counts.items():
            self._add(sentence, *counts)

    def texts(self) -> list[str]:
        texts = []
        for (before, noun, after), (number, among, examples) in self._counts.items():
            more = ", …" if number > len(examples) else ""
            named = f" ({', '.join(examples)}{more})" if examples else ""
            rest = named + after.replace("{}", f"{among:,}")
            texts.append(before + (count_of(number, noun) if noun else "") + rest)
        return texts


@dataclass
class Findings:
    """The mappings are by the field of the request."""

    notes: Notes = field(default_factory=Notes)
    causes_of_drops: Notes = field(default_factory=Notes)
    extents: dict[str, Extent] = field(default_factory=dict)
    verdicts: set[tuple[str, float, bool]] = field(default_factory=set)  # true if left out
    units: dict[str, str] = field(default_factory=dict)  # as given
    conversions: list[str] = field(default_factory=list)

    def add(self, name: str, extent: Extent) -> None:
        self.extents[name] = self.extents.get(name, Extent()).joined(extent)

    @classmethod
    def merged(cls, parts: Sequence["Findings"]) -> "Findings":
        whole = cls(conversions=list(dict.fromkeys(c for part in parts for c in part.conversions)))
        for part in parts:
            whole.notes.extend(part.notes)
            whole.causes_of_drops.extend(part.causes_of_drops)
            whole.verdicts |= part.verdicts
            whole.units |= part.units
            for name, extent in part.extents.items():
                whole.add(name, extent)
        return whole

    def left_out(self, name: str) -> list[float]:
        return sorted(value for own, value, left_out in self.verdicts if left_out and own == name)

    def explain_gaps(
        self,
        name: str,
        rows: Flags,
        given: Sequence[Floats | Labels],
        headings: list[str],
        missing: list[float] | None,
    ) -> None:
        """Count why these rows are dropped, by the columns that were `given` for a field."""
        unexplained = np.ones(np.count_nonzero(rows), dtype=bool)
        found: dict[str, list[Flags]] = {}
        for part in given:
            for cause, cells in _causes(part, rows, missing or self.left_out(name)):
                found.setdefault(cause, []).append(cells.reshape(len(unexplained), -1))
        for cause, parts in found.items():
            cells, columns = np.hstack(parts), headings
            if len(headings) == cells.shape[1]:
                columns = [headings[place] for place in np.flatnonzero(cells.any(axis=0))]
            at_fault = cells.any(axis=1)
            self.causes_of_drops.count(f"{_place(name, columns)} {cause} in ", at_fault.sum())
            unexplained &= ~at_fault
        self.causes_of_drops.count(f"{_place(name, headings)} {_EMPTY} in ", unexplained.sum())

    def disputed_sentinels(self) -> dict[str, list[float]] | None:
        """The sentinels of the whole columns, if some chunk judged them otherwise."""
        whole = {name: extent.sentinels() for name, extent in self.extents.items()}
        agree = all((value in whole[name]) == left_out for name, value, left_out in self.verdicts)
        return None if agree else whole

    def check_units(self, *, of_hail: bool) -> None:
        for name, (low, high, size, _) in self.extents.items():
            if is_percent(self.units.get(name)) and size > 1 and low >= 0 and 0 < high <= 1:
                raise InputError(
                    f"{name} is said to be in percent, but lies from 0 to 1; give "
                    f"{role_of(name)}:fraction, and divide by 100 if it really is below 1 %",
                    "units",
                )
        largest = self.extents["observations"].high if of_hail else 0
        if must_be_inches(largest) and "observations" not in self.units:
            raise InputError(
                f"the largest size is {largest:g}, so these cannot be hail in mm; pass "
                "units=observations:in (or cm, or mm if they are so small)",
                "observations",
            )


def _place(name: str, columns: list[str]) -> str:
    plural = "s" if len(columns) > 1 else ""
    return f"{name} (column{plural} {listing(columns)})" if columns else name


def _causes(
    given: Floats | Labels, rows: Flags, sentinels: list[float]
) -> Iterator[tuple[str, Flags]]:
    """Each cause, with the cells of those rows that it applies to."""
    if len(given.codes if isinstance(given, Labels) else given) != len(rows):
        return  # one fixed forecast
    if isinstance(given, Labels):
        codes = given.codes[rows]
        empty = np.array([*(not name for name in given.names), True])[codes]
        values = np.array([*map(as_number, given.names), None], dtype=np.float64)[codes]
    else:
        values = given[rows]
        empty = np.isnan(values)
    yield _EMPTY, empty
    for sentinel in sentinels:
        marked = np.isnan(without_sentinels(values, [sentinel])) & ~np.isnan(values)
        yield f"is {sentinel:.8g}, which stands for missing,", marked
