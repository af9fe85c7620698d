"""manifest.json: everything that the service knows about a model.

Each format only adds fields, with defaults, so an older manifest is read as it stands.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hailodds.arrays import Flags, Floats
from hailodds.geo import wrapped
from hailodds.models.priors import LocalPriors
from hailodds.options import Edges, Name, Names

FORMAT_VERSION = 3
ESCAPED_IN_JSON = re.compile(r'["\\\x00-\x1f]')  # the fast decoder takes no key with one of these
RESERVED_PRIORS = ("training", "local")

Shares = dict[str, Annotated[float, Field(ge=0, le=1)]]
Setting = bool | int | float | str | list[int] | list[str] | None
Task = Literal["classes", "multilabel", "regression"]


class _Part(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False,
        frozen=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )


class Predictor(_Part):
    name: Name
    unit: str | None
    description: str
    minimum: float | None = Field(description="The least that is physically possible.")
    maximum: float | None = Field(description="The most that is physically possible.")
    training_minimum: float
    training_maximum: float
    categories: Names | None = Field(
        default=None, description="Its values, if they are names. The graph is given the index."
    )
    fills_missing: bool = Field(
        default=False, description="Whether the graph is given NaN, and fills it in."
    )
    optional: bool = Field(
        default=False,
        description="Whether a case may leave it out, with no warning. The graph is given NaN.",
    )


class Occurrence(_Part):
    """What `p_severe_hail` is the chance of. The priors of the classes do not change it."""

    event: str = Field(description="Such as: hail of 1 in or more within 40 km that day.")
    conditional_on: str = Field(description="Such as: a thunderstorm.")
    frequency: float = Field(gt=0, lt=1, description="Of the event, in the training cases.")


class Estimate(_Part):
    """An out-of-sample score with its 95 % interval."""

    value: float | None
    low: float | None
    high: float | None


class NamedPriors(_Part):
    shares: Shares
    source: str


class Evaluation(_Part):
    """Scores on cases from another source than the training table's."""

    name: Name = Field(description="What the cases are, in a few words.")
    cases: int
    priors: str = Field(description="The name of the priors that were in force.")
    validation: str = Field(description="How `scores` were measured.")
    scores: dict[str, Estimate]


class Deciles(_Part):
    """A training distribution. A value on an edge is in the bin below it."""

    edges: list[float] = Field(description="The distinct deciles, rising.")
    shares: list[float] = Field(description="Of the cases in each bin: a tenth, unless values tie.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.edges != sorted(set(self.edges)) or len(self.shares) != len(self.edges) + 1:
            raise ValueError("deciles must rise, with one share more than there are edges")
        return self


class ReferenceCases(_Part):
    """What `explain` compares a forecast with: training cases, or the means of groups of them."""

    values: list[list[float | None]] = Field(min_length=1, description="As the graph takes them.")
    ids: list[str | None] | None = None
    times: list[str | None] | None = Field(default=None, description="ISO 8601 dates or times.")
    stations: list[str | None] | None = None
    sizes_mm: list[float] | None = None
    labels: list[str] | None = Field(default=None, description="Each case's observed class.")
    are_analogs: bool = Field(default=False, description="Whether a reply may show them.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len({len(column) for _, column in self if isinstance(column, list)}) > 1:
            raise ValueError("each list must have one entry per case")
        return self


class Area(_Part):
    """What lies between two lines, each of (longitude, latitude) from west to east."""

    name: str
    south: list[tuple[float, float]] = Field(min_length=2)
    north: list[tuple[float, float]] = Field(min_length=2)

    def excludes(self, latitude: Floats, longitude: Floats) -> Flags:
        """Without a longitude, only what is outside at every longitude."""
        (south, north), east = self._lines, wrapped(longitude)
        least = np.fmax(np.interp(east, south[0], south[1], np.inf, np.inf), min(south[1]))
        most = np.fmin(np.interp(east, north[0], north[1]), max(north[1]))
        outside: Flags = (latitude < least) | (latitude > most)
        return outside

    @cached_property
    def _lines(self) -> list[list[list[float]]]:
        return [np.transpose(line).tolist() for line in (self.south, self.north)]


class Description(_Part):
    """The part of a manifest that describes the model to its users."""

    format_version: int
    name: Name
    family: str
    settings: dict[str, Setting]
    predictors: list[Predictor] = Field(min_length=1, description="In the graph's order.")
    classes: list[Name] = Field(description="The classes or labels; none for a regression alone.")
    edges: Edges | None = Field(description="Sizes in mm; an edge belongs to the class above it.")
    training_frequencies: Shares = Field(description="Each class's share of the training table.")
    fitted_frequencies: Shares = Field(description="Each class's share of the cases fitted on.")
    default_priors: Shares
    priors_source: str
    conditional_on: str
    size_quantiles_mm: dict[str, list[float]] | None = Field(
        description="For each class, the sizes at the middles of equal slices of its cases."
    )
    cases: int = Field(description="How many cases the training table had.")
    validation: str = Field(description="How `scores` were measured.")
    scores: dict[str, Estimate]
    example: dict[str, float | str] = Field(description="The predictors of a typical case.")
    credit: str
    libraries: dict[str, str]
    seed: int
    graph_sha256: str
    task: Task = Field(
        default="classes",
        description="One of the classes occurs; or any of them, each with its own probability "
        "and prior; or the model gives a size alone.",
    )
    occurrence: Occurrence | None = Field(default=None, description="If it has `p_severe_hail`.")
    use_when: str | None = Field(default=None, description="Which cases and priors it suits.")
    named_priors: dict[Name, NamedPriors] = {}
    local_by_default: bool = Field(
        default=False,
        description="Whether a case with a place and time gets `local` priors unasked.",
    )
    independent_scores: list[Evaluation] = []
    residual_quantiles_mm: list[float] | None = Field(
        default=None,
        description="For a regression alone: observed less forecast size, out of sample, at the "
        "middles of equal slices.",
    )
    smallest_size_mm: float = Field(
        default=0, description="For a regression alone: no size that it gives is smaller."
    )
    predictor_deciles: dict[str, Deciles] = {}
    forecast_deciles: dict[str, Deciles] = Field(
        default={}, description="Of the training cases' forecasts, under the default priors."
    )


class Manifest(Description):
    local_priors: LocalPriors | None = None
    reference_cases: ReferenceCases | None = None
    tested_area: Area | None = None  # a case outside it is warned

    @property
    def channel_of(self) -> dict[str, str]:
        """For the family cnn, each predictor's channel, which is explained and warned of whole."""
        levels = self.predictors if self.settings.get("channels") else []
        return {each.name: each.name.rpartition("_")[0] for each in levels}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self._check_predictors()
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes must not repeat a name")
        self._check_shares()
        self._check_sizes()
        return self

    def _check_predictors(self) -> None:
        names = [predictor.name for predictor in self.predictors]
        if len(set(names)) < len(names) or "id" in names:
            raise ValueError("predictors must have distinct names, none of them id")
        if all(predictor.optional for predictor in self.predictors):
            raise ValueError("at least one predictor must be required")
        if any(map(ESCAPED_IN_JSON.search, names)):
            raise ValueError("a predictor's name has a quotation mark, backslash or line break")
        if self.reference_cases and set(map(len, self.reference_cases.values)) != {len(names)}:
            raise ValueError("each of reference_cases must have every predictor")

    def _check_shares(self) -> None:
        fields = ("training_frequencies", "fitted_frequencies", "default_priors")
        stated = {field: getattr(self, field) for field in fields}
        stated |= {f"named_priors.{name}": each.shares for name, each in self.named_priors.items()}
        for field, shares in stated.items():
            if set(shares) != set(self.classes):
                raise ValueError(f"{field} must name every class")
            if self.task == "classes" and abs(sum(shares.values()) - 1) > 1e-6:
                raise ValueError(f"{field} must name every class and sum to 1")
        if not all(self.fitted_frequencies.values()):
            raise ValueError("fitted_frequencies must be positive")
        if self.task == "multilabel" and 1 in self.fitted_frequencies.values():
            raise ValueError("fitted_frequencies must be below 1")
        if self.named_priors.keys() & RESERVED_PRIORS:
            raise ValueError(f"named_priors must not be called {' or '.join(RESERVED_PRIORS)}")
        if self.local_priors and self.local_priors.class_count != len(self.classes):
            raise ValueError("local_priors must count every class")

    def _check_sizes(self) -> None:
        residuals_mm = self.residual_quantiles_mm or []
        if not (self.task == "regression") == bool(residuals_mm) == (not self.classes):
            raise ValueError("only a regression has residual_quantiles_mm and no classes")
        if residuals_mm != sorted(residuals_mm):
            raise ValueError("residual_quantiles_mm must rise")
        if (self.edges is None) != (self.size_quantiles_mm is None):
            raise ValueError("edges and size_quantiles_mm go together")
        if self.edges and self.size_quantiles_mm is not None:
            rows = [self.size_quantiles_mm.get(name, []) for name in self.classes]
            sizes = [size for row in rows for size in row]
            uneven = len(set(map(len, rows))) > 1 or not sizes
            if uneven or sizes != sorted(sizes) or len(self.edges) != len(rows) - 1:
                raise ValueError("size_quantiles_mm must hold an equal, rising list for each class")
            if self.task != "classes":
                raise ValueError("only classes that exclude each other have edges")


def manifest_text(manifest: Manifest) -> str:
    """The file's content: indented, with each list of plain values on one line."""
    return _laid_out(manifest.model_dump(mode="json"), "\n") + "\n"


def _laid_out(value: Any, margin: str) -> str:
    inner = margin + " "
    if isinstance(value, Mapping) and value:
        items = (f"{_laid_out(key, inner)}: {_laid_out(value[key], inner)}" for key in value)
        return "{" + inner + f",{inner}".join(items) + margin + "}"
    if isinstance(value, list) and any(isinstance(each, Mapping) for each in value):
        items = (_laid_out(each, inner) for each in value)
        return "[" + inner + f",{inner}".join(items) + margin + "]"
    return msgspec.json.encode(value).decode()
