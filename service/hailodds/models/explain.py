"""Why a forecast is what it is: each predictor's share, and the nearest training cases.

A predictor's Shapley value is its mean effect as a training case's predictors are replaced by the
forecast case's, one by one, in every order. Here each training case takes a random order and its
reverse. That is exact where predictors act alone or in pairs, and every order's effects add up to
the whole difference, whatever the model.
"""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.models.manifest import Manifest, ReferenceCases
from hailodds.models.model import Model


class Analog(TypedDict):
    """A training case near the forecast one. What its table did not give is null."""

    id: str | None
    time: str | None
    station: str | None
    size_mm: Annotated[float | None, Field(description="The observed size.")]
    observed_class: str | None
    distance: Annotated[
        float, Field(description="The root-mean-square difference, in standard deviations.")
    ]
    predictors: dict[str, float | str | None]


ANALOGS = 10
_PRIVATE_FROM_FORMAT = 3
_MOST_FORECASTS = 20_000  # for one case's contributions
_MOST_VALUES = 2_000_000  # in those forecasts' predictors


class Explainer:
    def __init__(self, model: Model, cases: ReferenceCases) -> None:
        self._model, self._cases = model, cases
        self._values = np.array(cases.values, dtype=np.float64)
        spread = np.ma.masked_invalid(self._values).std(axis=0).filled(0)
        self._spread = np.where(spread > 0, spread, 1)
        self._is_category = np.array([name in model.categories for name in model.predictor_names])
        self._is_optional = np.array([each.optional for each in model.manifest.predictors])
        channel_of = model.manifest.channel_of
        owners = [channel_of.get(name, name) for name in model.predictor_names]
        self.contributors = list(dict.fromkeys(owners))  # the predictors, or their channels
        self._owners = list(map(self.contributors.index, owners))
        count, width = len(self._values), len(self.contributors)
        pairs = max(1, min(_MOST_FORECASTS, _MOST_VALUES // len(owners)) // (2 * width - 1))
        # Every case equally often; or, where there are too many, an even sample of them.
        generator = np.random.default_rng(0)
        rows = np.resize(generator.permutation(count), pairs // count * count or pairs)
        self._background = self._values[rows]
        self._turns = generator.permuted(np.tile(np.arange(width), (len(rows), 1)), axis=1)

    def shapley(self, case: Floats, shares: Floats) -> tuple[float, Floats]:
        """The baseline size and what each of `contributors` adds, in mm, under `shares`."""

        def size_mm(values: Floats) -> Floats:
            outputs = self._model.compute(values.reshape(-1, len(case)), shares)
            return outputs[len(self._model.classes), :].reshape(values.shape[:-1])

        # An optional predictor that the case leaves out contributes nothing.
        background = np.where(self._is_optional & np.isnan(case), np.nan, self._background)
        start_mm = size_mm(background)
        end_mm = np.full_like(start_mm, size_mm(case[np.newaxis])[0])
        steps = np.arange(1, len(self.contributors))[:, np.newaxis, np.newaxis]
        effects_mm = []
        for turns in (self._turns, len(steps) - self._turns):
            between_mm = size_mm(np.where(turns[:, self._owners] < steps, case, background))
            changes_mm = np.diff(np.vstack([start_mm, between_mm, end_mm]), axis=0)
            effects_mm.append(np.take_along_axis(changes_mm.T, turns, axis=1))
        return float(start_mm.mean()), np.vstack(effects_mm).mean(axis=0)

    def analogs(self, case: Floats) -> list[Analog]:
        if not self._cases.are_analogs:
            return []
        apart = np.abs(self._values - case)
        apart = np.where(self._is_category, np.sign(apart), apart / self._spread)
        apart = apart[:, ~(self._is_optional & np.isnan(case))]
        # Where either value is missing, take the mean square between two cases drawn at random.
        distances = np.sqrt(np.nan_to_num(apart**2, nan=2).mean(axis=1))
        nearest = np.argsort(distances, kind="stable")[:ANALOGS].tolist()
        return [self._analog(row, round(float(distances[row]), 3)) for row in nearest]

    def _analog(self, row: int, distance: float) -> Analog:
        cases, categories = self._cases, self._model.categories
        values = zip(self._model.predictor_names, cases.values[row], strict=True)
        return {
            "id": cases.ids[row] if cases.ids else None,
            "time": cases.times[row] if cases.times else None,
            "station": cases.stations[row] if cases.stations else None,
            "size_mm": cases.sizes_mm[row] if cases.sizes_mm else None,
            "observed_class": cases.labels[row] if cases.labels else None,
            "distance": distance,
            "predictors": {
                name: categories[name][int(value)]
                if name in categories and value is not None
                else value
                for name, value in values
            },
        }


def public_example(manifest: Manifest) -> dict[str, float | str]:
    """Before format 3 the example was a training case, so each predictor's middle stands in."""
    cases = manifest.reference_cases
    if manifest.format_version >= _PRIVATE_FROM_FORMAT or (cases and cases.are_analogs):
        return manifest.example
    example: dict[str, float | str] = {}
    for each in manifest.predictors:
        deciles = manifest.predictor_deciles.get(each.name)
        marks = deciles.edges if deciles else [each.training_minimum, each.training_maximum]
        example[each.name] = each.categories[0] if each.categories else float(np.median(marks))
    return example


@lru_cache(maxsize=16)
def explainer_of(model: Model) -> Explainer:
    if model.manifest.reference_cases is None:
        message = f"the bundle {model.name} holds no training cases to compare with; fit it again"
        raise InputError(message, "explain")
    return Explainer(model, model.manifest.reference_cases)
