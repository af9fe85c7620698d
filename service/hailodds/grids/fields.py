"""The fields of a forecast grid: what they are, and how a batch of columns fills them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import InputError, listing, quote
from hailodds.core.options import suggestion
from hailodds.core.status import Status
from hailodds.core.units import SIGNIFICANT_SIZE_MM
from hailodds.forecasting.model import Model
from hailodds.forecasting.priors import Places, Priors
from hailodds.forecasting.screening import possible_range
from hailodds.forecasting.sizes import exceedance_name
from hailodds.grids.blocks import Singles
from hailodds.grids.kernel import Columns
from hailodds.soundings.predictors import PREDICTORS

STATUS = "status"
OUTSIDE_TRAINING = "outside_training"


class Field(NamedTuple):
    name: str
    description: str
    unit: str  # "1" for a probability, and "" for a count or a flag


_SIZE_FIELDS = [
    Field("expected_size_mm", "Expected size of the largest hail", "mm"),
    Field("size_low_mm", "Size of the largest hail, 10th percentile", "mm"),
    Field("size_high_mm", "Size of the largest hail, 90th percentile", "mm"),
    Field("p_significant", f"Chance of hail of {SIGNIFICANT_SIZE_MM:g} mm (2 in) or more", "1"),
]


def _class_words(model: Model) -> dict[str, str]:
    """Such as "golf ball hail (35 to 60 mm)"."""
    words = {name: name.replace("_", " ") for name in model.classes}
    if not (edges := model.manifest.edges):
        return words
    between = (f"{low:g} to {high:g} mm" for low, high in pairwise(edges))
    spans = [f"under {edges[0]:g} mm", *between, f"{edges[-1]:g} mm or more"]
    return {name: f"{words[name]} hail ({span})" for name, span in zip(words, spans, strict=True)}


@dataclass(frozen=True)
class Forecasting:
    """A model with its options, as the last step of the work on a batch of columns."""

    model: Model
    priors: Priors
    exceed_mm: Sequence[float]

    def __post_init__(self) -> None:
        # Let the model refuse its options now, and not in the middle of a run.
        nothing = np.empty((0, len(self.model.predictor_names)))
        self.model.figures(nothing, self.model.as_column(self.priors.shares), self.exceed_mm)
        names = [field.name for field in self.fields]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(f"two fields would be called {listing(repeated)}")

    @property
    def fields(self) -> list[Field]:
        classes = _class_words(self.model)
        chances = zip(self.model.figure_names, classes.values(), strict=False)
        local = classes if self.priors.local else {}
        return [
            *(Field(name, f"Chance of {words}", "1") for name, words in chances),
            *(field for field in _SIZE_FIELDS if field.name in self.model.size_fields),
            *(
                Field(exceedance_name(size), f"Chance of hail of {size:g} mm or more", "1")
                for size in self.exceed_mm
            ),
            *(Field(f"prior_{name}", f"Prior of {words}", "1") for name, words in local.items()),
            Field(OUTSIDE_TRAINING, "Number of predictors outside the training range", ""),
            *(Field(name, each.label, each.unit) for name, each in PREDICTORS.items()),
            Field(STATUS, "Whether the column has a forecast", ""),
        ]

    def row_of(self, name: str | None) -> int:
        """The place of a field. By default, of the expected size or else the last class."""
        names = [field.name for field in self.fields]
        if name is None:
            return len(self.model.classes) - (not self.model.size_fields)
        if name not in names:
            raise InputError(f"there is no {quote(name)}; {suggestion(name, names)}", "field")
        return names.index(name)

    def screen(self, columns: Columns) -> tuple[Floats, Integers]:
        """The model's predictors, and each status. An impossible value counts as missing."""
        model = self.model
        own = [list(PREDICTORS).index(name) for name in model.predictor_names]
        values = columns.predictors[:, own].astype(np.float64)
        least, most = np.array([possible_range(each) for each in model.manifest.predictors]).T
        possible = ((values >= least) & (values <= most)).all(axis=1)
        return values, np.where(possible | (columns.status > 0), columns.status, Status.MISSING)

    def __call__(self, columns: Columns, places: Places) -> Singles:
        values, status = self.screen(columns)
        ok = np.flatnonzero(status == Status.OK)
        figures = self._figures(values[ok], Places(*(each[ok] for each in places)))
        answered = np.isfinite(figures).all(axis=0)
        status[ok[~answered]] = Status.MISSING
        result = np.full((len(figures) + len(PREDICTORS) + 1, len(status)), np.nan, np.float32)
        result[: len(figures), ok[answered]] = figures[:, answered]
        result[len(figures) : -1] = columns.predictors.T
        result[-1] = status
        return result

    def _figures(self, values: Floats, places: Places) -> Floats:
        model = self.model
        low, high = np.array(
            [(each.training_minimum, each.training_maximum) for each in model.manifest.predictors]
        ).T
        outside = np.count_nonzero((values < low) | (values > high), axis=1)
        if self.priors.local:
            figures, _, shares = model.forecast(values, self.priors, places, self.exceed_mm)
            return np.vstack([figures, shares, outside])  # type: ignore[list-item]
        shares = model.as_column(self.priors.shares)
        return np.vstack([model.figures(values, shares, self.exceed_mm), outside])
