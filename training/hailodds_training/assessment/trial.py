"""A bundle and a table of cases, and the scores of its forecasts there."""

from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np
from scipy.stats import t as student
from sklearn.isotonic import IsotonicRegression

from hailodds import verify
from hailodds.arrays import Flags, Floats, Integers, exceeds, loose_spelling, without_sentinels
from hailodds.errors import InputError, count_of
from hailodds.forecasting.tables import places_in
from hailodds.io.table import Table
from hailodds.models.bundle import Bundle, open_bundle
from hailodds.models.model import Model
from hailodds.models.priors import Places, Priors
from hailodds.models.registry import local_bundle
from hailodds.models.screening import Findings
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.results import Report, Score, Scores
from hailodds_training.crossval import Guidance, held_out, score
from hailodds_training.dataset import Dataset, open_table
from hailodds_training.dataset.reading import to_dataset
from hailodds_training.logits import fit_logits, log_term, standard_errors
from hailodds_training.options import TableOptions, TrialOptions

FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Trial:
    """Only the cases that the bundle answers and that have an outcome."""

    bundle: Bundle
    data: Dataset
    places: Places | None
    ship: Floats | None
    options: TrialOptions  # with the group that is in force

    @property
    def model(self) -> Model:
        return open_bundle(self.bundle)

    @property
    def folds(self) -> list[Flags]:
        return held_out(self.data, self.options.seed)

    @property
    def blocks(self) -> Integers:
        return np.arange(len(self.data)) if self.data.groups is None else self.data.groups

    @property
    def unit(self) -> str:
        """What is resampled and held out whole."""
        return " and ".join(self.options.group or ["case"])

    @property
    def resampling(self) -> dict[str, Any]:
        return {"resamples": self.options.resamples, "seed": self.options.seed}

    def forecast(self, priors: Priors) -> Guidance:
        figures = self.model.forecast(self.data.values, priors, self.places).numbers
        return guidance_from(figures, self.data)


def guidance_from(figures: Floats, data: Dataset) -> Guidance:
    """From a row per figure. Sizes are left out where none was observed."""
    scored = figures[: len(data.classes)] if data.sizes_mm is None else figures
    return Guidance.from_forecast(scored.T, data)


def open_trial(
    name_or_folder: str | PathLike[str], source: Any, options: TrialOptions, asked: Any = None
) -> Trial:
    """`asked` are the priors that the bundle will be tried under."""
    bundle = local_bundle(fspath(name_or_folder))
    model = open_bundle(bundle)
    priors = model.priors(asked)
    wanted = [*options.target.split(","), *model.predictor_names]
    table = open_table(source, wanted, options.sheet)
    if options.group is None and table.has("day"):
        options = options.model_copy(update={"group": ["day"]})
    data = _dataset(table, model, options)
    places = places_in(table, options.missing) if priors.local else None
    if priors.needs_places and places is None:
        raise InputError("local priors need the columns latitude, longitude and time", "--priors")
    with table.located():
        findings = model.forecast(data.values, priors, places).findings
    data = data.complete()
    assert data.rows is not None
    if findings:
        data = data.take(~findings.missing[data.rows]).with_notes(*_warnings(findings, data.rows))
    _check_enough(data, options)
    ship, notes_on_ship = _ship(table, data, options)
    data = data.with_notes(*notes_on_ship, *_doubts(data, model))
    places = places and Places(*(column[data.rows] for column in places))
    return Trial(bundle, data, places, ship, options)


def _dataset(table: Table, model: Model, options: TrialOptions) -> Dataset:
    manifest, units = model.manifest, dict(options.units or {})
    of_target = {options.target: units.pop(options.target)} if options.target in units else None
    table.columns([*options.target.split(","), *model.predictor_names])
    layout: dict[str, Any] = {}
    if manifest.task == "classes":
        # A bundle of sizes can be tried on their classes alone.
        written = set(map(loose_spelling, table.labels([options.target]).names))
        has_sizes = not written & set(map(loose_spelling, manifest.classes))
        layout = {"classes": manifest.classes, "edges": manifest.edges if has_sizes else None}
    shared = options.model_dump(include={"target", "group", "missing"})
    reading = TableOptions(**shared, **layout, predictors=model.predictor_names, units=of_target)
    data = to_dataset(table, reading, manifest)
    values = model.in_own_units(data.values, units)
    data = replace(data, values=values, units=model.units, classes=manifest.classes)
    return data.with_notes(*(note for note in table.notes if note not in data.notes))


def _warnings(findings: Findings, rows: Integers) -> list[str]:
    """The forecasts' own, with all those about the training range as one."""
    counts: Counter[str] = Counter()
    for code, cases in Counter(findings.warning_codes[rows].tolist()).items():
        for text in findings.warning_lists[code]:
            counts[text] += cases * (not text.startswith(tuple(findings.outside_training)))
    notes = [f"in {count_of(cases, 'case')}, {text}" for text, cases in (+counts).items()]
    outside = ", ".join(f"{name} ({n:,})" for name, n in findings.outside_training.items())
    return [f"some cases are outside the training range: {outside}", *notes] if outside else notes


def _check_enough(data: Dataset, options: TrialOptions) -> None:
    if data.task == "classes" and np.count_nonzero(data.counts) == 1:
        advice = f"; if the sizes are not in mm, give --units {options.target}:in"
        raise InputError(
            f"every case is of one class, {data.classes[data.labels[0]]}, so there is nothing to "
            f"tell apart{advice if data.sizes_mm is not None and not data.labels[0] else ''}",
            options.target,
        )
    count = len(data) if data.groups is None else len(np.unique(data.groups))
    if count < FEWEST_GROUPS:
        noun = "day" if options.group == ["day"] else "group" if options.group else "case"
        raise InputError(
            f"too few {noun}s: the table has {count}, and intervals and cross-validation need "
            f"at least {FEWEST_GROUPS}"
        )


def _ship(table: Table, data: Dataset, options: TrialOptions) -> tuple[Floats | None, list[str]]:
    if not table.has("ship") or data.task == "multilabel":
        return None, []
    ship = without_sentinels(table.numbers(["ship"])[:, 0], options.missing)[data.rows]
    if gaps := np.count_nonzero(~(np.isfinite(ship) & (ship >= 0))):
        return None, [f"SHIP is not scored: it is missing or negative in {count_of(gaps, 'case')}"]
    return ship, []


def _doubts(data: Dataset, model: Model) -> list[str]:
    doubts = []
    if data.groups is None:
        doubts.append(
            "the cases are taken as independent; if several share a day, the intervals are too "
            "narrow: see --group"
        )
    if references := model.manifest.reference_cases:
        known = set(map(tuple, references.values))
        if seen := sum(tuple(row) in known for row in data.values.tolist()):
            doubts.append(
                f"{model.name} was fitted to {seen:,} of these {len(data):,} cases, "
                "which flatters it"
            )
    return doubts


SHIP_FLOOR = 0.05  # SPC rounds it to 0.1, so it is sometimes 0
_SLOPE_PENALTY = 1e-3  # only so that a perfect forecast's slope is finite


def measure(guidance: Guidance, data: Dataset, **options: Any) -> Scores:
    """Those that `fit` gives, the area under the ROC curve for 2 in, and the calibration slope."""
    scores = score(guidance, data, **options)
    if guidance.p_significant is not None:
        event = verify_significant(guidance.p_significant, data, **options).events["event"]
        scores["significant_auc"] = event.scores["auc"]
    if data.task != "multilabel":
        scores["calibration_slope"] = calibration_slope(guidance, data)
    return scores


def verify_significant(chances: Floats, data: Dataset, **options: Any) -> Report:
    return verify(
        kind="binary",
        forecasts=chances,
        observations=data.sizes_mm,
        threshold=SIGNIFICANT_SIZE_MM,
        blocks=data.groups,
        **options,
    )


def calibration_slope(guidance: Guidance, data: Dataset) -> Score:
    """The factor on the log odds that fits best: 1 is right, and under 1 is too sharp.

    It is that of the chance of 2 in or more, where both outcomes occur; otherwise of the classes.
    """
    probabilities, labels = guidance.probabilities, data.labels
    if guidance.p_significant is not None and data.sizes_mm is not None:
        significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
        if np.ptp(significant) and np.ptp(guidance.p_significant):
            probabilities = np.column_stack([1 - guidance.p_significant, guidance.p_significant])
            labels = significant
    if probabilities is None or not np.ptp(probabilities, axis=0).any():
        reason = "the forecasts or the outcomes never vary"
        return Score(value=None, standard_error=None, low=None, high=None, undefined=reason)
    terms = log_term(probabilities)
    fit = fit_logits(terms, labels, penalty=_SLOPE_PENALTY)
    blocks = np.arange(len(data)) if data.groups is None else data.groups
    return with_interval(fit.weights[0], standard_errors(fit, terms, labels, blocks)[0], blocks)


def mean_by_blocks(values: Floats, blocks: Integers) -> Score:
    """A mean, whose error allows for the cases of a block erring together."""
    totals = np.bincount(np.unique(blocks, return_inverse=True)[1], values - values.mean())
    return with_interval(
        values.mean(), totals.std(ddof=1) * len(totals) ** 0.5 / len(values), blocks
    )


def with_interval(value: float, error: float, blocks: Integers) -> Score:
    reach = error * student.ppf(0.975, len(np.unique(blocks)) - 1)
    return Score(
        value=value, standard_error=error, low=value - reach, high=value + reach, undefined=None
    )


def calibrated_ship(ship: Floats, data: Dataset, folds: list[Flags]) -> Guidance:
    """Logistic regressions on log SHIP and, for size, an isotonic one, fitted inside the folds."""
    log_ship = np.log(ship.clip(SHIP_FLOOR))[:, np.newaxis, np.newaxis]

    def regressed(labels: Integers, pattern: Floats) -> Floats:
        terms, chances = log_ship * pattern, np.empty((len(data), len(pattern)))
        for rows in folds:
            fit = fit_logits(terms[~rows], labels[~rows], penalty=1)
            chances[rows] = fit.probabilities(terms[rows])
        return chances

    of_classes = regressed(data.labels, np.eye(len(data.classes))) if data.classes else None
    if data.sizes_mm is None:
        return Guidance(of_classes)
    size_mm = np.empty(len(data))
    for rows in folds:
        of_size = IsotonicRegression(out_of_bounds="clip").fit(ship[~rows], data.sizes_mm[~rows])
        size_mm[rows] = of_size.predict(ship[rows])
    significant = exceeds(data.sizes_mm, SIGNIFICANT_SIZE_MM).astype(np.intp)
    return Guidance(of_classes, size_mm, regressed(significant, np.array([[0.0], [1.0]]))[:, 1])
