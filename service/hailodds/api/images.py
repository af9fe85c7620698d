"""What the routes that draw have in common."""

from pydantic import Field

from hailodds.api.calls import ANY_FILE, Call, preferred
from hailodds.core.options import Options
from hailodds.reports.names import MEDIA_TYPES, ImageFormat

_FORMATS: dict[str, ImageFormat] = {type_: name for name, type_ in MEDIA_TYPES.items()}
_FORMATS[ANY_FILE] = "svg"  # the one binary type that client generators know

IMAGES = tuple(_FORMATS)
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
    return options.format or _FORMATS[preferred(call.accept, IMAGES)], call
