"""Reads the JSON Schemas of `weirline::verbs::describe` into what the writers need.

It knows the shapes that serde and schemars give to plain Rust types, and refuses any other.
"""

from dataclasses import dataclass
from typing import Any, Literal

Schema = Any


@dataclass(frozen=True)
class Scalar:
    kind: Literal["string", "integer", "number", "boolean", "null", "any", "time", "path"]


@dataclass(frozen=True)
class Constant:
    value: str


@dataclass(frozen=True)
class Named:
    name: str


@dataclass(frozen=True)
class ListOf:
    item: "Type"


@dataclass(frozen=True)
class MapOf:
    item: "Type"


@dataclass(frozen=True)
class TupleOf:
    items: tuple["Type", ...]


@dataclass(frozen=True)
class AnyOf:
    members: tuple["Type", ...]


Type = Scalar | Constant | Named | ListOf | MapOf | TupleOf | AnyOf


@dataclass(frozen=True)
class Field:
    name: str
    doc: str
    type: Type
    required: bool
    default: object


@dataclass(frozen=True)
class Struct:
    name: str
    doc: str
    fields: list[Field]


@dataclass(frozen=True)
class Tagged:
    """An enum with `#[serde(tag = …)]`. The tag is the first field of each variant."""

    name: str
    doc: str
    tag: str
    variants: dict[str, Struct]


@dataclass(frozen=True)
class Alias:
    """An enum of words, or an untagged one of plain values."""

    name: str
    doc: str
    type: Type


Definition = Struct | Tagged | Alias


@dataclass(frozen=True)
class Verb:
    name: str
    doc: str
    on_folder: bool
    options: Struct
    result: Type

    @property
    def has_controls(self) -> bool:
        """Whether it reports events and can be cancelled, as every call with a timeout can."""
        return any(field.name == "timeout" for field in self.options.fields)


@dataclass(frozen=True)
class Api:
    verbs: list[Verb]
    open: Struct
    query: Struct
    definitions: dict[str, Definition]
    #: The names of the definitions that no result holds.
    input_only: set[str]


class UnsupportedSchemaError(Exception):
    """A Rust type has a shape that the bindings cannot carry yet."""


def read(description: Schema) -> Api:
    schemas = description["inputs"] | description["outputs"]
    api = Api(
        verbs=[_verb(verb) for verb in description["verbs"]],
        open=_struct("OpenOptions", description["open"]),
        query=_struct("QueryOptions", description["query"]),
        definitions={name: _definition(name, schemas[name], schemas) for name in sorted(schemas)},
        input_only=description["inputs"].keys() - description["outputs"].keys(),
    )
    for definition in api.definitions.values():
        if isinstance(definition, Alias) and not is_plain(definition.type, api):
            raise UnsupportedSchemaError(f"{definition.name} needs #[serde(tag = …)]")
    return api


def is_plain(type_: Type, api: Api) -> bool:
    """Whether JSON's own value will do, because it holds no struct and no time."""
    match type_:
        case Named(name):
            definition = api.definitions[name]
            return isinstance(definition, Alias) and is_plain(definition.type, api)
        case ListOf(item) | MapOf(item):
            return is_plain(item, api)
        case TupleOf(parts) | AnyOf(parts):
            return all(is_plain(part, api) for part in parts)
    return type_ != Scalar("time")


def without_null(type_: Type) -> Type:
    if not isinstance(type_, AnyOf):
        return type_
    return _any_of([member for member in type_.members if member != Scalar("null")])


def pascal_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def camel_case(name: str) -> str:
    return name[0] + pascal_case(name)[1:]


def _verb(verb: Schema) -> Verb:
    options = _struct(verb["options_name"], verb["options"])
    return Verb(verb["name"], verb["doc"], verb["on"] == "folder", options, _type(verb["result"]))


def _doc(schema: Schema) -> str:
    return str(schema.get("description", "")) if isinstance(schema, dict) else ""


def _definition(name: str, schema: Schema, schemas: Schema) -> Definition:
    variants = schema.get("oneOf", [])
    if variants and all("properties" in variant for variant in variants):
        return _tagged(name, schema, schemas)
    if "properties" in schema:
        return _struct(name, schema)
    return Alias(name, _doc(schema), _type(schema))


def _struct(name: str, schema: Schema) -> Struct:
    if "oneOf" in schema or "anyOf" in schema:
        raise UnsupportedSchemaError(f"{name} is or flattens an enum, where a struct is needed")
    required = schema.get("required", [])
    fields = [
        Field(key, _doc(value), _type(value, key), key in required, _default(value))
        for key, value in schema.get("properties", {}).items()
    ]
    return Struct(name, _doc(schema), fields)


def _default(schema: Schema) -> object:
    return schema.get("default") if isinstance(schema, dict) else None


def _tagged(name: str, schema: Schema, schemas: Schema) -> Tagged:
    variants: dict[str, Struct] = {}
    tag = ""
    for variant in schema["oneOf"]:
        fields = _struct(name, variant).fields
        if "$ref" in variant:
            fields += _struct(name, schemas[_referred(variant)]).fields
        fields.sort(key=lambda field: not isinstance(field.type, Constant))
        if not isinstance(fields[0].type, Constant):
            raise UnsupportedSchemaError(f"{name} needs #[serde(tag = …)]")
        tag, value = fields[0].name, fields[0].type.value
        variants[value] = Struct(pascal_case(value) + name, _doc(variant), fields)
    return Tagged(name, _doc(schema), tag, variants)


def _referred(schema: Schema) -> str:
    return str(schema["$ref"]).removeprefix("#/$defs/")


def _type(schema: Schema, field: str = "") -> Type:
    if schema is True or not schema.keys() - {"description", "default"}:
        return Scalar("any")
    if "$ref" in schema:
        return Named(_referred(schema))
    if "const" in schema:
        return Constant(schema["const"])
    if "enum" in schema:
        return _any_of([Constant(value) for value in schema["enum"]])
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return _any_of([_type(member, field) for member in members])
    match schema.get("type"):
        case list(kinds):
            return _any_of([_type(schema | {"type": kind}, field) for kind in kinds])
        case "array" if "prefixItems" in schema:
            return TupleOf(tuple(map(_type, schema["prefixItems"])))
        case "array":
            return ListOf(_type(schema["items"]))
        case "object" if "additionalProperties" in schema and "properties" not in schema:
            return MapOf(_type(schema["additionalProperties"]))
        case "string":
            return _text(schema, field)
        case "integer" | "number" | "boolean" | "null" as kind:
            return Scalar(kind)
    raise UnsupportedSchemaError(f"no binding for the schema {schema}")


def _text(schema: Schema, field: str) -> Scalar:
    """A `Timestamp` and a `PathBuf` are mere strings in a schema, so their names tell."""
    if schema.get("format") == "date-time" or field == "now" or field.endswith("_at"):
        return Scalar("time")
    if schema.get("format") == "path" or field.endswith(("_dir", "_path", "_library")):
        return Scalar("path")
    return Scalar("string")


def _any_of(types: list[Type]) -> Type:
    members: list[Type] = []
    for type_ in types:
        members += type_.members if isinstance(type_, AnyOf) else [type_]
    return members[0] if len(members) == 1 else AnyOf(tuple(members))
