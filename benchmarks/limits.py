"""The largest requests that are allowed, and health under them: python -m benchmarks.limits"""

import itertools
import json
import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from benchmarks import systems, workloads
from benchmarks.measuring import peak_mb, print_header, print_row, request
from benchmarks.workloads import JSON, as_arrow, as_csv, as_json, as_parquet

MILLION = 1_000_000
VERIFY = f"/verify?{workloads.VERIFY_QUERY}"
LOAD_S = 40


def largest_requests():
    """Each is at the limit of bytes, of cases or of profiles, or just past one."""
    cases, scored = workloads.cases(MILLION), workloads.scored_cases(MILLION)
    yield "predict, JSON", "/predict", as_json(cases[:395_000]), "*/*"
    yield "predict, CSV", "/predict", as_csv(cases), "*/*"
    yield "predict, CSV to JSON", "/predict", as_csv(cases), JSON
    yield "predict, Arrow", "/predict", as_arrow(cases[:930_000]), "*/*"
    yield "predict, Parquet", "/predict", as_parquet(cases[:900_000]), "*/*"
    yield "2,000 soundings", "/predict/sounding", workloads.sounding(0, 490) * 2000, "*/*"
    rounded = scored.with_columns(pl.exclude("observed").round(12))
    pairs = {"forecasts": rounded.drop("observed").rows(), "observations": scored[:, 3].to_list()}
    body = json.dumps({"kind": "multiclass", "classes": ["0", "1", "2"], **pairs}).encode()
    yield "verify, JSON", "/verify", body, "*/*"
    yield "verify, CSV", VERIFY, as_csv(scored), "*/*"
    rows = np.arange(MILLION)
    paired = scored.hstack(workloads.scored_cases(MILLION, 1)[:, :3].rename(lambda p: f"old_{p}"))
    paired = paired.with_columns(day=pl.Series(rows // 50, dtype=pl.Int32))
    paired = paired.with_columns(month=pl.Series(rows * 12 // MILLION, dtype=pl.Int8))
    options = "&reference=old_p_0,old_p_1,old_p_2&by=month&blocks=day"
    yield "verify, Arrow, reference, by, blocks", VERIFY + options, as_arrow(paired), "*/*"
    yield "report, Arrow", VERIFY.replace("?", "/report?"), as_arrow(scored), "*/*"
    yield "empty records", "/predict", b'{"cases":[' + b"{}," * 20 * MILLION + b"{}]}", "*/*"
    yield "200 MB", "/predict", b" " * 200 * MILLION, "*/*"


def peaks():
    print_header("Request", "Body, MiB", "Status", "Time, s", "Peak, MB")
    for name, path, body, accept in largest_requests():
        with systems.start_hailodds() as server:
            status, seconds = request(server, path, body, accept=accept)
            print_row(name, len(body) / 2**20, status, seconds, peak_mb(server))


def health():
    """Six callers keep threads and worker processes busy, all on the server's one core."""
    loads = [
        ("/predict", as_json(workloads.cases(390_000))),
        (VERIFY, as_arrow(workloads.scored_cases(MILLION))),
        ("/predict", as_csv(workloads.cases(MILLION))),
        ("/predict", as_json(workloads.cases(20_000))),
        ("/predict", as_csv(workloads.cases(60_000))),
        (VERIFY, as_arrow(workloads.scored_cases(50_000))),
    ]
    done = threading.Event()

    def keep_asking(path, body):
        turns = itertools.takewhile(lambda _: not done.is_set(), itertools.count())
        return Counter(request(server, path, body)[0] for _ in turns)

    with systems.start_hailodds() as server, ThreadPoolExecutor(len(loads)) as callers:
        asking = [callers.submit(keep_asking, *load) for load in loads]
        deadline, latencies_ms = time.monotonic() + LOAD_S, []
        while time.monotonic() < deadline:
            status, seconds = request(server, "/health")
            latencies_ms.append(seconds * 1000 if status == 200 else np.inf)
            time.sleep(0.02)
        done.set()
        statuses = sum((each.result() for each in asking), Counter())
    print_header("Health checks", "p50, ms", "p99, ms", "Most, ms", "Large requests, by status")
    print_row(len(latencies_ms), *np.percentile(latencies_ms, [50, 99, 100]), str(dict(statuses)))


if __name__ == "__main__":
    os.sched_setaffinity(0, {systems.CLIENT_CORE})
    peaks()
    health()
