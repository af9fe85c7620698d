"""Families and baselines on the same folds, each paired with the best."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hailodds.errors import InputError, Problem
from hailodds.render.terminal import Advance
from hailodds.verification.results import Scores
from hailodds_training.baselines import climatology, sars_baselines
from hailodds_training.crossval import (
    assign_folds,
    convergence_notes,
    cross_validate,
    describe_folds,
    held_out,
    out_of_sample,
)
from hailodds_training.dataset import Dataset
from hailodds_training.model import check_fittable
from hailodds_training.options import (
    FAMILIES,
    CompareOptions,
    Recipe,
    SizeModel,
    flag_of,
    refuse_idle_settings,
)
from hailodds_training.outputs import Progress, quietly
from hailodds_training.reading import is_sars, load
from hailodds_training.scoring import Predictions, differences, score


@dataclass(frozen=True)
class Skill:
    scores: Scores
    differences: Scores  # from the best method's, on the same cases


@dataclass(frozen=True)
class Comparison:
    """`methods` runs from the best down."""

    cases: int
    classes: list[str]
    validation: str
    ranked_by: str
    best: str
    methods: dict[str, Skill]
    notes: list[str]


def families_to_compare(options: CompareOptions) -> list[str]:
    suits = {"ordinal": options.ordered, "cnn": bool(options.channels)}
    usable = [family for family in FAMILIES if suits.get(family, True)]
    return list(dict.fromkeys(options.families or usable))


def _runs(data: Dataset, options: CompareOptions) -> dict[str, tuple[Dataset, str, Recipe]]:
    """What to cross-validate, under the name of its row."""
    families = families_to_compare(options)
    if not options.size_models:
        return {family: (data, family, options) for family in families}
    recipes = {model: _with_sizes(options, model) for model in options.size_models}
    mixtures = {
        f"{family}, {model} sizes": (data, family, recipe)
        for family in families
        for model, recipe in recipes.items()
    }
    # The same folds, though without classes to deal out.
    alone = replace(data, groups=assign_folds(data, options.seed)).without_classes()
    return mixtures | {f"{m} size alone": (alone, families[0], r) for m, r in recipes.items()}


def _with_sizes(recipe: Recipe, model: SizeModel) -> Recipe:
    return recipe.model_copy(update={"size_model": model})


def _check_sizes(data: Dataset, options: CompareOptions) -> None:
    given = options.model_fields_set & {"size_model", "size_models"}
    if len(given) > 1:
        raise InputError("give --size-model or --size-models, not both")
    if given and data.sizes_mm is None:
        raise InputError("needs sizes: give --edges", flag_of(given.pop()))


def compare_families(
    table: Any, options: CompareOptions, progress: Progress = quietly
) -> Comparison:
    whole, options = load(table, options)
    data = whole.answered().hail
    check_fittable(data, options)
    folds = held_out(data, options.seed)
    baselines = sars_baselines(whole, folds) if is_sars(table) else {}
    # A step for each fold of each family, and for each method that is scored.
    steps = len(_runs(data, options)) * (len(folds) + 1) + len(baselines) + 1
    with progress("Comparing", steps) as advance:
        return _compared(data, options, baselines, advance)


def _compared(
    data: Dataset, options: CompareOptions, baselines: dict[str, Predictions], advance: Advance
) -> Comparison:
    notes = list(data.notes)
    methods = _cross_validated(data, options, notes, advance)
    methods |= {"climatology": climatology(data), **baselines}
    for name, predictions in baselines.items():
        if predictions.size_mm is not None and (gaps := np.isnan(predictions.size_mm).sum()):
            notes.append(f"{name} is scored, and paired, on the {len(data) - gaps:,} cases it has")
    ranked_by = "rps" if options.ordered else "log_score"

    def loss(name: str) -> float:
        found = score(methods[name], data, ordered=options.ordered, resamples=0)
        value = found[ranked_by].value if ranked_by in found else None
        return np.inf if value is None else value

    ranking = sorted(methods, key=loss)
    best, shared = ranking[0], options.model_dump(include={"ordered", "resamples", "seed"})
    skills = {}
    for name in ranking:
        paired = {} if name == best else differences(methods[name], methods[best], data, **shared)
        skills[name] = Skill(score(methods[name], data, **shared), paired)
        advance()
    validation = describe_folds(data, options)
    return Comparison(len(data), data.classes, validation, ranked_by, best, skills, notes)


def _cross_validated(
    data: Dataset, options: CompareOptions, notes: list[str], advance: Advance
) -> dict[str, Predictions]:
    """A family that cannot be fitted is left out, with its reason, unless none can."""
    families = families_to_compare(options)
    _check_sizes(data, options)
    wants_network = "mlp" in (options.size_models or [])
    refuse_idle_settings(_with_sizes(options, "mlp") if wants_network else options, families)
    methods: dict[str, Predictions] = {}
    failures = []
    for name, (cases, family, recipe) in _runs(data, options).items():
        try:
            with threadpool_limits(1):
                folds = cross_validate(cases, family, recipe, advance)
        except InputError as error:
            failures.append(Problem(str(error), name))
            continue
        methods[name] = Predictions.from_forecast(out_of_sample(cases, folds), cases)
        notes += (f"{name}: {note}" for note in convergence_notes(folds))
    if not methods:
        raise InputError(failures)
    notes += (f"left out {failure}" for failure in failures)
    return methods
