"""Fitting one model, and exporting it. All that learns from cases happens here, so inside folds."""

from dataclasses import dataclass, replace

import numpy as np

from hailodds.arrays import Flags, Floats, Integers, exceeds
from hailodds.errors import InputError, count_of, listing
from hailodds.models.graph import CLASS_SIZES, OCCURRENCE, POSTERIORS, SIZE, Graph
from hailodds.models.manifest import Task
from hailodds.models.priors import correct, correct_labels
from hailodds.units import SEVERE_SIZE_MM
from hailodds_training.dataset import (
    FEWEST_CASES,
    Dataset,
    constant_predictors,
    outlying,
    redundant_predictors,
)
from hailodds_training.export import GraphBuilder, checked_error, rows_to_check
from hailodds_training.families import (
    UNCONVERGED,
    Classifier,
    Examples,
    fit_classifier,
    require_cases,
)
from hailodds_training.features import Features, check_features, filled, fit_features
from hailodds_training.options import Preparation, Recipe
from hailodds_training.sizes import SizeAlone, Sizes, fit_sizes

FEWEST_OUTCOMES = 10  # both misses and severe hail, to learn occurrence from
_TOO_FEW = "add cases or merge classes; for sizes, check --edges and --units"


@dataclass(frozen=True)
class FittedModel:
    features: Features
    classifier: Classifier | None
    sizes: Sizes | SizeAlone | None
    fitted_frequencies: Floats
    notes: list[str]
    task: Task = "classes"
    occurrence: "FittedModel | None" = None  # of severe hail, from the same predictors

    @property
    def converged(self) -> bool:
        return not any(note.startswith(UNCONVERGED) for note in self.notes)

    def outputs(self, values: Floats) -> list[Floats]:
        """What the graph must give for these values of `features.predictors`."""
        features = self.features.of(values)
        outputs = [self.classifier.posteriors(features)] if self.classifier else []
        outputs += [self.sizes.regression.of(features)] if self.sizes else []
        return [*outputs, self.occurrence.outputs(values)[0][:, 1:]] if self.occurrence else outputs

    def p_severe_hail(self, data: Dataset) -> Floats:
        assert self.occurrence
        return self.outputs(data.columns(self.features.predictors))[-1][:, 0]

    def forecast(self, data: Dataset, priors: Floats) -> Floats:
        """As the service forecasts: a column for each class, then for each of `SIZE_FIELDS`."""
        outputs = replace(self, occurrence=None).outputs(data.columns(self.features.predictors))
        probabilities = corrected(outputs[0], priors, self.fitted_frequencies, self.task)
        if self.sizes is None:
            return probabilities.T
        sizes = self.sizes.distribution().describe(probabilities, outputs[-1])
        return np.vstack([probabilities, sizes]).T


def corrected(posteriors: Floats, priors: Floats, fitted: Floats, task: Task) -> Floats:
    """From a row per case under the `fitted` frequencies, to a row per class under `priors`."""
    if task == "classes":
        return correct(posteriors, (priors / fitted)[:, np.newaxis])
    if task == "multilabel":
        return correct_labels(posteriors, priors[:, np.newaxis], fitted[:, np.newaxis])
    return np.empty((0, len(posteriors)))


def check_fittable(data: Dataset, options: Preparation) -> None:
    remedy = _TOO_FEW if data.task == "classes" else "add cases"
    _require_enough(data.hail, data.shortage or remedy)
    check_features(data, options)


def _require_enough(data: Dataset, remedy: str) -> None:
    if data.task == "classes":
        require_cases(data.labels, data.classes, FEWEST_CASES, remedy)
    elif data.task == "multilabel":
        for name, column in zip(data.classes, data.labels.T, strict=True):
            require_cases(column, [f"not {name}", name], FEWEST_CASES, remedy)
    elif len(data) < FEWEST_CASES:
        raise InputError(f"a regression needs {FEWEST_CASES} cases to fit on; {remedy}")


def fit_model(data: Dataset, family: str, recipe: Recipe) -> FittedModel:
    check_fittable(data, recipe)
    data = data.hail
    notes: list[str] = []
    if data.keeps_gaps and (gaps := np.isnan(data.values).sum()):
        notes.append(f"filled in {count_of(gaps, 'missing value')}")
    data = filled(data)
    if recipe.drop_outliers:
        outliers = outlying(data).max(axis=1)
        notes.append(f"removed {count_of(outliers.sum(), 'outlying case')}")
        data = data.take(~outliers)
        _require_enough(data, "do without --drop-outliers")
    # A convolution needs every level, even one that is constant.
    alone = data.predictors if family == "cnn" else _useful_predictors(data, recipe, notes)
    features = fit_features(data, alone, recipe)
    sizes = fit_sizes(data, _examples(data, features, notes), recipe)
    if recipe.balance and data.classes:
        data = data.take(_balanced_rows(data, recipe.seed))
        notes.append(f"balanced the classes at {count_of(data.counts[0], 'case')} each")
    examples = _examples(data, features, notes)
    classifier = fit_classifier(family, examples, recipe) if data.classes else None
    notes = list(dict.fromkeys(notes))
    return FittedModel(features, classifier, sizes, data.frequencies, notes, data.task)


def teaches_occurrence(cases: Dataset) -> bool:
    return cases.has_misses and min(cases.misses.sum(), is_severe(cases).sum()) >= FEWEST_OUTCOMES


def is_severe(cases: Dataset) -> Flags:
    return exceeds(np.array(cases.sizes_mm), SEVERE_SIZE_MM)


def as_occurrences(cases: Dataset) -> Dataset:
    """In two classes. Hail under 1 in is with the misses."""
    labels = is_severe(cases).astype(np.intp)
    classes = ["no severe hail", "severe hail"]
    return replace(cases, classes=classes, labels=labels, sizes_mm=None, has_misses=False)


def fit_with_occurrence(cases: Dataset, family: str, recipe: Recipe) -> FittedModel:
    """Size from the cases with hail, and the chance of severe hail from all, by one family."""
    model = fit_model(cases, family, recipe)
    every_case = {"balance": False, "drop_outliers": False, "drop_collinear": False}
    occurrences = as_occurrences(cases).with_predictors(model.features.predictors)
    kept = {n: t for n, t in (recipe.transform or {}).items() if n in occurrences.predictors}
    recipe = recipe.model_copy(update={**every_case, "transform": kept})
    occurrence = fit_model(occurrences, family, recipe)
    notes = [*model.notes, *(f"{note} (for p_severe_hail)" for note in occurrence.notes)]
    return replace(model, occurrence=occurrence, notes=notes)


def _examples(data: Dataset, features: Features, notes: list[str]) -> Examples:
    z_scores = features.of(data.columns(features.predictors))
    return Examples(z_scores, data.labels, features.names, data.classes, notes)


def _useful_predictors(data: Dataset, options: Preparation, notes: list[str]) -> list[str]:
    constant = constant_predictors(data)
    if len(constant) == len(data.predictors):
        raise InputError(f"no predictor varies: {listing(constant)}")
    redundant = redundant_predictors(data, options.collinearity) if options.drop_collinear else {}
    notes += (f"removed {name}, which is constant" for name in constant)
    notes += (f"removed {name}, which is collinear with {kept}" for name, kept in redundant.items())
    if options.drop_collinear and not redundant:
        notes.append("no pair of predictors is collinear in every class")
    return [name for name in data.predictors if name not in (*constant, *redundant)]


def _balanced_rows(data: Dataset, seed: int) -> Integers:
    generator = np.random.default_rng(seed)
    members = (np.flatnonzero(data.labels == label) for label in range(len(data.classes)))
    kept = [generator.choice(rows, data.counts.min(), replace=False) for rows in members]
    return np.sort(np.concatenate(kept))


def export(model: FittedModel, values: Floats, *, beyond: bool = True) -> tuple[bytes, float]:
    """The graph, and its largest departure from the model on and `beyond` the `values`."""
    graph = _compile(model)
    rows = rows_to_check(values, gaps=model.features.fills is not None, beyond=beyond)
    opened = Graph(
        graph,
        sizes=model.sizes is not None,
        classes=model.classifier is not None,
        occurrence=model.occurrence is not None,
    )
    advice = "; try stronger regularisation or another family"
    return graph, checked_error(opened.run(rows), model.outputs(rows), advice)


def _compile(model: FittedModel) -> bytes:
    graph = GraphBuilder()
    features = model.features.compile(graph)
    outputs = {}
    if model.classifier:
        outputs[POSTERIORS] = model.classifier.compile(graph, features)
    if model.sizes:
        outputs[CLASS_SIZES if outputs else SIZE] = model.sizes.regression.compile(graph, features)
    if (occurrence := model.occurrence) and occurrence.classifier:
        pair = occurrence.classifier.compile(graph, occurrence.features.compile(graph))
        outputs[OCCURRENCE] = graph.add("Gather", pair, np.array([1]), axis=1)
    columns = len(model.fitted_frequencies) or 1
    return graph.finish(outputs, predictors=len(model.features.predictors), classes=columns)
