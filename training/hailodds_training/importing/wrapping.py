"""From a foreign model and a table to a bundle."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError
from hailodds_training.dataset import Dataset
from hailodds_training.describing import describe
from hailodds_training.export import export
from hailodds_training.families.base import Classifier, Linear
from hailodds_training.features import Factor, Features, Term, spreads
from hailodds_training.fitting import FittedModel, check_fittable
from hailodds_training.importing.checks import as_classifier, doubts
from hailodds_training.importing.foreign import read_foreign
from hailodds_training.options import ImportOptions, Preparation
from hailodds_training.sizes import Sizes, class_quantiles_mm, fit_class_ridges
from hailodds_training.stated_priors import checked, default_priors, named_priors
from hailodds_training.training import IMPORTED, Trained, fold_scores
from hailodds_training.validation import fit_folds

_VALIDATION = (
    "the table given at import, under its class shares; this flatters the model if it was fitted "
    "to those cases"
)


def wrap(path: Path, data: Dataset, options: ImportOptions, name: str) -> Trained:
    check_fittable(data, Preparation())
    priors, named = default_priors(data, options), named_priors(data, options)
    fitted = _fitted_frequencies(data, options)
    notes: list[str] = []
    foreign = read_foreign(path, data.predictors, options.input_shape)
    classifier = as_classifier(foreign, data, options, notes)
    notes += doubts(classifier.posteriors(data.values), fitted, data)
    model = replace(_around(classifier, fitted, data), notes=notes)
    graph, export_error = export(model, data.values, beyond=False)
    # Only the sizes are fitted here, so only they change from fold to fold.
    folds = fit_folds(data, lambda part: _around(classifier, fitted, part), options.seed)
    folds = [replace(fold, training_frequencies=data.frequencies) for fold in folds]
    stated = priors if isinstance(options.priors, dict) else None
    manifest = describe(
        model,
        graph,
        data,
        options,
        name=name,
        family=IMPORTED,
        settings={
            "producer": f"{foreign.model.producer_name} {foreign.model.producer_version}".strip(),
            "input_shape": foreign.case_shape,
            "output_tensor": classifier.output,
            "logits": classifier.are_logits,
        },
        edges=options.edges,
        named_priors=named,
        validation=_VALIDATION,
        scores=fold_scores(data, folds, stated, ordered=options.ordered, seed=options.seed),
        seed=options.seed,
    )
    return Trained(model, folds, manifest, graph, export_error)


def _fitted_frequencies(data: Dataset, options: ImportOptions) -> Floats:
    if options.fitted_frequencies is None:
        return data.frequencies
    shares = checked(options.fitted_frequencies, data, "--fitted-frequencies")
    if not ((shares > 0) & (shares < 1)).all():
        raise InputError("each must be above 0 and below 1", "--fitted-frequencies")
    return shares


def _around(classifier: Classifier, fitted: Floats, data: Dataset) -> FittedModel:
    """The classifier is given the predictors as they are."""
    terms: list[Term] = [[Factor(name, i, None, 0)] for i, name in enumerate(data.predictors)]
    raw = Features(data.predictors, terms, np.zeros(len(terms)), np.ones(len(terms)))
    return FittedModel(raw, classifier, _sizes(data), fitted, [], data.task)


def _sizes(data: Dataset) -> Sizes | None:
    if data.sizes_mm is None:
        return None
    if not data.counts.all():
        raise InputError("a class has no case to take its sizes from; add cases or merge classes")
    means, scales = data.values.mean(axis=0), spreads(data.values)
    weights, biases = fit_class_ridges((data.values - means) / scales, data)
    regression = Linear(weights / scales[:, np.newaxis], biases - (means / scales) @ weights)
    return Sizes(regression, class_quantiles_mm(data))
