"""What is kept of a run's blocks as they pass: one field for a map, and counts."""

import numpy as np

from hailodds.core.status import Status
from hailodds.grids.blocks import Singles
from hailodds.grids.grid import Grid
from hailodds.grids.running import Region


class Summary:
    """A sink. For each column, `largest` is over all times and members, and `status` the best."""

    def __init__(self, grid: Grid, row: int) -> None:
        shape = [grid.sizes[dim] for dim in grid.horizontal]
        self.largest = np.full(shape, np.nan, np.float32)
        self.status = np.full(shape, Status.MISSING, np.int8)
        self.counts = np.zeros(len(Status), np.intp)
        self._row, self._steps = row, tuple(range(len(grid.extra)))

    def __call__(self, region: Region, fields: Singles) -> None:
        plane = region[len(self._steps) :]
        status = fields[-1].astype(np.int8)
        largest = np.fmax.reduce(fields[self._row], self._steps)
        self.largest[plane] = np.fmax(self.largest[plane], largest)
        self.status[plane] = np.minimum(self.status[plane], status.min(self._steps))
        self.counts += np.bincount(status.ravel(), minlength=len(Status))
