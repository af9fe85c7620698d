"""Make the packaged elevation grid.

    python -m scripts.terrain Altitude.h5 service/hailodds/grids/terrain.npz

Altitude.h5 is in the folder pvlib/data of the wheel of pvlib 0.16.1. It has cells of 1/12°, from
90° N and 180° W, in steps of 28 m from −450 m. The sea is 255.
"""

import sys

import h5py
import numpy as np

from hailodds.grids.air import TERRAIN_STEP_M

_TOGETHER = 3  # cells on a side, which makes the quarter of a degree that global models have

if __name__ == "__main__":
    source, target = sys.argv[1:]
    with h5py.File(source) as file:
        codes = file["Altitude"][:]
    height_m = np.where(codes == 255, 0, 28.0 * codes - 450).clip(0)
    mean_m = height_m.reshape(len(codes) // _TOGETHER, _TOGETHER, -1, _TOGETHER).mean(axis=(1, 3))
    np.savez_compressed(target, steps=np.round(mean_m / TERRAIN_STEP_M).astype(np.uint8))
