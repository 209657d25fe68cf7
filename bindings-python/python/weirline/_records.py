"""Turns the engine's JSON into typed, frozen objects."""

import dataclasses
import functools
import json
import reprlib
import types
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")
_Decoder = Callable[[Any], Any]

_EMPTY: tuple[object, ...] = (None, "", [], {})
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 100
_BRIEF.maxother = 400


class Record:
    """The base of results and events. Its repr cuts long values and leaves out empty ones."""

    __slots__ = ()
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in dataclasses.fields(self))
        shown = (f"{name}={_brief(value)}" for name, value in values if value not in _EMPTY)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    return _BRIEF.repr(value.isoformat() if isinstance(value, datetime) else value)


def wire_name(name: str) -> str:
    """The engine's name for a field. One that is a keyword of Python ends in `_` here."""
    return name.removesuffix("_")


def decode(annotation: type[T], text: str) -> T:
    """Reads JSON as a value of the annotated type."""
    return typing.cast(T, _decoder(typing.cast(Any, annotation))(json.loads(text)))


def _unchanged(value: Any) -> Any:
    return value


@functools.cache
def _decoder(annotation: Any) -> _Decoder:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return _union_decoder(arguments)
    if origin is list:
        item = _decoder(arguments[0])
        return lambda values: [item(value) for value in values]
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda values: {key: item(value) for key, value in values.items()}
    if origin is tuple:
        items = [_decoder(argument) for argument in arguments]
        return lambda values: tuple(item(value) for item, value in zip(items, values, strict=True))
    if annotation is datetime:
        return datetime.fromisoformat
    if _is_record(annotation):
        return functools.partial(_decode_record, annotation)
    return _unchanged


def _is_record(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Record)


def _union_decoder(members: tuple[Any, ...]) -> _Decoder:
    members = tuple(member for member in members if member is not types.NoneType)
    if len(members) == 1:
        only = _decoder(members[0])
        return lambda value: None if value is None else only(value)
    if not all(map(_is_record, members)):
        return _unchanged
    # The first field of each member is the tag, and its default is that member's value.
    tag = wire_name(dataclasses.fields(members[0])[0].name)
    by_tag = {dataclasses.fields(member)[0].default: member for member in members}
    return lambda value: None if value is None else _decode_record(by_tag[value[tag]], value)


def _decode_record(record: Any, values: dict[str, Any]) -> object:
    fields = _field_decoders(record)
    return record(**{name: read(values[key]) for name, key, read in fields if key in values})


@functools.cache
def _field_decoders(record: type[Record]) -> list[tuple[str, str, _Decoder]]:
    annotations = typing.get_type_hints(record)
    names = [field.name for field in dataclasses.fields(record)]
    return [(name, wire_name(name), _decoder(annotations[name])) for name in names]
