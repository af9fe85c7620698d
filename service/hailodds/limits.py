"""How much input is accepted. Each limit is an environment variable, HAILODDS_<NAME>."""

import sys
from typing import Self

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from hailodds.errors import InputError, Problem, TooLargeError
from hailodds.options import as_input_error


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAILODDS_", env_ignore_empty=True, frozen=True)

    max_body_bytes: PositiveInt = Field(
        64 * 2**20, description="A body, and a table or sounding file once unpacked."
    )
    max_grid_bytes: PositiveInt = Field(
        2**30, description="The body of POST /predict/grid, which goes to disk."
    )
    max_cases: PositiveInt = Field(
        1_000_000, description="Cases, and the lines of a sounding file."
    )
    max_values: PositiveInt = Field(
        12_000_000,
        description="A table's cells, a JSON body's values, or the cells of fields to verify.",
    )
    max_columns: PositiveInt = Field(
        1_000, description="A table's columns, and an ensemble's members."
    )
    max_classes: PositiveInt = Field(50, description="Classes to verify.")
    max_bins: PositiveInt = Field(200, description="Reliability bins, and quantile levels.")
    max_strata: PositiveInt = Field(100, description="Distinct values of `by`.")
    max_events: PositiveInt = Field(1_000, description="Events scored, over all strata.")
    max_levels: PositiveInt = Field(20_000, description="Levels in a profile.")
    max_profiles: PositiveInt = Field(2_000, description="Profiles in a sounding file.")
    max_cells: PositiveInt = Field(400_000_000, description="A grid's columns × levels × times.")
    max_explained: PositiveInt = Field(200, description="Cases or profiles with `explain`.")
    resample_budget: PositiveInt = Field(
        400_000_000, description="The bootstrap's work. Past it, fewer resamples are drawn."
    )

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
