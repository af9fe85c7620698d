"""The flags of `hailodds-train evaluate` and `calibrate`. The rest is known from the bundle."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from hailodds.core.options import MISSING_DESCRIPTION, Missing, Name, Names, Options, Seed
from hailodds_training.options import BundleOptions, Target


class TrialOptions(Options):
    target: Target = Field(description="The column of what was observed: sizes in mm, or classes.")
    group: Names | None = Field(
        None, description="The columns that mark related cases. By default day, if there is one."
    )
    units: dict[Name, Name] | None = Field(
        None, description="Units that differ from the bundle's, such as size:in,shear_0_6km:kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)
    sheet: Name | None = Field(None, description="The sheet of a workbook.")
    resamples: int = Field(1000, ge=100, le=10_000, description="Resamples for the intervals.")
    seed: Seed = Field(0, description="The seed of every random choice.")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """From Python, where one name or number passes for a list of one, and None for unset."""
        values = {name: value for name, value in keywords.items() if value is not None}
        for name in ("group", "missing"):
            if isinstance(values.get(name), str | int | float):
                values[name] = [values[name]]
        return cls.from_values(values)


class EvaluateOptions(TrialOptions):
    priors: dict[Name, float] | Name | None = Field(
        None, description="CLASS:SHARE pairs, or a name that the bundle lists. By default its own."
    )


class CalibrateOptions(BundleOptions, TrialOptions):
    pass
