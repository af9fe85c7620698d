"""The numbers behind the diagrams. Lists within one curve are parallel."""

import math

from pydantic import BaseModel, ConfigDict, Field

from hailodds.core.arrays import Floats

Series = list[float | None]


def series(values: Floats) -> Series:
    return [value if math.isfinite(value) else None for value in values.tolist()]


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)  # commands that verify nothing start sooner


class Band(Result):
    """A curve's values with their pointwise interval, which is null without resampling."""

    value: Series = Field(description="At each point of the curve; null where it is undefined.")
    low: Series | None = Field(description="The interval's lower end at each point.")
    high: Series | None = Field(description="The interval's upper end at each point.")


class Roc(Result):
    """The ROC curve from (0, 0) to (1, 1). Long curves are thinned; AUC uses every point."""

    cutoff: Series = Field(description="Yes at or above this; null for never saying yes.")
    false_alarm_rate: Band = Field(description="False alarms ÷ observed non-events: the x axis.")
    pod: Band = Field(description="Hits ÷ observed events: the y axis.")


class IsotonicCurve(Result):
    """The CORP reliability curve: observed frequency, fitted as a rising function."""

    forecast: list[float] = Field(description="The distinct forecasts, thinned if there are many.")
    observed_frequency: Band = Field(description="The fit at each of those forecasts.")


class Reliability(Result):
    """What an attributes diagram shows, in the bins of `refinement`. An empty bin has nulls."""

    mean_forecast: Series = Field(description="The mean probability in each bin.")
    observed_frequency: Band = Field(description="How often the event occurred in each bin.")
    climatology: float = Field(description="The event's frequency in the sample.")
    no_skill: Series = Field(description="Halfway between the forecast and climatology.")
    adds_skill: list[bool | None] = Field(description="Resolution exceeds unreliability here.")
    isotonic: IsotonicCurve = Field(description="The same curve without bins.")


class Refinement(Result):
    """The histogram of the forecasts. Reliability and discrimination use the same bins."""

    bin_low: list[float] = Field(description="Each bin's lower edge, which it holds.")
    bin_high: list[float] = Field(description="Its upper edge; `bin_low` for a bin of one value.")
    count: list[float] = Field(description="The cases in each bin, or their total weight.")
    frequency: list[float] = Field(description="Each bin's share of the total.")


class JointDistribution(Result):
    """Forecast against observed values, in the same equal bins."""

    edges: list[float] = Field(description="The edges of the bins, on both axes.")
    counts: list[list[float]] = Field(description="Rows observed, columns forecast.")
    mean_forecast: Series = Field(description="The mean of the forecasts in each bin.")
    mean_observed: Series = Field(description="Given a forecast in this bin.")


class Murphy(Result):
    """The mean loss of a user who acts when the forecast reaches a threshold (Ehm et al., 2016)."""

    threshold: list[float] = Field(description="A value, or for an event a cost ÷ loss ratio.")
    score: Series = Field(description="Scaled so that the area is the MSE or the Brier score.")


class SpreadError(Result):
    """An ensemble's cases in bins of about equal number, by their spread."""

    spread: Series = Field(description="The root mean variance, times √((m + 1) ÷ m).")
    rmse: Series = Field(description="The root mean squared error of the ensemble mean.")
    count: list[float] = Field(description="The cases in each bin, or their total weight.")
