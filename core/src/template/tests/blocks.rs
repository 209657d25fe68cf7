//! The blocks of a file, and what is known of a macro before it runs.

use super::{compile, failure, render};
use crate::diagnostic::Code;
use crate::template::{BlockKind, blocks};

#[test]
fn blocks_are_found_among_text_that_is_not_jinja() {
    let text = "like '{%' {{ 1 + }} {% nonsense %}\n\
                {# {% docs hidden %} #}{% raw %}{% docs raw %}{% endraw %}\n\
                {% docs first -%}\n\n  it's {{ '{% enddocs %}' }}\n{%- enddocs %}\n\
                {% snapshot other %}{% endsnapshot %}{% docs second %} b {% enddocs %}";
    let found = blocks("docs.md", text, &["docs"]).unwrap();
    let summary: Vec<_> = found
        .iter()
        .map(|it| (&*it.name, &text[it.body.clone()], it.line, it.body_line))
        .collect();
    assert_eq!(
        summary,
        [
            ("first", "it's {{ '{% enddocs %}' }}", 3, 5),
            ("second", " b ", 7, 7)
        ]
    );
    assert_eq!(
        &text[found[1].span.clone()],
        "{% docs second %} b {% enddocs %}"
    );
}

#[test]
fn tests_and_materializations_are_macros() {
    let text = "{% materialization a, default %}{{ supported_languages }}{% endmaterialization %}\
                {% materialization b, adapter='duckdb', supported_languages=['sql', 'python'] %}\
                {{ supported_languages }}{% endmaterialization %}\
                {% data_test c(model, n=2) %}{{ model }}{{ n }}{% enddata_test %}";
    let kind = |adapter: &str, languages: &[&str]| BlockKind::Materialization {
        adapter: adapter.to_owned(),
        languages: languages.iter().map(|it| (*it).to_owned()).collect(),
    };
    let found = blocks("macros.sql", text, &["materialization", "test"]).unwrap();
    let kinds: Vec<_> = found.into_iter().map(|block| block.kind).collect();
    assert_eq!(
        kinds,
        [
            kind("default", &["sql"]),
            kind("duckdb", &["sql", "python"]),
            BlockKind::Test
        ]
    );
    let output = render(text, &[], "{{ a() }}{{ b() }}{{ c(1) }}");
    assert_eq!(output.unwrap(), "['sql']['sql', 'python']12");
}

#[test]
fn misplaced_blocks_are_errors_with_a_line() {
    for (text, message, line) in [
        ("\n{% macro a() %}", "this 'macro' block is never closed", 2),
        (
            "{% if x %}\n{% macro a() %}",
            "a 'macro' block cannot stand inside 'if'",
            2,
        ),
        (
            "{% macro a() %}\n\n{% macro b() %}",
            "a 'macro' block cannot stand inside 'macro'",
            3,
        ),
        (
            "{% macro a() %}\n{% if x %}\n{% endmacro %}",
            "this 'if' block is never closed",
            2,
        ),
        ("\n{% endfor %}", "unexpected 'endfor'", 2),
        (
            "{% macro %}{% endmacro %}",
            "this 'macro' block has no name",
            1,
        ),
        ("\n{# open", "this comment is never closed", 2),
        (
            "{% materialization a, b %}{% endmaterialization %}",
            "cannot read this materialization's arguments",
            1,
        ),
        (
            "\n{% macro a() %}\n{{ 1 + }}{% endmacro %}",
            "unexpected end of variable block",
            3,
        ),
    ] {
        let found = failure(compile(text));
        assert_eq!(
            (found.code, &*found.message, found.line),
            (Code::TemplateSyntax, message, Some(line))
        );
        assert_eq!(found.path.as_deref(), Some("macros.sql"));
        assert!(found.hint.is_some());
    }
}

#[test]
fn a_macro_lists_what_it_calls() {
    let text = "{% macro f(self, b: List[str] = g()) %}{% do pkg.h(g()) %}\
                {% call statement() %}{{ adapter.dispatch('x')() }}{% endcall %}\
                {{ adapter.dispatch('y', macro_namespace='ns')(a.b.c()) }}{% endmacro %}";
    let (_, compiled) = &compile(text).unwrap()[0];
    assert_eq!(
        compiled.calls(),
        ["g", "pkg.h", "statement", "dispatch:x", "dispatch:ns.y"]
    );
}
