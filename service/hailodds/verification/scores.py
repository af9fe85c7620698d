"""What a score is. One definition feeds the reply, the report, the page and the manual."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, NamedTuple

from hailodds.verification.bootstrap import Draws

Direction = Literal["higher", "lower"] | None


class Reason(NamedTuple):
    """Why a score can be undefined, and how to tell from the draws that this is the cause."""

    words: str
    applies: Callable[[Draws], bool] = lambda _: True


@dataclass(frozen=True)
class ScoreDefinition:
    name: str
    label: str
    meaning: str
    formula: str
    range: str
    _: KW_ONLY
    perfect: str | None = None
    better: Direction = None
    synonyms: str = ""
    undefined: tuple[Reason, ...] = ()
    skill_of: str | None = None  # the loss that a reference rebases it on
    tested_as: str | None = None  # a mean loss that puts systems in the same order
    recentred: bool = False  # it reads the noise of resampling as signal, so its draws sit high
    precedence: int = 0  # of the scores that a forecast has, the highest ranks systems by default

    def why_undefined(self, draws: Draws) -> str:
        found = (reason.words for reason in self.undefined if reason.applies(draws))
        return next(found, "the weights are too extreme to compute it")


class Family(NamedTuple):
    """Scores that come together, with the words that introduce them in the manual."""

    title: str
    notes: str
    scores: tuple[ScoreDefinition, ...]


higher_to_one = partial(ScoreDefinition, perfect="1", better="higher")
lower_to_zero = partial(ScoreDefinition, perfect="0", better="lower")
