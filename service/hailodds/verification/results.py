"""What a verification returns."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hailodds.arrays import Floats
from hailodds.units import SEVERE_SIZE_MM, SIGNIFICANT_SIZE_MM

Series = list[float | None]


def series(values: Floats) -> Series:
    return [value if math.isfinite(value) else None for value in values.tolist()]


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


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


class Score(Result):
    """A score with its bootstrap standard error and interval, which are null without resampling."""

    value: float | None = Field(description="The score of the sample; null if it is undefined.")
    standard_error: float | None = Field(description="Its standard deviation over the resamples.")
    low: float | None = Field(description="The interval's lower end.")
    high: float | None = Field(description="The interval's upper end.")
    undefined: str | None = Field(description="Why `value` is null; otherwise null.")


Scores = dict[str, Score]


class EventTable(Result):
    """An event's 2×2 table. With weights, each cell is a total of weights."""

    hits: float = Field(description="Forecast and observed.")
    false_alarms: float = Field(description="Forecast but not observed.")
    misses: float = Field(description="Observed but not forecast.")
    correct_negatives: float = Field(description="Neither forecast nor observed.")


class BestCutoff(Result):
    """The cutoff that served this user best on these same cases, which flatters its value."""

    cost_loss: float = Field(description="The user's cost ÷ loss ratio, as given.")
    cutoff: float | None = Field(description="Act at or above this; null if never acting is best.")
    value: Score = Field(description="The relative economic value at that cutoff.")


class EconomicValue(Result):
    """The share of a perfect forecast's saving over climatology that this forecast gives."""

    cost_loss: list[float] = Field(description="The cost ÷ loss ratios: the x axis.")
    yes_no: Series = Field(description="Acting on the yes/no forecast in `table`.")
    face_value: Series | None = Field(description="Acting when the probability ≥ cost ÷ loss.")
    potential: Series | None = Field(description="Acting at the best cutoff for each ratio.")
    best: BestCutoff | None = Field(description="For probabilities, given `cost_loss`.")


class Scored(Result):
    scores: Scores = Field(description="By name. docs/reference/scores.md defines each.")
    reference_scores: Scores | None = Field(description="The reference's, on the same cases.")
    differences: Scores | None = Field(description="Forecast minus reference, paired.")

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Its curves and intervals would fill many screens."""
        yield "scores", {name: score.value for name, score in self.scores.items()}


class AtBaseRate(Result):
    """Saying yes wherever the event is likelier than usual, which suits a rare one."""

    cutoff: float = Field(description="The event's frequency in the sample.")
    table: EventTable = Field(description="Of a yes at or above that probability.")
    scores: Scores = Field(description="Those of that table.")


class Event(Scored):
    """One class against the rest. The curves are null where forecasts are not probabilities."""

    table: EventTable = Field(description="Of the yes/no forecast; see `conventions.yes_no`.")
    at_base_rate: AtBaseRate | None = Field(None, description="For probabilities.")
    roc: Roc | None = Field(description="POD against false alarm rate, over all cutoffs.")
    reliability: Reliability | None = Field(description="Observed frequency against forecast.")
    refinement: Refinement | None = Field(description="How often each probability was forecast.")
    discrimination: dict[str, Series] | None = Field(
        description="For each observed class, the share of its cases in each bin."
    )
    economic_value: EconomicValue = Field(description="Relative value against cost ÷ loss.")
    murphy: Murphy | None = Field(description="Mean loss against cost ÷ loss.")


class Neighbourhood(Scored):
    """How alike two fields are in the share of cells that pass a threshold, within a window."""

    threshold: float = Field(description="The value that makes a cell an event.")
    window: int = Field(description="The window's width, in cells.")


class Coverage(Scored):
    """The central interval between two quantiles."""

    nominal: float = Field(description="The share of observations that it should hold.")
    lower_level: float = Field(description="The level of its lower end.")
    upper_level: float = Field(description="The level of its upper end.")


class Calibration(Result):
    """Each level should lie between the two shares, which differ where observations tie."""

    level: list[float] = Field(description="As requested.")
    below: Band = Field(description="The share of observations below that quantile.")
    at_or_below: Band = Field(description="The share at or below it.")
    pinball: Series = Field(description="The pinball loss of that quantile alone.")


class Standing(Result):
    """One system's place."""

    system: str = Field(description="Its name.")
    rank: int | None = Field(description="1 is best, and ties share; null without a score.")
    score: Score = Field(description="Its score of the name in `ranked_by`.")


class Comparison(Result):
    """Two systems on the same cases, in the score of `ranked_by`."""

    first: str = Field(description="The system that is ranked higher.")
    second: str = Field(description="The system that is ranked lower.")
    difference: Score = Field(description="First minus second, with its paired interval.")
    test: Literal["diebold-mariano", "bootstrap"] | None = Field(
        description="Diebold–Mariano for a mean loss; else the difference ÷ its standard error."
    )
    statistic: float | None = Field(description="The t statistic; null if nothing varies.")
    p_value: float | None = Field(description="Two-sided, for this pair alone.")
    p_adjusted: float | None = Field(description="By Holm's method, over all pairs of the sample.")
    better: str | None = Field(description="`first`, if `p_adjusted` is below 1 − confidence.")


class Performance(Scored):
    """The scores and curves of one forecast."""

    table: list[list[float]] | None = Field(description="Rows observed, columns forecast.")
    events: dict[str, Event] = Field(description="Each class against the rest, or just `event`.")
    significant: Event | None = Field(description="For kind prediction: size ≥ 50.8 mm.")
    severe_hail: Event | None = Field(
        None, description="For kind prediction: size ≥ 25.4 mm, from `p_severe_hail`."
    )
    joint: JointDistribution | None = Field(description="Where values were forecast.")
    murphy: Murphy | None = Field(description="Where values were forecast.")
    rank_histogram: Band | None = Field(
        description="For an ensemble: the share of observations at each of the m + 1 ranks."
    )
    spread_error: SpreadError | None = Field(description="For an ensemble.")
    coverage: list[Coverage] | None = Field(
        description="For quantiles: each central interval, the narrowest first."
    )
    calibration: Calibration | None = Field(description="For quantiles.")
    neighbourhoods: list[Neighbourhood] | None = Field(
        description="For fields: one for each threshold and window."
    )


class Sample(Performance):
    """The verification of one set of cases: a stratum, or all of them."""

    n: int = Field(description="Complete rows, whatever their weight; for kind table, the total.")
    n_dropped: int = Field(description="Rows left out for a missing value, or for lack of hail.")
    warnings: list[str] = Field(description="What to know before quoting a figure.")
    ranking: list[Standing] | None = Field(description="Given `systems`: the best first.")
    comparisons: list[Comparison] | None = Field(description="Given `systems`: every pair.")


class Conventions(Result):
    """Every choice that could change a number."""

    table: str = Field(description="Which way round the tables are.")
    operator: str = Field(description="How values were compared with edges and thresholds.")
    yes_no: str = Field(description="How a forecast became a yes or a no.")
    rps: str = Field(description="How the ranked probability score is scaled.")
    log_score: str = Field(description="The log score's base and sign.")
    macro_averages: str = Field(description="Which classes a macro average covers.")
    bins: str = Field(description="How probabilities were binned.")
    ties: str = Field(description="Which probabilities count as equal.")
    skill_reference: str = Field(description="What skill scores are against.")
    weights: str = Field(description="What a weight means.")
    units: str = Field(description="The unit of values, edges and their scores.")
    conversions: str | None = Field(None, description="Each unit or order that was changed.")
    patterns: str | None = Field(None, description="The columns that each pattern matched.")
    bootstrap: str = Field(description="How the intervals were made.")
    resamples: int = Field(description="The number of resamples that was drawn.")
    confidence: float = Field(description="The level of the intervals.")
    seed: int = Field(description="The seed of the resamples.")
    events: str | None = Field(description="Which values make each event or class.")
    method: str | None = Field(description="The choices that only this kind has.")
    comparisons: str | None = Field(description="How systems were ranked and tested.")


class Sources(Result):
    """Where the data came from. Reports and diagrams name it, and the reply leaves it out."""

    files: list[str] = Field(default=[], description="The names of the files.")
    columns: dict[str, list[str]] = Field(default={}, description="For each field of the request.")
    strata: dict[str, list[str]] = Field(default={}, description="Each one's label in each column.")


class Report(Sample):
    """The verification of all cases pooled and, given `by`, of each stratum."""

    kind: str = Field(description="As requested.")
    classes: list[str] | None = Field(description="In the order of the rows of `table`.")
    conventions: Conventions = Field(description="Every choice that could change a number.")
    strata: dict[str, Sample] | None = Field(description="Given `by`: each stratum on its own.")
    reference: Performance | None = Field(
        description="Given `reference`: its own curves, and its skill over climatology."
    )
    systems: "dict[str, Report] | None" = Field(
        description="Given `systems`: the report of each. `scores` and `events` are then empty."
    )
    ranked_by: str | None = Field(description="Given `systems`: the name of the score.")
    sources: Sources = Field(
        default_factory=Sources, exclude=True, repr=False, description="Never in the JSON."
    )


def scored_parts(sample: Performance, operator: str) -> Iterator[tuple[dict[str, Any], Scored]]:
    """Everything in a sample that has scores, with the columns that say which part it is."""
    yield {}, sample
    for name, event in sample.events.items():
        yield {"event": name}, event
    if sample.significant:
        yield {"event": f"significant (≥ {SIGNIFICANT_SIZE_MM:g} mm)"}, sample.significant
    if sample.severe_hail:
        yield {"event": f"severe hail (≥ {SEVERE_SIZE_MM:g} mm)"}, sample.severe_hail
    for interval in sample.coverage or ():
        yield {"interval": interval.nominal}, interval
    for each in sample.neighbourhoods or ():
        yield {"event": f"{operator}{each.threshold:.15g}", "window": each.window}, each
