"""Expected values are by hand, or from the mixture summed out on a fine grid."""

import numpy as np
import pytest

from hailodds.models.sizes import SizeMixture

SLICES = 400
LEVELS = (np.arange(SLICES) + 0.5) / SLICES
# Three classes, uniform on 20–35, 35–60 and 60–120 mm.
QUANTILES_MM = np.array([20 + 15 * LEVELS, 35 + 25 * LEVELS, 60 + 60 * LEVELS])
MEANS_MM = [27.5, 47.5, 90]


def describe(probabilities, class_sizes_mm):
    columns = np.array([probabilities], dtype=float).T, np.array([class_sizes_mm], dtype=float)
    return SizeMixture(QUANTILES_MM).describe(*columns)[:, 0]


def test_an_untilted_mixture_by_hand():
    mean, low, high, significant = describe([0.5, 0.3, 0.2], MEANS_MM)
    assert mean == pytest.approx(0.5 * 27.5 + 0.3 * 47.5 + 0.2 * 90)
    assert low == pytest.approx(20 + 15 * 0.1 / 0.5, abs=0.05)
    assert high == pytest.approx(90, abs=0.15)
    assert significant == pytest.approx(0.2 + 0.3 * (60 - 50.8) / 25, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_every_field_describes_one_distribution(seed):
    random = np.random.default_rng(seed)
    probabilities, tilts = random.dirichlet([0.7] * 3), random.uniform(-1, 1, (3, 1))
    masses = probabilities[:, None] * (1 + tilts * (2 * LEVELS - 1)) / SLICES
    class_means_mm = (masses * QUANTILES_MM).sum(axis=1) / probabilities
    sizes_mm, masses = QUANTILES_MM.ravel(), masses.ravel()
    percentiles_mm = sizes_mm[np.searchsorted(masses.cumsum(), [0.1, 0.9])]
    expected = [masses @ sizes_mm, *percentiles_mm, masses[sizes_mm >= 50.8].sum()]
    assert describe(probabilities, class_means_mm) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("certain", "bounds_mm"), [(0, (20, 35)), (1, (35, 60)), (2, (60, 120))])
@pytest.mark.parametrize("regressed_mm", [-1e6, 1e6])
def test_sizes_stay_inside_a_certain_class(certain, bounds_mm, regressed_mm):
    mean, low, high, _ = describe(np.eye(3)[certain], [regressed_mm] * 3)
    assert bounds_mm[0] < low < mean < high < bounds_mm[1]


def test_a_case_alone_gets_the_sizes_that_it_gets_in_a_batch():
    random = np.random.default_rng(0)
    probabilities = np.vstack([random.dirichlet([0.3] * 3, 200), np.eye(3)])
    class_sizes_mm = random.normal(MEANS_MM, 10, probabilities.shape)
    alone = list(map(describe, probabilities, class_sizes_mm))
    together = SizeMixture(QUANTILES_MM).describe(probabilities.T, class_sizes_mm)
    np.testing.assert_allclose(together.T, alone, rtol=1e-12)
