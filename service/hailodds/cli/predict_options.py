"""The flags of `hailodds predict` and `hailodds grid`. Cheap to import."""

from typing import TypeVar

from pydantic import Field

from hailodds.core.errors import InputError
from hailodds.core.options import Options
from hailodds.core.units import Display
from hailodds.operations.grid_schemas import GridOptions
from hailodds.operations.schemas import CaseOptions, PredictTableOptions
from hailodds.operations.sounding_schemas import SoundingOptions

OptionsT = TypeVar("OptionsT", bound=CaseOptions)


class DisplayFlag(Options):
    display: Display = Field(
        "metric", description="Show mm and m/s, or inches and knots. Files and JSON stay metric."
    )


class GridFlags(DisplayFlag, GridOptions):
    pass


class PredictFlags(DisplayFlag, SoundingOptions, PredictTableOptions):
    """The command takes tables and soundings alike."""

    def only(self, options: type[OptionsT], file_kind: str) -> OptionsT:
        """The options for one kind of file. A flag that it would ignore is refused."""
        given = self.model_dump(exclude_unset=True)
        for name in given.keys() - options.model_fields.keys() - {"display"}:
            raise InputError(f"does not apply to {file_kind}", name)
        return options.from_values({n: given[n] for n in given if n in options.model_fields})
