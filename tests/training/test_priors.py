"""Prior correction, against a distribution whose true posterior is known."""

import numpy as np
import pytest

from hailodds_training.fitting import train
from hailodds_training.model import fit_model
from hailodds_training.options import FitOptions, Recipe
from hailodds_training.outputs import save_bundle
from hailodds_training.scoring import verify_classes
from tests.training.helpers import gaussian_cases, served, true_posteriors


@pytest.mark.parametrize("family", ["lda", "qda", "logistic", "mlp"])
def test_correcting_a_skewed_sample_recovers_the_true_posterior(family):
    skewed, priors = gaussian_cases([800, 1200, 3000]), np.array([0.7, 0.2, 0.1])
    model = fit_model(skewed, family, Recipe(seeds=1, decay=0.1))
    nature = gaussian_cases([700, 200, 100], seed=1)
    truth = true_posteriors(nature.values, priors)
    assert abs(model.forecast(nature, priors) - truth).mean() < 0.012
    assert abs(model.forecast(nature, skewed.frequencies) - truth).mean() > 0.1


def test_a_balanced_fit_is_reliable_once_corrected_and_not_before(tmp_path):
    data, unseen = gaussian_cases([2700, 300]), gaussian_cases([9000, 1000], seed=1)
    for name, balance in (("plain", False), ("balanced", True)):
        trained = train(data, FitOptions(family="logistic", balance=balance), name)
        save_bundle(trained.manifest, trained.graph, tmp_path / name, overwrite=False)
    assert trained.manifest.fitted_frequencies == {"a": 0.5, "b": 0.5}
    assert trained.manifest.training_frequencies == {"a": 0.9, "b": 0.1}

    def unreliability(name, **options):
        probabilities = served(tmp_path / name, unseen.predictors, unseen.values, **options)
        report = verify_classes(probabilities, unseen, resamples=100)
        return report.events["b"].scores["brier_reliability"]

    plain, corrected = unreliability("plain"), unreliability("balanced")
    uncorrected = unreliability("balanced", priors={"a": 0.5, "b": 0.5})
    assert corrected.value < min(plain.high, 0.0005)
    assert uncorrected.low > 50 * plain.high
