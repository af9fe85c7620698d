from functools import partial

import pytest
from sklearn.datasets import load_wine

import hailodds
from hailodds_training import scoring
from hailodds_training.dataset import Dataset
from hailodds_training.options import TableOptions
from hailodds_training.reading import load
from tests.training.helpers import as_csv, gaussian_cases


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch):
    """The intervals of `fit` take most of a small fit's time."""
    monkeypatch.setattr(scoring, "verify", partial(hailodds.verify, resamples=100))


@pytest.fixture(scope="session")
def sars_cases():
    return load("sars", TableOptions())[0]


@pytest.fixture(scope="session")
def wine_cases():
    wine = load_wine()
    return Dataset(wine.feature_names, {}, wine.target_names.tolist(), wine.data, wine.target)


@pytest.fixture
def table(tmp_path, monkeypatch):
    """A small table of three classes in the column `kind`, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "cases.csv"
    path.write_text(as_csv(gaussian_cases([50, 30, 20])))
    return path
