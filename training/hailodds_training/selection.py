"""Choosing a network's size and weight decay from bootstrap trials."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import joblib
import msgspec
import numpy as np
import sklearn
from threadpoolctl import threadpool_limits

from hailodds.arrays import Floats, Integers
from hailodds.cluster import connected
from hailodds.errors import InputError, about
from hailodds.io.files import write_text
from hailodds.render.terminal import Advance
from hailodds.verification.results import Event, Report
from hailodds.version import __version__
from hailodds_training.dataset import FEWEST_CASES, Dataset
from hailodds_training.families.networks import Networks
from hailodds_training.fitting import Fit, check_inputs, train
from hailodds_training.model import FittedModel, fit_model
from hailodds_training.options import FitOptions, Preparation, Recipe, SelectOptions
from hailodds_training.outputs import Progress, quietly
from hailodds_training.reading import load
from hailodds_training.scoring import verify_classes

# Every trial's ROC curve is read at these false alarm rates, so that trials can be averaged.
FALSE_ALARM_RATES = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
_DRAWS = 200
# A Dask worker has several threads, but caught warnings and thread limits are the whole process's.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Performance:
    """On one part of a trial's cases: scores for each seed, and the ROC of their average."""

    scores: dict[str, list[float | None]]
    pod: dict[str, list[float]]
    auc: dict[str, float | None]


@dataclass(frozen=True)
class Trial:
    training: Performance
    validation: Performance
    converged: bool


def resample(data: Dataset, seed: int, trial: int) -> tuple[Integers, Integers]:
    """The rows of groups drawn with replacement, and the rows of the groups left out."""
    names, group_of_row = np.unique(data.blocks, return_inverse=True)
    generator = np.random.default_rng([seed, trial])
    for _ in range(_DRAWS):
        drawn = np.bincount(generator.integers(len(names), size=len(names)), minlength=len(names))
        copies = drawn[group_of_row]
        training, left_out = np.repeat(np.arange(len(data)), copies), np.flatnonzero(copies == 0)
        if data.take(training).counts.min() >= FEWEST_CASES and data.take(left_out).counts.all():
            return training, left_out
    raise InputError(
        "no resample has every class on both sides; add cases, merge classes or use a finer --group"
    )


def run_trial(data: Dataset, recipe: Recipe, number: int) -> Trial:
    """The result depends on the arguments alone, not on where or in what order it runs."""
    training, validation = map(data.take, resample(data, recipe.seed, number))
    own_seed = int(np.random.SeedSequence([recipe.seed, number]).generate_state(1)[0])
    with _ONE_AT_A_TIME, threadpool_limits(1), about(f"in trial {number + 1}"):
        model = fit_model(training, "mlp", recipe.model_copy(update={"seed": own_seed}))
        parts = [_performance(model, training, part, recipe) for part in (training, validation)]
    return Trial(parts[0], parts[1], model.converged)


def _performance(
    model: FittedModel, training: Dataset, cases: Dataset, recipe: Recipe
) -> Performance:
    def report(classifier: Networks) -> Report:
        forecast = replace(model, classifier=classifier).forecast(cases, training.frequencies)
        return verify_classes(forecast, cases, ordered=recipe.ordered, resamples=0)

    assert isinstance(model.classifier, Networks)
    networks = model.classifier
    singles = [report(replace(networks, members=[member])).scores for member in networks.members]
    names = {"cross_entropy": "log_score"} | ({"rps": "rps"} if recipe.ordered else {})
    events = report(networks).events
    return Performance(
        scores={name: [scores[key].value for scores in singles] for name, key in names.items()},
        pod={name: _pod_at_common_rates(event) for name, event in events.items()},
        auc={name: event.scores["auc"].value for name, event in events.items()},
    )


def _pod_at_common_rates(event: Event) -> list[float]:
    assert event.roc is not None
    rates, pods = np.array([event.roc.false_alarm_rate.value, event.roc.pod.value], dtype=float)
    return list(np.interp(FALSE_ALARM_RATES, rates, pods).tolist())


def _keyed_trial(key: str, data: Dataset, recipe: Recipe, number: int) -> tuple[str, Trial]:
    return key, run_trial(data, recipe, number)


@dataclass(frozen=True)
class Runner:
    """Where trials run, and the folder that keeps each finished one until `forget`."""

    checkpoint: Path
    jobs: int | None = None
    scheduler: str | None = None
    _keys: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError("must be at least 1", "jobs")

    def run(
        self, data: Dataset, recipes: list[Recipe], trials: int, advance: Advance
    ) -> tuple[list[list[Trial]], int]:
        """Each recipe's trials, and how many of them an earlier run had finished."""
        data = replace(data, sizes_mm=None, has_misses=False, notes=(), tags={})
        keys = [[_key(data, recipe, number) for number in range(trials)] for recipe in recipes]
        self._keys.extend(key for row in keys for key in row)
        finished: dict[str, Trial] = {}
        pending = []
        for recipe, row in zip(recipes, keys, strict=True):
            for number, key in enumerate(row):
                try:
                    finished[key] = msgspec.json.decode(self._path(key).read_bytes(), type=Trial)
                    advance()
                except (FileNotFoundError, msgspec.DecodeError):
                    pending.append(joblib.delayed(_keyed_trial)(key, data, recipe, number))
        resumed = len(finished)
        with self._backend():
            parallel = joblib.Parallel(
                self.jobs or -1, return_as="generator_unordered", batch_size=1
            )
            for key, trial in parallel(pending):
                write_text(self._path(key), msgspec.json.encode(trial).decode(), overwrite=True)
                finished[key] = trial
                advance()
        return [[finished[key] for key in row] for row in keys], resumed

    def forget(self) -> None:
        """Remove this run's trials, and the folder if no other run has any there."""
        for key in self._keys:
            self._path(key).unlink(missing_ok=True)
        with suppress(OSError):
            self.checkpoint.rmdir()

    def _path(self, key: str) -> Path:
        return self.checkpoint / f"trial-{key}.json"

    @contextmanager
    def _backend(self) -> Iterator[None]:
        if self.scheduler is None:
            yield
            return
        with connected(self.scheduler) as client, joblib.parallel_config("dask", client=client):
            yield


def _key(data: Dataset, recipe: Recipe, number: int) -> str:
    """A digest of everything that a trial depends on, so that no stale result is reused."""
    cases = (data.predictors, data.classes, data.values, data.labels, data.groups)
    versions = (__version__, sklearn.__version__)
    return str(joblib.hash((cases, recipe.model_dump_json(), number, versions)))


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
class Candidate:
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

    settings: list[Candidate]
    best: int
    chosen: int
    seeds: int
    trials: int
    notes: list[str]
    bundle: Fit | None  # of the chosen network


def select_network(
    table: Any,
    options: SelectOptions,
    runner: Runner,
    name: str | None = None,
    progress: Progress = quietly,
) -> Selection:
    """Given a `name` for its bundle, the chosen network is also fitted."""
    data, options = load(table, options)
    data = data.answered()
    check_inputs(data, options, options)
    recipes = recipes_to_try(options)
    with progress("Trials", len(recipes) * options.trials) as advance:
        trials, resumed = runner.run(data.hail, recipes, options.trials, advance)
    settings = list(map(_candidate, recipes, trials))
    weights = [_weight_count(each, data) for each in settings]
    best, chosen = one_standard_error_rule([each.loss for each in settings], weights)
    notes = [*data.notes, *([f"resumed from {resumed:,} finished trials"] if resumed else [])]
    fit = train(data, _fit_options(settings[chosen], options), name, progress) if name else None
    return Selection(settings, best, chosen, options.seeds, options.trials, notes, fit)


def _candidate(recipe: Recipe, trials: list[Trial]) -> Candidate:
    return Candidate(
        hidden=recipe.hidden,
        decay=recipe.decay,
        training=_part([trial.training for trial in trials]),
        validation=_part([trial.validation for trial in trials]),
        unconverged_trials=sum(not trial.converged for trial in trials),
    )


def _weight_count(candidate: Candidate, data: Dataset) -> int:
    widths = [len(data.predictors), *filter(None, candidate.hidden), len(data.classes)]
    return sum((inputs + 1) * units for inputs, units in pairwise(widths))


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


def one_standard_error_rule(losses: list[Summary], weights: list[int]) -> tuple[int, int]:
    """The place of the lowest loss, and of the smallest network within its standard error."""
    best = int(np.argmin([loss.mean for loss in losses]))
    limit = losses[best].mean + losses[best].standard_error
    near = [place for place, loss in enumerate(losses) if loss.mean <= limit]
    return best, min(near, key=lambda place: (weights[place], losses[place].mean))


def _fit_options(chosen: Candidate, options: SelectOptions) -> FitOptions:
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
