"""Hail-size guidance and forecast verification.

The names in `__all__` are the Python interface. Everything in the subpackages is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hailodds.core.errors import InputError
    from hailodds.operations.library import draw_sounding, predict, predict_sounding
    from hailodds.operations.predict_grid import predict_grid
    from hailodds.operations.verify_library import diagram, scores_table, verify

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
__version__ = "0.1.0"

_HOMES = {
    "InputError": "core.errors",
    **dict.fromkeys(("draw_sounding", "predict", "predict_sounding"), "operations.library"),
    "predict_grid": "operations.predict_grid",
    **dict.fromkeys(("diagram", "scores_table", "verify"), "operations.verify_library"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command starts with only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hailodds' has no attribute {name!r}")
    return getattr(import_module(f"hailodds.{_HOMES[name]}"), name)
