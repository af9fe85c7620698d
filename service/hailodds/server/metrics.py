"""Prometheus metrics, of requests and of drift."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from prometheus_client.values import close_all_multiprocess_files

from hailodds.arrays import Floats
from hailodds.models.drift import bin_cases
from hailodds.models.model import Model
from hailodds.models.registry import Catalogue
from hailodds.server.calls import Usage

_DRIFT_CASES = "hailodds_drift_cases"
_LABELS = ("model", "kind", "variable", "bin")
_KINDS = ("predictor", "forecast")


def _training_shares(catalogue: Catalogue, counted: list[Metric]) -> GaugeMetricFamily:
    """Of the models whose cases any server process has counted."""
    cases = (sample for each in counted if each.name == _DRIFT_CASES for sample in each.samples)
    used = {sample.labels["model"] for sample in cases}
    help_ = "The share of the training cases in each bin: a tenth, unless values tie."
    shares = GaugeMetricFamily("hailodds_drift_training_share", help_, labels=_LABELS)
    for model in map(catalogue.get, sorted(used & catalogue.models.keys())):
        stored = model.manifest.predictor_deciles, model.manifest.forecast_deciles
        for kind, variables in zip(_KINDS, stored, strict=True):
            for name, deciles in variables.items():
                for number, share in enumerate(deciles.shares, 1):
                    shares.add_metric((model.name, kind, name, str(number)), share)
    return shares


FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_LATENCY_BUCKETS_S = (0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, *, drift: bool) -> None:
        self._watches_drift = drift
        self._folder = os.environ.get(FOLDER_VARIABLE)
        # Binning costs more than a forecast, so cases wait here and are binned together.
        self._waiting: defaultdict[Model, list[Floats]] = defaultdict(list)
        self._open()

    def _open(self) -> None:
        self._registry = registry = CollectorRegistry()
        requests = Counter(
            "hailodds_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        latency = Histogram(
            "hailodds_request_duration_seconds",
            "Time from a request's headers to the end of its reply.",
            ["route"],
            registry=registry,
            buckets=_LATENCY_BUCKETS_S,
        )
        cases = Counter(
            "hailodds_cases", "Cases forecast or verified.", ["route", "model"], registry=registry
        )
        outside = Counter(
            "hailodds_out_of_range_predictors",
            "Predictor values outside the model's training range.",
            ["model", "predictor"],
            registry=registry,
        )
        reloads = Counter(
            "hailodds_reloads",
            "Reloads of the bundles by a server process.",
            ["result"],
            registry=registry,
        )
        self._reloads = {False: reloads.labels("ok"), True: reloads.labels("failed")}
        help_ = "Sampled cases, by the training decile that a predictor or a forecast lies in."
        self._binned = cache(Counter(_DRIFT_CASES, help_, _LABELS, registry=registry).labels)
        # Looking a series up by its labels costs more than counting.
        self._requests, self._latency = cache(requests.labels), cache(latency.labels)
        self._cases, self._outside = cache(cases.labels), cache(outside.labels)
        self._latency("/predict")  # opens the last file now, so that counting needs no folder
        self._files = list(Path(self._folder).glob(f"*_{os.getpid()}.db")) if self._folder else []

    def keep_up(self) -> None:
        while self._waiting:
            model, values = self._waiting.popitem()
            for name, is_forecast, counts, _ in bin_cases(model, np.concatenate(values)):
                for number, count in enumerate(counts.tolist(), 1):
                    self._binned(model.name, _KINDS[is_forecast], name, str(number)).inc(count)
        if self._folder and not all(file.exists() for file in self._files):
            # A cleaner has removed them. Start again from zero, as after a restart.
            Path(self._folder).mkdir(0o700, parents=True, exist_ok=True)
            close_all_multiprocess_files()  # type: ignore[no-untyped-call]
            self._open()

    def count_request(self, route: str, status: int, duration_s: float) -> None:
        self._requests(route, status).inc()
        self._latency(route).observe(duration_s)

    def count_cases(self, route: str, usage: Usage, catalogue: Catalogue) -> None:
        self._cases(route, usage.model).inc(usage.cases)
        for predictor, count in usage.outside_training.items():
            self._outside(usage.model, predictor).inc(count)
        if usage.watched and self._watches_drift:
            self._waiting[catalogue.get(usage.model)] += usage.watched

    def count_reload(self, *, failed: bool) -> None:
        self._reloads[failed].inc()

    def exposition(self, catalogue: Catalogue) -> bytes:
        self.keep_up()
        source: Collector = self._registry
        if self._folder:
            source = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        counted = list(source.collect())
        return generate_latest(_Families([*counted, _training_shares(catalogue, counted)]))


class _Families(list[Metric]):
    def collect(self) -> list[Metric]:
        return self
