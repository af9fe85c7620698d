"""Every score and kind, for the page, the report and the manual."""

from pydantic import Field

from hailodds.verification.curves import Result
from hailodds.verification.kinds import KINDS
from hailodds.verification.kinds.base import Shape
from hailodds.verification.scores import Direction

FAMILIES = [family for kind in KINDS.values() for family in kind.families]
# A name that an event and a whole forecast share has one label and one direction.
SCORES = {score.name: score for family in FAMILIES for score in family.scores}


class ScoreCard(Result):
    name: str = Field(description="Its key in `scores`.")
    label: str = Field(description="A few words.")
    meaning: str = Field(description="One sentence.")
    formula: str = Field(description="In the symbols of docs/scores.md.")
    range: str = Field(description="The values that it can take.")
    perfect: str | None = Field(description="A perfect forecast's, if that is one number.")
    better: Direction = Field(description="Null if neither higher nor lower is better.")
    synonyms: str = Field(description="Its other names.")


class KindCard(Result):
    name: str = Field(description="The value of `kind`.")
    label: str = Field(description="A few words.")
    forecasts: Shape = Field(description="What one case's forecast is, before any option.")
    observations: Shape = Field(description="What one case's observation is, before any option.")
    forecasts_are: str = Field(description="The same in words.")
    observations_are: str = Field(description="The same in words.")
    options: list[str] = Field(description="Those that it takes and some other kinds do not.")


class Catalogue(Result):
    """What can be verified, and what each score means."""

    scores: dict[str, ScoreCard] = Field(description="By name.")
    kinds: dict[str, KindCard] = Field(description="By name.")


def catalogue() -> Catalogue:
    return Catalogue(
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
