"""A training case as a reply gives it. Cheap to import."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict


class Analog(TypedDict):
    """A training case near the forecast one. What its table did not give is null."""

    id: str | None
    time: str | None
    station: str | None
    size_mm: Annotated[float | None, Field(description="The observed size.")]
    observed_class: str | None
    distance: Annotated[
        float, Field(description="The root-mean-square difference, in standard deviations.")
    ]
    predictors: dict[str, float | str | None]
