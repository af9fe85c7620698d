"""What a request must get right before its body is read: its key, its size and its type."""

import hmac
import re
from functools import lru_cache
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.types import Scope

from hailodds.api.settings import Settings
from hailodds.core.errors import quote

KEY_HEADER = "X-API-Key"

# Files are told apart by content. The form type is what curl sends unless it is told otherwise.
_FILE_TYPE = re.compile(
    r"|text/.*|application/(octet-stream|x-www-form-urlencoded|csv"
    r"|.*(arrow|parquet|excel|sheet|netcdf|grib|hdf|zarr|zip).*)"
)
_JSON_TYPE = re.compile(r"application/(.*\+)?json")


class Declared(NamedTuple):
    """What the headers say. A chunked body has size 0."""

    is_json: bool
    size: int
    accept: str


def admit(scope: Scope, settings: Settings) -> Declared:
    headers = dict(scope["headers"])
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().encode()
        if not hmac.compare_digest(headers.get(b"x-api-key", b""), key):
            challenge = {"WWW-Authenticate": "APIKey"}
            raise HTTPException(401, f"send this service's key in {KEY_HEADER}", challenge)
    size = int(headers.get(b"content-length", 0))
    settings.check("max_body_bytes", size, "bytes in the body")
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise HTTPException(415, "send the body without a Content-Encoding; Parquet is compact")
    accept = b",".join([value for name, value in scope["headers"] if name == b"accept"])
    return Declared(_is_json(headers.get(b"content-type", b"")), size, accept.decode("latin-1"))


@lru_cache(maxsize=64)
def _is_json(content_type: bytes) -> bool:
    media_type = content_type.decode("latin-1").partition(";")[0].strip().lower()
    if _JSON_TYPE.fullmatch(media_type):
        return True
    if not _FILE_TYPE.fullmatch(media_type):
        raise HTTPException(
            415,
            f"a body of type {quote(media_type)} is not read; send application/json, or a file "
            "as the whole body (curl --data-binary @FILE)",
        )
    return False
