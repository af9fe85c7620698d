"""What the routes that draw have in common."""

from pydantic import Field

from hailodds.api.calls import ANY_FILE, Call, preferred
from hailodds.core.options import Options
from hailodds.reports.names import ImageFormat

IMAGES: dict[ImageFormat, str] = {"svg": "image/svg+xml", "png": "image/png"}
NOTHING_RUNS = {
    "content-security-policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
}


class ImageOptions(Options):
    format: ImageFormat | None = Field(
        None, description="By default the one that Accept prefers, or else svg."
    )


def image_format(call: Call) -> tuple[ImageFormat, Call]:
    """The format that was asked for, and the call without that option."""
    options, call = call.take(ImageOptions)
    if options.format:
        return options.format, call
    wants_png = preferred(call.accept, (*IMAGES.values(), ANY_FILE)) == IMAGES["png"]
    return "png" if wants_png else "svg", call
