"""The kinds of forecast. Each is one row of `KINDS`."""

from hailodds.verification.inputs import Data
from hailodds.verification.kinds.base import Kind
from hailodds.verification.kinds.categorical import Categorical, Table
from hailodds.verification.kinds.field import Field
from hailodds.verification.kinds.prediction import Prediction
from hailodds.verification.kinds.probabilities import Binary, Multiclass, Multilabel
from hailodds.verification.kinds.values import Continuous, Ensemble, Quantile
from hailodds.verification.scores.base import KindCard, ScoreCard, VerifyCatalogue

__all__ = ["KINDS", "Data"]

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


FAMILIES = [family for kind in KINDS.values() for family in kind.families]
# A name that an event and a whole forecast share has one label and one direction.
SCORES = {score.name: score for family in FAMILIES for score in family.scores}


def catalogue() -> VerifyCatalogue:
    return VerifyCatalogue(
        scores={
            name: ScoreCard.model_validate(score, from_attributes=True)
            for name, score in SCORES.items()
        },
        kinds={
            name: KindCard(
                name=name,
                label=kind.label,
                forecasts=kind.shapes[0],
                observations=kind.shapes[1],
                forecasts_are=kind.forecasts_are,
                observations_are=kind.observations_are,
                options=list(kind.options),
            )
            for name, kind in KINDS.items()
        },
    )
