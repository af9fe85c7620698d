"""The requests and replies of forecasting."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from hailodds.io.detect import SHEET_DESCRIPTION
from hailodds.models.explain import Analog
from hailodds.models.screening import StatusName
from hailodds.models.sizes import ForecastFigures
from hailodds.options import MISSING_DESCRIPTION, Missing, Name, Options, distinct
from hailodds.units import Display

CaseId = str | int | None
Latitude = Annotated[float | None, Field(description="Degrees north.")]
Longitude = Annotated[float | None, Field(description="Degrees east.")]
Sizes = Annotated[
    list[Annotated[float, Field(gt=0, le=1000)]],
    Field(min_length=1, max_length=20),
    distinct("size"),
]


class ForecastOptions(Options):
    model: Name | None = Field(None, description="The model's name; by default us-hail.")
    priors: dict[str, float] | Name | None = Field(
        None,
        description="How common each class is; or a name from the model's `named_priors`, where "
        "'local' uses each case's position and month; or 'training' for the training sample's "
        "frequencies. By default, the model's own priors.",
    )
    exceed_mm: Sizes | None = Field(
        None, description="Sizes in mm. Each forecast gains `p_exceed`: the chance of each or more."
    )
    explain: bool = Field(
        False,
        description="Add each predictor's contribution to the expected size, the ten nearest "
        "training cases and, for a sounding, the familiar indices.",
    )


class DisplayOptions(Options):
    display: Display = Field(
        "metric", description="Show mm and m/s, or inches and knots. Files and JSON stay metric."
    )
    series: bool = Field(
        False,
        description="Show every time of a sounding file, or at a grid's `at` or `sites`: the "
        "picture is a time series. With none, the command prints more than each day's peak.",
    )


class PredictOptions(ForecastOptions):
    units: dict[str, Name] | None = Field(
        None, description="Predictors that are given in another unit, such as shear_0_6km in kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)


class PredictTableOptions(PredictOptions):
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)


class PredictRequest(PredictOptions):
    cases: list[dict[str, float | str | None]] = Field(
        description="Each case has the predictors that GET /models/{name} lists, with null for a "
        "missing value. It may leave out the optional ones, and may have an id, a latitude, a "
        "longitude and an ISO 8601 time."
    )


class ColumnsRequest(PredictOptions):
    columns: dict[str, list[float | str | None]] = Field(
        description="What the cases of POST /predict would hold: a list for each of their fields."
    )


class BaseForecast(ForecastFigures):
    id: CaseId
    most_likely: str | None
    warnings: list[str]
    status: Annotated[
        StatusName,
        Field(
            description="Only a case that is `ok` has numbers. `stable` air has under 100 J/kg of "
            "CAPE, and supports no storm."
        ),
    ]
    p_exceed: NotRequired[
        Annotated[list[float] | None, Field(description="P(size ≥ each of `exceed_mm`).")]
    ]
    priors: NotRequired[Annotated[dict[str, float], Field(description="This case's local priors.")]]
    baseline_size_mm: NotRequired[
        Annotated[float | None, Field(description="The training cases' mean expected size.")]
    ]
    contributions_mm: NotRequired[
        Annotated[
            dict[str, float] | None,
            Field(description="Shapley values. With the baseline, they add up to the mean size."),
        ]
    ]
    analogs: NotRequired[Annotated[list[Analog] | None, Field(description="The nearest first.")]]


class Forecast(BaseForecast):
    """One case's forecast. Its numbers are null if it was not answered; `warnings` says why."""

    latitude: NotRequired[Latitude]
    longitude: NotRequired[Longitude]
    time: NotRequired[Annotated[str | None, Field(description="In ISO 8601 and UTC.")]]


class OccurrenceMeaning(TypedDict):
    """`p_severe_hail` is the chance of `event`, given `conditional_on`."""

    event: str
    conditional_on: str


class Provenance(TypedDict):
    model: str
    bundle_sha256: Annotated[str, Field(description="The SHA-256 of the bundle's manifest.")]
    classes: list[str]
    priors: Annotated[dict[str, float], Field(description="The priors in force.")]
    priors_source: str
    conditional_on: Annotated[str, Field(description="What classes and sizes take as given.")]
    occurrence: NotRequired[OccurrenceMeaning]
    units: Annotated[dict[str, str], Field(description="The model's unit for each predictor.")]
    exceed_mm: NotRequired[Annotated[list[float], Field(description="The sizes of `p_exceed`.")]]


class PredictReply(Provenance):
    forecasts: list[Forecast]
    warnings: NotRequired[
        Annotated[list[str], Field(description="Of a table: lines skipped, and sheets left.")]
    ]


_Cell = float | str | list[float | str | Analog] | dict[str, float] | None


class ColumnsReply(Provenance):
    columns: Annotated[
        dict[str, list[_Cell] | dict[str, list[float | None]]],
        Field(
            description="A list for each field of a forecast. `probabilities` and `priors` hold "
            "one for each class."
        ),
    ]
