"""Writes the manual's reference of the libraries: every call, option and result."""

from api import (
    Alias,
    AnyOf,
    Api,
    Constant,
    Definition,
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
    camel_case,
    without_null,
)

HEAD = """\
<!-- Generated from core/src/project/verbs.rs by `make generate`. Do not edit. -->

# Reference

Every [call](#calls) of a `Project`, its [options](#options) and its [result](#types).
The command's verbs and flags are in [the command line](command-line.md).

| Language | A call | Names of options and fields |
|---|---|---|
| [Python](python.md) | `project.build(full_refresh=True)` | As here |
| [Node](node.md) | `await project.build({ fullRefresh: true })` | In camelCase |
| [Rust](rust.md) | `project.build(RunOptions { full_refresh: true, ..Default::default() })?` \
| As here |

A call that takes `timeout` also takes `on_event`, and `cancel` (in Node, `signal`).
A `?` marks an option that may be left out, or a field that may have no value."""

#: Options that many calls share, each group by its first and its last.
SHARED = {
    "Selection": ("select", "exclude_resource_types"),
    "State": ("state", "favor_state"),
    "Common": ("vars", "warn_error_options"),
}
FIELDS = ["Name", "Type", "Meaning"]


def write(api: Api) -> str:
    of_calls = [api.open, api.query, *(verb.options for verb in api.verbs)]
    options = {struct.name: struct for struct in of_calls if struct.fields}
    groups = _groups(options["RunOptions"])
    types = [it for name, it in api.definitions.items() if name not in options]
    parts = [
        HEAD,
        "## Calls",
        _table(["Python, Rust", "Node", "Options", "Result", "Does"], _calls(api)),
        "## Options",
        *(_section(f"{name} options", _fields(fields)) for name, fields in groups.items()),
        *(_options(options[name], groups) for name in sorted(options)),
        "## Types",
        *map(_definition, types),
    ]
    return "\n\n".join(parts) + "\n"


def _groups(options: Struct) -> dict[str, list[Field]]:
    place = {field.name: index for index, field in enumerate(options.fields)}
    return {name: options.fields[place[a] : place[b] + 1] for name, (a, b) in SHARED.items()}


def _calls(api: Api) -> list[list[str]]:
    opening = "Loads a project. In Python it is `Project(folder)`."
    querying = "Renders a template, and runs it."
    return [
        ["`open(folder)`", "`open(folder)`", _link(api.open.name), "`Project`", opening],
        *map(_call, api.verbs),
        ["`query(sql)`", "`query(sql)`", _link(api.query.name), "Rows, in Arrow", querying],
        ["`reload`", "`reload`", "", "", "Reads again the files that have changed."],
        ["`close`", "`close`", "", "", "Cancels the running calls, and frees the project."],
    ]


def _call(verb: Verb) -> list[str]:
    folder = "(folder)" if verb.on_folder else ""
    names = [f"`{name}{folder}`" for name in (verb.name, camel_case(verb.name))]
    options = _link(verb.options.name) if verb.options.fields else ""
    return [*names, options, _type(verb.result), verb.doc]


def _options(options: Struct, groups: dict[str, list[Field]]) -> str:
    shared = [name for name, group in groups.items() if all(it in options.fields for it in group)]
    own = [it for it in options.fields if not any(it in groups[name] for name in shared)]
    links = ", ".join(f"[{name.lower()}](#{name.lower()}-options)" for name in shared)
    return _section(options.name, _fields(own), links and f"Shared options: {links}.")


def _definition(definition: Definition) -> str:
    match definition:
        case Struct():
            body = _fields(definition.fields)
        case Alias():
            body = f"One of: {_type(definition.type)}."
        case Tagged():
            rows = [
                [f"`{tag}`", "; ".join(map(_inline, variant.fields[1:])), variant.doc]
                for tag, variant in definition.variants.items()
            ]
            body = _table([f"`{definition.tag}`", "Fields", "Meaning"], rows)
    return _section(definition.name, definition.doc, body)


def _section(title: str, *parts: str) -> str:
    return "\n\n".join([f"### {title}", *filter(None, parts)])


def _fields(fields: list[Field]) -> str:
    rows = [[_name(it), _type(without_null(it.type)) + _default(it), it.doc] for it in fields]
    return _table(FIELDS, rows) if rows else ""


def _inline(field: Field) -> str:
    return f"{_name(field)}: {_type(without_null(field.type))}"


def _name(field: Field) -> str:
    always = field.required and without_null(field.type) == field.type
    return f"`{field.name}`{'' if always else '?'}"


def _default(field: Field) -> str:
    return f", by default `{str(field.default).lower()}`" if field.default else ""


def _type(type_: Type) -> str:
    match type_:
        case Scalar(kind):
            return kind
        case Constant(value):
            return f"`{value}`"
        case Named(name):
            return _link(name)
        case ListOf(item):
            return f"list of {_type(item)}"
        case MapOf(item):
            return f"map of {_type(item)}"
        case TupleOf(items):
            return f"({', '.join(map(_type, items))})"
        case AnyOf(members):
            return ", ".join(map(_type, members))


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


def _table(heads: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in cells)} |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])
