"""What a model has to beat: climatology, and what forecasters use today, on the same folds."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from hailodds.arrays import Flags, Floats, Integers, exceeds
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds_training import sars
from hailodds_training.dataset import Dataset
from hailodds_training.logits import fit_logits
from hailodds_training.options import TableOptions
from hailodds_training.reading import load
from hailodds_training.scoring import Predictions

SHIP_FLOOR = 0.05  # SPC rounds it to 0.1, so it is sometimes 0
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


def climatology(data: Dataset) -> Predictions:
    """The same forecast for every case: the table's own frequencies, against which RPSS is 0."""
    frequencies = np.tile(data.frequencies, (len(data), 1))
    if data.sizes_mm is None:
        return Predictions(frequencies)
    significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM)
    means = (np.full(len(data), each.mean()) for each in (data.sizes_mm, significant))
    return Predictions(frequencies, *means)


def calibrated_ship(ship: Floats, data: Dataset, folds: list[Flags]) -> Predictions:
    """Logistic regressions on log SHIP and, for size, an isotonic one, fitted inside the folds."""
    log_ship = np.log(ship.clip(SHIP_FLOOR))[:, np.newaxis, np.newaxis]

    def regressed(labels: Integers, pattern: Floats) -> Floats:
        terms, chances = log_ship * pattern, np.empty((len(data), len(pattern)))
        for rows in folds:
            fit = fit_logits(terms[~rows], labels[~rows], penalty=1)
            chances[rows] = fit.probabilities(terms[rows])
        return chances

    of_classes = regressed(data.labels, np.eye(len(data.classes))) if data.classes else None
    if data.sizes_mm is None:
        return Predictions(of_classes)
    size_mm = np.empty(len(data))
    for rows in folds:
        of_size = IsotonicRegression(out_of_bounds="clip").fit(ship[~rows], data.sizes_mm[~rows])
        size_mm[rows] = of_size.predict(ship[rows])
    significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
    return Predictions(of_classes, size_mm, regressed(significant, np.array([[0.0], [1.0]]))[:, 1])


def sars_baselines(table: Dataset, folds: list[Flags]) -> dict[str, Predictions]:
    """`table` is SARS as the user asked for it, and `folds` divide its complete cases."""
    wanted = TableOptions(predictors=["ship", "model_b_mm", *_ANALOG_TOLERANCES])
    columns = load(sars.NAME, wanted)[0].take(~table.incomplete())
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
        "SARS analogs": Predictions(p_significant=by_analogs),
        "MODELb": Predictions(size_mm=model_b_mm),
    }


def _analog_share(cases: Floats, archive: Floats, significant: Flags) -> Floats:
    """The share of each case's analogs that had significant hail; 0 where it has none."""
    tolerances = np.tile(list(_ANALOG_TOLERANCES.values()), (len(cases), 1))
    tolerances[:, 0] *= cases[:, 0]
    matches = (abs(cases[:, np.newaxis] - archive) <= tolerances[:, np.newaxis]).all(axis=2)
    share: Floats = (matches & significant).sum(axis=1) / matches.sum(axis=1).clip(1)
    return share
