"""The compiled kernel: equal to the sounding path, and safe on any values and from any thread."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from hailodds.models.screening import Status
from hailodds.soundings.predictors import analyse
from hailodds.soundings.readers import read_file
from tests.grids.kernel_checks import assert_kernel_agrees
from tests.soundings.samples import LIMITS, SPEED, changed, components, forecast, profile, spc

numba = pytest.importorskip("numba")

from hailodds.grids.kernel import Air, cached, column_predictors  # noqa: E402

PRESSURE, HEIGHT, TEMPERATURE, DEWPOINT, U, V = range(6)
EVERY = slice(None)


def fields(levels=None):
    levels = profile() if levels is None else levels
    return np.array([*levels.T[:4], *components(levels)])


def altered(field, levels, value):
    column = fields()
    column[field, levels] = value
    return column


def predictors(column, surface=None):
    found = column_predictors(Air(*column), surface)
    assert found.status.tolist() == [Status.OK]
    return found.predictors[0]


def near(expected, rel=1e-3):
    return pytest.approx(np.asarray(expected), rel=rel)


def test_the_kernel_equals_the_sounding_path_on_a_real_sounding_and_its_what_ifs():
    (example,) = read_file((files("hailodds_models") / "example_sounding.txt").read_bytes(), LIMITS)
    (calm,) = read_file(spc(changed(slice(28), SPEED, 0)).encode(), LIMITS)
    assert_kernel_agrees(
        [
            analyse(
                replace(each, latitude=latitude), LIMITS, {"temperature_c": t, "dewpoint_c": td}
            )
            for each in (example, calm)
            for latitude in (35, -35)
            for t, td in ((15, 5), (24, 20), (30, 10), (33, 22), (38, -10))
        ]
    )


def test_the_kernel_equals_the_sounding_path_on_every_sample(shared_data):
    paths = [path for path in (shared_data / "soundings").iterdir() if "_KRME" not in path.name]
    soundings = [
        each
        for path in paths
        for each in read_file(path.read_bytes(), LIMITS)[: -1 if path.suffix == ".zip" else None]
    ]
    assert len(soundings) > 110
    assert_kernel_agrees([analyse(each, LIMITS) for each in soundings])


def test_the_kernel_continues_a_profile_as_the_sounding_path_does():
    cuts = [spc(profile()[:levels]).encode() for levels in range(40, 70, 2)]
    assert_kernel_agrees([analyse(read_file(cut, LIMITS)[0], LIMITS) for cut in cuts])


def test_levels_may_run_either_way_and_have_gaps():
    expected = predictors(fields())
    assert predictors(fields()[:, ::-1]).tolist() == expected.tolist()
    assert predictors(altered(TEMPERATURE, [9, 30], np.nan)) == near(expected)
    assert predictors(altered(DEWPOINT, slice(1, 50, 2), np.nan)) == near(expected)
    assert predictors(altered(DEWPOINT, slice(45, None), -np.inf)) == near(expected)


@pytest.mark.parametrize("known", [range(6), [PRESSURE], [HEIGHT], [PRESSURE, HEIGHT]])
def test_a_column_starts_at_the_ground(known):
    """The ground is at 875 m, between two levels; the sounding path gets it as its first."""
    fine = profile(145)
    expected = forecast(np.vstack([fine[7], fine[8::2]]))["predictors"]
    ground = fields(fine)[:, 7]
    surface = Air(*(ground[field] if field in known else None for field in range(6)))
    assert predictors(fields(), surface) == near(list(expected.values()))


def test_surface_values_replace_those_of_the_levels():
    surface = Air(1000, 0, 31, 23, -5, 0)
    levels = changed(0, [2, 3, 4], [31, 23, 90])
    assert predictors(fields(), surface) == near(list(forecast(levels)["predictors"].values()))


@pytest.mark.parametrize("surface", [Air(pressure_hpa=1000), Air(height_m=0)])
def test_a_ground_under_the_lowest_level_takes_its_wind_and_is_warmer_and_moister(surface):
    cape, ratio, *_, shear_0_3km, _, _, _ = predictors(fields()[:, 1:], surface)
    assert shear_0_3km == pytest.approx(3 * 2.75, abs=0.02)
    levels = changed(0, [2, 3], [28.25 + 6.5 * 0.25, 19.75 + 4.5 * 0.25])
    expected = forecast(levels)["predictors"]
    assert [cape, ratio] == near([expected["mucape"], expected["mu_mixing_ratio"]], 5e-3)


@pytest.mark.parametrize(
    ("column", "surface", "status"),
    [
        (fields(), Air(pressure_hpa=690), Status.HIGH_GROUND),
        (fields()[:, 14:], None, Status.HIGH_GROUND),
        (fields()[:, :38], None, Status.MISSING),
        (fields()[:, 8:], Air(pressure_hpa=1000), Status.MISSING),
        (fields()[:, :0], None, Status.MISSING),
        (altered(U, EVERY, np.nan), None, Status.MISSING),
        (altered(DEWPOINT, slice(3, None), np.nan), None, Status.MISSING),
        (altered(HEIGHT, 20, 100), None, Status.MISSING),
        (altered(PRESSURE, [20, 21], 530), None, Status.MISSING),
    ],
)
def test_a_column_with_no_answer_has_no_number(column, surface, status):
    found = column_predictors(Air(*column), surface)
    assert found.status.tolist() == [status]
    assert np.isnan(found.predictors).all()
    assert np.isnan(found.ship).all()


@pytest.fixture(scope="module")
def damaged():
    random = np.random.default_rng(0)
    wild = [np.nan, np.inf, -np.inf, 0, -1, 1e30, -273.15, 59, -129, 150, 700, 1100]
    levels = np.repeat(fields(profile(37))[:, np.newaxis], 20_000, axis=1)
    surface = levels[:, :, 1].copy()
    for each, share in ((levels, 0.005), (surface, 0.2)):
        hit = random.random(each.shape) < share
        each[hit] = random.choice(wild, hit.sum())
    return Air(*levels), Air(*surface)


def test_any_values_give_finite_predictors_or_none(damaged):
    found = column_predictors(*damaged)
    answered = found.status <= Status.STABLE
    assert 0.3 < answered.mean() < 0.95
    assert np.isfinite(found.predictors[answered]).all()
    assert np.isnan(found.predictors[~answered]).all()


def test_neither_threads_nor_neighbours_change_a_column(damaged):
    expected = column_predictors(*damaged).predictors
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda each: column_predictors(*damaged, threads=each), [1, 1, 2, 3]):
            np.testing.assert_array_equal(found.predictors, expected)
    backwards = column_predictors(*(Air(*(field[::-1] for field in each)) for each in damaged))
    np.testing.assert_array_equal(backwards.predictors[::-1], expected)


def fill(values):
    values[0] = 7


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs user ids")
@pytest.mark.parametrize("private", [True, False])
def test_with_every_usual_folder_read_only_the_cache_is_a_private_one(
    tmp_path, monkeypatch, private
):
    # As root, a folder's mode stops nothing, so numba is left with only the folder that it is told.
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    if not private:
        (tmp_path / f"hailodds-kernel-{os.getuid()}").mkdir()
        (tmp_path / f"hailodds-kernel-{os.getuid()}").chmod(0o777)
    first, second = (cached(fill, "void(float64[:])") for _ in range(2))
    second(values := np.zeros(1))
    assert values[0] == 7
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, int(private))
    assert any(tmp_path.rglob("*.nbc")) == private
