"""Peak memory of an outlook as the run grows: ten times the times, and ten times the members.

    python -m benchmarks.outlook_memory

The usual run is made up: three members, at eight times of two days, in one NetCDF file. Each
command writes daily maps, contours, a table of sites and a forecast file. It needs 4 GB in the
temporary folder.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.grid_memory import measure
from benchmarks.measuring import print_header, print_row
from hailodds.grids.example import made_up_grid

SHAPE = (180, 180)
RUNS = ((8, 3), (80, 3), (8, 30))  # times and members


def write_run(path, times, members):
    air = made_up_grid(*SHAPE, times=1).isel(time=0, drop=True).chunk()
    minutes = (np.arange(times) * 48 * 60 // times).astype("m8[m]")
    run = air.expand_dims(time=np.datetime64("2000-05-20T12") + minutes, number=range(members))
    run.chunk(time=1, number=1).to_netcdf(path)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = [f"--output={folder}/day.{end}" for end in ("png", "geojson", "csv", "nc")]
        flags = ("--daily=12", "--sites=Norman,35.2,-97.4;Omaha,41.3,-95.9", *outputs)
        measure("--example", *flags)  # compiles the kernel, if that is still to do
        print_header("Times", "Members", "Input, MB", "Seconds", "CPU s", "Peak, MB")
        for times, members in RUNS:
            write_run(path := folder / "run.nc", times, members)
            print_row(str(times), members, path.stat().st_size / 1e6, *measure(path, *flags))


if __name__ == "__main__":
    main()
