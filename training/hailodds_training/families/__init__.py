"""What a model family is given, and what it gives back.

A new family is a function in this folder, from `Examples` and a `Recipe` to a `Classifier`, and a
row in `options.FAMILIES`.
"""

from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, count_of
from hailodds_training.export import GraphBuilder
from hailodds_training.options import FAMILIES, Recipe

UNCONVERGED = "the fit did not converge"


@dataclass(frozen=True)
class Examples:
    """Z-scored features, a row per case. A family adds to `notes` what its user should know."""

    features: Floats
    labels: Integers
    feature_names: list[str]
    classes: list[str]
    notes: list[str] = field(default_factory=list)

    def note_unconverged(self, remedy: str = "raise --iterations or --decay") -> None:
        self.notes.append(f"{UNCONVERGED}; {remedy}")


class Classifier(Protocol):
    def posteriors(self, features: Floats) -> Floats:
        """A row per case and a column per class, under the frequencies that were fitted on."""

    def compile(self, graph: GraphBuilder, features: str) -> str:
        """Add nodes that give `posteriors` in double precision, and name their output."""


class Linear(NamedTuple):
    """A matrix with a column per class, and a bias for each."""

    weights: Floats
    biases: Floats

    def of(self, features: Floats) -> Floats:
        return features @ self.weights + self.biases

    def compile(self, graph: GraphBuilder, features: str) -> str:
        return graph.add("Gemm", features, *self)

    def per_class(self) -> "Linear":
        """For two classes scikit-learn keeps one column, the log odds. Give the first zeros."""
        if len(self.biases) > 1:
            return self
        return Linear(np.pad(self.weights, ((0, 0), (1, 0))), np.pad(self.biases, (1, 0)))


@dataclass(frozen=True)
class Softmax:
    """Posteriors whose logarithms are linear. skl2onnx would double a two-class LDA's logit."""

    logits: Linear

    def posteriors(self, features: Floats) -> Floats:
        return softmax(self.logits.of(features), axis=1)

    def compile(self, graph: GraphBuilder, features: str) -> str:
        return graph.add("Softmax", self.logits.compile(graph, features), axis=1)


def require_cases(labels: Integers, classes: list[str], fewest: int, remedy: str) -> None:
    counts = np.bincount(labels, minlength=len(classes))
    if counts.min() < fewest:
        raise InputError(
            f"class {classes[counts.argmin()]} has {count_of(counts.min(), 'case')} to fit on "
            f"and needs {fewest}; {remedy}"
        )


@dataclass(frozen=True)
class PerLabel:
    classifiers: list[Classifier]  # each tells a label's absence from its presence

    def posteriors(self, features: Floats) -> Floats:
        return np.column_stack([each.posteriors(features)[:, 1] for each in self.classifiers])

    def compile(self, graph: GraphBuilder, features: str) -> str:
        pairs = [each.compile(graph, features) for each in self.classifiers]
        present = np.arange(1, 2 * len(pairs), 2)
        return graph.add("Gather", graph.add("Concat", *pairs, axis=1), present, axis=1)


def fit_classifier(name: str, examples: Examples, recipe: Recipe) -> Classifier:
    family = FAMILIES[name]
    if examples.labels.ndim == 1:
        return _fit(family.fit, examples, recipe)
    if family.fit_labels:
        return _fit(family.fit_labels, examples, recipe)
    return PerLabel(
        [
            _fit(family.fit, replace(examples, labels=column, classes=[f"not {n}", n]), recipe)
            for n, column in zip(examples.classes, examples.labels.T, strict=True)
        ]
    )


def _fit(function: str, examples: Examples, recipe: Recipe) -> Classifier:
    classifier: Classifier = resolve_name(f"{__name__}.{function}")(examples, recipe)
    return classifier
