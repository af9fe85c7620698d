"""One set of options for JSON fields, query parameters, flags and keyword arguments.

An option is a field of an `Options` model. As text, a list is comma-separated and a mapping is
`key:value` pairs. Python takes that spelling too; JSON has its own lists and objects.
"""

import csv
import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from numbers import Real
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from hailodds.errors import MAX_PROBLEMS, InputError, Problem, listing, quote, shorten


def _increasing(values: list[float]) -> list[float]:
    if any(low >= high for low, high in pairwise(values)):
        raise ValueError("must be in increasing order")
    return values


def distinct(noun: str) -> AfterValidator:
    def check(items: list[Any]) -> list[Any]:
        if len(set(items)) < len(items):
            raise ValueError(f"must not repeat a {noun}")
        return items

    return AfterValidator(check)


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], Field(min_length=1), distinct("name")]
Edges = Annotated[list[float], Field(min_length=1), AfterValidator(_increasing)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Missing = Annotated[list[float], Field(max_length=20)]
MISSING_DESCRIPTION = "Numbers that stand for a missing value, such as -999."


class Options(BaseModel):
    """The base of every set of options: nothing unknown, nothing infinite."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Validate keyword arguments, each typed or spelled as text. None leaves one unset."""
        cls.refuse_unknown(values)
        fields = cls.model_fields
        shaped = {
            name: _shaped(name, value, fields[name].annotation)
            for name, value in values.items()
            if value is not None
        }
        with as_input_error():
            return cls.model_validate(shaped)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Validate query parameters or flags."""
        return cls.from_values(cls._texts(pairs))

    @classmethod
    def _texts(cls, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Only a list or a mapping may repeat."""
        texts: dict[str, str] = {}
        for name, text in pairs:
            if name in texts and name in cls.model_fields:
                if not is_collection(cls.model_fields[name].annotation):
                    raise InputError("is given more than once", name)
                text = f"{texts[name]},{text}"
            texts[name] = text
        return texts

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Validate the fields of a JSON body, where neither true nor "12" passes for a number."""
        cls.refuse_unknown(values)
        with as_input_error():
            return cls.model_validate(values, strict=True)

    @classmethod
    def as_json(cls, pairs: Iterable[tuple[str, str]], body: Mapping[str, Any]) -> dict[str, Any]:
        """The options of a query, as JSON would hold them. Those also in `body` must agree."""
        texts = cls._texts(pairs)
        cls.refuse_unknown(texts)
        values = {}
        for name, text in texts.items():
            field, inside = cls.model_fields[name], body.get(name)
            adapter = _adapter(field)
            with as_input_error(name):
                value = adapter.validate_python(_shaped(name, text, field.annotation))
                if inside is not None and adapter.validate_python(inside, strict=True) != value:
                    raise InputError("has one value in the query and another in the body", name)
            values[name] = adapter.dump_python(value, mode="json")
        return values

    @classmethod
    def refuse_unknown(cls, values: Mapping[str, Any]) -> None:
        if not values.keys() <= cls.model_fields.keys():
            known = list(cls.model_fields)
            unknown = (shorten(name) for name in values if name not in known)
            raise InputError(
                Problem(f"unknown option; {suggestion(name, known)}", name) for name in unknown
            )


@cache
def _adapter(field: FieldInfo) -> TypeAdapter[Any]:
    """Validates one option without the others."""
    shape: Any = Annotated[field.annotation, Field(), *field.metadata]
    return TypeAdapter(shape, config=ConfigDict(allow_inf_nan=False))


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(shorten(name), known, n=1)
    return f"did you mean {quote(close[0])}?" if close else f"choose from {listing(known)}"


@contextmanager
def as_input_error(option: str | None = None) -> Iterator[None]:
    """Turn pydantic's complaints into ours: one per field, without the input."""
    try:
        yield
    except ValidationError as error:
        messages: dict[str | None, list[str]] = {}
        for item in error.errors(include_input=False, include_url=False)[:MAX_PROBLEMS]:
            field = option or (shorten(str(item["loc"][0])) if item["loc"] else None)
            messages.setdefault(field, []).append(item["msg"].removeprefix("Value error, "))
        raise InputError(
            Problem(", or ".join(dict.fromkeys(texts)), field) for field, texts in messages.items()
        ) from None


def _shapes(annotation: Any) -> set[Any]:
    """The outermost types that an annotation allows."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _shapes(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return set().union(*map(_shapes, get_args(annotation)))
    return {origin or annotation}


def is_switch(annotation: Any) -> bool:
    return _shapes(annotation) == {bool}


def is_collection(annotation: Any) -> bool:
    return bool(_shapes(annotation) & {list, dict})


def description_of(field: FieldInfo) -> str:
    """A field's description, with its choices where it has a fixed few."""
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return (field.description or "") + (f" One of {listing(choices)}." if choices else "")


def _shaped(name: str, value: Any, annotation: Any) -> Any:
    """A path is text, and where only a list will do, one number is a list of one."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    shapes = _shapes(annotation) - {type(None)}
    if isinstance(value, Real) and shapes == {list}:
        return [str(value)]
    if isinstance(value, str) and shapes & {list, dict}:
        return _collection(name, value, shapes)
    return value


def _collection(name: str, text: str, shapes: set[Any]) -> Any:
    try:
        items = [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        raise InputError("is not a comma-separated list", name) from None
    if dict in shapes and items and all(":" in item for item in items):
        pairs = [item.rpartition(":") for item in items]
        mapping = {key.strip(): value.strip() for key, _, value in pairs}
        if len(mapping) < len(pairs):
            raise InputError("names the same key twice", name)
        return mapping
    if len(items) == 1 and shapes - {list, dict}:
        return text
    if list not in shapes:
        raise InputError("write it as key:value pairs, separated by commas", name)
    return items
