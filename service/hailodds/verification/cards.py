"""How the catalogue describes a score and a kind. The service starts with these, not the engine."""

from typing import Literal

from pydantic import Field

from hailodds.verification.curves import Result
from hailodds.verification.scores import Direction

Shape = Literal["number", "label", "row", "outcomes", "grid", "counts"]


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


class VerifyCatalogue(Result):
    """What can be verified, and what each score means."""

    scores: dict[str, ScoreCard] = Field(description="By name.")
    kinds: dict[str, KindCard] = Field(description="By name.")
