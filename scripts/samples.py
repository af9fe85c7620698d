"""The three sets of cases that models are scored on, and folds that cut across them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hailodds.arrays import Flags, Floats, classify, exceeds
from hailodds.io.table import Table, Times
from hailodds.io.table_times import read_times
from hailodds.models.priors import Places
from hailodds.models.screening import STABLE_BELOW_J_KG
from hailodds.soundings.predictors import PREDICTORS
from hailodds.units import INCH_MM
from hailodds_training import sars
from hailodds_training.crossval import FOLDS
from hailodds_training.dataset import Dataset
from hailodds_training.reading import open_table

SEVERE_MM = 0.75 * INCH_MM
_APART = np.timedelta64(36, "h")  # a case's reports can come from the dates on either side
_CENTRAL = np.timedelta64(6, "h")
_POSITION = ["latitude", "longitude"]


@dataclass(frozen=True)
class Sample:
    """`data` has all nine predictors, with NaN for those that the source lacks."""

    data: Dataset
    places: Places
    times: Times
    days: Times
    hailed: Flags  # 1 in or more within 40 km, which only the thunderstorms record

    def take(self, rows: Flags) -> Self:
        places = Places(*(column[rows] for column in self.places))
        columns = self.times[rows], self.days[rows], self.hailed[rows]
        return type(self)(self.data.take(rows), places, *columns)

    @property
    def is_severe(self) -> Flags:
        assert self.data.sizes_mm is not None
        return exceeds(self.data.sizes_mm, SEVERE_MM)

    @property
    def years(self) -> Floats:
        years: Floats = self.days.astype("datetime64[Y]").astype(np.float64) + 1970
        return years


class Samples(NamedTuple):
    thunderstorms: Sample
    supercells: Sample
    sars: Sample


def read_samples(thunderstorms: Path, supercells: Path, sites: Path) -> Samples:
    """SARS's soundings have a position only where `sites` lists their station."""
    table = open_table(thunderstorms, ["day", "size_185km_mm", "size_40km_mm"])
    hailed = exceeds(table.numbers(["size_40km_mm"])[:, 0], INCH_MM)
    storms = replace(_sample(table, "size_185km_mm", table.numbers(_POSITION)), hailed=hailed)
    table = open_table(supercells, ["day", "size_mm"])
    cells = _sample(table, "size_mm", table.numbers(_POSITION))
    table, stations = open_table(sars.NAME, ["size_mm"]), open_table(sites, ["station"])
    known = dict(zip(stations.columns(["station"])[0], stations.numbers(_POSITION), strict=True))
    positions = [known.get(name, [np.nan] * 2) for name in table.columns(["station"])[0]]
    unstable = storms.data.columns(["mucape"])[:, 0] >= STABLE_BELOW_J_KG
    return Samples(storms.take(unstable), cells, _sample(table, "size_mm", np.array(positions)))


def _sample(table: Table, target: str, positions: Floats) -> Sample:
    absent = np.full((len(table), 1), np.nan)
    values = np.hstack([table.numbers([n]) if table.has(n) else absent for n in PREDICTORS])
    sizes_mm, times = table.numbers([target])[:, 0], read_times(table, time="time").utc
    # SARS has no local day, and its 00 UTC is the evening before.
    days = read_times(table, date="day").utc if table.has("latitude") else times - _CENTRAL
    days = days.astype("datetime64[D]")
    data = Dataset(
        list(PREDICTORS),
        {name: each.unit for name, each in PREDICTORS.items()},
        sars.CLASSES,
        values,
        classify(sizes_mm, sars.EDGES_MM),
        sizes_mm,
        groups=np.unique(days, return_inverse=True)[1],
    )
    months = times.astype("datetime64[M]").astype(np.float64) % 12 + 1
    places = Places(positions[:, 0], positions[:, 1], months)
    return Sample(data, places, times, days, np.zeros(len(table), bool))


def folds(samples: Samples) -> Iterator[tuple[Samples, list[Flags]]]:
    """What to fit on, and each set's rows to score. A fold is every tenth day of any set.

    A case is not fitted on either if it is near in time to a scored case of another set.
    """
    days = np.unique(np.concatenate([each.days for each in samples]))
    for fold in range(FOLDS):
        scored = [np.searchsorted(days, each.days) % FOLDS == fold for each in samples]
        times = [each.times[rows] for each, rows in zip(samples, scored, strict=True)]
        kept = []
        for index, (sample, rows) in enumerate(zip(samples, scored, strict=True)):
            others = np.concatenate(times[:index] + times[index + 1 :])
            apart = abs(np.subtract.outer(sample.times, others)).min(axis=1) > _APART
            kept.append(sample.take(apart & ~rows))
        yield Samples(*kept), scored
