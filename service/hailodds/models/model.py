"""A loaded model: predictors and priors in, forecasts out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote
from hailodds.models.graph import Graph
from hailodds.models.manifest import Manifest
from hailodds.models.priors import (
    Places,
    Priors,
    choose_priors,
    correct,
    correct_labels,
    correct_one,
)
from hailodds.models.screening import Findings, Screen, Status
from hailodds.models.sizes import SIZE_FIELDS, SizeMixture, SizeRegression
from hailodds.options import suggestion
from hailodds.units import convert

_CHUNK_CASES = 2048  # keeps every intermediate array in the processor's cache
_OVERFLOW = "the predictors are too far outside the training range for this model to answer"
_NO_PLACE = "local priors need latitude, longitude and time; the default priors were used"
_OUT_OF_REACH = "this place is outside the area of the local priors; the default priors were used"


class Forecasts(NamedTuple):
    """A column per case; one that was not answered has NaN."""

    figures: Floats  # a row per class, then per size field, then per size to exceed
    findings: Findings | None
    local_shares: Floats | None = None  # under local priors, a row per class


class Model:
    def __init__(self, name: str, manifest: Manifest, graph: Graph, sha256: str) -> None:
        self.name, self.manifest, self.sha256 = name, manifest, sha256
        self.classes = manifest.classes
        predictors = manifest.predictors
        self.predictor_names = [each.name for each in predictors]
        self.units = {each.name: each.unit for each in predictors if each.unit}
        self.categories = {each.name: each.categories for each in predictors if each.categories}
        self._graph = graph
        self._screen = Screen(predictors)
        self._sizes: SizeMixture | SizeRegression | None = None
        if quantiles := manifest.size_quantiles_mm:
            self._sizes = SizeMixture(np.array([quantiles[name] for name in self.classes]))
        elif residuals_mm := manifest.residual_quantiles_mm:
            self._sizes = SizeRegression(np.array(residuals_mm), manifest.smallest_size_mm)
        self.size_fields = SIZE_FIELDS if self._sizes else ()
        # As columns, a class called significant must not be taken for the size field.
        self.figure_names = [
            *(f"p_class_{n}" if f"p_{n}" in self.size_fields else f"p_{n}" for n in self.classes),
            *self.size_fields,
        ]
        # Trees would turn NaN into a plausible number, so a graph sees one only if it fills it.
        self._stand_in = np.array(
            [np.nan if each.fills_missing else each.training_maximum for each in predictors]
        )
        self._fitted = self.as_column(manifest.fitted_frequencies)
        self._default_priors = choose_priors(manifest, None)

    def priors(self, asked: Mapping[str, float] | str | None) -> Priors:
        return self._default_priors if asked is None else choose_priors(self.manifest, asked)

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
    ) -> Forecasts:
        """Forecast a row of predictors per case, in the manifest's order and units."""
        local = priors.local if places or priors.needs_places else None
        if len(values) == 1 and not (local or exceed_mm) and (usual := self._usual(values, priors)):
            return Forecasts(np.array(usual)[:, np.newaxis], None)
        findings = self._screen.examine(values)
        shares = self.as_column(priors.shares)
        if findings is None and local is None:
            return Forecasts(self.figures(values, shares, exceed_mm), None)
        findings = findings or Findings.none(len(values))
        if local:
            places = places or Places(*np.full((3, len(values)), np.nan))
            own = local.shares(*places).T
            unplaced = np.logical_or.reduce(np.isnan(places))
            findings.warn(unplaced & priors.needs_places, _NO_PLACE)
            findings.warn(np.isnan(own[0]) & ~unplaced, _OUT_OF_REACH)
            shares = np.where(np.isnan(own), shares, own)
        with np.errstate(invalid="ignore"):
            known = np.where(np.isnan(values), self._stand_in, values)
            figures = self.figures(known, shares, exceed_mm)
        overflowed = np.isnan(figures).any(axis=0) & ~findings.missing
        findings.warning_codes[overflowed] = 0
        findings.warn(overflowed, _OVERFLOW)
        findings.statuses[overflowed] = Status.MISSING
        figures[:, findings.missing] = np.nan
        return Forecasts(figures, findings, shares if local else None)

    def _usual(self, case: Floats, priors: Priors) -> list[float] | None:
        """One familiar case's figures, in plain floats: numpy's calls cost more than the graph."""
        if not (isinstance(self._sizes, SizeMixture) and self._screen.is_familiar(case)):
            return None
        posteriors, class_sizes_mm = self._graph.run(case)
        chances = correct_one(
            posteriors.tolist()[0], priors.shares, self.manifest.fitted_frequencies
        )
        return chances + self._sizes.describe_one(chances, class_sizes_mm.tolist()[0])

    def figures(self, values: Floats, shares: Floats, exceed_mm: Sequence[float] = ()) -> Floats:
        """The figures of screened values. `shares` is one column of priors, or one per case."""
        if exceed_mm and not self._sizes:
            raise InputError(f"{self.name} was trained on labels, and has no sizes", "exceed_mm")
        classes, named = len(self.classes), len(self.figure_names)
        figures = np.empty((named + len(exceed_mm), len(values)))
        for start in range(0, len(values), _CHUNK_CASES):
            chunk = slice(start, start + _CHUNK_CASES)
            outputs = self._graph.run(values[chunk])
            chances = self._corrected(
                outputs[0], shares[:, chunk] if shares.size > classes else shares
            )
            figures[:classes, chunk] = chances
            if self._sizes:
                figures[classes:named, chunk] = self._sizes.describe(chances, outputs[-1])
                if exceed_mm:
                    figures[named:, chunk] = self._sizes.exceedance(chances, outputs[-1], exceed_mm)
        return figures

    def _corrected(self, posteriors: Floats, shares: Floats) -> Floats:
        if self.manifest.task == "classes":
            return correct(posteriors, shares / self._fitted)
        if self.manifest.task == "multilabel":
            return correct_labels(posteriors, shares, self._fitted)
        return np.empty((0, len(posteriors)))
