"""A loaded model: predictors and priors in, forecasts out."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote
from hailodds.models.graph import OCCURRENCE, Graph
from hailodds.models.manifest import Manifest
from hailodds.models.priors import (
    Places,
    Priors,
    checked_shares,
    correct,
    correct_labels,
    correct_one,
)
from hailodds.models.screening import Findings, Refusal, Screen, Status
from hailodds.models.sizes import SIZE_FIELDS, SizeMixture, SizeRegression
from hailodds.options import suggestion
from hailodds.units import convert

_CHUNK_CASES = 5000  # keeps every intermediate array in the processor's cache
_OVERFLOW = Refusal(
    Status.MISSING, "the predictors are too far outside the training range for this model to answer"
)
_NO_PLACE = "local priors need latitude, longitude and time; the default priors were used"
_OUT_OF_REACH = "this place is outside the area of the local priors; the default priors were used"


class Outputs(NamedTuple):
    """What a model says of a batch, with a column per case. One that it left out has NaN."""

    numbers: Floats  # a row for each of `Model.output_names`, then for each size to exceed
    findings: Findings | None  # None where there is nothing to report
    local_shares: Floats | None = None  # under local priors, a row per class


class Model:
    def __init__(self, name: str, manifest: Manifest, graph: Graph, sha256: str) -> None:
        self.name, self.manifest, self.sha256 = name, manifest, sha256
        self.classes = manifest.classes
        predictors = manifest.predictors
        self.predictor_names = [each.name for each in predictors]
        self.required_names = [each.name for each in predictors if not each.optional]
        self.units = {each.name: each.unit for each in predictors if each.unit}
        self.categories = {each.name: each.categories for each in predictors if each.categories}
        local = ["local"] if manifest.local_priors else []
        self.prior_names = ["training", *manifest.named_priors, *local] if self.classes else []
        self._graph = graph
        self.screen = Screen(predictors, manifest.channel_of)
        self._sizes: SizeMixture | SizeRegression | None = None
        if quantiles := manifest.size_quantiles_mm:
            self._sizes = SizeMixture(np.array([quantiles[name] for name in self.classes]))
        elif residuals_mm := manifest.residual_quantiles_mm:
            self._sizes = SizeRegression(np.array(residuals_mm), manifest.smallest_size_mm)
        self.size_fields = SIZE_FIELDS if self._sizes else ()
        fields = [*self.size_fields, *([OCCURRENCE] if manifest.occurrence else [])]
        # As columns, a class called significant must not be taken for the size field.
        self.output_names = [
            *(f"p_class_{n}" if f"p_{n}" in fields else f"p_{n}" for n in self.classes),
            *fields,
        ]
        # Trees would turn NaN into a plausible number, so a graph sees one only if it fills it.
        self._stand_in = np.array(
            [
                np.nan if each.fills_missing or each.optional else each.training_maximum
                for each in predictors
            ]
        )
        self._fitted = self.as_column(manifest.fitted_frequencies)
        self._default_priors = self._in_class_order(manifest.default_priors, manifest.priors_source)
        if manifest.local_by_default and (by_place := manifest.local_priors):
            known = "a place" if by_place.has_effects else "a place and time"
            source = f"{manifest.priors_source}; for a case with {known}, {by_place.source}"
            self._default_priors = Priors(self._default_priors.shares, source, by_place)

    def priors(self, asked: Mapping[str, float] | str | None) -> Priors:
        """The priors that a request gives or names, or else the model's own."""
        if asked is None:
            return self._default_priors
        manifest = self.manifest
        if not self.classes:
            raise InputError("this model is a regression alone, with no classes to weigh", "priors")
        if not isinstance(asked, str):
            exclusive = manifest.task == "classes"
            return Priors(checked_shares(asked, self.classes, exclusive=exclusive), "the request")
        if asked == "training":
            return self._in_class_order(manifest.training_frequencies, "the training sample")
        if asked == "local" and (local := manifest.local_priors):
            return Priors(self._default_priors.shares, local.source, local, needs_places=True)
        if named := manifest.named_priors.get(asked):
            return self._in_class_order(named.shares, named.source)
        advice = suggestion(asked, self.prior_names)
        raise InputError(f"this model has no priors named {quote(asked)}; {advice}", "priors")

    def _in_class_order(self, shares: Mapping[str, float], source: str) -> Priors:
        return Priors({name: shares[name] for name in self.classes}, source)

    def as_column(self, shares: Mapping[str, float]) -> Floats:
        return np.array([shares[name] for name in self.classes])[:, np.newaxis]

    def in_own_units(self, values: Floats, units: Mapping[str, str]) -> Floats:
        converted = values.copy()
        for name, unit in units.items():
            if name not in self.predictor_names:
                advice = suggestion(name, self.predictor_names)
                raise InputError(f"{quote(name)} is not a predictor; {advice}", "units")
            column = self.predictor_names.index(name)
            converted[:, column] = convert(
                values[:, column], given=unit, wanted=self.units.get(name), field=name
            )
        return converted

    def forecast(
        self,
        values: Floats,
        priors: Priors,
        places: Places | None = None,
        exceed_mm: Sequence[float] = (),
        refusals: Mapping[Refusal, list[int]] | None = None,
    ) -> Outputs:
        """Forecast a row of predictors per case, in the manifest's order and units.

        `refusals` lists the cases that their reader could not use, under each reason.
        """
        if places is None and priors.needs_places:
            places = Places(*np.full((3, len(values)), np.nan))
        is_familiar = len(values) == 1 and self.screen.is_familiar(values)
        findings = None if is_familiar else self.screen.examine(values)
        if not (findings or places or refusals):
            return Outputs(self.compute(values, self.as_column(priors.shares), exceed_mm), None)
        known = np.where(np.isnan(values), self._stand_in, values) if findings else values
        findings = findings or Findings.none(len(values))
        numbers, local_shares, weight = self.compute_at(known, priors, places, exceed_mm)
        if places:
            self._doubt_places(places, weight, priors, findings)
        unanswered = findings.unanswered
        overflowed = np.flatnonzero(np.isnan(numbers).any(axis=0) & ~unanswered).tolist()
        for refusal, cases in [(_OVERFLOW, overflowed), *(refusals or {}).items()]:
            if cases:
                findings.refuse(cases, refusal)
                unanswered[cases] = True
        numbers[:, unanswered] = np.nan
        return Outputs(numbers, findings, local_shares)

    def uses_places(self, priors: Priors) -> bool:
        """Whether place and month change a number. `p_severe_hail` takes them under any priors."""
        return bool(priors.local or (self.manifest.occurrence and self.manifest.local_priors))

    def _doubt_places(
        self, places: Places, weight: Floats | None, priors: Priors, findings: Findings
    ) -> None:
        if area := self.manifest.tested_area:
            untested = f"this place is outside {area.name}; the model has not been tested there"
            findings.warn(area.excludes(places.latitude, places.longitude), untested)
        if weight is None:
            return
        if priors.needs_places:
            findings.warn(np.isnan(weight), _NO_PLACE)
        if priors.needs_places or (priors.local and not area):
            findings.warn(weight == 0, _OUT_OF_REACH)

    @np.errstate(invalid="ignore")
    def compute_at(
        self, values: Floats, priors: Priors, places: Places | None, exceed_mm: Sequence[float]
    ) -> tuple[Floats, Floats | None, Floats | None]:
        """The numbers of screened values at their places, the local priors, and their weight."""
        shares = self.as_column(priors.shares)
        if not (places and self.uses_places(priors) and self.manifest.local_priors):
            return self.compute(values, shares, exceed_mm), None, None
        local = self.manifest.local_priors.at(places, shares[:, 0])
        numbers = self.compute(values, local.shares.T if priors.local else shares, exceed_mm)
        if self.manifest.occurrence:
            chance = numbers[len(self.output_names) - 1]
            chance /= chance + (1 - chance) * np.exp(-local.log_odds)
        return numbers, local.shares.T if priors.local else None, local.weight

    def compute(self, values: Floats, shares: Floats, exceed_mm: Sequence[float] = ()) -> Floats:
        """The numbers of screened values. `shares` is one column of priors, or one per case."""
        if exceed_mm and not self._sizes:
            raise InputError(f"{self.name} was trained on labels, and has no sizes", "exceed_mm")
        if len(values) == 1 and not exceed_mm and (one := self._compute_one(values, shares)):
            return np.array(one)[:, np.newaxis]
        classes, named = len(self.classes), len(self.output_names)
        sizes = slice(classes, classes + len(self.size_fields))
        numbers = np.empty((named + len(exceed_mm), len(values)))
        for start in range(0, len(values), _CHUNK_CASES):
            chunk = slice(start, start + _CHUNK_CASES)
            outputs = self._graph.run(values[chunk])
            if self.manifest.occurrence:
                numbers[named - 1, chunk] = outputs.pop()[:, 0]
            chances = self._corrected(
                outputs[0], shares[:, chunk] if shares.size > classes else shares
            )
            numbers[:classes, chunk] = chances
            if self._sizes:
                numbers[sizes, chunk] = self._sizes.describe(chances, outputs[-1])
                if exceed_mm:
                    numbers[named:, chunk] = self._sizes.exceedance(chances, outputs[-1], exceed_mm)
        return numbers

    def _compute_one(self, case: Floats, shares: Floats) -> list[float] | None:
        """The same in plain floats, since numpy's calls cost more than the graph. Not for NaN."""
        if not isinstance(self._sizes, SizeMixture):
            return None
        posteriors, sizes_mm, *occurrence = [each.tolist()[0] for each in self._graph.run(case)]
        chances = correct_one(posteriors, (shares / self._fitted).ravel().tolist())
        if not math.isfinite(sum(chances + sizes_mm)):
            return None
        numbers = chances + self._sizes.describe_one(chances, sizes_mm)
        return numbers + occurrence[0] if occurrence else numbers

    def _corrected(self, posteriors: Floats, shares: Floats) -> Floats:
        if self.manifest.task == "classes":
            return correct(posteriors, shares / self._fitted)
        if self.manifest.task == "multilabel":
            return correct_labels(posteriors, shares, self._fitted)
        return np.empty((0, len(posteriors)))
