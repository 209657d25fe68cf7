"""The online metric store."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Literal, Self, TypeAlias, TypeVar
from uuid import UUID

from weirline import _native

MetricValue: TypeAlias = bool | int | float | Decimal | str | date | datetime | None
Range: TypeAlias = Mapping[Literal["gt", "gte", "lt", "lte"], MetricValue]
Id = TypeVar("Id", bound=str | int | UUID)

# What JSON cannot carry comes as a pair of its kind and a text.
_READERS: dict[str, Callable[[str], MetricValue]] = {
    "integer": int,
    "float": float,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
}


@dataclass(frozen=True, slots=True)
class EntityPage:
    """Some of the ids that a reverse lookup has found.

    Attributes:
        ids: As text, in the order of their bytes.
        cursor: Gives the next page, if there is one.
    """

    ids: list[str]
    cursor: str | None


class MetricStore:
    """Metrics by key, with no project or warehouse. Any thread may call it."""

    __module__ = "weirline"

    def __init__(
        self, place: str | os.PathLike[str] = ".", *, search_url: str | None = None
    ) -> None:
        """Opens a store.

        Args:
            place: `sqlite://<path>`, `mongodb://<host>/<database>`, a weirline.yml or its folder.
            search_url: With MongoDB, the address of OpenSearch or Elasticsearch.
        """
        self._store = _native.Store(os.fspath(place), search_url)

    def get_metrics(
        self, mart: str, entity: str, ids: Iterable[Id], metrics: Iterable[str] | None = None
    ) -> dict[Id, dict[str, MetricValue]]:
        """The values of each id that has any: all of them, or those of `metrics` that it has."""
        if isinstance(ids, str) or isinstance(metrics, str):
            raise TypeError("ids and metrics must be lists, and not one string")
        given = {it: _id(it) for it in ids}
        wanted = None if metrics is None else list(metrics)
        found = self._call("get", mart, entity, list(given.values()), wanted)
        return {it: _read(found[text]) for it, text in given.items() if text in found}

    def find_entities(
        self,
        mart: str,
        entity: str,
        where: Mapping[str, MetricValue | Iterable[MetricValue] | Range],
        limit: int = 100,
        cursor: str | None = None,
    ) -> EntityPage:
        """The ids whose values meet all the conditions, a page at a time.

        Args:
            where: For each metric: a value, a list or set of them, or a range such as `{"gte": 5}`.
            cursor: That of the page before.
        """
        conditions = [{"metric": k, "test": test} for k, it in where.items() for test in _tests(it)]
        return EntityPage(**self._call("find", mart, entity, conditions, limit, cursor))

    def publish_metrics(
        self,
        mart: str,
        entity: str,
        id: str | int | UUID,
        values: Mapping[str, MetricValue],
        at: datetime | None = None,
    ) -> None:
        """Sets values that no sync erases, each unless one with a later `at` has been published."""
        written = {name: _written(it) for name, it in values.items()}
        self._call("publish", mart, entity, _id(id), written, at and _instant(at))

    def close(self) -> None:
        """Lets go of its file or its connections."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _call(self, verb: str, *arguments: object) -> Any:
        return json.loads(self._store.call(json.dumps({verb: arguments})))


def _id(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise TypeError(f"an id cannot be a {type(value).__name__}")
    return str(value)


def _read(values: dict[str, Any]) -> dict[str, MetricValue]:
    return {k: _READERS[it[0]](it[1]) if type(it) is list else it for k, it in values.items()}


def _instant(time: datetime) -> str:
    """One with no zone is in UTC, as in the warehouse."""
    return time.replace(tzinfo=time.tzinfo or UTC).isoformat()


def _written(value: object) -> object:
    match value:
        case None | bool() | str():
            return value
        case int():
            return ["integer", str(int(value))]
        case float():
            return value if math.isfinite(value) else ["float", str(value)]
        case Decimal():
            return ["decimal", str(value)]
        case datetime():
            return ["timestamp", _instant(value)]
        case date():
            return ["date", value.isoformat()]
    raise TypeError(f"a metric's value cannot be a {type(value).__name__}")


def _tests(wanted: object) -> list[dict[str, object]]:
    match wanted:
        case Mapping():
            if not wanted or wanted.keys() - {"gt", "gte", "lt", "lte"}:
                raise ValueError("a range needs some of gt, gte, lt and lte, and nothing else")
            return [{sign: _written(bound)} for sign, bound in wanted.items()]
        case Iterable() if not isinstance(wanted, str | bytes):
            return [{"in": [_written(it) for it in wanted]}]
    return [{"eq": _written(wanted)}]
