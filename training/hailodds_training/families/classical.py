"""The families that scikit-learn fits: discriminants, neighbours, trees and SVMs."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from hailodds.arrays import Floats
from hailodds.errors import InputError, listing
from hailodds_training.export import OPSETS, GraphBuilder
from hailodds_training.families import Examples, Linear, Softmax, require_cases
from hailodds_training.options import Recipe

_TIE_BREAK = 1e-4  # in standard deviations
_CALIBRATION_FOLDS = 5
_SMALLEST_VARIANCE = 1e-9  # of z-scores, along any direction
_NOTABLE_LOADING = 0.05


@dataclass(frozen=True)
class Converted:
    """Trees need `dtype` single: both sides then round alike, and take the same branch."""

    estimator: Any
    dtype: type[np.floating[Any]] = np.float64
    converter_options: dict[str, str] = field(default_factory=dict)

    def posteriors(self, features: Floats) -> Floats:
        return np.asarray(self.estimator.predict_proba(features), dtype=np.float64)

    def compile(self, graph: GraphBuilder, features: str) -> str:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            model = to_onnx(
                self.estimator,
                np.zeros((1, self.estimator.n_features_in_), dtype=self.dtype),
                options={id(self.estimator): {"zipmap": False, **self.converter_options}},
                target_opset=dict(OPSETS),
            )
        output = graph.splice(model.graph, graph.cast(features, self.dtype), "probabilities")
        return graph.cast(output, np.float64)


def fit_naive_bayes(examples: Examples, _: Recipe) -> Converted:
    return Converted(GaussianNB().fit(examples.features, examples.labels))


def fit_knn(examples: Examples, recipe: Recipe) -> Converted:
    if recipe.neighbours >= len(examples.labels):
        raise InputError(f"must be below the {len(examples.labels)} cases fitted", "--neighbours")
    # Rounded data have equidistant neighbours, among which the two libraries choose differently.
    nudge = np.random.default_rng(recipe.seed).normal(0, _TIE_BREAK, examples.features.shape)
    voters = KNeighborsClassifier(recipe.neighbours).fit(examples.features + nudge, examples.labels)
    return Converted(voters, converter_options={"optim": "cdist"})


def fit_forest(examples: Examples, recipe: Recipe) -> Converted:
    forest = RandomForestClassifier(recipe.trees, min_samples_leaf=5, random_state=recipe.seed)
    return Converted(forest.fit(examples.features, examples.labels), np.float32)


def fit_boosting(examples: Examples, recipe: Recipe) -> Converted:
    trees = GradientBoostingClassifier(
        n_estimators=recipe.trees,
        learning_rate=0.03,
        max_depth=2,
        max_features="sqrt",
        subsample=0.5,
        random_state=recipe.seed,
    )
    return Converted(trees.fit(examples.features, examples.labels), np.float32)


def fit_svm(examples: Examples, recipe: Recipe) -> Converted:
    remedy = "add cases or choose another family"
    require_cases(examples.labels, examples.classes, _CALIBRATION_FOLDS, remedy)
    machine = CalibratedClassifierCV(SVC(C=1 / recipe.decay), cv=_CALIBRATION_FOLDS, ensemble=False)
    return Converted(machine.fit(examples.features, examples.labels), np.float32)


def fit_lda(examples: Examples, recipe: Recipe) -> Softmax:
    _refuse_singular(np.vstack(_deviations(examples)), "the pooled covariance", examples, recipe)
    fitted = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=recipe.shrinkage)
    fitted.fit(examples.features, examples.labels)
    return Softmax(Linear(fitted.coef_.T, fitted.intercept_).per_class())


def fit_qda(examples: Examples, recipe: Recipe) -> Converted:
    remedy = "use fewer --predictors, or --family lda"
    require_cases(examples.labels, examples.classes, len(examples.feature_names) + 1, remedy)
    for name, deviations in zip(examples.classes, _deviations(examples), strict=True):
        _refuse_singular(deviations, f"the covariance of class {name}", examples, recipe)
    fitted = QuadraticDiscriminantAnalysis(reg_param=recipe.shrinkage, tol=0)
    return Converted(fitted.fit(examples.features, examples.labels))


def _deviations(examples: Examples) -> list[Floats]:
    members = (examples.features[examples.labels == k] for k in range(len(examples.classes)))
    return [rows - rows.mean(axis=0) for rows in members]


def _refuse_singular(deviations: Floats, what: str, examples: Examples, recipe: Recipe) -> None:
    variances, directions = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    if variances[0] + recipe.shrinkage < _SMALLEST_VARIANCE:
        involved = np.abs(directions[:, 0]) > _NOTABLE_LOADING
        names = np.array(examples.feature_names)[involved]
        cause = "does not vary" if len(names) == 1 else "depend on each other"
        raise InputError(
            f"{what} is singular, because {listing(names)} {cause}; "
            "leave a predictor out, or pass --drop-collinear or --shrinkage 0.01"
        )
