"""The options and the JSON reply of forecasting from a grid."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from typing_extensions import TypedDict

from hailodds.forecasting.schemas import (
    BaseForecast,
    ForecastOptions,
    Latitude,
    Longitude,
    Provenance,
)
from hailodds.options import Name
from hailodds.times import checked_utc_time, iso_text


def _on_earth(place: list[float]) -> list[float]:
    if len(place) != 2 or not (-90 <= place[0] <= 90 and -180 <= place[1] <= 360):
        raise ValueError("must be LAT,LON: degrees north from -90 to 90, and east from -180 to 360")
    return place


class GridOptions(ForecastOptions):
    explain: bool = Field(
        False,
        description="With `at`, add each predictor's contribution to the expected size, and the "
        "ten nearest training cases.",
    )
    variables: dict[str, Name] | None = Field(
        None, description="The file's names for what is not recognised, such as temperature:T."
    )
    field: Name | None = Field(None, description="The field to map; by default expected_size_mm.")
    time: (
        Annotated[str, BeforeValidator(lambda given: iso_text(checked_utc_time(given)))] | None
    ) = Field(
        None,
        description="The one valid time to forecast, in ISO 8601. By default all are forecast, "
        "and a map shows the largest value.",
    )
    at: Annotated[list[float], AfterValidator(_on_earth)] | None = Field(
        None, description="LAT,LON in degrees north and east: forecast the nearest column."
    )


class GridField(TypedDict):
    name: str
    description: str
    unit: Annotated[str, Field(description="1 for a probability; empty for a count or a flag.")]


class MapFrame(TypedDict):
    """A map's edges, as fractions of its picture from the top left, and in degrees.

    Longitude and latitude run evenly between them. `east` passes 180 across the date line.
    """

    left: float
    right: float
    top: float
    bottom: float
    west: float
    east: float
    south: float
    north: float


class ColumnForecast(BaseForecast):
    """One time of the nearest column. Its numbers are null unless `status` is ok."""

    predictors: dict[str, float] | None
    time: Annotated[str | None, Field(description="The valid time, in ISO 8601 and UTC.")]
    latitude: Latitude
    longitude: Longitude
    distance_km: Annotated[float, Field(description="From `at` to the column.")]


class GridReply(Provenance):
    made_up: Annotated[bool, Field(description="True of the example, which is no real weather.")]
    notes: Annotated[list[str], Field(description="What was assumed in reading the file.")]
    fields: list[GridField]
    times: Annotated[list[str], Field(description="The file's valid times.")]
    map: MapFrame
    forecasts: Annotated[
        list[ColumnForecast], Field(description="With `at`, one for each time and member.")
    ]
