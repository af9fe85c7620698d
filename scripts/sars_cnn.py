"""Fit the family cnn to SARS's raw soundings, and score it by day: python -m scripts.sars_cnn

These variants were tried, on these same folds, so the last one's score may run a little high.

    filters  noise  penalty  first step  RPSS
    12       0.3    0.001    0.005       0.356
    24       0.3    0.001    0.01        0.293
    12       0.3    0.01     0.005       0.365
    24       0.6    0.01     0.005       0.348
    12       0.1    0.01     0.005       0.378

Penalties of 1,131, 6,400 and a billion on the sizes' ridge did no better than its usual 200.
"""

import polars as pl

from hailodds.limits import Limits
from hailodds.render.terminal import print_sections, progress
from hailodds.soundings.predictors import PROFILE_COLUMNS, analyse
from hailodds_training import sars
from hailodds_training.fitting import fit_table
from hailodds_training.options import FitOptions
from hailodds_training.render.fit import fit_sections
from scripts.sars_database import Database, download_wheel


def with_profiles(database: Database) -> pl.DataFrame:
    analyses = (analyse(database.sounding(case), Limits()) for case in database.ids)
    rows = [each.values(PROFILE_COLUMNS) for each in analyses]
    return database.table().hstack(pl.DataFrame(rows, list(PROFILE_COLUMNS), orient="row"))


if __name__ == "__main__":
    options = FitOptions(family="cnn", target="size_mm", edges=sars.EDGES_MM, group=["day"])
    fit = fit_table(with_profiles(Database(download_wheel())), options, "sars-cnn", progress)
    print_sections(fit_sections(fit, draw=False))
