"""The model families. A new one is a function here and its name in `options.FamilyName`."""

from collections.abc import Callable
from typing import NamedTuple

from hailodds_training.families import converted, gaussian, networks, ordinal, softmax_sgd
from hailodds_training.families.base import Classifier, Examples
from hailodds_training.families.per_label import fit_per_label
from hailodds_training.options import FamilyName, Recipe

_Fit = Callable[[Examples, Recipe], Classifier]
_NETWORK = ("hidden", "decay", "seeds", "iterations")


class Family(NamedTuple):
    fit: _Fit
    settings: tuple[str, ...] = ()  # the fields of `Recipe` that it reads
    fit_labels: _Fit | None = None  # where it can learn several labels at once


FAMILIES: dict[FamilyName, Family] = {
    "lda": Family(gaussian.fit_lda, ("shrinkage",)),
    "qda": Family(gaussian.fit_qda, ("shrinkage",)),
    "naive-bayes": Family(converted.fit_naive_bayes),
    "knn": Family(converted.fit_knn, ("neighbours",)),
    "logistic": Family(networks.fit_logistic, ("decay", "iterations")),
    "softmax-sgd": Family(
        softmax_sgd.fit_softmax_sgd, ("decay", "learning_rate", "batch_size", "iterations")
    ),
    "mlp": Family(networks.fit_mlp, _NETWORK, networks.fit_label_mlp),
    "ordinal": Family(ordinal.fit_ordinal, _NETWORK),
    "forest": Family(converted.fit_forest, ("trees",)),
    "boosting": Family(converted.fit_boosting, ("trees",)),
    "svm": Family(converted.fit_svm, ("decay",)),
}


def fit_classifier(name: FamilyName, examples: Examples, recipe: Recipe) -> Classifier:
    family = FAMILIES[name]
    if examples.labels.ndim == 1:
        return family.fit(examples, recipe)
    if family.fit_labels:
        return family.fit_labels(examples, recipe)
    return fit_per_label(family.fit, examples, recipe)
