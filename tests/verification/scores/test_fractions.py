"""Fields, against published values, the scores package and a plain convolution."""

import numpy as np
import pytest
from scipy.signal import convolve2d
from scores.spatial import fss_2d_single_field

from hailodds import InputError
from tests.verification.helpers import assert_same, fields_of, values, verify

FORECASTS, OBSERVED = fields_of(0)


def fss(report):
    return [entry.scores["fss"].value for entry in report.neighbourhoods]


def test_two_squares_have_the_published_fss():
    """Skok's values, in R's SpatialVx."""
    forecast, observed = np.zeros((2, 1, 500, 500))
    forecast[0, 199:220, 199:220] = observed[0, 199:220, 299:320] = 1
    report = verify(
        "field", forecast, observed, threshold=1, windows=[1, 51, 101, 201, 301, 601, 901]
    )
    published = [0, 0, 0.04271484, 0.52057596, 0.68363656, 0.99432823, 1]
    assert fss(report) == pytest.approx(published, abs=1e-8)


@pytest.mark.parametrize("window", [1, 3, 9, 13])
def test_inner_windows_agree_with_scores(window):
    options = {"threshold": 0.5, "operator": ">", "windows": [window], "border": "inner"}
    expected = fss_2d_single_field(
        FORECASTS[0], OBSERVED[0], event_threshold=0.5, window_size=(window, window)
    )
    assert fss(verify("field", FORECASTS[0], OBSERVED[0], **options)) == pytest.approx([expected])


@pytest.mark.parametrize("resamples", [0, 10])
def test_masks_gaps_and_areas_agree_with_a_convolution_summed_over_times(resamples):
    generator = np.random.default_rng(1)
    mask, areas = generator.random(OBSERVED.shape[1:]) > 0.2, generator.random(OBSERVED.shape[1:])
    observed = np.where(generator.random(OBSERVED.shape) > 0.1, OBSERVED, np.nan)
    weights = areas * mask * ~np.isnan(observed)
    options = {"threshold": [0, 1], "windows": [3, 15, 99], "resamples": resamples}
    report = verify("field", FORECASTS, observed, mask=mask, weights=areas, **options)
    for entry in report.neighbourhoods:
        window = np.ones((entry.window, entry.window))
        f, o = (
            np.array(
                [
                    convolve2d(one, window, "same")
                    for one in (part >= entry.threshold) & (weights > 0)
                ]
            )
            for part in (FORECASTS, observed)
        )
        expected = 1 - (weights * (f - o) ** 2).sum() / (weights * (f**2 + o**2)).sum()
        assert entry.scores["fss"].value == pytest.approx(expected)
        assert (entry.scores["fss"].low is None) == (resamples == 0)
    flat = verify(
        "continuous", FORECASTS.ravel(), observed.ravel(), weights=weights.ravel(), threshold=[0, 1]
    )
    assert values(report.scores) == pytest.approx(values(flat.scores))
    assert values(report.events[">=1"].scores) == pytest.approx(values(flat.events[">=1"].scores))
    assert (
        f"observations has no value in {(np.isnan(observed) & mask).sum()} cells"
        in report.warnings[0]
    )


def test_lists_equal_arrays_and_an_empty_time_is_dropped():
    options = {"threshold": 1, "windows": [3], "resamples": 10}
    listed = verify(
        "field", [*FORECASTS.tolist(), None], [*OBSERVED.tolist(), OBSERVED[0].tolist()], **options
    )
    assert (listed.n, listed.n_dropped) == (len(OBSERVED), 1)
    assert_same(
        listed, verify("field", FORECASTS, OBSERVED, **options), ignoring=["n_dropped", "warnings"]
    )


def test_an_undefined_fss_says_why():
    report = verify(
        "field", FORECASTS, OBSERVED, threshold=[0, 50], windows=[3, 99], border="inner"
    )
    reasons = [entry.scores["fss"].undefined for entry in report.neighbourhoods]
    no_window, no_event = (
        "no window fits within the grid",
        "the event was neither forecast nor observed",
    )
    assert reasons == [None, no_window, no_event, no_window]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"observations": OBSERVED.mT}, "observations: the grids do not match: .* 17 × 13 cells"),
        ({"observations": OBSERVED[1:]}, "observations: the grids do not match: it has 5 times"),
        ({"mask": np.ones((2, 2))}, "mask: the grids do not match"),
        ({"mask": OBSERVED}, "mask: each cell must be"),
        ({"forecasts": [[[1, 2], [3]]]}, "row 1 .* forecasts: its rows differ"),
        ({"forecasts": [1, 2]}, "forecasts: must be a 2-D array"),
        ({"reference": "dry"}, "reference"),
        ({"windows": [2], "threshold": 1}, "must be odd"),
        ({"windows": [3]}, "needs a threshold"),
    ],
)
def test_what_does_not_fit_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        verify("field", **{"forecasts": FORECASTS, "observations": OBSERVED} | change)
