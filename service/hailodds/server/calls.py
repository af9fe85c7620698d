"""What a handler is given and what it returns. Both can be sent to another process."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar
from urllib.parse import quote

import mimeparse
import msgspec
from pydantic import Field

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.io.detect import MEDIA_TYPES, ImageFormat, TableFormat
from hailodds.io.json import pop_options, top_level
from hailodds.limits import Limits
from hailodds.models.registry import Catalogue
from hailodds.options import Options

OptionsT = TypeVar("OptionsT", bound=Options)

JSON = "application/json"
ANY_FILE = "application/octet-stream"
TABLES = tuple(format_.value for format_ in TableFormat)
JSON_OR_TABLE = (JSON, *TABLES)

_MAX_HEADER_CHARACTERS = 600  # proxies refuse a reply whose headers pass a few kilobytes


class NotAcceptableError(InputError):
    """The reply cannot be given in any format that the Accept header allows."""


class Call(NamedTuple):
    body: bytes
    is_json: bool
    accept: str
    parameters: Sequence[tuple[str, str]]  # of the query
    catalogue: Catalogue  # a reload during the request does not change it
    limits: Limits
    declared_json: bool = False  # by Content-Type, and not only by its look
    is_grid: bool = False  # then `body` is empty, for it could fill the memory
    file: Path | None = None  # in a worker process, the body on disk

    def options(self, model: type[OptionsT]) -> OptionsT:
        """The options that came beside a file."""
        return model.from_pairs(self.parameters)

    def take(self, model: type[OptionsT]) -> tuple[OptionsT, "Call"]:
        """The options of `model`, from the query or a JSON body, and the call without them."""
        own = [pair for pair in self.parameters if pair[0] in model.model_fields]
        rest = [pair for pair in self.parameters if pair[0] not in model.model_fields]
        fields = top_level(self.body) if self.is_json else {}
        inside = pop_options(fields, model.model_fields)
        body = msgspec.json.encode(fields) if inside else self.body
        options = model.from_json(inside | model.as_json(own, inside))
        return options, self._replace(body=body, parameters=rest)

    def json_body(self, model: type[Options]) -> bytes:
        """The body, with the query's options of `model` put into it."""
        if not self.parameters:
            return self.body
        fields = top_level(self.body)
        inside = pop_options(fields, model.model_fields.keys() & dict(self.parameters).keys())
        return msgspec.json.encode(model.as_json(self.parameters, inside) | fields)


@lru_cache(maxsize=256)
def preferred(accept: str, offered: tuple[str, ...]) -> str:
    """The offered media type that Accept ranks highest. Ties go to the first offered."""
    try:
        best: str = mimeparse.best_match(offered[::-1], accept.lower() or "*/*")
    except mimeparse.MimeTypeParseException:
        best = ""
    if not best:
        raise NotAcceptableError(f"this reply can be {', '.join(dict.fromkeys(offered))}", "Accept")
    return best


class Usage(NamedTuple):
    """What the metrics count. A verification has no model."""

    cases: int
    model: str = ""
    outside_training: Mapping[str, int] = {}
    watched: Sequence[Floats] = ()  # the predictors of some cases, for the measure of drift


class Reply(NamedTuple):
    """All but the reply's body, which the handler writes to its sink."""

    media_type: str
    usage: Usage | None = None
    headers: Mapping[str, str] = {}


def as_headers(values: Mapping[str, object]) -> dict[str, str]:
    """Spell each value as a query parameter would, percent-encoding whatever is not plain text."""
    headers = {}
    for name, value in values.items():
        if isinstance(value, dict):
            value = [f"{key}:{each}" for key, each in value.items()]
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        text = quote(text[:_MAX_HEADER_CHARACTERS].strip(), safe=" ,:;/()'")
        headers[f"hailodds-{name.replace('_', '-')}"] = text
    return headers


Handler = Callable[[Call, BinaryIO], Reply]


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
