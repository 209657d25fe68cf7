"""Serves the engine's requests from the host's own connections, credentials and callbacks."""

import contextlib
import itertools
import json
import math
from collections.abc import Callable, Mapping
from datetime import date, time
from typing import Any

from weirline._events import plain
from weirline._generated.results import Alert
from weirline._records import decode

Connect = Callable[[], Any]
Credentials = Callable[[], Mapping[str, Any]]
Channels = Mapping[str, Callable[[Alert], object]]
Enrichers = Mapping[str, Callable[[list[str]], Mapping[Any, Any]]]

# The names in PEP 249 of a failure of the connection, and not of a statement.
_LOST = {"InterfaceError", "ConnectionError"}


class Host:
    """Called with a request from any of the engine's threads. It never raises."""

    def __init__(
        self,
        connect: Connect | None,
        credentials: Credentials | None,
        channels: Channels | None,
        enrichers: Enrichers | None,
    ) -> None:
        self._callbacks = {f"channel:{name}": _channel(it) for name, it in (channels or {}).items()}
        self._callbacks |= {f"enricher:{name}": it for name, it in (enrichers or {}).items()}
        given = {"connect": connect, "credentials": credentials}
        self.names = [name for name, it in given.items() if it] + list(self._callbacks)
        self.connect = connect
        self.credentials = credentials
        self._ids = itertools.count()
        self._connections: dict[int, Any] = {}
        self._running: dict[int, Any] = {}

    def __call__(self, request: str) -> str:
        asked = json.loads(request)
        try:
            return json.dumps(self._serve(asked), default=plain)
        except Exception as error:
            is_lost = any(kind.__name__ in _LOST for kind in type(error).__mro__)
            is_closed = bool(getattr(self._connections.get(asked.get("id")), "closed", False))
            return json.dumps({"error": str(error) or repr(error), "lost": is_lost or is_closed})

    def _serve(self, asked: dict[str, Any]) -> dict[str, Any]:
        match asked["op"]:
            case "credentials" if self.credentials:
                return {"output": dict(self.credentials())}
            case "connect" if self.connect:
                number = next(self._ids)
                self._connections[number] = self.connect()
                return {"id": number}
            case "call":
                return {"value": self._callbacks[asked["name"]](asked["argument"])}
            case "query":
                return self._query(asked["id"], asked["sql"])
            case "cancel":
                self._cancel(asked["id"])
            case "close":
                self._connections.pop(asked["id"]).close()
        return {}

    def _query(self, number: int, sql: str) -> dict[str, Any]:
        with contextlib.closing(self._connections[number].cursor()) as cursor:
            self._running[number] = cursor
            try:
                cursor.execute(sql)
                rows = cursor.fetchall() if cursor.description else []
            finally:
                del self._running[number]
            return {
                "columns": [column[0] for column in cursor.description or []],
                "rows": [[_cell(value) for value in row] for row in rows],
                "changed": cursor.rowcount if (cursor.rowcount or 0) >= 0 else None,
            }

    def _cancel(self, number: int) -> None:
        """PEP 249 has no way to. Drivers put theirs on the cursor or on the connection."""
        if cursor := self._running.get(number):
            owner = cursor if hasattr(cursor, "cancel") else self._connections[number]
            owner.cancel()


def _channel(send: Callable[[Alert], object]) -> Callable[[Any], object]:
    def call(alert: Any) -> None:
        send(decode(Alert, json.dumps(alert)))

    return call


def _cell(value: object) -> object:
    """What JSON would not carry exactly goes as text."""
    match value:
        case None | bool() | str():
            return value
        case int() if value.bit_length() < 64:
            return value
        case float() if math.isfinite(value):
            return value
        case date() | time():
            return value.isoformat()
        case dict() | list():
            return json.dumps(value, default=str)
    return str(value)
