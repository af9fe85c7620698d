"""Offline training for hailodds: the `hailodds-train` command, and the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hailodds_training.assessment.calibration import calibrate
    from hailodds_training.assessment.evaluation import evaluate
    from hailodds_training.library import fit

__all__ = ["calibrate", "evaluate", "fit"]

_HOMES = {
    "fit": "library",
    "evaluate": "assessment.evaluation",
    "calibrate": "assessment.calibration",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command's help comes at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hailodds_training' has no attribute {name!r}")
    from hailodds.errors import require_extra

    require_extra("train", f"hailodds_training.{name}")
    return getattr(import_module(f"hailodds_training.{_HOMES[name]}"), name)
