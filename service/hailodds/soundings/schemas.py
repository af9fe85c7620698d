"""The requests and replies of forecasting from soundings."""

from datetime import datetime
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BeforeValidator, Field
from typing_extensions import TypedDict

from hailodds.errors import quote
from hailodds.forecasting.schemas import (
    BaseForecast,
    DisplayOptions,
    ForecastOptions,
    Latitude,
    Longitude,
    Provenance,
)
from hailodds.options import Options, suggestion
from hailodds.times import checked_utc_time

_SURFACE_RANGES = {
    "temperature_c": (-60, 60),
    "dewpoint_c": (-80, 45),
    "wind_direction_deg": (0, 360),
    "wind_speed_m_s": (0, 100),
}


def _possible_surface(values: dict[str, float]) -> dict[str, float]:
    for name, value in values.items():
        if name not in _SURFACE_RANGES:
            raise ValueError(f"has no {quote(name)}; {suggestion(name, list(_SURFACE_RANGES))}")
        least, most = _SURFACE_RANGES[name]
        if not least <= value <= most:
            raise ValueError(f"{name} must be from {least} to {most}, not {value:g}")
    return values


class SoundingOptions(ForecastOptions):
    latitude: float | None = Field(
        None,
        ge=-90,
        le=90,
        description="Degrees north, for a sounding that has no position. South of the equator, "
        "the winds are mirrored.",
    )
    longitude: float | None = Field(
        None, ge=-180, le=360, description="Degrees east, for a sounding that has no position."
    )
    time: Annotated[datetime, BeforeValidator(checked_utc_time)] | None = Field(
        None, description="The valid time, for a sounding that has none: ISO 8601, UTC by default."
    )
    surface: Annotated[dict[str, float], AfterValidator(_possible_surface)] | None = Field(
        None,
        description="What if the surface had another temperature_c, dewpoint_c, "
        "wind_direction_deg or wind_speed_m_s? The change is mixed upward.",
    )
    profile: int | None = Field(
        None, ge=0, description="Use only this profile of a file with several, counting from 0."
    )


class SoundingDiagramOptions(DisplayOptions, SoundingOptions):
    pass


def _levels(description: str) -> Any:
    return Field(description=f"{description} One entry per level; null where missing.")


class JsonSounding(Options):
    pressure_hpa: list[float | None] = _levels("Pressure, up to 1100 hPa.")
    height_m: list[float | None] = _levels("Height in metres, above sea level or the ground.")
    temperature_c: list[float | None] = _levels("Temperature, −130 to 60 °C.")
    dewpoint_c: list[float | None] = _levels("Dewpoint, °C.")
    wind_direction_deg: list[float | None] = _levels("Where the wind is from, 0 to 360°.")
    wind_speed_m_s: list[float | None] = _levels("Wind speed, 0 to 200 m/s.")
    station: str | None = Field(None, description="A name for the place.")


class SoundingRequest(JsonSounding, SoundingOptions):
    pass


class SoundingDiagramRequest(JsonSounding, SoundingDiagramOptions):
    pass


class Surface(TypedDict):
    """The lowest level, after any change that was asked for."""

    temperature_c: float
    dewpoint_c: float
    wind_direction_deg: float
    wind_speed_m_s: float


class Indices(TypedDict):
    """Of the most unstable parcel, with heights above ground. Null where there is none."""

    ship: Annotated[float, Field(description="SPC's significant hail parameter.")]
    cin_j_kg: Annotated[float | None, Field(description="Convective inhibition, 0 or less.")]
    lcl_m: float | None
    lfc_m: float | None
    equilibrium_level_m: float | None
    freezing_level_m: float | None
    wet_bulb_zero_m: float | None
    hail_growth_bottom_m: Annotated[float | None, Field(description="The −10 °C level.")]
    hail_growth_top_m: Annotated[float | None, Field(description="The −30 °C level.")]
    storm_direction_deg: Annotated[float, Field(description="Where Bunkers's mover comes from.")]
    storm_speed_m_s: float


class SoundingForecast(BaseForecast):
    predictors: Annotated[
        dict[str, float] | None, Field(description="As computed, in the reply's `units`.")
    ]
    station: str | None
    latitude: Latitude
    longitude: Longitude
    time: Annotated[str | None, Field(description="The valid time, in ISO 8601 and UTC.")]
    mirrored: Annotated[
        bool, Field(description="Whether the winds were mirrored, as south of the equator.")
    ]
    surface: Surface | None
    notes: Annotated[
        list[str],
        Field(
            description="Those of `warnings` that are routine, and that a display may fold away."
        ),
    ]
    indices: NotRequired[Annotated[Indices | None, Field(description="With `explain`.")]]


class SoundingReply(Provenance):
    forecasts: list[SoundingForecast]
