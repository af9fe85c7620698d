"""The options and the JSON reply of forecasting from a grid."""

from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, BeforeValidator, Field
from typing_extensions import TypedDict

from hailodds.forecasting.schemas import (
    BaseForecast,
    DisplayOptions,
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


def _a_box(box: list[float]) -> list[float]:
    if len(box) != 4 or not (-90 <= box[0] < box[2] <= 90 and box[1] != box[3]):
        raise ValueError("must be SOUTH,WEST,NORTH,EAST in degrees, with SOUTH below NORTH")
    if not all(-180 <= degrees <= 360 for degrees in box[1::2]):
        raise ValueError("WEST and EAST must be from -180 to 360")
    return box


class GridOptions(DisplayOptions, ForecastOptions):
    explain: bool = Field(
        False,
        description="With `at`, add each predictor's contribution to the expected size, and the "
        "ten nearest training cases.",
    )
    variables: dict[str, Name] | None = Field(
        None, description="The file's names for what is not recognised, such as temperature:T."
    )
    field: Name | None = Field(
        None,
        description="The field to map or contour. By default expected_size_mm, shown only "
        "where p_severe_hail reaches 15 %.",
    )
    time: (
        Annotated[str, BeforeValidator(lambda given: iso_text(checked_utc_time(given)))] | None
    ) = Field(
        None,
        description="The one valid time to forecast, in ISO 8601; with `daily`, the day that "
        "holds it. By default all are forecast, and a map shows their peak.",
    )
    at: Annotated[list[float], AfterValidator(_on_earth)] | None = Field(
        None, description="LAT,LON in degrees north and east: forecast the nearest column."
    )
    daily: Annotated[int, Field(ge=0, le=23)] | None = Field(
        None,
        description="An hour, UTC. Reduce the times to days that start then, by keeping each "
        "column's most dangerous hour.",
    )
    members: Literal["mean", "max"] | Annotated[int, Field(ge=0)] | None = Field(
        None,
        description="mean; max, each column's most dangerous member; or one member's number. Maps "
        "and days default to mean; other output keeps the members.",
    )
    region: Annotated[list[float], AfterValidator(_a_box)] | None = Field(
        None, description="SOUTH,WEST,NORTH,EAST in degrees: forecast and map this box alone."
    )
    sites: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        description="Places to forecast: NAME,LAT,LON;NAME,LAT,LON, or a table of names, latitudes "
        "and longitudes, which is a file on the command line and CSV text over HTTP.",
    )


class GridField(TypedDict):
    name: str
    description: str
    unit: Annotated[str, Field(description="1 for a probability; empty for a count or a flag.")]


class MapFrame(TypedDict):
    """The first panel's edges, as fractions of the picture from its top left, and in degrees.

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


class LegendEntry(TypedDict):
    label: str
    colour: str
    mark: NotRequired[
        Annotated[Literal["contour", "lines", "dots"], Field(description="If it is not a fill.")]
    ]


class Legend(TypedDict):
    """What the map says around its frame, for a client that would draw it at its own size."""

    title: str
    caption: list[str]
    unit: Annotated[str, Field(description="Of `steps`: 1 for a probability.")]
    steps: Annotated[list[float], Field(description="The first and last bands have no end.")]
    colours: Annotated[list[str], Field(description="Of the bands between `steps`.")]
    key: list[LegendEntry]


class ColumnForecast(BaseForecast):
    """One time of the nearest column. Its numbers are null unless `status` is ok."""

    predictors: dict[str, float] | None
    time: Annotated[str | None, Field(description="The valid time or a day's start, UTC.")]
    latitude: Latitude
    longitude: Longitude
    distance_km: Annotated[float, Field(description="From the place to the column.")]
    site: NotRequired[str]
    member: NotRequired[int]
    peak_hour: NotRequired[Annotated[float | None, Field(description="Of a day, in UTC.")]]
    hours_covered: NotRequired[Annotated[float, Field(description="Of a day: 24 if it is whole.")]]


class GridReply(Provenance):
    made_up: Annotated[bool, Field(description="True of the example, which is no real weather.")]
    notes: Annotated[list[str], Field(description="What was assumed in reading the file.")]
    fields: list[GridField]
    times: Annotated[list[str], Field(description="The file's valid times, or its days' starts.")]
    members: Annotated[list[int], Field(description="The numbers of the file's members.")]
    daily: Annotated[int | None, Field(description="The hour at which days start, if any.")]
    map: MapFrame
    legend: Legend
    forecasts: Annotated[
        list[ColumnForecast], Field(description="With `at` or `sites`: by site, time and member.")
    ]
