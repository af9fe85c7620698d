"""The model families. A new one is a function here and its name in `options.FamilyName`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hailodds.errors import InputError, listing
from hailodds.models.manifest import Setting
from hailodds_training.families import classical, networks
from hailodds_training.families import networks as ordinal
from hailodds_training.families import networks as softmax_sgd
from hailodds_training.families.base import Classifier, Examples, fit_per_label
from hailodds_training.options import FamilyName, FitOptions, Recipe

_Fit = Callable[[Examples, Recipe], Classifier]
_NETWORK = ("hidden", "decay", "seeds", "iterations")


class Family(NamedTuple):
    fit: _Fit
    settings: tuple[str, ...] = ()  # the fields of `Recipe` that it reads
    fit_labels: _Fit | None = None  # where it can learn several labels at once


FAMILIES: dict[FamilyName, Family] = {
    "lda": Family(classical.fit_lda, ("shrinkage",)),
    "qda": Family(classical.fit_qda, ("shrinkage",)),
    "naive-bayes": Family(classical.fit_naive_bayes),
    "knn": Family(classical.fit_knn, ("neighbours",)),
    "logistic": Family(networks.fit_logistic, ("decay", "iterations")),
    "softmax-sgd": Family(
        softmax_sgd.fit_softmax_sgd, ("decay", "learning_rate", "batch_size", "iterations")
    ),
    "mlp": Family(networks.fit_mlp, _NETWORK, networks.fit_label_mlp),
    "ordinal": Family(ordinal.fit_ordinal, _NETWORK),
    "forest": Family(classical.fit_forest, ("trees",)),
    "boosting": Family(classical.fit_boosting, ("trees",)),
    "svm": Family(classical.fit_svm, ("decay",)),
}


def fit_classifier(name: FamilyName, examples: Examples, recipe: Recipe) -> Classifier:
    family = FAMILIES[name]
    if examples.labels.ndim == 1:
        return family.fit(examples, recipe)
    if family.fit_labels:
        return family.fit_labels(examples, recipe)
    return fit_per_label(family.fit, examples, recipe)


_CLEANING = ("balance", "drop_outliers", "drop_collinear")
_SIZE_NETWORK = ("size_hidden", "size_decay")
_IDLE_BY_TASK = {
    "classes": (),
    "multilabel": ("edges", "classes", "balance", "regression", "size_model"),
    "regression": ("edges", "classes", "balance", "family", "priors", "named_priors"),
}


def refuse_idle_settings(recipe: Recipe, families: Iterable[FamilyName]) -> None:
    for setting in sorted(recipe.model_fields_set.difference(recipe.size_settings)):
        takers = [name for name, family in FAMILIES.items() if setting in family.settings]
        if setting in _SIZE_NETWORK:
            raise InputError("applies only to --size-model mlp", _flag(setting))
        if takers and not set(takers).intersection(families):
            if recipe.task == "regression":
                raise InputError("is for classifiers; see --size-hidden", _flag(setting))
            raise InputError(f"applies only to {listing(takers)}", _flag(setting))


def refuse_idle_options(options: FitOptions) -> None:
    for name in _IDLE_BY_TASK[options.task]:
        if name in options.model_fields_set and getattr(options, name):
            task = "--multilabel" if options.multilabel else "a regression alone"
            raise InputError(f"does not apply to {task}", _flag(name))
    if "size_model" in options.model_fields_set and options.task == "classes" and not options.edges:
        raise InputError("needs sizes: give --edges or --regression", "--size-model")
    if options.date_column and not options.holdout_after:
        raise InputError("applies only with --holdout-after", "--date-column")
    refuse_idle_settings(options, [] if options.task == "regression" else [options.family])


def settings_in_use(options: FitOptions) -> dict[str, Setting]:
    family = () if options.task == "regression" else FAMILIES[options.family].settings
    sizes = ("size_model", *options.size_settings) if options.size_settings else ()
    return {name: getattr(options, name) for name in (*family, *_CLEANING, *sizes)}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
