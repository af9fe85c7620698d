"""The discriminant function of LDA and QDA, D² = 2 log(P₁/P₀), term by term."""

from dataclasses import dataclass

import numpy as np

from hailodds.core.arrays import Floats
from hailodds_training.families.base import Softmax
from hailodds_training.families.converted import Converted
from hailodds_training.fitting import FittedModel


@dataclass(frozen=True)
class Discriminant:
    """D² = xᵀ·quadratic·x + linear·x + constant + prior, for features x in their own units."""

    numerator: str
    denominator: str
    features: list[str]
    quadratic: list[list[float]]
    linear: list[float]
    constant: float
    prior: float


def discriminants(model: FittedModel, priors: dict[str, float]) -> list[Discriminant]:
    """Each class against the first, for a model of the family lda or qda."""
    classes = list(priors)
    scales = model.features.scales
    shifts = model.features.means / scales
    quadratics, linears, constants = (terms - terms[0] for terms in _log_densities(model))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_priors = 2 * np.log(list(priors.values()))
        prior_terms = log_priors - log_priors[0]
    functions = []
    for label in range(1, len(classes)):
        # Undo the z-scores.
        quadratic, linear = quadratics[label], linears[label]
        with np.errstate(over="ignore"):
            own_quadratic = quadratic / scales / scales[:, np.newaxis]
            own_linear = (linear - 2 * quadratic @ shifts) / scales
        functions.append(
            Discriminant(
                numerator=classes[label],
                denominator=classes[0],
                features=model.features.names,
                quadratic=own_quadratic.tolist(),
                linear=own_linear.tolist(),
                constant=float(constants[label] - linear @ shifts + shifts @ quadratic @ shifts),
                prior=float(prior_terms[label]),
            )
        )
    return functions


def _log_densities(model: FittedModel) -> tuple[Floats, Floats, Floats]:
    """Twice each class's log density in z-scores, less what all share, as its three terms."""
    if isinstance(model.classifier, Softmax):
        weights, biases = model.classifier.logits
        flat = np.zeros((len(biases), len(weights), len(weights)))
        return flat, 2 * weights.T, 2 * (biases - np.log(model.fitted_frequencies))
    assert isinstance(model.classifier, Converted)
    qda = model.classifier.estimator
    axes, variances = np.array(qda.rotations_), np.array(qda.scalings_)
    precisions = np.einsum("kia,ka,kja->kij", axes, 1 / variances, axes)
    pulls = np.einsum("kij,kj->ki", precisions, qda.means_)
    return -precisions, 2 * pulls, -(pulls * qda.means_).sum(axis=1) - np.log(variances).sum(axis=1)
