"""What forecasters use today, on the same folds as our models."""

import numpy as np

from hailodds.arrays import Flags, Floats, exceeds
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds_training import sars
from hailodds_training.assessment.trial import calibrated_ship
from hailodds_training.crossval import Guidance
from hailodds_training.dataset import Dataset, read_dataset
from hailodds_training.options import TableOptions

# How near SARS needs an analog to be. CAPE's tolerance is a share of the case's own.
_ANALOG_TOLERANCES = {
    "mucape": 0.3,
    "mu_mixing_ratio": 2,
    "lapse_700_500": 2,
    "t500": 9,
    "shear_0_3km": 10,
    "shear_0_6km": 12,
    "shear_0_9km": 22,
}


def baselines(table: Dataset, folds: list[Flags]) -> dict[str, Guidance]:
    """`table` is SARS as the user asked for it, and `folds` divide its complete cases."""
    wanted = TableOptions(predictors=["ship", "model_b_mm", *_ANALOG_TOLERANCES])
    with sars.TABLE.open("rb") as stream:
        columns = read_dataset(stream, sars.with_defaults(wanted)).take(~table.incomplete())
    ship, model_b_mm = columns.columns(["ship", "model_b_mm"]).T
    data = table.complete()
    assert data.sizes_mm is not None
    significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM)
    environments = columns.columns(list(_ANALOG_TOLERANCES))
    by_analogs = np.empty(len(data))
    for rows in folds:
        by_analogs[rows] = _analog_share(
            environments[rows], environments[~rows], significant[~rows]
        )
    return {
        "calibrated SHIP": calibrated_ship(ship, data, folds),
        "SARS analogs": Guidance(p_significant=by_analogs),
        "MODELb": Guidance(size_mm=model_b_mm),
    }


def _analog_share(cases: Floats, archive: Floats, significant: Flags) -> Floats:
    """The share of each case's analogs that had significant hail; 0 where it has none."""
    tolerances = np.tile(list(_ANALOG_TOLERANCES.values()), (len(cases), 1))
    tolerances[:, 0] *= cases[:, 0]
    matches = (abs(cases[:, np.newaxis] - archive) <= tolerances[:, np.newaxis]).all(axis=2)
    share: Floats = (matches & significant).sum(axis=1) / matches.sum(axis=1).clip(1)
    return share
