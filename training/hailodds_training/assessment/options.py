"""The flags of `hailodds-train evaluate` and `calibrate`. The rest is known from the bundle."""

from pydantic import Field

from hailodds.core.options import MISSING_DESCRIPTION, Missing, Name, Names, Seed
from hailodds.tables.formats import SHEET_DESCRIPTION
from hailodds_training.options import BundleOptions, Target, TrainingOptions


class TrialOptions(TrainingOptions):
    target: Target = Field(description="The column of what was observed: sizes in mm, or classes.")
    group: Names | None = Field(
        None, description="The columns that mark related cases. By default day, if there is one."
    )
    units: dict[Name, Name] | None = Field(
        None, description="Units that differ from the bundle's, such as size:in,shear_0_6km:kt."
    )
    missing: Missing | None = Field(None, description=MISSING_DESCRIPTION)
    sheet: Name | None = Field(None, description=SHEET_DESCRIPTION)
    resamples: int = Field(1000, ge=100, le=10_000, description="Resamples for the intervals.")
    seed: Seed = Field(0, description="The seed of every random choice.")


class EvaluateOptions(TrialOptions):
    priors: dict[Name, float] | Name | None = Field(
        None, description="CLASS:SHARE pairs, or a name that the bundle lists. By default its own."
    )


class CalibrateOptions(BundleOptions, TrialOptions):
    pass
