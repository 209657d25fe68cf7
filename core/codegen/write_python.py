"""Writes the Python package's typed surface. ruff lays it out afterwards."""

import keyword
import textwrap
from dataclasses import dataclass

from api import (
    Alias,
    AnyOf,
    Api,
    Constant,
    Field,
    ListOf,
    MapOf,
    Named,
    Scalar,
    Struct,
    Tagged,
    TupleOf,
    Type,
    Verb,
    without_null,
)

GENERATED = "Generated from core/src/project/verbs.rs by `make generate`. Do not edit."
WIDTH = 100

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
RESULT_SCALARS = SCALARS | {"any": "Any", "time": "datetime", "path": "str"}
OPTION_SCALARS = SCALARS | {"any": "Any", "time": "datetime | str", "path": "StrPath"}


@dataclass(frozen=True)
class Parameter:
    name: str
    declaration: str
    doc: str


FOLDER = Parameter("folder", "folder: StrPath", "The folder of dbt_project.yml.")
SQL = Parameter("sql", "sql: str", "The query, which may use `ref`, `source`, `var` and macros.")
ON_LOAD_EVENT = Parameter(
    "on_event",
    "on_event: OnEvent | None = None",
    "Hears the warnings and logs of this load and of every `reload`.",
)
HOSTING = [
    Parameter(
        "connect",
        "connect: Connect | None = None",
        "Gives a DB-API connection in autocommit mode for each node, which then closes it.",
    ),
    Parameter(
        "credentials",
        "credentials: Credentials | None = None",
        "Asked before each node for keys of the profile, such as `token`, to lay over the others.",
    ),
    Parameter(
        "channels",
        "channels: Channels | None = None",
        "By name, what sends an alert for each channel that has `type: host` in weirline.yml.",
    ),
    Parameter(
        "enrichers",
        "enrichers: Enrichers | None = None",
        "By field, what gives `ship` the object of each id in a list.",
    ),
]
EVENTS = Parameter("events", "events: Events = ()", "Each a mapping, or JSON as text or bytes.")
CONTROLS = [
    Parameter(
        "on_event",
        "on_event: OnEvent | None = None",
        "Hears each event. If it raises, the call is cancelled and raises the same.",
    ),
    Parameter("cancel", "cancel: Cancel | None = None", "Stops the call from another thread."),
]


def write(api: Api) -> dict[str, str]:
    """The text of each module, by its file name."""
    return {
        "results.py": _results(api),
        "project.py": ProjectWriter(api, awaitable=False).module(),
        "async_project.py": ProjectWriter(api, awaitable=True).module(),
    }


def _identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _annotation(type_: Type, *, option: bool = False) -> str:
    """Options take any mapping or sequence, and results are concrete."""

    def inner(part: Type) -> str:
        return _annotation(part, option=option)

    match type_:
        case Scalar(kind):
            return (OPTION_SCALARS if option else RESULT_SCALARS)[kind]
        case Constant(value):
            return f"Literal[{value!r}]"
        case Named(name):
            return name
        case ListOf(item):
            return f"{'Sequence' if option else 'list'}[{inner(item)}]"
        case MapOf(item):
            return f"{'Mapping' if option else 'dict'}[str, {inner(item)}]"
        case TupleOf(items):
            return f"tuple[{', '.join(map(inner, items))}]"
        case AnyOf(members):
            words = [repr(member.value) for member in members if isinstance(member, Constant)]
            others = [inner(member) for member in members if not isinstance(member, Constant)]
            return " | ".join([f"Literal[{', '.join(words)}]"] * bool(words) + others)


def _docstring(doc: str, heading: str, entries: list[tuple[str, str]], depth: int) -> str:
    width = WIDTH - 4 * depth
    parts = [textwrap.fill(paragraph, width - 6) for paragraph in doc.split("\n\n")]
    lines = [
        textwrap.fill(f"{name}: {text}", width, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in entries
        if text
    ]
    if lines:
        parts.append("\n".join([f"{heading}:", *lines, ""]))
    text = "\n\n".join(parts).replace("\\", "\\\\")
    return textwrap.indent(f'"""{text}"""', "    " * depth)


def _results(api: Api) -> str:
    structs: list[Struct] = []
    aliases: dict[str, tuple[str, str]] = {}
    for name, definition in api.definitions.items():
        match definition:
            case Struct():
                structs.append(definition)
            case Tagged():
                structs += definition.variants.values()
                union = " | ".join(variant.name for variant in definition.variants.values())
                aliases[name] = (union, definition.doc)
            case Alias():
                annotation = _annotation(definition.type, option=name in api.input_only)
                aliases[name] = (annotation, definition.doc)
    return "\n".join(
        [
            f'"""What calls give back and report.\n\n{GENERATED}\n"""',
            "from __future__ import annotations",
            "from collections.abc import Mapping, Sequence",
            "from dataclasses import dataclass",
            "from datetime import datetime",
            "from typing import Any, Literal, TypeAlias",
            "from weirline._records import Record",
            f"__all__ = {sorted([*aliases, *(struct.name for struct in structs)])}",
            *(_record(struct) for struct in structs),
            *(
                f"{name}: TypeAlias = {annotation}\n{_docstring(doc, '', [], 0)}\n"
                for name, (annotation, doc) in aliases.items()
            ),
        ]
    )


def _record(struct: Struct) -> str:
    docs = [(_identifier(field.name), field.doc) for field in struct.fields]
    return "\n".join(
        [
            "@dataclass(frozen=True, slots=True, kw_only=True, repr=False)",
            f"class {struct.name}(Record):",
            _docstring(struct.doc, "Attributes", docs, 1),
            *(f"    {_attribute(field)}" for field in struct.fields),
        ]
    )


def _attribute(field: Field) -> str:
    name = _identifier(field.name)
    if isinstance(field.type, Constant):
        return f"{name}: {_annotation(field.type)} = {field.type.value!r}"
    if field.required:
        return f"{name}: {_annotation(field.type)}"
    return f"{name}: {_annotation(without_null(field.type))} | None = None"


class ProjectWriter:
    """Writes `Project` or `AsyncProject`, which differ only in how they wait."""

    def __init__(self, api: Api, *, awaitable: bool) -> None:
        self.api = api
        self.awaitable = awaitable
        self.define = "async def" if awaitable else "def"
        self.give = "return await" if awaitable else "return"

    def module(self) -> str:
        if self.awaitable:
            name, module, base = "AsyncProject", "_awaitable", "AwaitableProject"
            doc = "A dbt project whose calls are awaited. Cancelling the task cancels the call."
        else:
            name, module, base = "Project", "_blocking", "BlockingProject"
            doc = "A dbt project, loaded once and called from any thread."
        return "\n".join(
            [
                f'"""`{name}`, with a method for each verb.\n\n{GENERATED}\n"""',
                "from collections.abc import Mapping, Sequence",
                "from datetime import datetime",
                "from typing import Any, Literal, Self",
                "from weirline._blocking import OnEvent, StrPath",
                f"from weirline.{module} import {base}, call_on_folder",
                f"from weirline._generated.results import {', '.join(self.api.definitions)}",
                "from weirline._events import Events, lines",
                "from weirline._hosting import Channels, Connect, Credentials, Enrichers, Host",
                "from weirline._native import Cancel, Rows",
                f'class {name}({base}):\n    """{doc}"""',
                self._open(),
                *map(self._verb, self.api.verbs),
                self._query(),
            ]
        )

    def _open(self) -> str:
        doc = (
            "Loads the project in a folder.\n\nIt raises `WeirlineError` with every problem found."
        )
        keywords = [*self._keywords(self.api.open), *HOSTING, ON_LOAD_EVENT]
        host = f"Host({', '.join(it.name for it in HOSTING)})"
        arguments = f"folder, {_options(self.api.open)}, on_event, {host}"
        if self.awaitable:
            head, result = "@classmethod\n    async def open(cls, ", "Self"
            body = f"return await cls._open({arguments})"
        else:
            head, result, body = "def __init__(self, ", "None", f"super().__init__({arguments})"
        return _method(head, [FOLDER], keywords, result, doc, body)

    def _verb(self, verb: Verb) -> str:
        name, result = _identifier(verb.name), _annotation(verb.result)
        keywords = self._keywords(verb.options)
        arguments = f"{verb.name!r}, {_options(verb.options)}, {result}"
        if verb.has_controls:
            keywords, arguments = keywords + CONTROLS, f"{arguments}, on_event, cancel"
        if verb.on_folder:
            head = f"@staticmethod\n    {self.define} {name}("
            body = f"{self.give} call_on_folder(folder, {arguments})"
            return _method(head, [FOLDER], keywords, result, verb.doc, body)
        body = f"{self.give} self._call({arguments})"
        head = f"{self.define} {name}(self, "
        if verb.name == "ship":
            others = [it for it in keywords if it.name != EVENTS.name]
            body = body.replace(": events", ": lines(events)")
            return _method(head, [EVENTS], others, result, verb.doc, body)
        return _method(head, [], keywords, result, verb.doc, body)

    def _query(self) -> str:
        doc = "Renders a template, runs it, and gives its rows as an Arrow stream."
        body = f"{self.give} self._query(sql, {_options(self.api.query)}, on_event, cancel)"
        keywords = self._keywords(self.api.query) + CONTROLS
        return _method(f"{self.define} query(self, ", [SQL], keywords, "Rows", doc, body)

    def _keywords(self, options: Struct) -> list[Parameter]:
        return [self._keyword(field) for field in options.fields]

    def _keyword(self, field: Field) -> Parameter:
        name = _identifier(field.name)
        annotation = _annotation(without_null(field.type), option=True)
        if field.required:
            return Parameter(name, f"{name}: {annotation}", field.doc)
        if isinstance(field.default, bool | int | float | str):
            return Parameter(name, f"{name}: {annotation} = {field.default!r}", field.doc)
        return Parameter(name, f"{name}: {annotation} | None = None", field.doc)


def _options(options: Struct) -> str:
    entries = (f"{field.name!r}: {_identifier(field.name)}" for field in options.fields)
    return f"{{{', '.join(entries)}}}"


def _method(
    head: str,
    positional: list[Parameter],
    keywords: list[Parameter],
    result: str,
    doc: str,
    body: str,
) -> str:
    declarations = [parameter.declaration for parameter in positional]
    if keywords:
        declarations += ["*", *(parameter.declaration for parameter in keywords)]
    docs = [(parameter.name, parameter.doc) for parameter in positional + keywords]
    signature = f"    {head}{', '.join(declarations)}) -> {result}:"
    return "\n".join([signature, _docstring(doc, "Args", docs, 2), f"        {body}"])
