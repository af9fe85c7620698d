"""Forecasts as lines that a forecaster can read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from hailodds.errors import count_of
from hailodds.forecasting.peaks import Record, daily_peaks, series_in
from hailodds.forecasting.schemas import Provenance
from hailodds.models.explain import Analog
from hailodds.models.screening import STABLE_BELOW_J_KG
from hailodds.render.numbers import percent, percents
from hailodds.soundings.predictors import PROFILE_COLUMNS
from hailodds.units import INCH_MM, KNOT_M_S

_FEW_TIMES = 3
_INDEX_UNITS = {"_j_kg": "J/kg", "_m_s": "m/s", "_deg": "deg", "_m": "m"}


def _shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in percents(shares).items())


def provenance_lines(provenance: Provenance, *, local: bool = False) -> list[str]:
    priors = f"{_shares(provenance['priors'])} ({provenance['priors_source']})"
    if local:
        priors = f"each case's own if it has a position, and otherwise {priors}"
    stated = provenance.get("occurrence")
    return [
        f"Model: {provenance['model']}",
        *([f"Priors: {priors}"] if provenance["priors"] else []),
        *(["Severe hail: {event}, given {conditional_on}".format_map(stated)] if stated else []),
        f"{'Sizes conditional' if stated else 'Conditional'} on: {provenance['conditional_on']}",
    ]


@dataclass
class Lines:
    """Words the forecasts of one reply, in millimetres and m/s or in inches and knots."""

    provenance: Provenance
    us_units: bool = False
    _said_stable: bool = False

    def of_all(self, labelled: Iterable[tuple[str, Record]]) -> Iterator[str]:
        """A run of stable cases takes one line. Only the first run says what that means."""
        for stable, alike in groupby(labelled, lambda pair: pair[1]["status"] == "stable"):
            if not stable:
                yield from (line for label, each in alike for line in self.of(each, label))
                continue
            labels, cases = zip(*alike, strict=True)
            span = f" to {labels[-1]} ({len(labels)} cases)" * (len(labels) > 1)
            meaning = f": under {STABLE_BELOW_J_KG:g} J/kg of CAPE, the air supports no storm"
            yield f"{labels[0]}{span}: stable{meaning * (not self._said_stable)}"
            self._said_stable = True
            soundings = (each for each in cases if "notes" in each)  # which may be damaged
            yield from dict.fromkeys(chain(*map(_warnings, soundings)))

    def of_peaks(self, forecasts: Sequence[Record], prefix: str = "") -> list[str]:
        """Each day's peak. Nothing, unless the forecasts are a series that this shortens."""
        named, labelled = series_in(forecasts), []
        for name, series in named.items():
            for start, count, peak in daily_peaks(series):
                label = f"{prefix}{name} day from {start[:10]} 12 UTC ({count_of(count, 'time')})"
                label += f", peak at {peak['time'][11:16]} UTC" * (peak["status"] == "ok")
                brief = {} if "analogs" in peak else {"priors": None, "predictors": None}
                labelled.append((label.strip(), {**peak, **brief}))
        is_long = all(each["time"] for each in forecasts) and len(labelled) < len(forecasts)
        if not (is_long and max(map(len, named.values())) > _FEW_TIMES):
            return []
        lost = sum(each["status"] not in ("ok", "stable") for each in forecasts)
        but = f", of which {lost} could not be made" * (lost > 0)
        return [*self.of_all(labelled), f"--series lists all {len(forecasts)} forecasts{but}."]

    def of(self, forecast: Record, label: str) -> Iterator[str]:
        """Such as "DDC: 24 mm (19–38); coin 80 %, golf ball 15 %, baseball 5 %", then the rest."""
        figures = "; ".join(self._chances_and_sizes(forecast))
        if figures and (stated := self.provenance.get("occurrence")):
            chance = f"{percent(forecast['p_severe_hail'])}, given {stated['conditional_on']}"
            figures = f"severe hail {chance}; if severe hail falls, {figures}"
        yield f"{label}: {figures or 'no forecast'}"
        if forecast.get("priors"):
            yield f"  priors: {_shares(forecast['priors'])}"
        values = {
            n: v for n, v in (forecast.get("predictors") or {}).items() if n not in PROFILE_COLUMNS
        }
        if forecast.get("contributions_mm"):
            yield from self._contributions(forecast)
        elif values:
            yield f"  predictors: {self._listed(values)}"
        if indices := forecast.get("indices"):
            yield f"  indices: {', '.join(map(self._index, indices.items()))}"
        if forecast.get("analogs"):
            yield "  nearest training cases:"
            yield from map(self._analog, forecast["analogs"])
        yield from _warnings(forecast)

    def _chances_and_sizes(self, forecast: Record) -> list[str]:
        parts = [_shares(forecast["probabilities"])] if forecast["probabilities"] else []
        if forecast.get("p_significant") is None:
            return parts
        low, high = (self._number(forecast[name]) for name in ("size_low_mm", "size_high_mm"))
        parts.insert(0, f"{self._size(forecast['expected_size_mm'])} ({low}–{high})")
        parts.append(f"2 in or more {percent(forecast['p_significant'])}")
        asked = zip(self.provenance.get("exceed_mm", ()), forecast.get("p_exceed", ()), strict=True)
        for size_mm, chance in asked:
            size = f"{size_mm / INCH_MM:.3g} in" if self.us_units else f"{size_mm:g} mm"
            parts.append(f"{size} or more {percent(chance)}")
        return parts

    def _contributions(self, forecast: Record) -> Iterator[str]:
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


def _warnings(forecast: Record) -> Iterator[str]:
    routine = forecast.get("notes", ())
    return (f"  warning: {text}" for text in forecast["warnings"] if text not in routine)
