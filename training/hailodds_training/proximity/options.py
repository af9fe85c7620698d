"""The flags of `hailodds-train cases`."""

from typing import Literal

from pydantic import Field

from hailodds.core.options import Name, Options

Role = Literal["time", "date", "latitude", "longitude", "size"]


class CasesOptions(Options):
    radius_km: float = Field(
        185,
        gt=0,
        le=2000,
        description="How far from a sounding its reports may lie. Without this flag or "
        "--positions, a grid's column takes only the reports nearest to it.",
    )
    window_hours: float = Field(
        2,
        ge=0,
        le=48,
        description="How long before and after a sounding its reports may be. For grids, 3.",
    )
    whole_days: bool = Field(
        False, description="Match reports by their local date alone, whatever their time of day."
    )
    columns: dict[Role, Name] | None = Field(
        None,
        description="The headings in your own table of reports, if they are unusual: any of "
        "time, date, latitude, longitude and size, as in size:Durchmesser.",
    )
    size_unit: Literal["mm", "cm", "in"] | None = Field(
        None, description="The unit of that table's sizes, where their heading has none."
    )
    utc_offset: float | None = Field(
        None,
        ge=-12,
        le=14,
        description="How many hours ahead of UTC that table's clock is. By default times are in "
        "UTC, and dates without a time are local.",
    )
    variables: dict[Name, Name] | None = Field(
        None, description="For grids: the files' names for variables, as in temperature:T."
    )
