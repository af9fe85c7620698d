"""scoringrules with its numpy backend alone: given numba, it compiles for seconds on import."""

import sys

import pytest

with pytest.MonkeyPatch.context() as patch:
    patch.setitem(sys.modules, "numba", None)
    import scoringrules

__all__ = ["scoringrules"]
