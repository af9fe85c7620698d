"""The family cnn, on made-up profiles whose class is the sign of a bump at any level."""

from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds import errors
from hailodds_training.comparison import families_to_compare
from hailodds_training.fitting import fit_table
from hailodds_training.options import CompareOptions, FitOptions
from hailodds_training.outputs import save_bundle
from hailodds_training.render.fit import fit_sections

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra deep (PyTorch)")
LEVELS = 11  # so that a_10 sorts before a_2, and the strides leave a remainder
SIZES = {"target": "size", "edges": [35], "classes": ["small", "large"], "group": ["half"]}


def bumps(count=240):
    """Channel b is noise but for its constant first level. The columns are in no useful order."""
    generator, rows = np.random.default_rng(0), np.arange(count)
    is_large = rows % 3 == 0
    a, b = generator.normal(0, 0.2, (2, count, LEVELS))
    a[rows, generator.integers(LEVELS, size=count)] += np.where(is_large, 2, -2)
    b[:, 0] = 0
    columns = {f"{n}_{k}": v[:, k] for n, v in {"a": a, "b": b}.items() for k in range(LEVELS)}
    sizes_mm = np.where(is_large, 50, 20) + rows % 5
    return pl.DataFrame(dict(sorted(columns.items()))).with_columns(size=sizes_mm, half=rows % 2)


def fitted(frame, **options):
    options = {"family": "cnn", "channels": ["a", "b"], **SIZES, **options}
    return fit_table(frame, FitOptions(**options), "bumps")


@pytest.fixture(scope="module")
def fit():
    frame = bumps()
    misses = frame.filter(pl.col("size") < 35).head(30).with_columns(size=pl.lit(0, pl.Int64))
    return fitted(pl.concat([frame, misses]), priors={"small": 0.9, "large": 0.1})


@needs_torch
def test_a_cnn_is_served_with_its_priors_sizes_and_occurrence(fit, tmp_path):
    assert fit.manifest.scores["rpss"].value > 0.6
    names = [f"{channel}_{level}" for channel in "ab" for level in range(LEVELS)]
    assert [each.name for each in fit.manifest.predictors] == names
    save_bundle(fit.manifest, fit.graph, tmp_path / "bumps", overwrite=False)
    cases = bumps(30).select(names)
    served = hailodds.predict(cases.to_dicts(), model=tmp_path / "bumps")["forecasts"]
    by_torch, _, chances = fit.model.outputs(cases.to_numpy())
    weighted = by_torch * [0.9 / (2 / 3), 0.1 / (1 / 3)]
    expected = weighted[:, 1] / weighted.sum(axis=1)
    assert [each["probabilities"]["large"] for each in served] == pytest.approx(expected, abs=1e-4)
    assert [each["p_severe_hail"] for each in served] == pytest.approx(chances[:, 0], abs=1e-4)
    assert np.mean([each["expected_size_mm"] for each in served[::3]]) > 40


@needs_torch
def test_the_report_speaks_of_channels(fit):
    importance = fit.with_importance().importance
    assert (list(importance.groups), importance.alone) == (["a", "b"], {})
    assert importance.groups["a"].increase.value > 10 * abs(importance.groups["b"].increase.value)
    assert "cases of 11 levels of a, b." in fit_sections(fit, draw=False)[0].text
    assert list(fit.manifest.predictor_deciles) == ["a_1", "a_4", "a_8", "b_1", "b_4", "b_8"]


@needs_torch
def test_the_seed_decides_the_graph_and_leaves_the_callers_generator_alone():
    import torch

    def graph(seed):
        torch.rand(1)
        before = torch.get_rng_state()
        made = fitted(bumps(60), seed=seed, iterations=5).graph
        assert torch.equal(before, torch.get_rng_state())
        return made

    assert graph(0) == graph(0) != graph(1)


@needs_torch
@pytest.mark.parametrize(
    ("dropped", "options", "message"),
    [
        (["a_4"], {}, "no column 'a_4'"),
        (["b_10"], {}, "no column 'b_10'"),
        ([], {"channels": ["a", "c"]}, "no column 'c_0'"),
        ([], {"channels": None}, "as cases --profiles writes them"),
        ([], {"predictors": ["a_1"]}, "--predictors: does not apply to cnn"),
        ([], {"drop_collinear": True}, "--drop-collinear: does not apply to cnn"),
        ([], {"family": "lda"}, "--channels: applies only to cnn"),
    ],
)
def test_channels_must_be_whole(dropped, options, message):
    with pytest.raises(hailodds.InputError, match=message):
        fitted(bumps(60).drop(dropped), **options)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None if name == "torch" else name)
    with pytest.raises(hailodds.InputError, match=r"cnn needs hailodds\[deep\]"):
        fitted(bumps(60))


def test_compare_includes_a_cnn_only_where_channels_are_named():
    assert "cnn" not in families_to_compare(CompareOptions())
    assert "cnn" in families_to_compare(CompareOptions(channels=["a"]))
