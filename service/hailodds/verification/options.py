"""Each option of verification, with its rule. Which kinds take it is said in `kinds`."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PrivateAttr

from hailodds.options import MISSING_DESCRIPTION, Edges, Missing, Name, Names, Options, Seed

Operator = Literal[">=", ">", "<", "<="]
BINARY_CLASSES = ["non_event", "event"]
DEFAULT_CUTOFF = 0.5
NO_BLOCKS = "none"


class Settled(NamedTuple):
    """What no caller gives, but every chunk must know."""

    sentinels: dict[str, list[float]] | None = None  # by field; else each chunk finds its own
    smallest_size_mm: float | None = None  # that the model forecasts, if one is known


class ScoringOptions(Options):
    kind: str
    classes: Names | None = Field(None, description="The class names, in order.")
    edges: Edges | None = Field(None, description="The values that separate the classes.")
    threshold: float | Edges | None = Field(
        None, description="The value that makes an event, or several in increasing order."
    )
    operator: Operator = Field(">=", description="How values compare with edges and thresholds.")
    cutoff: float | None = Field(
        None,
        ge=0,
        le=1,
        description="A probability at or above this is a yes. By default 0.5; where classes "
        "exclude each other, the most likely class is the yes unless a cutoff is given.",
    )
    ordered: bool = Field(True, description="Whether the classes have an order.")
    bins: Annotated[int, Field(ge=1)] | Edges | None = Field(
        None,
        description="The number of equal reliability bins, or their edges from 0 to 1. By default "
        "one for each of up to 21 distinct forecasts, else 10; for a rare event, finer near 0.",
    )
    weighting: Literal["counts", "importance"] | None = Field(
        None,
        description="Whether a weight counts repeated cases or says how much one case matters. "
        "Only intervals depend on it. By default weights are counts if all are whole numbers.",
    )
    resamples: int | None = Field(
        None,
        ge=0,
        description="Bootstrap resamples; 0 for none. By default 1,000, if the budget allows.",
    )
    confidence: float = Field(0.95, gt=0, lt=1, description="The level of the intervals.")
    seed: Seed = Field(0, description="The seed of the bootstrap.")
    cost_loss: float | None = Field(
        None, gt=0, lt=1, description="A user's cost ÷ loss ratio, to find their best cutoff."
    )
    missing: Missing | None = Field(
        None,
        description=f"{MISSING_DESCRIPTION} By default the usual ones, where they are far from "
        "the rest of their column; an empty list keeps every number.",
    )
    units: dict[Literal["forecasts", "observations", "reference"], Name] | None = Field(
        None,
        description="The unit that an input is given in: percent for probabilities, or one that "
        "converts to mm, m/s or °C, in which edges, thresholds and scores then are.",
    )
    model: Name | None = Field(
        None, description="For kind prediction: the bundle that gives the classes and edges."
    )
    levels: Edges | None = Field(
        None,
        description="For kind quantile: the probability of each quantile, in increasing order.",
    )
    windows: Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=1)] | None = Field(
        None, description="For kind field: the odd widths, in cells, of the neighbourhoods."
    )
    border: Literal["zeros", "inner"] | None = Field(
        None,
        description="For kind field: whether a window may reach past the grid, where nothing "
        "happens (zeros, the default), or must lie within it (inner).",
    )
    rank_by: Name | None = Field(
        None,
        description="With systems: the score that ranks them. By default the kind's main loss.",
    )
    _settled: Settled = PrivateAttr(Settled())

    @property
    def settled(self) -> Settled:
        return self._settled

    def settling(self, **found: Any) -> Self:
        copy = self.model_copy()
        copy._settled = self._settled._replace(**found)
        return copy

    @property
    def thresholds(self) -> list[float]:
        if isinstance(self.threshold, list):
            return self.threshold
        return [] if self.threshold is None else [self.threshold]

    @property
    def cuts_values(self) -> bool:
        return self.edges is not None or self.threshold is not None

    @property
    def event_names(self) -> list[str]:
        if len(self.thresholds) > 1:
            return [f"{self.operator}{threshold:.15g}" for threshold in self.thresholds]
        return BINARY_CLASSES

    @property
    def yes_from(self) -> float:
        """The probability from which a forecast is a yes, rounded as probabilities are."""
        return DEFAULT_CUTOFF if self.cutoff is None else round(self.cutoff, 14)

    def unit_of(self, role: str) -> str | None:
        return next((unit for name, unit in (self.units or {}).items() if name == role), None)
