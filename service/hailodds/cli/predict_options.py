"""The flags of `hailodds predict`, which takes tables and soundings alike. Cheap to import."""

from typing import Literal, TypeVar

from pydantic import Field

from hailodds.core.errors import InputError
from hailodds.operations.schemas import CaseOptions, PredictTableOptions
from hailodds.operations.sounding_schemas import SoundingOptions

OptionsT = TypeVar("OptionsT", bound=CaseOptions)


class PredictFlags(SoundingOptions, PredictTableOptions):
    display: Literal["metric", "us"] = Field(
        "metric", description="Show mm and m/s, or inches and knots. Files and JSON stay metric."
    )

    def only(self, options: type[OptionsT], file_kind: str) -> OptionsT:
        """The options for one kind of file. A flag that it would ignore is refused."""
        given = self.model_dump(exclude_unset=True)
        for name in given.keys() - options.model_fields.keys() - {"display"}:
            raise InputError(f"does not apply to {file_kind}", name)
        return options.from_values({n: given[n] for n in given if n in options.model_fields})
