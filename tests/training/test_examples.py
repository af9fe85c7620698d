"""The examples run, and show what they claim to."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import hailodds
from examples import overfitting, season, wine


def test_larger_networks_fit_better_and_forecast_worse(tmp_path):
    losses = overfitting.main(tmp_path / "figure.png")
    training, validation = ({name: pair[side] for name, pair in losses.items()} for side in (0, 1))
    assert training["15 hidden units"] < training["4 hidden units"] < training["LDA"]
    assert min(validation, key=validation.get) in ("4 hidden units", "6 hidden units")
    assert validation["15 hidden units"] > 1.5 * min(validation.values())
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_gradient_descent_keeps_up_with_scikit_learn_on_wine():
    methods = wine.main().methods
    ours, theirs = (methods[name].scores["f1_macro"].value for name in wine.FAMILIES)
    assert theirs > 0.95
    assert abs(ours - theirs) <= 0.02


def test_a_season_from_a_frame_to_a_reload(tmp_path):
    before, after = season.main(tmp_path).values()
    cases = after.select(season.PREDICTORS)
    recalibrated = hailodds.predict(cases, model=tmp_path / season.NAME)["p_baseball"].to_numpy()
    assert after["p_baseball"].to_numpy() == pytest.approx(recalibrated, abs=1e-6)
    assert abs(before["p_baseball"].to_numpy() - recalibrated).mean() > 0.01
    biases_mm = [(each["expected_size_mm"] - each["size_mm"]).mean() for each in (before, after)]
    assert abs(biases_mm[1]) < 3 < biases_mm[0]


def test_the_notebook_runs_and_its_conclusion_holds(tmp_path):
    notebook = nbformat.read(Path(season.__file__).with_name("sars.ipynb"), 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    last = "print(model.scores['value'][0], *scores.filter(score='rpss')['value'])"
    notebook.cells.append(nbformat.v4.new_code_cell(last))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    *shown, printed = (output for cell in notebook.cells for output in cell.get("outputs", []))
    promised, corrected, uncorrected = map(float, printed.text.split())
    assert corrected == pytest.approx(promised / 2, abs=0.05)
    assert uncorrected == pytest.approx(0, abs=0.05)
    assert sum("image/svg+xml" in output.get("data", {}) for output in shown) == 2
    assert all(len(output.get("data", {}).get("text/plain", "")) < 2000 for output in shown)
    assert not list(tmp_path.iterdir())
