"""Time and memory against size, over HTTP: python -m benchmarks.scaling"""

import json
import os
from statistics import median

import polars as pl

from benchmarks import systems, workloads
from benchmarks.measuring import (
    peak_mb,
    print_header,
    print_row,
    reset_peak,
    resident_mb,
    seconds_for,
)
from hailodds.limits import Limits

SIZES = (1, 100, 1_000, 10_000, 100_000, 1_000_000)
VERIFY = f"/verify?{workloads.VERIFY_QUERY}"


def _verify_json(count):
    values = workloads.scored_cases(count).to_numpy()
    forecasts, observations = values[:, :3].round(6).tolist(), values[:, 3].astype(int).tolist()
    body = {"kind": "multiclass", "classes": ["0", "1", "2"], "resamples": 0}
    return json.dumps(body | {"forecasts": forecasts, "observations": observations}).encode()


def _single_precision_arrow(count):
    """A million cases fit the body limit only so."""
    return workloads.as_arrow(workloads.cases(count).cast(pl.Float32))


def _scored_arrow(count):
    return workloads.as_arrow(workloads.scored_cases(count))


WORKS = {
    "predict, JSON": ("/predict", lambda count: workloads.as_json(workloads.cases(count))),
    "predict, CSV": ("/predict", lambda count: workloads.as_csv(workloads.cases(count))),
    "predict, Arrow": ("/predict", _single_precision_arrow),
    "verify, JSON, no resamples": ("/verify", _verify_json),
    "verify, Arrow, no resamples": (f"{VERIFY}&resamples=0", _scored_arrow),
    "verify, Arrow, default resamples": (VERIFY, _scored_arrow),
}


def cost(path, body):
    """The median time of a warm server, and how far memory rose above its level at rest."""
    with systems.start_hailodds() as server:
        at_rest_mb = resident_mb(server)
        reset_peak(server)
        repeats = 1 if seconds_for(server, path, body) > 5 else 5
        seconds = median(seconds_for(server, path, body) for _ in range(repeats))
        return f"{seconds * 1000:,.1f} ms, {peak_mb(server) - at_rest_mb:.0f} MB"


def main():
    os.sched_setaffinity(0, {systems.CLIENT_CORE})
    print_header("Cases", *(f"{size:,}" for size in SIZES))
    for name, (path, make_body) in WORKS.items():
        bodies = map(make_body, SIZES)
        fits = Limits().max_body_bytes
        print_row(name, *(cost(path, b) if len(b) <= fits else "past the limit" for b in bodies))


if __name__ == "__main__":
    main()
