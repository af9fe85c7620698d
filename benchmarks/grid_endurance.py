"""One GRIB file, over and over and then damaged.

    python -m benchmarks.grid_endurance uploads|times|damage FILE

Memory must stay flat, and damage must bring neither a crash nor a status of 413 or 5xx.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil
from typer.testing import CliRunner

from benchmarks import systems
from benchmarks.grid_files import copy_grib
from benchmarks.grid_memory import measure
from benchmarks.measuring import print_header, print_row, request, resident_mb
from hailodds.cli.main import app
from tests.grids.writing_grib import damaged


def uploads(path, _):
    """The process ids show that no worker process was replaced, which would hide a leak."""
    print_header("Uploads", "Resident, MB", "Worker processes")
    with systems.start_hailodds(pin=False) as server:
        for number in range(1, 301):
            status, _ = request(server, "/predict/grid", path.read_bytes())
            if status != 200:
                raise RuntimeError(f"upload {number} was answered with {status}")
            if number in (10, 100, 200, 300):
                workers = psutil.Process(server.process.pid).children(recursive=True)
                print_row(number, resident_mb(server), " ".join(str(each.pid) for each in workers))


def times(path, folder):
    steps = [folder / f"f{step:02}.grib2" for step in range(60)]
    for step, copy in enumerate(steps):
        copy_grib(path, copy, step)
    measure("--example", "--output", folder / "out.nc")  # compiles the kernel, if that is to do
    print_header("Times", "Seconds", "CPU s", "Peak, MB")
    for count in (10, 60):
        print_row(count, *measure(*steps[:count], "--output", folder / "out.nc"))


def damage(path, folder):
    """The command runs in this process, so a crash would end the run."""
    outcomes, copy = Counter(), folder / "damaged.grib2"
    arguments = ["grid", str(copy), "--output", str(folder / "out.nc"), "--overwrite"]
    with systems.start_hailodds(pin=False) as server:
        for content in damaged(path.read_bytes(), 100):
            copy.write_bytes(content)
            command = CliRunner().invoke(app, arguments, catch_exceptions=False)
            outcomes[command.exit_code, request(server, "/predict/grid", content)[0]] += 1
    print_header("Exit code", "Status", "Files")
    for outcome, count in sorted(outcomes.items()):
        print_row(*outcome, count)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        run = {"uploads": uploads, "times": times, "damage": damage}[sys.argv[1]]
        run(Path(sys.argv[2]), Path(name))
