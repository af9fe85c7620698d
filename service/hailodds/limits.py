"""How much input is accepted. Each limit is an environment variable, HAILODDS_<NAME>."""

import sys
from typing import Self

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from hailodds.errors import InputError, Problem, TooLargeError
from hailodds.options import as_input_error


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAILODDS_", env_ignore_empty=True, frozen=True)

    max_body_bytes: PositiveInt = 64 * 2**20
    max_grid_bytes: PositiveInt = 2**30
    max_cases: PositiveInt = 1_000_000
    max_values: PositiveInt = 12_000_000
    max_columns: PositiveInt = 1_000
    max_classes: PositiveInt = 50
    max_bins: PositiveInt = 200
    max_strata: PositiveInt = 100
    max_events: PositiveInt = 1_000
    max_levels: PositiveInt = 20_000
    max_profiles: PositiveInt = 2_000
    max_cells: PositiveInt = 400_000_000  # of a grid: columns × levels × times
    max_explained: PositiveInt = 200
    resample_budget: PositiveInt = 400_000_000

    @classmethod
    def from_environment(cls) -> Self:
        try:
            with as_input_error():
                return cls()
        except InputError as error:
            raise InputError(
                Problem(each.message, f"HAILODDS_{each.field}".upper()) for each in error.problems
            ) from None

    def check(self, limit: str, amount: int, what: str) -> None:
        """Refuse `amount` of `what` if it is past the limit of that name."""
        allowed = getattr(self, limit)
        if amount > allowed:
            raise TooLargeError(
                f"too many {what}: {amount:,} is past the limit of {allowed:,} "
                f"(HAILODDS_{limit.upper()})"
            )


def local_limits() -> Limits:
    """The limits for a user's own machine, where only memory bounds the size of a file."""
    sizes = [
        f"max_{n}"
        for n in ("body_bytes", "grid_bytes", "cases", "values", "profiles", "cells", "explained")
    ]
    return Limits.from_environment().model_copy(update=dict.fromkeys(sizes, sys.maxsize))
