"""The whole `predict_grid` call beside a sharplib loop that computes one parcel's CAPE alone.

    python -m benchmarks.grid_speed

The grid is the made-up one on 40 levels, in memory. A stable column needs no forecast, so the
second row repeats only the unstable columns: the worst case. Each figure is the best of three.
"""

import os
import time

import dask
import numpy as np
from nwsspc.sharp.calc import parcel, thermo

from benchmarks.grid_files import LEVELS_HPA
from benchmarks.measuring import print_header, print_row
from hailodds import predict_grid
from hailodds.grids.air import dewpoint_c
from hailodds.grids.example import made_up_grid
from hailodds.grids.variables import QUANTITIES

COLUMNS = 2**19
PEER_COLUMNS = 20_000
RUNS = 3


def sharplib_loop(air):
    """The loop, with its conversions of units and humidity done beforehand and not timed."""
    air = air.isel(cell=slice(PEER_COLUMNS)).transpose("cell", "level")
    pressure = (100 * air.level.values).astype(np.float32)
    humidity = QUANTITIES["relative_humidity"]
    dewpoint = 273.15 + dewpoint_c(humidity, air.r.values / 100, air.t.values - 273.15, None)
    arrays = [np.ascontiguousarray(each, np.float32) for each in (air.gh, air.t, dewpoint)]
    lifter = parcel.lifter_wobus()

    def loop():
        for height, temperature, dewpoint in zip(*arrays, strict=True):
            virtual = thermo.virtual_temperature(temperature, thermo.mixratio(pressure, dewpoint))
            lifted = parcel.Parcel(pressure[0], temperature[0], dewpoint[0], parcel.LPL.SFC)
            buoyancy = thermo.buoyancy(lifted.lift_parcel(lifter, pressure), virtual)
            lifted.cape_cinh(pressure, height, buoyancy)

    return loop


def seconds(work, cores):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    with dask.config.set(num_workers=cores):
        started = time.perf_counter()
        work()
        taken = time.perf_counter() - started
    os.sched_setaffinity(0, allowed)
    return taken


def compare(name, air):
    systems = [
        (sharplib_loop(air), 1, PEER_COLUMNS),
        (lambda: predict_grid(air), 1, COLUMNS),
        (lambda: predict_grid(air), 2, COLUMNS),
    ]
    # Taking turns spreads any disturbance over all three.
    rates = [[count / seconds(work, n) for work, n, count in systems] for _ in range(RUNS)]
    peer, one, two = np.max(rates, axis=0)
    print_row(name, peer, one, one / peer, two, two / one)


def main():
    day = made_up_grid(times=1, levels_hpa=LEVELS_HPA).isel(time=0)
    day = day.stack(cell=("latitude", "longitude")).reset_index("cell")
    unstable = predict_grid(day).status.values == 0
    cases = {
        f"{unstable.mean():.0%} unstable": np.arange(len(unstable)),
        "All unstable": np.flatnonzero(unstable),
    }
    print_header("Columns a second", "sharplib", "One core", "÷ sharplib", "Two cores", "÷ one")
    for name, cells in cases.items():
        air = day.isel(cell=np.random.default_rng(0).choice(cells, COLUMNS))
        # Level by level in memory, as in a file.
        compare(name, air.map(lambda each: each.copy(data=np.ascontiguousarray(each))))


if __name__ == "__main__":
    main()
