"""The `dbt` that a Python model is called with."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from weirline import _native


@dataclass(frozen=True)
class Model:
    """What the engine says of the model that is to run."""

    folder: str
    path: str
    code: str
    config: Mapping[str, Any]
    database: str | None
    schema: str
    identifier: str
    relation: str
    is_incremental: bool


class Config:
    """`dbt.config`. Calling it does nothing: the call was read when the project was parsed."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def __call__(self, *_settings: object, **_keywords: object) -> None:
        pass

    def get(self, key: str, default: object = None) -> object:
        return self._values.get(key, default)

    def meta_get(self, key: str, default: object = None) -> object:
        return (self._values.get("meta") or {}).get(key, default)


class This:
    """`dbt.this`. As text it is the model's table in SQL."""

    def __init__(self, model: Model) -> None:
        self.database = model.database
        self.schema = model.schema
        self.identifier = model.identifier
        self._relation = model.relation

    def __repr__(self) -> str:
        return self._relation


class Dbt:
    """Each table is fetched from the warehouse when the model first asks for it."""

    def __init__(self, model: Model, engine: _native.Engine, session: DuckDBPyConnection) -> None:
        self.config = Config(model.config)
        self.is_incremental = model.is_incremental
        self._model = model
        self._engine = engine
        self._session = session
        self._tables: dict[str, _native.Table] = {}

    def ref(self, *names: str, v: object = None, version: object = None) -> DuckDBPyRelation:
        package, name = names if len(names) == 2 else (None, *names)
        version = v if version is None else version
        return self._read(kind="ref", package=package, name=name, version=version)

    def source(self, source: str, table: str) -> DuckDBPyRelation:
        return self._read(kind="source", source=source, table=table)

    @cached_property
    def this(self) -> This:
        if self.is_incremental:
            self._mirror_own_table()
        return This(self._model)

    def _read(self, **fields: object) -> DuckDBPyRelation:
        request = json.dumps(fields)
        if request not in self._tables:
            self._tables[request] = self._engine.read(request)
        return self._session.from_arrow(self._tables[request])

    def _mirror_own_table(self) -> None:
        """Lets the session name the table as the warehouse does, with or without a database."""
        model, session = self._model, self._session
        session.register("weirline_this", self._engine.read(json.dumps({"kind": "this"})))
        for database in map(_quoted, {"memory", model.database or "memory"}):
            schema = f"{database}.{_quoted(model.schema)}"
            session.execute(f"attach if not exists ':memory:' as {database}")
            session.execute(f"create schema if not exists {schema}")
            view = f"{schema}.{_quoted(model.identifier)}"
            session.execute(f"create or replace view {view} as from temp.weirline_this")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
