"""Offline training for hailodds: the `hailodds-train` command, and the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hailodds.errors import require_extra

if TYPE_CHECKING:
    from hailodds_training.api import audit, calibrate, cases, compare, evaluate, fit, select

__all__ = ["audit", "calibrate", "cases", "compare", "evaluate", "fit", "select"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a missing extra is explained and the help comes at once."""
    if name not in __all__:
        raise AttributeError(f"module 'hailodds_training' has no attribute {name!r}")
    require_extra("train", f"hailodds_training.{name}")
    return getattr(import_module("hailodds_training.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
