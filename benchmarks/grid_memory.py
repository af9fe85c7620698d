"""Time and peak memory of `hailodds grid` as the file grows: ten times the columns, more times.

    python -m benchmarks.grid_memory grib|netcdf [PACKING]

Each run reads from disk and writes NetCDF and a map. It needs 8 GB in the temporary folder.
NCEP's PACKING is grid_complex_spatial_differencing; writing that takes a minute more.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.grid_files import HRRR_SHAPE, LEVELS_HPA, copy_grib, write_grib, write_netcdf
from benchmarks.measuring import print_header, print_row

TENTH_SHAPE = (335, 569)
TIMES = 3


def measure(*arguments):
    """The seconds, CPU seconds and peak megabytes of one command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "hailodds", "grid", "--overwrite", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, failed, usage = os.wait4(process.pid, 0)
    if failed:
        raise RuntimeError("the command failed")
    cpu_s = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - started, cpu_s, usage.ru_maxrss * 1024 / 1e6


def grib_files(folder, packing="grid_simple"):
    steps = [folder / f"f{step:02}.grib2" for step in range(TIMES)]
    for shape in (TENTH_SHAPE, HRRR_SHAPE):
        write_grib(steps[0], shape, packing)
        yield shape, 1, steps[:1]
    for step in range(1, TIMES):
        copy_grib(steps[0], steps[step], step)
    yield HRRR_SHAPE, TIMES, steps


def netcdf_files(folder):
    for shape, times in ((TENTH_SHAPE, 1), (HRRR_SHAPE, 1), (HRRR_SHAPE, TIMES)):
        write_netcdf(folder / "model.nc", shape, times)
        yield shape, times, [folder / "model.nc"]


def main(kind="grib", *packing):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = ("--output", folder / "out.nc", "--map", folder / "out.png")
        measure("--example", *outputs)  # compiles the kernel, if that is still to do
        print_header(f"{kind}, {len(LEVELS_HPA)} levels", "Times", "Seconds", "CPU s", "Peak, MB")
        print_row("The example: start-up", 3, *measure("--example", *outputs))
        files = {"grib": grib_files, "netcdf": netcdf_files}[kind]
        for (rows, columns), times, paths in files(folder, *packing):
            print_row(f"{columns:,} × {rows:,}", times, *measure(*paths, *outputs))


if __name__ == "__main__":
    main(*sys.argv[1:])
