"""Turns keyword arguments into the engine's JSON."""

import dataclasses
import functools
import importlib.util
import json
import math
import os
from collections.abc import Mapping, Sequence
from datetime import date

from weirline._records import Record, wire_name

Options = Mapping[str, object]

_EXACT_INTEGERS = range(-(2**63), 2**64)


@functools.cache
def duckdb_library() -> str | None:
    """The `duckdb` wheel's compiled module, found without importing it."""
    spec = importlib.util.find_spec("_duckdb")
    return spec.origin if spec else None


@functools.cache
def snowflake_library() -> str | None:
    """The driver that the extra `snowflake` installs, found without importing it."""
    spec = importlib.util.find_spec("adbc_driver_snowflake")
    if not (spec and spec.origin):
        return None
    # The driver would otherwise ask the metadata addresses of three clouds, for its telemetry.
    os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
    return os.path.join(os.path.dirname(spec.origin), "libadbc_driver_snowflake.so")


def encode(options: Options) -> str:
    """The options as JSON. One that is `None` takes its default."""
    given = {name: value for name, value in options.items() if value is not None}
    if "duckdb_library" in options:
        given.setdefault("duckdb_library", duckdb_library())
        given.setdefault("snowflake_library", snowflake_library())
    return json.dumps({name: _plain(value, name) for name, value in given.items()})


def _plain(value: object, place: str) -> object:
    """`value` in JSON's types. What would not arrive exactly is refused."""
    match value:
        case int() if int(value) not in _EXACT_INTEGERS:
            raise ValueError(f"{place} does not fit in 64 bits; give it as a string")
        case float() if not math.isfinite(value):
            raise ValueError(f"{place} is {value}, which is not a finite number")
        case None | str() | int() | float():
            return value
        case date():
            return value.isoformat()
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping():
            return {_key(k, place): _plain(v, f"{place}[{k!r}]") for k, v in value.items()}
        case Sequence() if not isinstance(value, bytes | bytearray):
            return [_plain(item, f"{place}[{index}]") for index, item in enumerate(value)]
        case Record():
            fields = ((f.name, getattr(value, f.name)) for f in dataclasses.fields(value))
            return _plain({wire_name(k): v for k, v in fields if v is not None}, place)
    raise TypeError(f"{place} cannot be a {type(value).__name__}")


def _key(key: object, place: str) -> str:
    if isinstance(key, str | os.PathLike):
        return os.fsdecode(key)
    raise TypeError(f"the keys of {place} must be strings, and {key!r} is not")
