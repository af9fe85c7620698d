"""The Python interface as `help` and an editor show it."""

import inspect
import subprocess
import sys

import pytest

import hailodds
from hailodds.forecasting.schemas import PredictOptions
from hailodds.grids.schemas import GridOptions
from hailodds.soundings.schemas import SoundingDiagramOptions, SoundingOptions

WITHOUT_EXTRAS = """
import pydoc, sys
sys.modules.update(dict.fromkeys(["xarray", "numba", "dask", "metpy"]))
from hailodds import *
print(pydoc.plain(pydoc.render_doc("hailodds")))
for function in (predict_grid, draw_sounding):
    try:
        function("any file")
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("name", "options", "without_effect"),
    [
        ("predict", PredictOptions, set()),
        ("predict_sounding", SoundingOptions, set()),
        ("predict_grid", GridOptions, {"explain"}),
        ("draw_sounding", SoundingDiagramOptions, {"explain", "exceed_mm"}),
    ],
)
def test_each_option_is_a_keyword_that_is_documented_and_checked(name, options, without_effect):
    function = getattr(hailodds, name)
    for option in options.model_fields.keys() - without_effect:
        assert option in inspect.signature(function).parameters
        assert option in function.__doc__
        with pytest.raises(hailodds.InputError, match=f"^{option}: "):
            function("any file", **{option: object()})
    with pytest.raises(hailodds.InputError, match="prior: unknown option; did you mean 'priors'"):
        function("any file", prior="local")


def test_without_extras_every_name_imports_and_a_call_says_what_to_install():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS], text=True)
    for name in hailodds.__all__:
        assert f"{name}(" in printed
    for name in ("predict_grid", "draw_sounding"):
        assert f"hailodds.{name} needs hailodds[grid]" in printed
