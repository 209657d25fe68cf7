"""Writes the npm package's typed surface. Biome lays it out afterwards."""

import json
import re
import textwrap

from api import (
    Alias,
    AnyOf,
    Api,
    Constant,
    Definition,
    ListOf,
    MapOf,
    Named,
    Scalar,
    Struct,
    Tagged,
    TupleOf,
    Type,
    UnsupportedSchemaError,
    Verb,
    camel_case,
    is_plain,
    without_null,
)

GENERATED = "Generated from core/src/project/verbs.rs by `make generate`. Do not edit."

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
SCALARS |= {"null": "null", "any": "unknown"}
RESULT_SCALARS = SCALARS | {"time": "Date", "path": "string"}
OPTION_SCALARS = SCALARS | {"time": "Date | string", "path": "string | URL"}


def write(api: Api) -> dict[str, str]:
    """The text of each module, by its file name."""
    of_calls = [api.open, api.query, *(verb.options for verb in api.verbs)]
    options: dict[str, Definition] = {struct.name: struct for struct in of_calls if struct.fields}
    options |= {name: api.definitions[name] for name in sorted(api.input_only)}
    results = {name: value for name, value in api.definitions.items() if name not in options}
    options_text = "\n\n".join(_declare(value, option=True) for value in options.values())
    project_text = _project(api)
    return {
        "results.ts": _module(
            "What calls give back and report.",
            "\n\n".join(_declare(value, option=False) for value in results.values()),
        ),
        "options.ts": _module(
            "What each call can be told.",
            _import(results, "./results.js", options_text),
            options_text,
        ),
        "shapes.ts": _module(
            "The engine's name and the shape of every field.",
            'import type { Definition } from "../shape.js";',
            _shapes([*of_calls, *api.definitions.values()], api),
        ),
        "project.ts": _module(
            "`Project`, with a method for each verb.",
            'import { BaseProject, callOnFolder } from "../base.js";\n'
            'import type { CallControls } from "../call.js";\n'
            'import { type Events, lines } from "../events.js";\n'
            'import type { Hosting } from "../hosting.js";\n'
            + _import(options, "./options.js", project_text)
            + _import(results, "./results.js", project_text),
            project_text,
        ),
    }


def _module(doc: str, *parts: str) -> str:
    return "\n\n".join([_comment(f"{doc}\n\n{GENERATED}"), *parts]) + "\n"


def _import(definitions: dict[str, Definition], path: str, user: str) -> str:
    code = re.sub(r'/\*\*.*?\*/|"\w*"', "", user, flags=re.DOTALL)
    names = sorted(definitions.keys() & set(re.findall(r"\w+", code)))
    return f'import type {{ {", ".join(names)} }} from "{path}";\n' if names else ""


def _comment(doc: str) -> str:
    paragraphs = doc.replace("*/", "*\\/").split("\n\n")
    lines = "\n\n".join(textwrap.fill(paragraph, 91) for paragraph in paragraphs).splitlines()
    if len(lines) > 1:
        return "\n".join(["/**", *(f" * {line}" for line in lines), " */"])
    return f"/** {lines[0]} */" if lines else ""


def _annotation(type_: Type, *, option: bool = False) -> str:
    def inner(part: Type) -> str:
        return _annotation(part, option=option)

    match type_:
        case Scalar(kind):
            return (OPTION_SCALARS if option else RESULT_SCALARS)[kind]
        case Constant(value):
            return json.dumps(value)
        case Named(name):
            return name
        case ListOf(item):
            return f"{'readonly ' * option}({inner(item)})[]"
        case MapOf(item):
            return f"Record<string, {inner(item)}>"
        case TupleOf(items):
            return f"[{', '.join(map(inner, items))}]"
        case AnyOf(members):
            return " | ".join(map(inner, members))


def _declare(definition: Definition, *, option: bool) -> str:
    head = f"{_comment(definition.doc)}\nexport"
    match definition:
        case Alias():
            return f"{head} type {definition.name} = {_annotation(definition.type, option=option)};"
        case Tagged():
            variants = definition.variants.values()
            union = f"{head} type {definition.name} = {' | '.join(v.name for v in variants)};"
            return "\n\n".join([union, *(_declare(v, option=option) for v in variants)])
        case Struct():
            return f"{head} interface {definition.name} {{\n{_members(definition, option)}\n}}"


def _members(struct: Struct, option: bool) -> str:
    lines = []
    for field in struct.fields:
        name = f"{'' if option else 'readonly '}{camel_case(field.name)}"
        if field.required:
            member = f"{name}: {_annotation(field.type, option=option)};"
        else:
            member = f"{name}?: {_annotation(without_null(field.type), option=option)} | undefined;"
        lines += [_comment(field.doc), member]
    return "\n".join(filter(None, lines))


def _shape(type_: Type, api: Api) -> object:
    if is_plain(type_, api):
        return "plain"
    match without_null(type_):
        case Scalar("time"):
            return "time"
        case Named(name):
            return {"type": name}
        case ListOf(item):
            return {"list": _shape(item, api)}
        case MapOf(item):
            return {"map": _shape(item, api)}
        case TupleOf(items):
            return {"tuple": [_shape(item, api) for item in items]}
    raise UnsupportedSchemaError(f"the members of {type_} cannot be told apart")


def _shapes(definitions: list[Definition], api: Api) -> str:
    def fields(struct: Struct) -> object:
        shapes = {camel_case(f.name): [f.name, _shape(f.type, api)] for f in struct.fields}
        return {"fields": shapes}

    table: dict[str, object] = {}
    for definition in definitions:
        if isinstance(definition, Struct):
            table[definition.name] = fields(definition)
        elif isinstance(definition, Tagged):
            table[definition.name] = {
                "tag": [camel_case(definition.tag), definition.tag],
                "variants": {tag: variant.name for tag, variant in definition.variants.items()},
            }
            table |= {variant.name: fields(variant) for variant in definition.variants.values()}
    return f"export const DEFINITIONS: Record<string, Definition> = {json.dumps(table)};"


def _project(api: Api) -> str:
    methods = "\n\n".join(f"{_comment(verb.doc)}\n{_method(verb, api)}" for verb in api.verbs)
    return f"""
        /** A dbt project, loaded once. Its calls run off the event loop, any number at once. */
        export class Project extends BaseProject {{
          /**
           * Loads the project in a folder, or rejects with a `WeirlineError` that holds every
           * problem. `onEvent` hears the warnings and logs of this load and of every `reload`.
           */
          static open(
            folder: string | URL,
            options: OpenOptions & Hosting & Pick<CallControls, "onEvent"> = {{}},
          ): Promise<Project> {{
            return new Project().load(folder, options);
          }}

          {methods}
        }}
    """


def _method(verb: Verb, api: Api) -> str:
    name, options = camel_case(verb.name), verb.options.name
    default = "" if any(field.required for field in verb.options.fields) else " = {}"
    result = f"Promise<{_annotation(verb.result)}>"
    types = f'"{options}", {json.dumps(_shape(verb.result, api))}'
    if verb.has_controls:
        options += " & CallControls"
    if verb.name == "ship":
        head = f'ship(events: Events, options: Omit<{options}, "events"> = {{}}): {result}'
        call = f'this.call("ship", {{ ...options, events: lines(events) }} as {options}, {types})'
        return f"async {head} {{ return {call}; }}"
    if not verb.on_folder:
        head = f"{name}(options: {options}{default}): {result}"
        return f'{head} {{ return this.call("{verb.name}", options, {types}); }}'
    parameter, argument = f", options: {options}{default}", "options"
    if not verb.options.fields:
        parameter, argument = "", "{}"
    head = f"static {name}(folder: string | URL{parameter}): {result}"
    return f'{head} {{ return callOnFolder(folder, "{verb.name}", {argument}, {types}); }}'
