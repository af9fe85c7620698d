"""Made-up cases whose true posteriors are known, and ways to run the command and its bundles."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import multivariate_normal
from typer.testing import CliRunner

import hailodds
import hailodds_training
from hailodds_training.cli import app
from hailodds_training.dataset import Dataset
from hailodds_training.options import TableOptions
from hailodds_training.reading import load

MEANS = np.array([[0.0, 10.0], [1.5, 12.0], [3.0, 9.0]])
COVARIANCE = np.array([[1.0, 0.6], [0.6, 4.0]])


def gaussian_cases(counts, seed=0):
    labels = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed).multivariate_normal([0, 0], COVARIANCE, len(labels))
    return Dataset(["x", "y"], {}, list("abc"[: len(counts)]), MEANS[labels] + noise, labels)


def bayes(values, means, covariances, priors):
    """Bayes' rule with scipy's Gaussian densities."""
    parts = zip(means, covariances, priors, strict=True)
    joint = np.column_stack([p * multivariate_normal(m, c).pdf(values) for m, c, p in parts])
    return joint / joint.sum(axis=1, keepdims=True)


def true_posteriors(values, priors):
    return bayes(values, MEANS[: len(priors)], [COVARIANCE] * len(priors), priors)


def read(text, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        path.write_bytes(text.encode())
        return load(path, TableOptions(**options))[0]


def as_csv(data):
    rows = zip(data.values.tolist(), data.labels, strict=True)
    lines = [",".join([*map(str, values), data.classes[label]]) for values, label in rows]
    return "\n".join([",".join([*data.predictors, "kind"]), *lines])


def run(*arguments, exit_code=0, command=app):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def served(bundle, names, values, **options):
    """The probabilities that users get from a bundle, a row per case."""
    cases = [dict(zip(names, row, strict=True)) for row in values.tolist()]
    forecasts = hailodds.predict(cases, model=bundle, **options)["forecasts"]
    return np.array([list(each["probabilities"].values()) for each in forecasts])


def as_frame(data, **columns):
    """With a column `half`: grouping by it makes two folds instead of ten."""
    values = dict(zip(data.predictors, data.values.T, strict=True))
    kinds = {"kind": np.take(data.classes, data.labels)} if data.task == "classes" else {}
    return pl.DataFrame(values | kinds | {"half": np.arange(len(data)) % 2} | columns)


def fit(frame, output, **options):
    """Quickly, where the options do not say otherwise."""
    return hailodds_training.fit(frame, output=output, **{"group": "half"} | options)


def unexplained_mm(bundle, cases):
    """The most by which a baseline and its contributions miss the expected size."""
    forecasts = hailodds.predict(cases, model=bundle, explain=True)["forecasts"]
    return max(
        abs(f["baseline_size_mm"] + sum(f["contributions_mm"].values()) - f["expected_size_mm"])
        for f in forecasts
    )


def manifest_in(folder):
    return json.loads(Path(folder, "manifest.json").read_bytes())
