"""The metrics of drift: the cases that each model is given, counted in its training deciles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import GaugeMetricFamily

from hailodds.core.arrays import Floats
from hailodds.forecasting.catalogue import Catalogue
from hailodds.forecasting.drift import bin_cases
from hailodds.forecasting.model import Model

_LABELS = ("model", "kind", "variable", "bin")
_KINDS = ("predictor", "forecast")


class Drift:
    """Binning costs more than a forecast, so cases wait here and are binned together."""

    def __init__(self, registry: CollectorRegistry) -> None:
        help_ = "Sampled cases, by the training decile that a predictor or a forecast lies in."
        self._cases = cache(
            Counter("hailodds_drift_cases", help_, _LABELS, registry=registry).labels
        )
        self._waiting: defaultdict[Model, list[Floats]] = defaultdict(list)

    def watch(self, model: Model, values: Sequence[Floats]) -> None:
        self._waiting[model] += values

    def count_waiting(self) -> None:
        while self._waiting:
            model, values = self._waiting.popitem()
            for name, is_forecast, counts, _ in bin_cases(model, np.concatenate(values)):
                for number, count in enumerate(counts.tolist(), 1):
                    self._cases(model.name, _KINDS[is_forecast], name, str(number)).inc(count)

    def training_shares(self, catalogue: Catalogue) -> GaugeMetricFamily:
        help_ = "The share of the training cases in each bin: a tenth, unless values tie."
        shares = GaugeMetricFamily("hailodds_drift_training_share", help_, labels=_LABELS)
        for labels, share in _bins(catalogue):
            shares.add_metric(labels, share)
            self._cases(*labels)  # Prometheus sees no rise in a series that it never saw at zero
        return shares


def _bins(catalogue: Catalogue) -> Iterator[tuple[tuple[str, ...], float]]:
    for model in catalogue.models.values():
        stored = model.manifest.predictor_deciles, model.manifest.forecast_deciles
        for kind, variables in zip(_KINDS, stored, strict=True):
            for name, deciles in variables.items():
                for number, share in enumerate(deciles.shares, 1):
                    yield (model.name, kind, name, str(number)), share
