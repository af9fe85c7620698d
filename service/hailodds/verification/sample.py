"""Scoring one tally: every forecast under the same resamples, and then systems side by side."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from hailodds.core.errors import listing
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.cases import REFERENCE, system_field
from hailodds.verification.comparison import Entry, compare, contender, ranking_score
from hailodds.verification.kinds import KINDS
from hailodds.verification.measures.base import Measure, Measured, Place
from hailodds.verification.results import Sample
from hailodds.verification.statistics import Plan
from hailodds.verification.summary import Definitions, Summariser, rebase
from hailodds.verification.tally import Tally

_FEW_UNITS = 30
_NO_SCORES: dict[str, Any] = {"scores": {}, "reference_scores": None, "differences": None}


class Samples(NamedTuple):
    forecasts: dict[str, Sample]  # by field
    together: Sample  # the ranking of systems, and no scores
    ranked_by: str | None


class _Builder:
    """Gathers the fields of one forecast's `Sample`."""

    def __init__(self, tally: Tally, resampler: Resampler, confidence: float) -> None:
        self.summariser, self._units = Summariser(confidence, resampler.units), resampler.units
        self.entries: list[Entry] = []
        self._warnings: list[str] = []
        self._fields: dict[str, Any] = {"n": tally.n, "n_dropped": tally.n_dropped, "events": {}}
        self._fields |= {"table": None, "significant": None, "joint": None, **_NO_SCORES}

    def add(
        self, place: Place | None, own: Sequence[Measured], other: Draws | None, scores: Definitions
    ) -> None:
        draws = _draws(own)
        fields = self.summariser.scored(draws, other, scores, f"{place.label} " if place else "")
        for measured in own:
            fields |= measured.details(self.summariser)
            self._warnings += measured.warnings
        losses = {name: loss for measured in own for name, loss in measured.losses.items()}
        rebased = rebase(draws, other or {}, scores)[0]
        self.entries.append(Entry(place is None, scores, rebased, fields["scores"], losses))
        if place is None:
            self._fields |= fields
        elif place.within == "mapping":
            self._fields[place.field][place.label] = fields
        elif place.within == "list":
            self._fields.setdefault(place.field, []).append(fields)
        else:
            self._fields[place.field] = fields

    def build(self, **more: Any) -> Sample:
        return Sample(**self._fields, **more, warnings=[*self._warnings, *self._interval_notes()])

    def _interval_notes(self) -> Iterator[str]:
        if self._units == 1:
            yield "there are no intervals, because there is only one case or block to resample"
        elif 1 < self._units < _FEW_UNITS:
            yield f"only {self._units} cases or blocks were resampled, so intervals are rough"
        if patchy := self.summariser.patchy:
            yield (
                "undefined in over 2.5 % of resamples, so the interval rests on the others (or is "
                f"null, if they are under half): {listing(patchy)}"
            )


def _draws(parts: Sequence[Measured]) -> Draws:
    return {name: values for part in parts for name, values in part.draws.items()}


# Dividing by 0 is how a score turns out to be undefined; `Summariser` puts that into words.
@np.errstate(all="ignore")
def score_tally(
    tally: Tally, plan: Plan, resamples: int, *, with_reference: bool = False
) -> Samples:
    options = plan.options
    copies = tally.units.copies if tally.units else np.ones(1)
    resampler = Resampler(copies, resamples=resamples, seed=options.seed)
    builders = {
        field: _Builder(tally, resampler, options.confidence)
        for field in tally.sums
        if with_reference or field != REFERENCE
    }

    def measure(field: str, measures: list[tuple[int, Measure]]) -> list[Measured]:
        sums = tally.sums.get(field)
        return [each.finish(sums[at], resampler) for at, each in measures if sums and sums[at]]

    for place, group in groupby(enumerate(plan.measures()), key=lambda item: item[1].place):
        measures = list(group)
        scores = {s.name: s for _, each in measures for f in each.families for s in f.scores}
        reference = measure(REFERENCE, measures)
        for field, builder in builders.items():
            if field == REFERENCE and reference:
                builder.add(place, reference, None, scores)
            elif own := measure(field, measures):
                builder.add(place, own, _draws(reference) or None, scores)

    together, ranked_by, fields = _Builder(tally, resampler, options.confidence), None, {}
    if plan.systems:
        entries = {name: builders[system_field(name)].entries for name in plan.systems}
        score = ranking_score(
            list(entries.values()), options.rank_by or KINDS[options.kind].ranked_by
        )
        contenders = [contender(name, own, score) for name, own in entries.items()]
        fields = compare(contenders, score, copies, together.summariser, options.confidence)
        ranked_by = score.name
    samples = {field: builder.build() for field, builder in builders.items()}
    return Samples(samples, together.build(**fields), ranked_by)
