"""Comparing the cases that a model is given with those that it was trained on, by deciles."""

from typing import NamedTuple

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.models.manifest import Deciles
from hailodds.models.model import Model

_PERCENTILE_FIELDS = ("size_low_mm", "size_high_mm")  # a few tied values, which say nothing new
_WATCHED_LEVELS = ("_1", "_4", "_8", "_16", "_24")  # of a channel, whose neighbours drift together


class Binned(NamedTuple):
    """How many values of one predictor or forecast field lie in each of its training bins."""

    name: str
    is_forecast: bool
    counts: Integers
    deciles: Deciles

    @property
    def stability_index(self) -> float:
        """Σ (share − training share) · ln(share ÷ training share), with half a case in each bin.

        By convention under 0.1 is no change, and over 0.25 a large one.
        """
        total = self.counts.sum()
        seen, trained = self.counts + 0.5, total * np.array(self.deciles.shares) + 0.5
        return float((seen - trained) @ np.log(seen / trained) / seen.sum())


def training_deciles(model: Model, values: Floats) -> dict[str, dict[str, Deciles]]:
    """The manifest's `predictor_deciles` and `forecast_deciles`, from the training cases."""
    predictors, forecasts = (
        {name: column for name, column in columns.items() if not np.isnan(column).all()}
        for columns in _columns(model, values)
    )
    return {
        "predictor_deciles": {name: _deciles(column) for name, column in predictors.items()},
        "forecast_deciles": {name: _deciles(column) for name, column in forecasts.items()},
    }


def bin_cases(model: Model, values: Floats) -> list[Binned]:
    """Count `values` and their forecasts, under the default priors whatever was asked for."""
    stored = (model.manifest.predictor_deciles, model.manifest.forecast_deciles)
    return [
        Binned(name, is_forecast, _counts(column, deciles[name].edges), deciles[name])
        for is_forecast, deciles, columns in zip(
            (False, True), stored, _columns(model, values), strict=True
        )
        for name, column in columns.items()
        if name in deciles
    ]


def _columns(model: Model, values: Floats) -> tuple[dict[str, Floats], dict[str, Floats]]:
    outputs = zip(
        model.output_names, model.forecast(values, model.priors(None)).numbers, strict=True
    )
    forecasts = {name: row for name, row in outputs if name not in _PERCENTILE_FIELDS}
    columns, levels = zip(model.predictor_names, values.T, strict=True), model.manifest.channel_of
    return {n: v for n, v in columns if n not in levels or n.endswith(_WATCHED_LEVELS)}, forecasts


def _deciles(column: Floats) -> Deciles:
    edges = sorted({float(f"{edge:.6g}") for edge in np.nanquantile(column, np.arange(1, 10) / 10)})
    counts = _counts(column, edges)
    return Deciles(edges=edges, shares=(counts / counts.sum()).round(4).tolist())


def _counts(column: Floats, edges: list[float]) -> Integers:
    bins = np.searchsorted(edges, column[~np.isnan(column)])
    return np.bincount(bins, minlength=len(edges) + 1)
