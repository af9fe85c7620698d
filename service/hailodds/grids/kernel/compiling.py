"""How the kernel is compiled, and where the result is kept."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# NaN means missing, so the compiler may not assume that there is none.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz"}}


def compiled(function: _Function) -> _Function:
    """A part of the loop. It allocates nothing, so it need not count references to arrays."""
    options = {
        "forceinline": True,
        "_nrt": False,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        **_OPTIONS,
    }
    return cast(_Function, numba.njit(**options)(function))


def cached(function: Callable[..., None], signature: Any) -> Callable[..., None]:
    """Compile once. numba tries NUMBA_CACHE_DIR, the install, and then the user's cache folder."""
    options = {"nogil": True, **_OPTIONS}
    try:
        loop = numba.njit(signature, cache=True, **options)(function)
    except RuntimeError:  # all three are read-only, as in a locked-down container
        folder = _private_temporary_folder()
        settings: Any = numba.config
        previous, settings.CACHE_DIR = settings.CACHE_DIR, folder
        try:
            loop = numba.njit(signature, cache=bool(folder), **options)(function)
        finally:
            settings.CACHE_DIR = previous
    return cast(Callable[..., None], loop)


def _private_temporary_folder() -> str:
    """The cache holds code, so a folder that another user could write to will not do."""
    try:
        # Not tempfile's folder, which in the service lasts for only one request.
        folder = Path(os.environ.get("TMPDIR") or "/tmp") / f"hailodds-kernel-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except (OSError, AttributeError):  # Windows has no user ids
        return ""
    private = found.st_uid == os.getuid() and not found.st_mode & 0o077
    return str(folder) if private and os.access(folder, os.W_OK) else ""
