"""Made-up seasons of forecasts, and short ways to verify them."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import hailodds


def season(days=100, seed=0):
    """Two stations a day, with forecasts of several kinds."""
    random = np.random.default_rng(seed)
    size = 2 * days
    truth = random.gamma(2, 10, size)
    shares = random.dirichlet([2, 2, 2], size)
    classes = np.array(["low", "mid", "high"])
    return pl.DataFrame(
        {
            "day": [date(2020, 4, 1) + timedelta(row // 2) for row in range(size)],
            "station": ["OUN", "DDC"] * days,
            "obs": truth,
            "good": truth + random.normal(0, 3, size),
            "poor": truth + random.normal(4, 9, size),
            "p": random.random(size).round(2),
            "seen": classes[np.digitize(truth, [15, 45])],
            "said": classes[shares.argmax(axis=1)],
            **{f"p_{name}": shares[:, place] for place, name in enumerate(classes)},
            **{f"m{number}": truth + random.normal(0, 5, size) for number in range(1, 4)},
        }
    )


def verify(data, **options):
    return hailodds.verify(data=data, **{"resamples": 0} | options)


def scores(report):
    return {
        (
            row["system"],
            row["stratum"],
            row["event"],
            row["window"],
            row["interval"],
            row["score"],
        ): np.nan if row["value"] is None else row["value"]
        for row in hailodds.scores_table(report).to_dicts()
    }


def assert_same_scores(report, expected):
    assert (report.n, report.n_dropped) == (expected.n, expected.n_dropped)
    assert np.isfinite(list(scores(expected).values())).any()
    assert scores(report) == pytest.approx(scores(expected), rel=1e-9, abs=1e-12, nan_ok=True)


def as_files(frames, folder, stem="part"):
    paths = []
    for number, frame in enumerate(frames):
        paths.append(folder / f"{stem}{number:02}.csv")
        frame.write_csv(paths[-1])
    return paths
