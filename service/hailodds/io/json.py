"""Decoding JSON bodies: the options through their model, and the bulk without copying it twice."""

import re
from collections.abc import Container, Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec

from hailodds.errors import InputError, Problem, TooLargeError
from hailodds.limits import Limits
from hailodds.options import Options

OptionsT = TypeVar("OptionsT", bound=Options)

NOT_FINITE = "must be a finite number; send null for a missing value"

_MAX_OPTION_BYTES = 2**16
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_OVERFLOWING = b"1e999"
_PYTHONS_NOT_FINITE = re.compile(rb"(?<=[:,\[])\s*(NaN|-?Infinity)(?=\s*[,\]}])")
_LONE_SURROGATE = re.compile(rb"(?i)\\ud[89ab]..(?!\\ud[c-f])")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class MalformedJsonError(InputError):
    """The body is not JSON at all."""


def looks_like_json(start: bytes) -> bool:
    return _JSON_START.match(start) is not None


def split_body(
    body: bytes, request: type[Options], options: type[OptionsT], limits: Limits
) -> tuple[OptionsT, dict[str, msgspec.Raw]]:
    """Validate the fields of `request` that are `options`, and leave the others undecoded."""
    if len(body) > limits.max_values // 2:
        # Each value costs tens of bytes as a Python object, and a list or object twice that.
        marks = body.count(b",") + body.count(b":") + 2 * (body.count(b"[") + body.count(b"{"))
        limits.check("max_values", marks, "JSON values")
    fields = top_level(body)
    if fields.keys() <= _bulk_names(request, options):
        return _defaults(options), fields
    request.refuse_unknown(fields)
    return options.from_json(pop_options(fields, options.model_fields)), fields


def pop_options(fields: dict[str, msgspec.Raw], names: Container[str]) -> dict[str, Any]:
    """Take these out of a body's fields, and decode them."""
    given = {}
    for name in [name for name in fields if name in names]:
        if len(raw := fields.pop(name)) > _MAX_OPTION_BYTES:
            raise TooLargeError(f"is past the limit of {_MAX_OPTION_BYTES:,} bytes", name)
        given[name] = decode(raw, Any, name)
    return given


@cache
def _bulk_names(request: type[Options], options: type[Options]) -> set[str]:
    return request.model_fields.keys() - options.model_fields.keys()


@cache
def _defaults(options: type[OptionsT]) -> Any:
    return options.from_values({})


def top_level(body: bytes) -> dict[str, msgspec.Raw]:
    """The fields of a JSON object, undecoded."""
    try:
        return _FIELDS.decode(body.removeprefix(_BYTE_ORDER_MARK))
    except msgspec.ValidationError:
        raise InputError("the body must be a JSON object") from None
    except RecursionError:
        raise InputError("the body is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # Python writes NaN into JSON. As an overflowing number, its place can be named.
        mended, count = _PYTHONS_NOT_FINITE.subn(_OVERFLOWING, body)
        if count:
            return top_level(mended)
        detail = error if isinstance(error, msgspec.DecodeError) else "it is not UTF-8"
        if _LONE_SURROGATE.search(body):
            detail = "it has a \\u escape that is half of a surrogate pair"
        raise MalformedJsonError(f"the body is not valid JSON: {detail}") from None


def decode(raw: msgspec.Raw, shape: Any, field: str) -> Any:
    """Decode one field. No request nests more than four deep, which `shape` enforces."""
    try:
        return msgspec.json.decode(raw, type=shape)
    except RecursionError:
        raise InputError("is nested too deeply", field) from None
    except UnicodeDecodeError:
        raise InputError("is not valid UTF-8 text", field) from None
    except msgspec.DecodeError as error:
        raise InputError([_first_fault(raw, shape, field, error)]) from None


def decode_bulk(bulk: Mapping[str, msgspec.Raw], request: type[Options]) -> dict[str, Any]:
    """Decode each field as the type that `request` declares for it."""
    fields = request.model_fields
    return {name: decode(raw, fields[name].annotation, name) for name, raw in bulk.items()}


def _first_fault(raw: msgspec.Raw, shape: Any, field: str, error: Exception) -> Problem:
    """Find the entry of a list that could not be decoded, by decoding each alone."""
    index = None
    if (entry_shape := _entry_shape(shape)) and memoryview(raw)[0] == ord("["):
        decoder = msgspec.json.Decoder(entry_shape)
        for place, entry in enumerate(msgspec.json.decode(raw, type=list[msgspec.Raw])):
            try:
                decoder.decode(entry)
            except msgspec.DecodeError as entry_error:
                raw, index, error = entry, place, entry_error
                break
    return Problem(NOT_FINITE if _overflows(raw) else str(error)[:200], field, index)


def _entry_shape(shape: Any) -> Any:
    origin, arguments = get_origin(shape), get_args(shape)
    if origin in (Annotated, Union, UnionType):
        return next(filter(None, map(_entry_shape, arguments)), None)
    return arguments[0] if origin is list else None


def _overflows(raw: msgspec.Raw) -> bool:
    """Valid JSON can be refused whatever its type only for a number that no float holds."""
    try:
        msgspec.json.decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return isinstance(error, msgspec.ValidationError)
    return False
