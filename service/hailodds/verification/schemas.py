"""The requests of verification, with data as JSON or in a table's columns; and its catalogue."""

from types import GenericAlias
from typing import Any, Literal, Self

from pydantic import Field, create_model, field_validator, model_validator

from hailodds.errors import InputError
from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.models.registry import FindModel
from hailodds.options import Name, Names, Options
from hailodds.verification.kinds import INPUTS, KINDS
from hailodds.verification.kinds.base import Kind, Shape
from hailodds.verification.kinds.prediction import PredictedCase
from hailodds.verification.options import ScoringOptions
from hailodds.verification.results import Result
from hailodds.verification.scores.base import Direction

KindName = Literal[*KINDS]  # type: ignore[valid-type]  # mypy cannot read a table's keys
Label = bool | int | float | str | None
Row = list[bool | float | list[bool | float | None] | None]  # of numbers, or of a field's rows
Forecasts = list[Label | Row | PredictedCase]

_KINDS_OPTIONS = dict.fromkeys(name for kind in KINDS.values() for name in kind.options)
COLUMN_OPTIONS = (
    *("forecasts", "systems", "observations", "reference", "weights", "mask"),
    *("by", "blocks", "on", "across"),
)


class VerifyOptions(ScoringOptions):
    kind: KindName = Field(description="What the forecasts are.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        kind = KINDS[self.kind]
        for option in _KINDS_OPTIONS:
            if getattr(self, option) is not None and option not in kind.options:
                raise ValueError(f"{option} does not apply to kind {self.kind}")
        if self.edges and self.threshold is not None:
            raise ValueError("give edges or threshold, not both")
        if self.edges and self.classes and len(self.classes) != len(self.edges) + 1:
            raise ValueError(
                f"{len(self.edges)} edges make {len(self.edges) + 1} classes, "
                f"but classes names {len(self.classes)}"
            )
        kind.check_options(self)
        if isinstance(self.bins, list) and (self.bins[0], self.bins[-1]) != (0, 1):
            raise ValueError("the edges in bins must run from 0 to 1")
        if self.resamples == 1:
            raise ValueError("resamples must be 0, or at least 2")
        return self

    def with_model_classes(self, find_model: FindModel) -> Self:
        """For a kind that takes a model, take its classes and edges unless they are given."""
        if "model" not in KINDS[self.kind].options:
            return self
        if self.edges or self.classes:
            if self.model or not (self.edges and self.classes):
                raise InputError("give either model, or both classes and edges")
            return self
        model = find_model(self.model)
        if model.manifest.edges is None:
            message = f"{model.name} forecasts no sizes; verify it as kind multiclass"
            raise InputError(message, "model")
        named = self.model_copy(update={"classes": model.classes, "edges": model.manifest.edges})
        sizes_mm = (model.manifest.size_quantiles_mm or {})[model.classes[0]]
        return named.settling(smallest_size_mm=sizes_mm[0])


class VerifyRequest(VerifyOptions):
    forecasts: Forecasts | None = Field(
        None,
        description="One per case, by kind: a row of probabilities, members or quantiles, a "
        "probability, a label, a value, a 2-D field, or a forecast from /predict. Null is missing.",
    )
    systems: dict[str, Forecasts] | None = Field(
        None, description="In place of forecasts: each system's name, and its forecasts."
    )
    observations: list[Label | Row] | None = Field(
        None, description="One per case, by kind: a label, 0/1, a value, a row of 0/1, or a field."
    )
    counts: list[list[float]] | None = Field(
        None, description="For kind table: rows observed and columns forecast."
    )
    weights: list[float | Row | None] | None = Field(
        None, description="One per case, not negative. For fields, also a 2-D array of areas."
    )
    mask: list[Row] | None = Field(
        None, description="For fields: true where a cell is scored; one array, or one per time."
    )
    reference: Forecasts | dict[str, float] | float | str | None = Field(
        None, description="A second forecast of the same cases, or one fixed climatology."
    )
    by: list[Label] | dict[str, list[Label]] | None = Field(
        None, description="Each case's stratum, or several such lists by name."
    )
    blocks: list[Label] | dict[str, list[Label]] | Literal["none"] | None = Field(
        None,
        description="Cases with the same label, such as a day, are resampled together. By default "
        "the days of forecasts from /predict that have a time; none takes single cases.",
    )


_Number = bool | float | None
_CASE_TYPES: dict[Shape, Any] = {
    "number": _Number,
    "label": Label,
    "row": list[_Number] | None,
    "outcomes": list[_Number] | None,
    "grid": list[list[_Number]],
}


def request_of(kind: Kind) -> type[Options]:
    """The part of `VerifyRequest` that applies to one kind, for the OpenAPI document."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in VerifyRequest.model_fields.items()
        if name in (*kind.options, *kind.inputs) or name not in (*_KINDS_OPTIONS, *INPUTS)
    }
    fields["kind"] = (Literal[kind.name], ...)
    if "forecasts" in kind.inputs:
        forecast, observation = (_CASE_TYPES[shape] for shape in kind.shapes)
        if kind.has_row_of_classes:
            forecast |= PredictedCase
        if kind.always_by_cutoff:  # a probability for each threshold
            forecast |= _CASE_TYPES["row"]
        forecasts = GenericAlias(list, forecast)
        fields |= {
            "forecasts": (forecasts | None, Field(None, description=kind.forecasts_are)),
            "systems": (GenericAlias(dict, (str, forecasts)) | None, fields["systems"][1]),
            "observations": (
                GenericAlias(list, observation),
                Field(description=kind.observations_are),
            ),
        }
    name = f"{kind.name.title()}Request"
    return create_model(name, __base__=Options, __doc__=f"{kind.label}.", **fields)


class TableVerifyOptions(VerifyOptions):
    """In a NetCDF file, variables take the place of columns."""

    forecasts: Names | None = Field(
        None,
        description="The forecast's column, or one for each class, member or level, in order. "
        "A pattern such as member_* names all that match.",
    )
    systems: Names | None = Field(
        None,
        description="In place of forecasts, a column or pattern for each system. Beside "
        "forecasts, the column that names each row's system.",
    )
    observations: Names | None = Field(
        None, description="The observation's column (for multilabel, one for each class)."
    )
    weights: Name | None = Field(
        None, description="The column of weights. For fields, also cos_latitude."
    )
    mask: Name | None = Field(
        None, description="For fields: the variable that is true, or not 0, where a cell is scored."
    )
    reference: list[Name] | None = Field(
        None,
        description="The columns of a second forecast, a system of a long table, or the numbers "
        "of a fixed forecast, in order or as class:probability.",
    )
    by: Names | None = Field(None, description="The columns whose values make the strata.")
    blocks: Names | None = Field(
        None,
        description="The columns, such as the storm, whose values are resampled together. By "
        "default the days of a column of dates or times; none takes single cases.",
    )
    on: Names | None = Field(
        None,
        description="The columns that identify a case, to join observations from another file or "
        "to gather a long table's rows. In a long table, by default all that have no other use.",
    )
    across: Name | None = Field(
        None,
        description="In a long table, the column that names each row's member, level or class.",
    )
    within_hours: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="How far from a field's time a hail report may be. By default 3.",
    )
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)

    @field_validator("levels", mode="before", check_fields=False)
    @classmethod
    def _are_not_a_column(cls, levels: Any) -> Any:
        if isinstance(levels, list) and len(levels) == 1 and str(levels[0])[:1].isalpha():
            raise ValueError("must be numbers; name a long table's column of levels with across")
        return levels


class ScoreCard(Result):
    name: str = Field(description="Its key in `scores`.")
    label: str = Field(description="A few words.")
    meaning: str = Field(description="One sentence.")
    formula: str = Field(description="In the symbols of docs/reference/scores.md.")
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
