"""Saying which extra to install, where a door needs a library that the core lacks."""

from importlib.util import find_spec

from hailodds.core.errors import InputError


class MissingExtraError(InputError):
    """The work needs an extra that is not installed."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if absent := [name for name in modules if find_spec(name) is None]:
        raise MissingExtraError(
            f"{purpose} needs hailodds[{extra}], which brings {', '.join(absent)}; in the "
            f"project's folder, run: pip install '.[{extra}]'"
        )
