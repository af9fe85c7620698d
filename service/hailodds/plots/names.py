"""What can be drawn. Importing this costs nothing, so routes and flags may list the names."""

from typing import Literal, cast, get_args

from pydantic import Field

from hailodds.errors import NotFoundError, listing, quote
from hailodds.options import Name, Options

DiagramName = Literal[
    "roc",
    "attributes",
    "corp",
    "discrimination",
    "contingency",
    "performance",
    "economic-value",
    "scatter",
    "rank-histogram",
    "spread-error",
    "calibration",
    "fss",
    "murphy",
    "ranking",
    "strata",
    "scorecard",
]
ImageFormat = Literal["svg", "png", "pdf"]
MEDIA_TYPES: dict[ImageFormat, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
}


class FigureOptions(Options):
    width: float | None = Field(None, ge=3, le=24, description="The figure's width in inches.")
    height: float | None = Field(None, ge=3, le=24, description="The figure's height in inches.")
    title: Name | None = Field(None, description="In place of the diagram's own title.")
    score: Name | None = Field(None, description="The score that the strata diagram shows.")


def diagram_named(name: str) -> DiagramName:
    if name not in (names := get_args(DiagramName)):
        raise NotFoundError(f"there is no diagram {quote(name)}; choose from {listing(names)}")
    return cast(DiagramName, name)
