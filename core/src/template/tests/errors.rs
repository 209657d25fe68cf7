//! What a failure says, and where it points.

use super::{failure, globals_of, model, render};
use crate::diagnostic::{Code, Diagnostic};
use crate::template::{Engine, Source, Undefined, fault, function, raise};

#[test]
fn mistakes_are_named_and_placed() {
    let macros = "{% macro cents(amount) %}{% endmacro %}";
    let templates = [
        "{{ cetns(1) }}",
        "{{ cents(amout=1) }}",
        "{{ cents(1, 2) }}",
        "{% set row = {} %}{{ row.a.b }}",
        "{% do 'a\\d', nope + 1 %}",
        "é {{ 'a' + 1 }}",
        "{{ none > 0 }}",
        "{{ 'a'.uper() }}",
        "{{ 'a' | lenght }}",
        "{{ return(1) }}",
        "{% if true %}a",
        "{% for x in [] %}{% if x %}{% endfor %}",
        "{% endif %}",
        "{% elseif x %}",
        "{{ cents({{ this }}) }}",
        "{{ cents('a) }}",
        "{{ cents(1 }}",
        "{% if a && b %}{% endif %}",
        "{% include 'other.sql' %}",
    ];
    let lines = templates.map(|template| {
        let found = failure(render(macros, &[], template));
        assert_eq!(
            (found.line, found.excerpt.as_deref()),
            (Some(1), Some(template))
        );
        let (code, column) = (found.code, found.column.unwrap());
        let hint = found.hint.unwrap_or("no hint".to_owned());
        format!(
            "{template}\n  {code:?} at {column}: {}\n  {hint}",
            found.message
        )
    });
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_failure_in_a_macro_points_into_its_file() {
    let macros = "{% macro outer() %}\n{{ inner() }}\n{% endmacro %}\r\n\
                  {% macro inner() %}\r\n  {{ 1 / 0 }}\r\n{% endmacro %}";
    let found = failure(render(macros, &[], "\n\n\n{{ outer() }}"));
    assert_eq!(found.path.as_deref(), Some("macros.sql"));
    assert_eq!((found.line, found.column), (Some(5), Some(6)));
    assert_eq!(found.excerpt.as_deref(), Some("  {{ 1 / 0 }}"));
    let stack: Vec<_> = found
        .macro_stack
        .iter()
        .map(|it| (&*it.name, &*it.path, it.line))
        .collect();
    assert_eq!(
        stack,
        [
            ("inner", "macros.sql", Some(2)),
            ("outer", "model.sql", Some(4))
        ]
    );
}

#[test]
fn lines_count_from_where_the_text_starts() {
    let source = Source {
        first_line: 40,
        ..model("{{ 1 +\n nope() }}")
    };
    let globals = globals_of("", &[]).unwrap();
    let found = failure(Engine::new().render(source, &globals, Undefined::Strict));
    assert_eq!((found.line, found.column), (Some(41), Some(2)));
    assert_eq!(found.excerpt.as_deref(), Some(" nope() }}"));
}

#[test]
fn lines_are_right_in_very_long_files() {
    let template = "\n".repeat(70_000) + "{{ f() }}";
    let found = failure(render(
        "{% macro f() %}{{ 1 / 0 }}{% endmacro %}",
        &[],
        &template,
    ));
    assert_eq!(found.macro_stack[0].line, Some(70_001));
}

#[test]
fn errors_of_native_functions_keep_their_words() {
    let unknown = || Diagnostic::new(Code::UnknownReference, "no such model").with_hint("add it");
    let others = [
        ("plain", function("plain", |_, _| Err(fault("as it is")))),
        (
            "raised",
            function("raised", move |_, _| Err(raise(unknown().into()))),
        ),
        (
            "placed",
            function("placed", move |_, _| {
                Err(raise(unknown().in_file("a.yml").into()))
            }),
        ),
        ("broken", function("broken", |_, _| panic!("on purpose"))),
    ];
    assert_eq!(
        failure(render("", &others, "{{ plain() }}")).message,
        "as it is"
    );
    let expected = unknown()
        .in_file("model.sql")
        .at_offset("\n{{ raised() }}", 4);
    assert_eq!(failure(render("", &others, "\n{{ raised() }}")), expected);
    assert_eq!(
        failure(render("", &others, "{{ placed() }}")),
        unknown().in_file("a.yml")
    );
    assert_eq!(
        failure(render("", &others, "{{ broken() }}")).code,
        Code::Internal
    );
}
