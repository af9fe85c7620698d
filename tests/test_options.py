from pathlib import Path

import pytest

from hailodds import InputError
from hailodds.forecasting.schemas import PredictOptions
from hailodds.grids.schemas import GridOptions
from hailodds.limits import local_limits
from hailodds.server.settings import Settings
from hailodds.verification.schemas import TableVerifyOptions


def test_text_spells_the_same_options_as_values():
    texts = {"priors": "a:0.25, b:0.75", "units": "shear_0_6km:kt", "missing": "-999,999"}
    values = {
        "priors": {"a": 0.25, "b": 0.75},
        "units": {"shear_0_6km": "kt"},
        "missing": [-999, 999],
    }
    assert PredictOptions.from_values(texts) == PredictOptions.from_values(values)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("bins", "5", 5),
        ("bins", "0,0.5,1", [0, 0.5, 1]),
        ("ordered", "false", False),
        ("classes", '"rain, heavy",dry', ["rain, heavy", "dry"]),
        ("forecasts", "p", ["p"]),
    ],
)
def test_text_takes_the_shape_of_its_option(name, text, value):
    options = TableVerifyOptions.from_values({"kind": "multiclass", name: text})
    assert getattr(options, name) == value


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("prior", "training")], "prior: unknown option; did you mean 'priors'"),
        ([("priors", "0.5,0.5")], "priors: write it as key:value pairs"),
        ([("priors", "a:0.5,a:0.5")], "priors: names the same key twice"),
        ([("priors", "a:nan,b:1")], "priors: .*finite"),
        ([("model", "a"), ("model", "b")], "model: is given more than once"),
    ],
)
def test_bad_text_names_its_option(pairs, message):
    with pytest.raises(InputError, match=message):
        PredictOptions.from_pairs(pairs)


def test_a_repeated_mapping_is_joined():
    pairs = [("units", "t500:K"), ("units", "shear_0_6km:kt")]
    assert PredictOptions.from_pairs(pairs).units == {"t500": "K", "shear_0_6km": "kt"}


def test_python_takes_text_a_path_a_lone_number_and_none():
    keywords = {"at": "35,-97", "model": Path("mine"), "exceed_mm": 30, "explain": None}
    assert GridOptions.from_values(keywords) == GridOptions(
        at=[35, -97], model="mine", exceed_mm=[30]
    )


@pytest.mark.parametrize("values", [{"missing": "-999"}, {"missing": -999}, {"missing": [True]}])
def test_json_must_have_the_options_own_type(values):
    with pytest.raises(InputError, match="missing: Input should be a valid"):
        PredictOptions.from_json(values)


def test_a_bad_setting_names_its_variable(monkeypatch):
    monkeypatch.setenv("HAILODDS_MAX_CASES", "many")
    with pytest.raises(InputError, match=r"HAILODDS_MAX_CASES: .*integer"):
        Settings.from_environment()


def test_local_files_have_no_size_limit_but_keep_the_others(monkeypatch):
    monkeypatch.setenv("HAILODDS_MAX_CLASSES", "4")
    local_limits().check("max_cases", 10**9, "cases")
    with pytest.raises(InputError, match=r"5 is past the limit of 4 \(HAILODDS_MAX_CLASSES\)"):
        local_limits().check("max_classes", 5, "classes")
