"""The kinds of forecast. Each is one class, named in `KINDS`."""

import math
from dataclasses import dataclass
from typing import Literal

from hailodds.errors import InputError, listing
from hailodds.verification.cases import FORECASTS, REFERENCE
from hailodds.verification.inputs import Data
from hailodds.verification.kinds.base import Kind
from hailodds.verification.kinds.classes import (
    Binary,
    Categorical,
    Multiclass,
    Multilabel,
    Table,
)
from hailodds.verification.kinds.prediction import Prediction
from hailodds.verification.kinds.values import Continuous, Ensemble, Field, Quantile
from hailodds.verification.options import ScoringOptions
from hailodds.verification.scores.base import Measure

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        Multiclass(),
        Binary(),
        Categorical(),
        Continuous(),
        Multilabel(),
        Prediction(),
        Table(),
        Ensemble(),
        Quantile(),
        Field(),
    )
}
INPUTS = tuple(dict.fromkeys(name for kind in KINDS.values() for name in kind.inputs))


def check_inputs(kind: Kind, data: Data) -> None:
    """Refuse the inputs that only other kinds take."""
    for field in INPUTS:
        if field not in kind.inputs and getattr(data, field) is not None:
            if FORECASTS not in kind.inputs:
                message = f"does not apply to kind {kind.name}, which takes {listing(kind.inputs)}"
                raise InputError(message, field)
            others = (name for name, each in KINDS.items() if field in each.inputs)
            raise InputError(f"applies only to kind {listing(others)}", field)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What was asked and what reading the data settled. Chunks must agree on all of it."""

    classes: list[str] | None
    options: ScoringOptions
    systems: list[str] | None
    shapes: dict[str, dict[str, tuple[int, ...]]]  # of each part of each forecast
    reference_is_fixed: bool
    has_strata: bool
    blocks: Literal["labels", "days"] | None
    weighting: str | None
    unit: str | None

    @property
    def kind(self) -> Kind:
        return KINDS[self.options.kind]

    def measures(self) -> list[Measure]:
        return self.kind.measures(self.options, self.classes or [])

    @property
    def values_per_case(self) -> int:
        """1, or the cells of a grid."""
        shapes = (shape for parts in self.shapes.values() for shape in parts.values())
        return max((math.prod(shape) for shape in shapes if len(shape) > 1), default=1)

    def forecasts_have(self, part: str) -> bool:
        return any(part in parts for field, parts in self.shapes.items() if field != REFERENCE)
