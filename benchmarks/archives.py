"""Time and peak memory of `hailodds verify` on many files, at one and ten times the size.

python -m benchmarks.archives [--files 20] [--rows 20000]

The forecasts are made up, and say nothing about skill.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import print_header, print_row

WORK = {
    "Probabilities": "whole --kind binary --forecasts p --observations obs --threshold 25",
    "Ensemble of 10": "whole --kind ensemble --forecasts m* --observations obs",
    "Values, joined": "forecast,observed --kind continuous --forecasts m0 --observations obs "
    "--on day,station",
}


def write_day(folder, day, rows):
    random = np.random.default_rng(day)
    truth = random.gamma(2, 10, rows)
    members = {f"m{number}": truth + random.normal(0, 5, rows) for number in range(10)}
    frame = pl.DataFrame({"station": range(rows), "obs": truth, **members}).with_columns(
        day=day, p=1 / (1 + ((25 - pl.col("m0")) / 3).exp())
    )
    for name, part in {
        "whole": frame,
        "forecast": frame.select("day", "station", "m0"),
        "observed": frame.select("day", "station", "obs"),
    }.items():
        part.write_csv(folder / f"{name}-{day}.csv", float_precision=4)


def measure(folder, work, days):
    """The seconds and the peak megabytes of one command."""
    names, *flags = work.split()
    files = [folder / f"{name}-{day}.csv" for name in names.split(",") for day in range(days)]
    command = [sys.executable, "-m", "hailodds", "verify", *files, *flags, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{work} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--rows", type=int, default=20_000)
    files, rows = vars(parser.parse_args()).values()
    sizes = (files, 10 * files)
    with tempfile.TemporaryDirectory() as folder:
        for day in range(sizes[1]):
            write_day(Path(folder), day, rows)
        headings = (f"{count} files, {unit}" for unit in ("s", "MB") for count in sizes)
        print_header(f"{rows:,} cases a file", *headings, "Time ratio", "Memory ratio")
        for name, work in WORK.items():
            seconds, memory = zip(
                *(measure(Path(folder), work, each) for each in sizes), strict=True
            )
            print_row(name, *seconds, *memory, seconds[1] / seconds[0], memory[1] / memory[0])


if __name__ == "__main__":
    main()
