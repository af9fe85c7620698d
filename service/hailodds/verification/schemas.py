"""The requests of verification: with its data as JSON, or naming the columns of a table."""

from typing import Any

from pydantic import Field, field_validator

from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.models.sizes import ForecastFigures
from hailodds.options import Name, Names
from hailodds.verification.options import VerifyOptions

Label = bool | int | float | str | None
Row = list[bool | float | list[bool | float | None] | None]  # of numbers, or of a field's rows
Forecasts = list[Label | Row | ForecastFigures]

COLUMN_OPTIONS = (
    *("forecasts", "systems", "observations", "reference", "weights", "mask"),
    *("by", "blocks", "on", "across"),
)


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
    blocks: list[Label] | dict[str, list[Label]] | None = Field(
        None, description="Cases with the same label, such as a day, are resampled together."
    )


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
        None, description="The columns, such as the day, whose values are resampled together."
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
