"""Mixed load, to show errors and growth of memory: python -m benchmarks.soak [MINUTES]"""

import itertools
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks import systems, workloads
from benchmarks.measuring import print_header, print_row, request, resident_mb
from benchmarks.workloads import as_arrow, as_csv, as_json, as_parquet, cases, scored_cases

QUERY = f"?{workloads.VERIFY_QUERY}"


def callers():
    """Each caller's requests: a path, a body and the status that it should get."""
    single = [("/predict", as_json(cases(1, seed)), 200) for seed in range(200)]
    soundings = [("/predict/sounding", workloads.sounding(seed), 200) for seed in range(50)]
    bad = [("/predict", b'{"cases": [{}]}', 422), ("/predict/sounding", b"rain", 422)]
    reading = [("/metrics", None, 200), ("/models", None, 200), ("/nowhere", None, 404)]
    batches = [
        *(
            ("/predict", encode(cases(count, count)), 200)
            for count in (300, 10_000)
            for encode in (as_json, as_csv, as_arrow)
        ),
        (f"/verify{QUERY}", as_csv(scored_cases(2_000)), 200),
    ]
    heavy = [
        ("/predict", as_parquet(cases(20_000)), 200),
        ("/predict", as_json(cases(50_000)), 200),
        (f"/verify{QUERY}&resamples=0", as_arrow(scored_cases(300_000)), 200),
        (f"/verify/report{QUERY}", as_csv(scored_cases(500)), 200),
    ]
    return [single, soundings + bad + reading, batches, heavy]


def main(minutes=10):
    done, mixes = threading.Event(), callers()

    def keep_asking(requests):
        turns = itertools.takewhile(lambda _: not done.is_set(), itertools.cycle(requests))
        return Counter(request(server, path, body)[0] == status for path, body, status in turns)

    with systems.start_hailodds(pin=False) as server, ThreadPoolExecutor(len(mixes)) as pool:
        asking = [pool.submit(keep_asking, requests) for requests in mixes]
        print_header("Minute", "Median resident, MB", "Most, MB")
        try:
            for minute in range(1, minutes + 1):
                sizes_mb = [time.sleep(1) or resident_mb(server) for _ in range(60)]
                print_row(minute, median(sizes_mb), max(sizes_mb))
        finally:
            done.set()
        outcomes = sum((each.result() for each in asking), Counter())
    print(f"\n{outcomes.total():,} requests, {outcomes[False]} with an unexpected status")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
