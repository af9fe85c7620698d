"""The requests and replies of forecasting."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from hailodds.core.options import MISSING_DESCRIPTION, Missing, Name, Options

CaseId = str | int | None
Sizes = Annotated[list[Annotated[float, Field(gt=0, le=1000)]], Field(min_length=1, max_length=20)]


class ForecastOptions(Options):
    model: Name | None = Field(None, description="The model's name; by default sars-mlp.")
    priors: dict[str, float] | Name | None = Field(
        None,
        description="How common each class is; or a name from the model's `named_priors`, where "
        "'local' uses each case's position and month; or 'training' for the training sample's "
        "frequencies. By default, the model's own priors.",
    )
    exceed_mm: Sizes | None = Field(
        None, description="Sizes in mm. Each forecast gains `p_exceed`: the chance of each or more."
    )


class PredictOptions(ForecastOptions):
    units: dict[str, Name] | None = Field(
        None, description="Predictors that are given in another unit, such as shear_0_6km in kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)


class PredictRequest(PredictOptions):
    cases: list[dict[str, float | str | None]] = Field(
        description="Each case has every predictor that GET /models/{name} lists, with null for a "
        "missing value, and may have an id."
    )


def _levels(description: str) -> Any:
    return Field(description=f"{description} One entry per level; null where missing.")


class SoundingRequest(ForecastOptions):
    pressure_hpa: list[float | None] = _levels("Pressure, up to 1100 hPa.")
    height_m: list[float | None] = _levels("Height in metres, above sea level or the ground.")
    temperature_c: list[float | None] = _levels("Temperature, −130 to 60 °C.")
    dewpoint_c: list[float | None] = _levels("Dewpoint, °C.")
    wind_direction_deg: list[float | None] = _levels("Where the wind is from, 0 to 360°.")
    wind_speed_m_s: list[float | None] = _levels("Wind speed, 0 to 200 m/s.")


class ForecastFigures(TypedDict):
    """The numbers of a forecast. A model trained on labels alone has no size fields."""

    probabilities: Annotated[
        dict[str, float] | None, Field(description="Each class's posterior, from 0 to 1.")
    ]
    expected_size_mm: NotRequired[Annotated[float | None, Field(description="The mean, in mm.")]]
    size_low_mm: NotRequired[Annotated[float | None, Field(description="10th percentile, mm.")]]
    size_high_mm: NotRequired[Annotated[float | None, Field(description="90th percentile, mm.")]]
    p_significant: NotRequired[
        Annotated[float | None, Field(description="P(size ≥ 50.8 mm), from 0 to 1.")]
    ]


class Forecast(ForecastFigures):
    """One case's forecast. Its figures are null if it was not answered; `warnings` says why."""

    id: CaseId
    most_likely: str | None
    warnings: list[str]


class SoundingForecast(Forecast):
    predictors: Annotated[
        dict[str, float] | None, Field(description="As computed, in the reply's `units`.")
    ]
    station: str | None
    time: Annotated[str | None, Field(description="The valid time, in ISO 8601 and UTC.")]


class Provenance(TypedDict):
    model: str
    bundle_sha256: Annotated[str, Field(description="The SHA-256 of the bundle's manifest.")]
    classes: list[str]
    priors: Annotated[dict[str, float], Field(description="The priors in force.")]
    priors_source: str
    conditional_on: Annotated[str, Field(description="What the probabilities take as given.")]
    units: Annotated[dict[str, str], Field(description="The model's unit for each predictor.")]


class PredictReply(Provenance):
    forecasts: list[Forecast]


class SoundingReply(Provenance):
    forecasts: list[SoundingForecast]
