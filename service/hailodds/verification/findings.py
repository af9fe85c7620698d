"""What reading found out about whole columns, which no single chunk of them can judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hailodds.errors import InputError
from hailodds.plausibility import Extent, must_be_inches
from hailodds.units import is_percent
from hailodds.verification.cases import role_of


@dataclass
class Findings:
    """All are by the field of the request."""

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
            whole.verdicts |= part.verdicts
            whole.units |= part.units
            for name, extent in part.extents.items():
                whole.add(name, extent)
        return whole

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
