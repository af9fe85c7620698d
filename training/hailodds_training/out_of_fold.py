"""The table of out-of-fold forecasts, laid out for `hailodds verify`."""

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats
from hailodds_training.bundles import as_served
from hailodds_training.dataset import Dataset
from hailodds_training.training import Trained
from hailodds_training.validation import out_of_sample


def out_of_fold_frame(trained: Trained, data: Dataset, later: Dataset | None) -> pl.DataFrame:
    """Under the training priors, which are the ones that fit these cases."""
    names = as_served(trained.manifest, trained.graph).figure_names
    numbers = sum(number * fold.held_out for number, fold in enumerate(trained.folds, start=1))
    folds = np.asarray(numbers).astype(str).tolist()
    frames = [_frame(data, folds, out_of_sample(data, trained.folds), names)]
    if later:
        figures = trained.model.forecast(later, data.frequencies)
        frames.append(_frame(later, ["holdout"] * len(later), figures, names))
    return pl.concat(frames).sort("row")


def _frame(data: Dataset, folds: list[str], figures: Floats, names: list[str]) -> pl.DataFrame:
    assert data.rows is not None
    own = [pl.Series("fold", folds), *map(pl.Series, names, figures.T)]
    if data.task == "classes":
        own.append(pl.Series("observed", data.classes).gather(data.labels))
    else:
        own += map(pl.Series, (f"observed_{name}" for name in data.classes), data.labels.T)
    if data.sizes_mm is not None:
        own.append(pl.Series("observed_size_mm", data.sizes_mm))
    taken = {"row", *(column.name for column in own)}
    tags = (
        pl.Series(f"table_{name}" if name in taken else name, column.tolist(), pl.String)
        for name, column in data.tags.items()
    )
    return pl.DataFrame([pl.Series("row", data.rows + 1), *tags, *own])
