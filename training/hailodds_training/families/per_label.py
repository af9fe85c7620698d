"""Labels that may occur together, for a family that knows only classes: a model for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hailodds.core.arrays import Floats
from hailodds_training.families.base import Classifier, Examples
from hailodds_training.graph_builder import GraphBuilder
from hailodds_training.options import Recipe


@dataclass(frozen=True)
class PerLabel:
    classifiers: list[Classifier]  # each tells a label's absence from its presence

    def posteriors(self, features: Floats) -> Floats:
        return np.column_stack([each.posteriors(features)[:, 1] for each in self.classifiers])

    def compile(self, graph: GraphBuilder, features: str) -> str:
        pairs = [each.compile(graph, features) for each in self.classifiers]
        present = np.arange(1, 2 * len(pairs), 2)
        return graph.add("Gather", graph.add("Concat", *pairs, axis=1), present, axis=1)


def fit_per_label(
    fit: Callable[[Examples, Recipe], Classifier], examples: Examples, recipe: Recipe
) -> PerLabel:
    return PerLabel(
        [
            fit(replace(examples, labels=column, classes=[f"not {name}", name]), recipe)
            for name, column in zip(examples.classes, examples.labels.T, strict=True)
        ]
    )
