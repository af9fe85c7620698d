"""Choosing a network's size and weight decay from bootstrap trials."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from hailodds.core.arrays import Floats
from hailodds_training.dataset import Dataset
from hailodds_training.options import FitOptions, Preparation, Recipe, SelectOptions
from hailodds_training.trials import FALSE_ALARM_RATES, Performance, Trial


@dataclass(frozen=True)
class Summary:
    """A score of single networks, over all seeds and trials."""

    mean: float
    standard_error: float  # of `mean`
    seed_spread: float  # standard deviation between seeds on the same cases
    trial_spread: float  # standard deviation between trials, with the seeds' part taken out


@dataclass(frozen=True)
class Roc:
    """The mean over trials, and the standard deviation between them."""

    false_alarm_rate: list[float]
    pod: list[float]
    pod_spread: list[float]
    auc: float
    auc_spread: float


@dataclass(frozen=True)
class Part:
    scores: dict[str, Summary]
    roc: dict[str, Roc]


@dataclass(frozen=True)
class Setting:
    hidden: list[int]
    decay: float
    training: Part
    validation: Part
    unconverged_trials: int

    @property
    def loss(self) -> Summary:
        return self.validation.scores["cross_entropy"]


@dataclass(frozen=True)
class Selection:
    """`best` and `chosen` are places in `settings`."""

    settings: list[Setting]
    best: int
    chosen: int
    seeds: int
    trials: int


def recipes_to_try(options: SelectOptions) -> list[Recipe]:
    shared = options.model_dump(include=set(Preparation.model_fields))
    return [
        Recipe(**shared, hidden=list(map(int, shape.split("x"))), decay=decay, seeds=options.seeds)
        for shape, decay in dict.fromkeys(product(options.hidden, options.decay))
    ]


def summarise(scores: Floats) -> Summary:
    """A one-way analysis of variance, of a row per trial and a column per seed."""
    trials, seeds = scores.shape
    between = scores.mean(axis=1).var(ddof=1)
    within = scores.var(axis=1, ddof=1).mean() if seeds > 1 else 0
    return Summary(
        mean=float(scores.mean()),
        standard_error=float(np.sqrt(between / trials)),
        seed_spread=float(np.sqrt(within)) if seeds > 1 else np.nan,
        trial_spread=float(np.sqrt(max(between - within / seeds, 0))),
    )


def select(data: Dataset, recipes: list[Recipe], trials: list[list[Trial]]) -> Selection:
    settings = [
        Setting(
            hidden=recipe.hidden,
            decay=recipe.decay,
            training=_part([trial.training for trial in runs]),
            validation=_part([trial.validation for trial in runs]),
            unconverged_trials=sum(not trial.converged for trial in runs),
        )
        for recipe, runs in zip(recipes, trials, strict=True)
    ]
    widths = (
        [len(data.predictors), *filter(None, each.hidden), len(data.classes)] for each in settings
    )
    weights = [sum((a + 1) * b for a, b in pairwise(layers)) for layers in widths]
    best, chosen = one_standard_error_rule([each.loss for each in settings], weights)
    return Selection(settings, best, chosen, recipes[0].seeds, len(trials[0]))


def one_standard_error_rule(losses: list[Summary], weights: list[int]) -> tuple[int, int]:
    """The place of the lowest loss, and of the smallest network within its standard error."""
    best = int(np.argmin([loss.mean for loss in losses]))
    limit = losses[best].mean + losses[best].standard_error
    near = [place for place, loss in enumerate(losses) if loss.mean <= limit]
    return best, min(near, key=lambda place: (weights[place], losses[place].mean))


def chosen_options(selection: Selection, options: SelectOptions) -> FitOptions:
    chosen = selection.settings[selection.chosen]
    shared = options.model_dump(exclude={"trials"})
    return FitOptions(**shared | {"hidden": chosen.hidden, "decay": chosen.decay})


def _part(trials: list[Performance]) -> Part:
    scores = {
        name: summarise(np.array([trial.scores[name] for trial in trials], dtype=float))
        for name in trials[0].scores
    }
    return Part(scores, {name: _roc(trials, name) for name in trials[0].pod})


def _roc(trials: list[Performance], name: str) -> Roc:
    pods = np.array([trial.pod[name] for trial in trials])
    areas = np.array([trial.auc[name] for trial in trials], dtype=float)
    return Roc(
        false_alarm_rate=list(FALSE_ALARM_RATES),
        pod=pods.mean(axis=0).tolist(),
        pod_spread=pods.std(axis=0, ddof=1).tolist(),
        auc=float(areas.mean()),
        auc_spread=float(areas.std(ddof=1)),
    )
