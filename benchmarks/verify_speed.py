"""Verification beside its peers: python -m benchmarks.verify_speed [PART...]

Times are processor seconds on one thread, the least of a few rounds, through each library's public
function. hailodds checks its input and returns its whole report; a peer returns the one score.
"""

import argparse
import json
import math
import os
import subprocess
import sys

from benchmarks import systems
from benchmarks.measuring import print_header, print_row
from benchmarks.verify_jobs import MEMBERS, PEER_RESAMPLES, SIDE, THRESHOLDS, WINDOWS
from tests.cases import ROOT

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def run(job, library, size, *, python=sys.executable, rounds=3):
    command = [python, "-m", "benchmarks.verify_jobs", job, library, str(size), str(rounds)]
    output = subprocess.check_output(command, cwd=ROOT, env=os.environ | _ONE_THREAD)
    return json.loads(output.splitlines()[-1])


def beside(title, ours, others):
    print_header(title, "Seconds", "÷ hailodds", "Peak MB")
    for name, result in {"hailodds": ours, **others}.items():
        # The scores package pads its windows a little differently.
        if not math.isclose(result["value"], ours["value"], rel_tol=1e-3):
            raise RuntimeError(f"{name} scored {result['value']}, and hailodds {ours['value']}")
        ratio = result["seconds"] / ours["seconds"]
        print_row(name, f"{result['seconds']:.2f}", f"{ratio:.2f}", f"{result['peak_mb']:.0f}")


def peer(arguments, job, library, size, rounds=3):
    python = arguments.peers or systems.programs_of("scorers") / "python"
    return run(job, library, size, python=python, rounds=rounds)


def crps(arguments):
    size = 1_000_000
    rounds = {"properscoring": 3, "scoringrules": 3, "scores": 1}
    others = {name: peer(arguments, "crps", name, size, rounds[name]) for name in rounds}
    beside(f"CRPS of {size:,} cases of {MEMBERS} members", run("crps", "hailodds", size), others)


def fss(arguments):
    rounds = {"pysteps": 3, "scores": 1}
    others = {name: peer(arguments, "fss", name, 4, rounds[name]) for name in rounds}
    job = f"{len(THRESHOLDS)} thresholds × {len(WINDOWS)} windows"
    beside(f"FSS of 4 fields of {SIDE} × {SIDE}, {job}", run("fss", "hailodds", 4), others)


def intervals(arguments):
    theirs = peer(arguments, "classes", "scikit-learn", 10_000)
    theirs["seconds"] *= 1001 / PEER_RESAMPLES
    title = "1,000 resamples of 10,000 three-class cases"
    beside(title, run("classes", "hailodds", 10_000), {"scikit-learn, scaled up": theirs})


def growth(_):
    print_header("With default intervals", "Seconds", "Input MB", "Peak MB")
    for job, what, values, size in [
        ("classes", "three-class cases", 4, 100_000),
        *(("crps", f"cases of {MEMBERS} members", MEMBERS + 1, n) for n in (100_000, 1_000_000)),
    ]:
        result = run(job, "hailodds with intervals", size, rounds=2)
        print_row(f"{size:,} {what}", result["seconds"], size * values * 8 / 1e6, result["peak_mb"])


def main():
    parts = {part.__name__: part for part in (crps, fss, intervals, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--peers", help="a Python that has the peers; by default one is set up")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
