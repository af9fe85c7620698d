"""`hailodds-train select`: its statistics, where it runs and how it resumes."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream

from hailodds import InputError
from hailodds_training import selection as trials
from hailodds_training.options import Recipe
from hailodds_training.selection import Summary, one_standard_error_rule, summarise
from tests.training.helpers import gaussian_cases, run

SMALL = ("--target=kind", "--hidden=1,3x2", "--seeds=2", "--trials=3", "--classes=a,b,c")


def select(table, *flags):
    return json.loads(run("select", table, *SMALL, "--json", *flags).stdout)


def test_seeds_and_trials_are_told_apart():
    # By hand: each row has variance 2; the row means 2, 6 and 10 have variance 16.
    summary = summarise(np.array([[1.0, 3], [5, 7], [9, 11]]))
    assert summary == Summary(6, (16 / 3) ** 0.5, 2**0.5, (16 - 2 / 2) ** 0.5)


def test_the_smallest_network_within_one_standard_error_is_chosen():
    losses = [Summary(mean, 0.02, 0, 0) for mean in (0.90, 0.815, 0.81, 0.80, 0.85)]
    assert one_standard_error_rule(losses, weights=[10, 20, 20, 40, 80]) == (3, 2)


def test_trials_resample_whole_groups_and_validate_on_the_rest():
    data = replace(gaussian_cases([60, 60]), groups=np.arange(120) // 3)
    training, left_out = trials.resample(data, seed=0, trial=0)
    copies = np.bincount(training, minlength=120).reshape(40, 3)
    assert (copies == copies[:, :1]).all()
    assert copies[:, 0].sum() == 40
    assert left_out.tolist() == np.flatnonzero(copies == 0).tolist()
    assert left_out.tolist() != trials.resample(data, seed=0, trial=1)[1].tolist()


def test_a_class_that_lies_in_one_group_cannot_be_validated():
    data = gaussian_cases([10, 10])
    with pytest.raises(InputError, match="every class on both sides"):
        trials.resample(replace(data, groups=data.labels), seed=0, trial=0)


def test_one_process_all_cores_and_a_dask_cluster_agree(table):
    alone = select(table, "--jobs=1")
    assert select(table, "--jobs=2") == alone
    shape = {"n_workers": 2, "threads_per_worker": 2, "processes": False, "protocol": "tcp"}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **shape) as cluster,
        Client(cluster, set_as_default=False) as watcher,
        get_task_stream(watcher) as tasks,
    ):
        assert select(table, "--scheduler", cluster.scheduler_address) == alone
    assert len(tasks.data) == 6


def test_trials_in_threads_keep_their_own_warnings():
    data, recipes = gaussian_cases([30, 30]), [Recipe(seeds=3, iterations=n) for n in (1, 2000) * 4]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda recipe: trials.run_trial(data, recipe, 0).converged, recipes)
    assert list(found) == [False, True] * 4


def test_an_interrupted_run_resumes_from_its_finished_trials(table, monkeypatch):
    expected = select(table, "--jobs=1")
    run_trial, started = trials.run_trial, []

    def interrupted_once(*arguments):
        started.append(arguments)
        if len(started) == 5:
            raise KeyboardInterrupt
        return run_trial(*arguments)

    monkeypatch.setattr(trials, "run_trial", interrupted_once)
    run("select", table, *SMALL, "--jobs=1", exit_code=130)
    assert select(table, "--jobs=1", "--seed=1")["notes"] == []  # other options share nothing
    assert select(table, "--jobs=1") == expected | {"notes": ["resumed from 4 finished trials"]}
    assert len(started) == 5 + 6 + 2
    assert list(table.parent.iterdir()) == [table]


def test_the_chosen_network_is_written_and_drawn(table):
    reply = select(table, "--jobs=1", "--decay=0.1,100", "--output=out", "--html=select.html")
    chosen = reply["settings"][reply["chosen"]]
    settings = json.loads(Path("out/manifest.json").read_text())["settings"]
    assert (settings["hidden"], settings["decay"]) == (chosen["hidden"], 0.1)
    assert (
        chosen["training"]["scores"]["rps"]["mean"] < chosen["validation"]["scores"]["rps"]["mean"]
    )
    assert "ROC of the chosen network" in Path("select.html").read_text()
