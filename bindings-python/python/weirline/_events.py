"""Turns a host's events into the JSON that `ship` takes."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

Events = Iterable[Mapping[str, Any] | str | bytes]


def lines(events: Events) -> list[str]:
    if isinstance(events, str | bytes | Mapping):
        raise TypeError("give a list of events, or the name of a file as input_path")
    return [_line(it) for it in events]


def _line(event: object) -> str:
    """What is not UTF-8 is written so that it is not JSON either, and goes to the dead letters."""
    if isinstance(event, bytes | bytearray | memoryview):
        return bytes(event).decode("utf-8-sig", errors="backslashreplace")
    if isinstance(event, str):
        return event.encode(errors="backslashreplace").decode()
    try:
        return json.dumps(event, default=plain)
    except (TypeError, ValueError):
        return ascii(event)


def plain(value: object) -> object:
    """For `json.dumps`. A decimal goes as text, which keeps all its digits."""
    match value:
        case date():
            return value.isoformat()
        case Decimal() | UUID():
            return str(value)
        case Mapping():
            return dict(value)
    raise TypeError(f"a {type(value).__name__} has no form in JSON")
