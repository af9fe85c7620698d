"""Hail guidance and forecast verification.

The names in `__all__` are the Python interface. Everything in the subpackages is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hailodds.errors import InputError, require_extra
from hailodds.version import __version__ as __version__

if TYPE_CHECKING:
    from hailodds.forecasting.api import predict
    from hailodds.grids.api import predict_grid
    from hailodds.plots.diagrams import diagram
    from hailodds.plots.skewt import draw_sounding
    from hailodds.soundings.api import predict_sounding
    from hailodds.verification.api import scores_table, verify

__all__ = [
    "InputError",
    "diagram",
    "draw_sounding",
    "predict",
    "predict_grid",
    "predict_sounding",
    "scores_table",
    "verify",
]

_MODULES = {
    "diagram": "plots.diagrams",
    "draw_sounding": "plots.skewt",
    "predict": "forecasting.api",
    "predict_grid": "grids.api",
    "predict_sounding": "soundings.api",
    "scores_table": "verification.api",
    "verify": "verification.api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command starts with only what it needs."""
    if name not in _MODULES:
        raise AttributeError(f"module 'hailodds' has no attribute {name!r}")
    if name in ("predict_grid", "draw_sounding"):
        require_extra("grid", f"hailodds.{name}")
    return getattr(import_module(f"hailodds.{_MODULES[name]}"), name)
