"""The compiled kernel's nine predictors against other libraries' CAPE alone, on the same columns.

    python -m benchmarks.kernel

Skyborn is timed too if it is installed. The columns are made up: the example sounding on 40
levels, warmed, dried and turned at random, so that they run from stable to extreme.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time
import warnings
from importlib.resources import files
from importlib.util import find_spec

import numpy as np
from nwsspc.sharp.calc import parcel, thermo

from benchmarks.measuring import print_header, print_row
from hailodds.grids.kernel import Air, column_predictors
from hailodds.limits import Limits
from hailodds.soundings.profile import clean
from hailodds.soundings.readers import read_file

COLUMNS, LEVELS, ROUNDS = 300_000, 40, 7
BASELINE = "sharplib loop, one parcel's CAPE"


def made_up_columns():
    """Six fields, with the levels first in memory as a model's file has them."""
    content = (files("hailodds_models") / "example_sounding.txt").read_bytes()
    base = clean(read_file(content, Limits())[0].read(Limits()))
    hpa = np.linspace(base.pressure_hpa[0], 100, LEVELS)[:, np.newaxis]
    fields = base.height_m, base.temperature_c, base.dewpoint_c, base.u_m_s, base.v_m_s
    metres, celsius, dewpoint, u, v = (
        np.interp(-np.log(hpa), -np.log(base.pressure_hpa), each) for each in fields
    )
    random = np.random.default_rng(0)
    low = np.clip((hpa - 500) / 400, 0, 1)

    def noise(size):
        return size * random.standard_normal((LEVELS, COLUMNS), np.float32)

    celsius = celsius + low * random.uniform(-10, 3, COLUMNS) + noise(0.3)
    dewpoint = np.minimum(dewpoint + low * random.uniform(-15, 2, COLUMNS) + noise(0.5), celsius)
    fields = hpa, metres, celsius, dewpoint, u + noise(1), v + noise(1)
    return Air(*(np.broadcast_to(each, celsius.shape).astype(np.float32, "C").T for each in fields))


def sharplib_loop(air, lifter):
    """Each gives a count of columns, and the work. Units and layout are made ready beforehand."""
    hpa, metres, celsius, dewpoint = (np.ascontiguousarray(each[:10_000]) for each in air[:4])
    pascals, kelvin, dewpoint_k = 100 * hpa, celsius + 273.15, dewpoint + 273.15

    def work():
        ratio = thermo.mixratio(pascals.ravel(), dewpoint_k.ravel())
        virtual = thermo.virtual_temperature(kelvin.ravel(), ratio).reshape(kelvin.shape)
        for p, z, t, td, around in zip(pascals, metres, kelvin, dewpoint_k, virtual, strict=True):
            lifted = parcel.Parcel.surface_parcel(p[0], t[0], td[0])
            lifted.cape_cinh(p, z, thermo.buoyancy(lifted.lift_parcel(lifter, p), around))

    return len(hpa), work


def metpy_loop(air):
    from metpy.calc import most_unstable_cape_cin
    from metpy.units import units

    columns = [
        (units.Quantity(p, "hPa"), units.Quantity(t, "degC"), units.Quantity(td, "degC"))
        for p, _, t, td in zip(*(each[:20].astype(float) for each in air[:4]), strict=True)
    ]
    return len(columns), lambda: [most_unstable_cape_cin(*each) for each in columns]


def skyborn_grid(air):
    from skyborn.calc.cape.core import most_unstable_cape_cin_grid

    fields = air.pressure_hpa, air.temperature_c, air.dewpoint_c
    cubes = [np.asfortranarray(each[:5000].T.reshape(LEVELS, 50, -1), float) for each in fields]
    return cubes[0][0].size, lambda: most_unstable_cape_cin_grid(*cubes)


def seconds_for(work, clock):
    started = clock()
    work()
    return clock() - started


def main():
    warnings.simplefilter("ignore")
    air = made_up_columns()
    swell = np.random.default_rng(1).uniform(0.98, 1.02, (COLUMNS, 1)).astype(np.float32)
    on_model_levels = air._replace(pressure_hpa=air.pressure_hpa * swell)
    wobus = parcel.lifter_wobus()
    systems = {
        BASELINE: sharplib_loop(air, wobus),
        "The same with sharplib's look-up table": sharplib_loop(
            air, parcel.lifter_lut(parcel.lut_data(wobus))
        ),
        "MetPy, most unstable CAPE": metpy_loop(air),
        **({"Skyborn, most unstable CAPE": skyborn_grid(air)} if find_spec("skyborn") else {}),
        "Kernel, model levels": (COLUMNS, lambda: column_predictors(on_model_levels)),
        "Kernel, pressure levels": (COLUMNS, lambda: column_predictors(air)),
    }
    ok, stable, *unanswered = np.bincount(column_predictors(air).status, minlength=4)
    print(f"{ok:,} columns unstable, {stable:,} stable and {sum(unanswered):,} not answered")
    rates = {name: [] for name in systems}
    for _ in range(ROUNDS):  # in turn, so that a slow spell of the machine falls on all alike
        for name, (columns, work) in systems.items():
            rates[name].append(columns / seconds_for(work, time.process_time))
    print_header("Work", "Columns a second of one core", "÷ the sharplib loop")
    for name, each in rates.items():
        print_row(name, np.median(each), np.median(np.divide(each, rates[BASELINE])))

    gains = [
        seconds_for(lambda: column_predictors(air), time.perf_counter)
        / seconds_for(lambda: column_predictors(air, threads=2), time.perf_counter)
        for _ in range(ROUNDS)
    ]
    print(f"\nTwo cores ÷ one, by the clock: {np.median(gains):.2f}")


if __name__ == "__main__":
    main()
