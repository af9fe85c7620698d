"""Forecasts as lines that a forecaster can read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hailodds.forecasting.schemas import Provenance
from hailodds.models.explain import Analog
from hailodds.units import INCH_MM, KNOT_M_S

_INDEX_UNITS = {"_j_kg": "J/kg", "_m_s": "m/s", "_deg": "deg", "_m": "m"}


def _percent(share: float) -> str:
    """Rounding must not turn a small chance into none, or a large one into certainty."""
    if 0 < share <= 0.005:
        return "<1 %"
    return ">99 %" if 0.995 <= share < 1 else f"{share * 100:.0f} %"


def _shares(shares: Mapping[str, float]) -> str:
    texts = {name: _percent(share) for name, share in shares.items()}
    if abs(sum(shares.values()) - 1) < 1e-6:
        # So that they add to 100, the shares that came nearest to rounding the other way do.
        errors = {name: round(share * 100) - share * 100 for name, share in shares.items()}
        excess = round(sum(errors.values()))
        for name in sorted(errors, key=errors.__getitem__, reverse=excess > 0)[: abs(excess)]:
            whole = round(shares[name] * 100) - (1 if excess > 0 else -1)
            texts[name] = f"{whole} %" if whole else "<1 %"
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items())


def provenance_lines(provenance: Provenance, *, local: bool = False) -> list[str]:
    source = provenance["priors_source"]
    priors = (
        f"each case's own ({source})" if local else f"{_shares(provenance['priors'])} ({source})"
    )
    return [
        f"Model: {provenance['model']}",
        *([f"Priors: {priors}"] if provenance["priors"] else []),
        f"Conditional on: {provenance['conditional_on']}",
    ]


@dataclass(frozen=True)
class Lines:
    """Words the forecasts of one reply, in millimetres and m/s or in inches and knots."""

    provenance: Provenance
    us_units: bool = False

    def of(self, forecast: Mapping[str, Any], label: str) -> Iterator[str]:
        """Such as "DDC: 24 mm (19–38); coin 80 %, golf ball 15 %, baseball 5 %", then the rest."""
        yield f"{label}: {'; '.join(self._chances_and_sizes(forecast)) or 'no forecast'}"
        if forecast.get("priors"):
            yield f"  priors: {_shares(forecast['priors'])}"
        if forecast.get("contributions_mm"):
            yield from self._contributions(forecast)
        elif forecast.get("predictors"):
            yield f"  predictors: {self._listed(forecast['predictors'])}"
        if indices := forecast.get("indices"):
            yield f"  indices: {', '.join(map(self._index, indices.items()))}"
        if forecast.get("analogs"):
            yield "  nearest training cases:"
            yield from map(self._analog, forecast["analogs"])
        routine = forecast.get("notes", ())
        yield from (f"  warning: {text}" for text in forecast["warnings"] if text not in routine)

    def _chances_and_sizes(self, forecast: Mapping[str, Any]) -> list[str]:
        parts = [_shares(forecast["probabilities"])] if forecast["probabilities"] else []
        if forecast.get("p_significant") is None:
            return parts
        low, high = (self._number(forecast[name]) for name in ("size_low_mm", "size_high_mm"))
        parts.insert(0, f"{self._size(forecast['expected_size_mm'])} ({low}–{high})")
        parts.append(f"2 in or more {_percent(forecast['p_significant'])}")
        asked = zip(self.provenance.get("exceed_mm", ()), forecast.get("p_exceed", ()), strict=True)
        for size_mm, chance in asked:
            size = f"{size_mm / INCH_MM:.3g} in" if self.us_units else f"{size_mm:g} mm"
            parts.append(f"{size} or more {_percent(chance)}")
        return parts

    def _contributions(self, forecast: Mapping[str, Any]) -> Iterator[str]:
        contributions_mm, values = forecast["contributions_mm"], forecast.get("predictors", {})
        yield f"  {self._size(forecast['baseline_size_mm'], 1):>9}  the training cases' mean"
        for name in sorted(contributions_mm, key=lambda name: -abs(contributions_mm[name])):
            cause = self._listed({name: values[name]}) if name in values else name
            yield f"  {self._size(contributions_mm[name], 1, '+'):>9}  {cause}"

    def _analog(self, analog: Analog) -> str:
        date = (analog["time"] or "").partition("T")[0]
        named = " ".join(filter(None, (date, analog["station"]))) or analog["id"]
        size_mm = analog["size_mm"]
        observed = analog["observed_class"] if size_mm is None else self._size(size_mm)
        return f"    {named or 'unnamed'}: {observed}, at a distance of {analog['distance']:.2f}"

    def _number(self, size_mm: float, decimals: int = 0, sign: str = "") -> str:
        if self.us_units:
            return f"{size_mm / INCH_MM:{sign}z.2f}"
        return f"{size_mm:{sign}z.{decimals}f}"

    def _size(self, size_mm: float, decimals: int = 0, sign: str = "") -> str:
        return f"{self._number(size_mm, decimals, sign)} {'in' if self.us_units else 'mm'}"

    def _listed(self, values: Mapping[str, float]) -> str:
        units = self.provenance["units"]
        return ", ".join(
            f"{n} {self._amount(value, units.get(n, ''))}" for n, value in values.items()
        )

    def _index(self, index: tuple[str, float | None]) -> str:
        name, value = index
        suffix = next(filter(name.endswith, _INDEX_UNITS), "")
        amount = "none" if value is None else self._amount(value, _INDEX_UNITS.get(suffix, ""))
        return f"{name.removesuffix(suffix)} {amount}"

    def _amount(self, value: float, unit: str) -> str:
        if self.us_units and unit == "m/s":
            value, unit = value / KNOT_M_S, "kt"
        return f"{value:z.{0 if abs(value) >= 100 else 1}f} {unit}".strip()


def stable_line(labels: Sequence[str], *, first: bool) -> str:
    """One line for a run of stable cases. Only the first run says what that means."""
    cases = labels[0] if len(labels) == 1 else f"{labels[0]} to {labels[-1]} ({len(labels)} cases)"
    meaning = ": under 100 J/kg of CAPE, the air supports no storm" if first else ""
    return f"{cases}: stable{meaning}"
