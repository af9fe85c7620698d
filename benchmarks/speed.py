"""hailodds beside its peers, in interleaved rounds. `make bench` runs this; it needs wrk."""

import argparse
import compileall
import os
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import median

import httpx2
import numpy as np
import polars as pl

from benchmarks import systems, workloads
from benchmarks.measuring import (
    print_header,
    print_row,
    processor_s,
    resident_mb,
    seconds_for,
    under_load,
)
from benchmarks.workloads import ARROW, CLASSES, JSON, as_arrow, as_columns, as_json, as_tensor
from tests.cases import ROOT
from tests.servers import wait_until

OURS, NO_DRIFT, EARLIER = "hailodds", "hailodds without drift metrics", "earlier release"
EMPTY, TEXTBOOK, MLSERVER = "empty route", "textbook app", "MLServer"
SERVERS = {
    OURS: systems.start_hailodds,
    EMPTY: partial(systems.start_fastapi_app, "empty_app"),
    TEXTBOOK: partial(systems.start_fastapi_app, "textbook_app"),
    MLSERVER: systems.start_mlserver,
}
INFER = "/v2/models/hail/infer"
ONE, SOUNDING = "One case, JSON", "One sounding of 100 levels"
PLACED = "One case with a place and time"
MANY, MANY_ARROW = "10,000 cases, JSON", "10,000 cases, Arrow"
COLUMNS, COLUMNS_ALIKE = "10,000 cases, JSON columns", "The same, with a network like the peers'"
RATIOS = [  # our work, and the work and server that it is divided by
    *((ONE, ONE, peer) for peer in (EMPTY, TEXTBOOK, MLSERVER, NO_DRIFT, EARLIER)),
    (PLACED, ONE, EMPTY),
    *((MANY, MANY, peer) for peer in (TEXTBOOK, MLSERVER, EARLIER)),
    (COLUMNS, MANY, MLSERVER),
    (COLUMNS_ALIKE, MANY, MLSERVER),
    (MANY_ARROW, MANY, TEXTBOOK),
    *((MANY_ARROW, MANY_ARROW, peer) for peer in (NO_DRIFT, EARLIER)),
    (SOUNDING, ONE, EMPTY),
    (SOUNDING, SOUNDING, EARLIER),
]
LOAD_S = 2
PEER_RESAMPLES = 100  # its time is proportional to their number, so it is scaled up from these


def _loads():
    """For each work and server: the path, media type, bodies and number of connections."""
    single = [workloads.cases(1, seed) for seed in range(500)]
    batches = [workloads.cases(10_000, seed) for seed in range(4)]
    one = ("/predict", JSON, list(map(as_json, single)), 16)
    placed = [as_json(workloads.with_place(case, seed)) for seed, case in enumerate(single)]
    many = ("/predict", JSON, list(map(as_json, batches)), 1)
    arrow = ("/predict", ARROW, list(map(as_arrow, batches)), 1)
    sounding = ("/predict/sounding", "text/plain", list(map(workloads.sounding, range(50))), 16)
    alike = [as_columns(batch, model="like-peers") for batch in batches]
    return {
        **{(ONE, name): one for name in (NO_DRIFT, OURS, EMPTY, EARLIER, TEXTBOOK)},
        (ONE, MLSERVER): (INFER, JSON, list(map(as_tensor, single)), 16),
        (PLACED, OURS): ("/predict", JSON, placed, 16),
        **{(SOUNDING, name): sounding for name in (OURS, EARLIER)},
        (COLUMNS, OURS): ("/predict/columns", JSON, list(map(as_columns, batches)), 1),
        (COLUMNS_ALIKE, OURS): ("/predict/columns", JSON, alike, 1),
        (MANY, MLSERVER): (INFER, JSON, list(map(as_tensor, batches)), 1),
        **{(MANY, name): many for name in (OURS, EARLIER, TEXTBOOK)},
        **{(MANY_ARROW, name): arrow for name in (NO_DRIFT, OURS, EARLIER)},
    }


def _measure(server, path, media_type, bodies, connections):
    seconds_for(server, path, bodies[0], media_type)  # starts a worker process, if it takes one
    before_s = processor_s(server)
    load = {"connections": connections, "seconds": LOAD_S}
    result = under_load(server.url + path, media_type, bodies, **load)
    seconds_for(server, path, bodies[0], media_type) if connections > 1 else time.sleep(0.2)
    return result | {"processor_ms": (processor_s(server) - before_s) / result["requests"] * 1000}


def serving(starts, rounds):
    start = partial(systems.start_hailodds, models=workloads.bundles_folder())
    starts = starts | {OURS: start, NO_DRIFT: partial(start, drift_metrics=False)}
    loads = {key: load for key, load in _loads().items() if key[1] in starts}
    results = defaultdict(list)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(start()) for name, start in starts.items()}
        for _ in range(rounds):
            for (work, name), load in loads.items():
                results[work, name].append(_measure(servers[name], *load))
        memory_mb = {name: resident_mb(server) for name, server in servers.items()}
    print_header("Work", "Server", "Requests a second", "p50, ms", "p99, ms", "Processor, ms")
    for key, each in results.items():
        figures = ("per_second", "p50_ms", "p99_ms", "processor_ms")
        print_row(*key, *(median(result[name] for result in each) for name in figures))
    print_header("Work", "Against", "Ratio", "Least", "Most")
    for work, peer_work, peer in RATIOS:
        if peer in starts:
            pairs = zip(results[work, OURS], results[peer_work, peer], strict=True)
            ratios = [ours["per_second"] / theirs["per_second"] for ours, theirs in pairs]
            print_row(work, f"{peer}: {peer_work}", median(ratios), min(ratios), max(ratios))
    print_header("Server", "Resident after the load, MB")
    for name, size_mb in memory_mb.items():
        print_row(name, size_mb)


def _seconds_from_rest(server, path, body):
    """A warm-up shares the server's core, so nothing is timed until it has ended."""

    def is_at_rest():
        workers = httpx2.get(f"{server.url}/ready", trust_env=False).json()["worker_processes"]
        return workers["warm"] and not workers["busy"]

    wait_until(is_at_rest, timeout_s=180)
    seconds = seconds_for(server, path, body)
    wait_until(is_at_rest, timeout_s=180)
    return seconds


def verifying(starts, rounds):
    """The peer is given whole numbers in memory, which is its best case, whatever we are sent."""
    print_header("Cases", "Labels", "Resamples", "Over HTTP, s", "scikit-learn, s", "Ratio")
    with starts[OURS](keep_warm=True) as server:
        for count, resamples in ((1_000_000, 0), (10_000, 1000)):
            frame, file = workloads.scored_cases(count), workloads.WORK / "scored.npy"
            np.save(file, frame.to_numpy())
            named = frame.with_columns(observed=pl.Series(CLASSES).gather(frame["observed"]))
            path = f"/verify?{workloads.VERIFY_QUERY}&resamples={resamples}"
            requests = {
                "numbers": (path, as_arrow(frame)),
                "text": (path.replace("=0,1,2", f"={','.join(CLASSES)}"), as_arrow(named)),
            }
            first_s = _seconds_from_rest(server, *requests["text"])
            timed = min(resamples, PEER_RESAMPLES)
            seconds = [
                [_seconds_from_rest(server, *request) for request in requests.values()]
                + [systems.verifier_seconds("scikit-learn", file, timed)]
                for _ in range(min(rounds, 3))
            ]
            *ours, theirs = np.median(seconds, axis=0)
            theirs *= (resamples + 1) / (timed + 1)
            for labels, each in zip(requests, ours, strict=True):
                print_row(count, labels, resamples, each, theirs, theirs / each)
            if not resamples:
                print_row(count, "text, the first request", 0, first_s, theirs, theirs / first_s)


def explaining(starts, rounds):
    bodies = as_json(workloads.cases(1), explain=True), as_json(workloads.cases(50_000))
    with starts[OURS]() as server:
        seconds = [
            [seconds_for(server, "/predict", body) for body in bodies] for _ in range(rounds + 1)
        ]
    explained, plain = np.median(seconds[1:], axis=0)
    print_header("One case explained, ms", "50,000 plain cases, ms", "Ratio")
    print_row(explained * 1000, plain * 1000, explained / plain)


def starting(starts, rounds):
    case, results = workloads.cases(1), defaultdict(list)
    for _ in range(rounds):
        for name, start in starts.items():
            first = (INFER, as_tensor(case)) if name == MLSERVER else ("/predict", as_json(case))
            started = time.perf_counter()
            with start() as server:
                seconds_for(server, *first, JSON)
                seconds = time.perf_counter() - started
                results[name].append((seconds, processor_s(server), resident_mb(server)))
    medians = {name: np.median(each, axis=0) for name, each in results.items()}
    headings = ("Start to first forecast, s", "Processor, s", "Resident, MB")
    print_header("Server", *headings, "Our time ÷ its", "Our memory ÷ its")
    for name, figures in medians.items():
        print_row(name, *figures, *(medians[OURS] / figures)[::2])


def main():
    parts = {part.__name__: part for part in (serving, verifying, explaining, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--earlier", help="the `hailodds` program of a release to compare with")
    flags = parser.parse_args()
    workloads.network_file()
    compileall.compile_dir(ROOT / "service", quiet=1)  # as pip has done for the peers
    for environment in ("fastapi", "mlserver", "verifiers"):
        systems.programs_of(environment)
    starts = dict(SERVERS)
    if flags.earlier:
        starts[EARLIER] = partial(systems.start_hailodds, program=flags.earlier)
    os.sched_setaffinity(0, {systems.CLIENT_CORE})
    for name in [flags.only] if flags.only else parts:
        parts[name](starts, flags.rounds)


if __name__ == "__main__":
    main()
