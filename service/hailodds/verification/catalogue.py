"""Every score and kind, for the page, the report and the manual."""

from hailodds.verification.cards import KindCard, ScoreCard, VerifyCatalogue
from hailodds.verification.kinds import KINDS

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
