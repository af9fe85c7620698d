"""A finished bundle on a table of other cases: where `evaluate` and `calibrate` both start."""

from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np
from scipy.stats import entropy

from hailodds.arrays import Flags, Floats, Integers, loose_spelling
from hailodds.errors import InputError, count_of
from hailodds.forecasting.tables import given_predictors, places_in
from hailodds.io.table import Table
from hailodds.models.bundle import Bundle, open_bundle
from hailodds.models.drift import training_deciles
from hailodds.models.graph import OCCURRENCE
from hailodds.models.model import Model
from hailodds.models.priors import Places, Priors
from hailodds.models.registry import local_bundle
from hailodds.models.screening import Findings
from hailodds.verification.results import Scores
from hailodds_training.baselines import calibrated_ship
from hailodds_training.crossval import held_out
from hailodds_training.dataset import FEWEST_GROUPS, Dataset
from hailodds_training.options import AssessmentOptions, TableOptions
from hailodds_training.reading import open_table, to_dataset, without_missing
from hailodds_training.scoring import (
    Predictions,
    differences,
    measure,
    score_occurrence,
    verify_significant,
)


@dataclass(frozen=True)
class Versus:
    scores: Scores
    differences: Scores  # the bundle's less these, on the same resamples


@dataclass(frozen=True)
class Assessment:
    """Only the cases that the bundle answers and that have an outcome. `data` has no misses."""

    bundle: Bundle
    data: Dataset
    places: Places | None
    ship: Floats | None
    options: AssessmentOptions
    cases: Dataset  # with the misses
    p_severe_hail: Floats | None  # of `cases`, where they can test it

    @property
    def model(self) -> Model:
        return open_bundle(self.bundle)

    @property
    def folds(self) -> list[Flags]:
        return held_out(self.data, self.options.seed)

    @property
    def unit(self) -> str:
        """What is resampled and held out whole."""
        return self.data.grouped_by or "case"

    @property
    def resampling(self) -> dict[str, Any]:
        return {"resamples": self.options.resamples, "seed": self.options.seed}

    @property
    def ordered(self) -> bool:
        """Whether the classes have an order. A bundle fitted without one states no RPSS."""
        manifest = self.model.manifest
        return manifest.task != "classes" or bool(manifest.edges) or "rpss" in manifest.scores

    @property
    def skill_name(self) -> str:
        return "RPSS" if self.ordered else "log skill score"

    def skill(self, scores: Scores) -> float:
        """Against the table's own shares."""
        if self.ordered:
            return scores["rpss"].value or 0
        return 1 - (scores["log_score"].value or np.inf) / float(entropy(self.data.frequencies))

    def occurrence_scores(self) -> Scores:
        if self.p_severe_hail is None:
            return {}
        return score_occurrence(self.p_severe_hail, self.cases, **self.resampling)

    def forecast(self, priors: Priors) -> Predictions:
        forecasts = self.model.forecast(self.data.values, priors, self.places).numbers
        return Predictions.from_forecast(forecasts.T, self.data)

    def scores(self, predictions: Predictions) -> Scores:
        return measure(predictions, self.data, ordered=self.ordered, **self.resampling)

    def against(self, predictions: Predictions, other: Predictions) -> Versus:
        paired = differences(predictions, other, self.data, ordered=self.ordered, **self.resampling)
        return Versus(self.scores(other), paired)

    def against_ship(self, predictions: Predictions) -> Versus | None:
        if self.ship is None:
            return None
        versus = self.against(predictions, calibrated_ship(self.ship, self.data, self.folds))
        if predictions.p_significant is not None:
            # SHIP ranks cases without a fit, and folds that are fitted apart would blur its order.
            rank = self.ship / (1 + self.ship)
            paired = {"reference": rank, **self.resampling}
            report = verify_significant(predictions.p_significant, self.data, **paired)
            event = report.events["event"]
            assert event.reference_scores
            assert event.differences
            versus.scores["significant_auc"] = event.reference_scores["auc"]
            versus.differences["significant_auc"] = event.differences["auc"]
        return versus


def open_assessment(
    name_or_folder: str | PathLike[str], source: Any, options: AssessmentOptions, asked: Any = None
) -> Assessment:
    """`asked` are the priors that the bundle will be tried under."""
    bundle = local_bundle(fspath(name_or_folder))
    model = open_bundle(bundle)
    priors = model.priors(asked)
    wanted = [*options.target.split(","), *model.predictor_names]
    table = open_table(source, wanted, options.sheet)
    data = _dataset(table, model, options)
    places = places_in(table, options.missing) if model.uses_places(priors) else None
    if priors.needs_places and places is None:
        raise InputError("local priors need the columns latitude, longitude and time", "--priors")
    with table.located():
        numbers, findings, _ = model.forecast(data.values, priors, places)
    cases = data.complete()
    assert cases.rows is not None
    if findings:
        notes = _warnings(findings, cases.rows)
        cases = cases.take(~findings.unanswered[cases.rows]).with_notes(*notes)
    chances = None
    if model.manifest.occurrence and cases.misses.any():
        chances = numbers[model.output_names.index(OCCURRENCE), cases.rows]
    data = cases.hail
    _check_enough(data, options)
    ship, notes_on_ship = _ship(table, data, options)
    data = data.with_notes(*notes_on_ship, *_doubts(cases, model))
    places = places and Places(*(column[data.rows] for column in places))
    return Assessment(bundle, data, places, ship, options, cases, chances)


def _dataset(table: Table, model: Model, options: AssessmentOptions) -> Dataset:
    manifest, units = model.manifest, dict(options.units or {})
    of_target = {options.target: units.pop(options.target)} if options.target in units else None
    given = given_predictors(table, model)
    table.columns([*options.target.split(","), *given])
    layout: dict[str, Any] = {}
    if manifest.task == "classes":
        # A bundle of sizes can be tried on their classes alone.
        written = set(map(loose_spelling, table.labels([options.target]).names))
        has_sizes = not written & set(map(loose_spelling, manifest.classes))
        layout = {"classes": manifest.classes, "edges": manifest.edges if has_sizes else None}
    shared = options.model_dump(include={"target", "group", "missing"})
    reading = TableOptions(**shared, **layout, predictors=given, units=of_target)
    data = to_dataset(table, reading, manifest)
    values = np.full((len(data), len(model.predictor_names)), np.nan)
    values[:, np.isin(model.predictor_names, given)] = data.values
    data = replace(
        data,
        predictors=model.predictor_names,
        values=model.in_own_units(values, units),
        units=model.units,
        classes=manifest.classes,
        optional=tuple(each.name for each in manifest.predictors if each.optional),
    )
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


def _check_enough(data: Dataset, options: AssessmentOptions) -> None:
    if data.task == "classes" and np.count_nonzero(data.counts) == 1:
        is_small = data.sizes_mm is not None and not data.labels[0]
        advice = data.shortage or is_small * "if the sizes are not in mm, give --units"
        raise InputError(
            f"every case is of one class, {data.classes[data.labels[0]]}, so there is nothing to "
            f"tell apart{advice and f'; {advice}'}",
            options.target,
        )
    is_grouped = data.groups is not None and not data.by_days
    count = len(np.unique(data.blocks)) if is_grouped else len(data)
    if count < FEWEST_GROUPS:
        noun = "group" if is_grouped else "case"
        raise InputError(
            f"too few {noun}s: the table has {count}, and intervals and cross-validation need "
            f"at least {FEWEST_GROUPS}"
        )


def _ship(
    table: Table, data: Dataset, options: AssessmentOptions
) -> tuple[Floats | None, list[str]]:
    if not table.has("ship") or data.task == "multilabel":
        return None, []
    cells = table.numbers(["ship"])[:, 0]
    ship = without_missing(table, "ship", cells, options.missing, [])[data.rows]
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
    if event := model.manifest.occurrence:
        doubts.append(
            f"p_severe_hail is the chance of {event.event}, given {event.conditional_on}; its "
            "scores hold only if these cases were chosen and matched alike"
            if data.misses.any()
            else "p_severe_hail is not scored, since no case has size 0; see cases --keep-misses"
        )
    references, stored = model.manifest.reference_cases, model.manifest.predictor_deciles
    known = set(map(tuple, references.values if references else []))
    seen = sum(tuple(row) in known for row in data.values.tolist())
    # Without the cases themselves, only the whole training table can be recognised.
    if stored and stored == training_deciles(model, data.values)["predictor_deciles"]:
        seen = len(data)
    if seen:
        doubts.append(
            f"{model.name} was fitted to {seen:,} of these {len(data):,} cases, which flatters it"
        )
    return doubts


@dataclass(frozen=True)
class Assessed:
    """`scores` are those of `predictions`, which are the bundle `model`'s."""

    assessment: Assessment
    predictions: Predictions
    model: str
    scores: Scores
    ship: Versus | None
