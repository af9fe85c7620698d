"""The profile on fixed heights, and serving a bundle that reads it. None of this needs PyTorch."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import hailodds
from hailodds.cli.main import app
from hailodds.limits import Limits
from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from hailodds.soundings.levels import Remarks
from hailodds.soundings.predictors import Environment, analyse
from hailodds.soundings.profile import Profile
from hailodds.soundings.readers import read_file
from tests.cases import CNN_BUNDLE, SOUNDING_FILE
from tests.soundings.samples import profile, spc

CHANNELS = ["profile_temperature", "profile_wind_along"]


def forecast(**options):
    return hailodds.predict_sounding(SOUNDING_FILE, model=CNN_BUNDLE, **options)["forecasts"][0]


def test_channels_match_a_hand_calculation():
    """The ground is at 500 m, the shear is from the south, and at 2 km the wind is east of it."""
    km = np.array([0, 2, 6, 18.0])
    winds = np.array([[3, 7, 3, 3], [1, 9, 25, 25.0]])
    dewpoints_c = np.array([20, 0, -30, -100.0])
    levels = (1000 * np.exp(-km / 7.5), 500 + 1000 * km, 30 - 6.5 * km, dewpoints_c, *winds)
    channels = Environment(Profile(*levels, Remarks([]))).channels
    at_1200_m = {name: values[3] for name, values in channels.items()}
    del at_1200_m["profile_mixing_ratio"]
    assert at_1200_m == pytest.approx(
        {
            "profile_temperature": 22.2,
            "profile_pressure": 852.144,
            "profile_wind_along": 4.8,
            "profile_wind_across": -2.4,
        },
        abs=1e-3,
    )
    # Saturation at 20 °C is 23.39 hPa, and 622 × 23.39 ÷ (1000 − 23.39) is 14.9.
    assert channels["profile_mixing_ratio"][0] == pytest.approx(14.9, abs=0.05)


@pytest.mark.parametrize("southern", [False, True])
def test_channels_ignore_a_turn_a_steady_wind_and_the_hemisphere(southern):
    original = analyse(read_file(SOUNDING_FILE.read_bytes(), Limits())[0], Limits())
    wind = (original.profile.u_m_s + 1j * original.profile.v_m_s) * np.exp(2j) + (5 - 8j)
    moved = replace(original.profile, u_m_s=wind.real, v_m_s=-wind.imag if southern else wind.imag)
    for name, values in Environment(moved, southern=southern).channels.items():
        assert values == pytest.approx(original.air.channels[name], abs=1e-3)


def test_every_interface_gives_a_cnn_its_profile(tmp_path):
    expected = forecast()
    assert expected["predictors"]["profile_temperature_0"] == expected["surface"]["temperature_c"]
    again = hailodds.predict([expected["predictors"]], model=CNN_BUNDLE)["forecasts"][0]
    assert again["probabilities"] == pytest.approx(expected["probabilities"])
    printed = CliRunner().invoke(app, ["predict", str(SOUNDING_FILE), f"--model={CNN_BUNDLE}"])
    assert f"{expected['expected_size_mm']:.0f} mm" in printed.stdout
    assert "profile_temperature_9" not in printed.stdout
    shutil.copytree(CNN_BUNDLE, tmp_path / "cnn")
    with TestClient(create_app(Settings(models=tmp_path, access_log=False))) as client:
        request = {"content": SOUNDING_FILE.read_bytes(), "params": {"model": "cnn"}}
        assert client.post("/predict/sounding", **request).json()["forecasts"] == [expected]
        assert "<svg" in client.post("/predict/sounding/diagram", **request).text
        assert client.get("/models/cnn").json()["takes_soundings"]


def test_stable_air_gets_no_figure_from_a_model_without_cape(tmp_path):
    (tmp_path / "dry.txt").write_text(spc(profile() - [0, 0, 0, 30, 0, 0]))
    (found,) = hailodds.predict_sounding(tmp_path / "dry.txt", model=CNN_BUNDLE)["forecasts"]
    assert found["status"] == "stable"
    assert found["expected_size_mm"] is found["probabilities"] is None


def test_channels_are_explained_whole():
    found = forecast(explain=True)
    assert list(found["contributions_mm"]) == CHANNELS
    total_mm = found["baseline_size_mm"] + sum(found["contributions_mm"].values())
    assert total_mm == pytest.approx(found["expected_size_mm"], abs=0.01)


def test_a_channel_has_one_warning_however_many_levels_are_unfamiliar():
    case = forecast()["predictors"] | {f"profile_temperature_{level}": 55 for level in range(32)}
    assert hailodds.predict([case], model=CNN_BUNDLE)["forecasts"][0]["warnings"] == [
        "profile_temperature is above the training range at some levels"
    ]


def test_a_grid_refuses_a_bundle_that_reads_the_profile(tmp_path):
    flags = ["--example", f"--model={CNN_BUNDLE}", f"--output={tmp_path / 'out.nc'}"]
    assert "cnn reads the raw profile" in CliRunner().invoke(app, ["grid", *flags]).stderr
