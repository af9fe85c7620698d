"""The same graph on a cluster of two worker processes, one of which is killed."""

import os
import signal
import time

import dask
import numpy as np
import pytest
import xarray as xr

from hailodds.grids import chunks as blocks
from hailodds.grids.api import GridJob
from hailodds.grids.open import open_grid
from hailodds.grids.schemas import GridOptions
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from hailodds.plots.grid_outputs import write_outputs
from tests.grids.samples import assert_same, reference, refusal, sample, saved

distributed = pytest.importorskip("distributed")


def test_a_run_outlives_a_worker(tmp_path, monkeypatch):
    expected = reference()
    monkeypatch.setattr(blocks, "BLOCK_COLUMNS", 14)
    # Compressed whole, the temperature goes through level caches, which workers exchange.
    paths = saved(tmp_path, sample(), encoding={"t": {"zlib": True}})
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        open_grid(paths, None, Limits()) as grid,
    ):
        nannies = {each.worker_address: each for each in cluster.workers.values()}
        delivered, lost = [], []

        def kill_the_worker_with_most_at_stake(region, fields):
            if not delivered:
                workers = cluster.scheduler.workers.values()
                victim = max(workers, key=lambda each: len(each.has_what) + len(each.processing))
                lost.extend([*victim.has_what, *victim.processing])
                os.kill(nannies[victim.address].pid, signal.SIGKILL)
                while victim.address in cluster.scheduler.workers:
                    time.sleep(0.01)
            delivered.append(fields[0].size)

        address = cluster.scheduler_address
        job = GridJob(grid, local_model, GridOptions(), Limits(), scheduler=address)
        write_outputs(
            job, {tmp_path / "out.nc": ".nc"}, progress=[kill_the_worker_with_most_at_stake]
        )
    assert lost
    assert np.sum(delivered) == expected.status.size
    assert_same(xr.load_dataset(tmp_path / "out.nc"), expected)


def test_a_bad_address_is_named():
    assert "no Dask scheduler answers" in refusal(sample(), scheduler="nonsense://")
