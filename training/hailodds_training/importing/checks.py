"""Finding a foreign model's probabilities, and checking them against the table's cases."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, count_of, listing, quote
from hailodds.verification.labels import loose_spelling
from hailodds_training.dataset import Dataset
from hailodds_training.families.base import Linear
from hailodds_training.graph_builder import GraphBuilder
from hailodds_training.importing.foreign import Foreign
from hailodds_training.options import ImportOptions

_ROUNDING = 2e-3  # of half precision
_SINGLY_CHECKED = 8
_STANDARD_ERRORS = 3
_NOTABLE_SHARE = 0.1
_SECOND_OF_TWO = Linear(np.array([[-1.0, 1.0]]), np.array([1.0, 0.0]))


@dataclass(frozen=True)
class Imported:
    """A classifier of raw predictors. `order` gives each class's column among the model's."""

    foreign: Foreign
    output: str
    columns: int
    are_logits: bool
    exclusive: bool
    order: list[int]

    def posteriors(self, features: Floats) -> Floats:
        scores = self.foreign.run(features)[self.output]
        if self.are_logits:
            scores = softmax(scores, axis=1) if self._is_softmax else expit(scores)
        if self.columns < len(self.order):
            scores = _SECOND_OF_TWO.of(scores)
        return scores[:, self.order]

    def compile(self, graph: GraphBuilder, features: str) -> str:
        scores = self.foreign.compile(graph, features, self.output, self.columns)
        if self.are_logits:
            scores = graph.add("Softmax" if self._is_softmax else "Sigmoid", scores)
        if self.columns < len(self.order):
            scores = _SECOND_OF_TWO.compile(graph, scores)
        return graph.add("Gather", scores, np.array(self.order), axis=1)

    @property
    def _is_softmax(self) -> bool:
        return self.exclusive and self.columns > 1


def as_classifier(
    foreign: Foreign, data: Dataset, options: ImportOptions, notes: list[str]
) -> Imported:
    name, scores = _output(foreign.run(data.values), data, options.output_tensor)
    if unfit := (~np.isfinite(scores)).any(axis=1).sum():
        raise InputError(f"the model gives NaN or infinity for {count_of(unfit, 'case')}")
    _check_cases_apart(foreign, name, data.values, scores)
    exclusive = data.task == "classes"
    are_logits = _are_logits(name, scores, exclusive, options, notes)
    positions = list(range(len(data.classes)))
    classifier = Imported(foreign, name, scores.shape[1], are_logits, exclusive, positions)
    if options.model_classes:
        order = _order(options.model_classes, data.classes)
        if order is None:
            raise InputError(f"must name exactly {listing(data.classes)}", "--model-classes")
        return replace(classifier, order=order)
    classifier = replace(classifier, order=_order(foreign.labels, data.classes) or positions)
    _check_order(classifier, data)
    return classifier


def _output(outputs: dict[str, Floats], data: Dataset, asked: str | None) -> tuple[str, Floats]:
    """The one with a column per class. Of several, the one that holds probabilities."""
    exclusive, count = data.task == "classes", len(data.classes)
    widths = (count, 1) if exclusive and count == 2 else (count,)
    fitting = [n for n, each in outputs.items() if each.shape[1] in widths and asked in (None, n)]
    if not fitting:
        found = listing(f"{name} ({each.shape[1]})" for name, each in outputs.items()) or "none"
        raise InputError(
            f"no output{f' named {quote(asked)}' if asked else ''} has a column for each of "
            f"{listing(data.classes)}; the outputs and their columns are {found}"
        )
    fitting = [name for name in fitting if _are_probabilities(outputs[name], exclusive)] or fitting
    if len(fitting) > 1:
        raise InputError(f"is required, to choose among {listing(fitting)}", "--output-tensor")
    return fitting[0], outputs[fitting[0]]


def _are_fractions(scores: Floats) -> bool:
    return bool((abs(scores - 0.5) <= 0.5 + _ROUNDING).all())


def _are_probabilities(scores: Floats, exclusive: bool) -> bool:
    must_sum = exclusive and scores.shape[1] > 1
    sums_to_one = np.allclose(scores.sum(axis=1), 1, atol=_ROUNDING)
    return _are_fractions(scores) and (sums_to_one or not must_sum)


def _are_logits(
    name: str, scores: Floats, exclusive: bool, options: ImportOptions, notes: list[str]
) -> bool:
    if options.logits:
        return True
    if _are_probabilities(scores, exclusive):
        return False
    if _are_fractions(scores):
        raise InputError(
            f"the output {quote(name)} lies between 0 and 1, but its rows do not sum to 1; "
            "pass --multilabel if labels occur together, or --logits"
        )
    notes.append(f"the output {quote(name)} is not between 0 and 1, so it is taken as logits")
    return True


def _check_cases_apart(foreign: Foreign, name: str, values: Floats, scores: Floats) -> None:
    for row in range(min(_SINGLY_CHECKED, len(values))):
        alone = foreign.run(values[[row]]).get(name, np.empty(0)).ravel()
        if len(alone) != scores.shape[1] or not np.allclose(
            alone, scores[row], _ROUNDING, _ROUNDING
        ):
            raise InputError(
                "the model answers a case differently alone and among others; export it in "
                "evaluation mode, with any softmax along the classes"
            )


def _order(theirs: list[str] | None, ours: list[str]) -> list[int] | None:
    spelled = list(map(loose_spelling, theirs or []))
    if sorted(spelled) != sorted(map(loose_spelling, ours)):
        return None
    return [spelled.index(loose_spelling(name)) for name in ours]


def _agreement(posteriors: Floats, data: Dataset) -> Floats:
    """The correlation of each observed class, a row, with each class's probability."""
    count = len(data.classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.corrcoef(data.members.T, posteriors.T)[:count, count:])


def _check_order(classifier: Imported, data: Dataset) -> None:
    agreement = _agreement(classifier.posteriors(data.values), data)
    rows, best = linear_sum_assignment(agreement, maximize=True)
    gain = agreement[rows, best].sum() - agreement.trace()
    if gain > _STANDARD_ERRORS * len(data.classes) / np.sqrt(len(data)):
        likely = np.array(data.classes)[np.argsort(np.take(classifier.order, best))]
        raise InputError(
            f"the model's columns fit the table better in the order {','.join(likely)}; "
            "if the predictors are in its order, state that of the columns",
            "--model-classes",
        )


def doubts(posteriors: Floats, fitted: Floats, data: Dataset) -> Iterator[str]:
    """What the table suggests is wrong, though a weak or a shifted model would look the same."""
    if _agreement(posteriors, data).diagonal().mean() < _STANDARD_ERRORS / np.sqrt(len(data)):
        yield "the model shows no skill on this table; check the order and units of --predictors"
    # Each class's mean posterior, mixed in the fitted shares, should give those shares back.
    weights = (fitted / data.frequencies)[data.labels] if data.task == "classes" else None
    means = np.average(posteriors, axis=0, weights=weights)
    if abs(means - fitted).max() > _NOTABLE_SHARE:
        yield (
            f"its mean probabilities are {listing(means.round(2))}, far from the shares "
            f"{listing(fitted.round(2))} that it is taken to be fitted on; if it was fitted on "
            "balanced or weighted classes, give --fitted-frequencies"
        )
