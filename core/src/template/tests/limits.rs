//! Templates that would exhaust the host end in an error, and free what they made.

use std::sync::Arc;

use super::{failure, globals_of, model, on_large_stack, render};
use crate::diagnostic::Code;
use crate::template::{
    Engine, INTERRUPTED, Undefined, Value, function, globals, raise, to_json, to_str,
};

/// The message of the limit that a template runs into.
fn limit_met(steps: u64, template: &str) -> String {
    let macros = "{% macro again() %}{{ again() }}{% endmacro %}\
                  {% macro fork(n) %}{% do n and [fork(n - 1), fork(n - 1)] %}{% endmacro %}";
    let nested = function("nested", |state, _| {
        let text =
            Engine::new().render(model("{{ nested() }}"), &globals(state), Undefined::Strict);
        text.map(Value::from).map_err(raise)
    });
    let globals = globals_of(macros, &[("nested", nested)]).unwrap();
    let render = || Engine { steps }.render(model(template), &globals, Undefined::Strict);
    let found = failure(on_large_stack(|| render().map(|text| text.len())));
    assert_eq!(found.code, Code::LimitExceeded, "{}", found.message);
    assert!(found.line.is_some() && found.hint.is_some());
    found.message
}

fn assert_limit(steps: u64, expected: &str, templates: &[&str]) {
    for template in templates {
        let message = limit_met(steps, template);
        assert!(message.contains(expected), "{template:.200}: {message}");
    }
}

fn growing(start: &str, times: usize, next: &str) -> String {
    format!(
        "{{% set ns = namespace(x={start}) %}}\
         {{% for i in range({times}) %}}{{% set ns.x = {next} %}}{{% endfor %}}"
    )
}

#[test]
fn endless_recursion_stops() {
    let endless_loop = "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}";
    assert_limit(
        u64::MAX,
        "250 levels",
        &["{{ again() }}", "{{ nested() }}", endless_loop],
    );
}

#[test]
fn endless_work_stops() {
    let shared = growing("[]", 100, "[ns.x, ns.x]");
    let templates = [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}",
        "{{ fork(100) }}",
        "{% for i in range(9999) %}{{ -1 in range(9999) }}{% endfor %}",
        "{% set s = 'a' * 999999 %}{% for i in range(999) %}{{ s.find('b') }}{% endfor %}",
        &(shared.clone() + "{{ ns.x }}"),
        &(shared + "{{ ns.x == ns.x }}"),
    ];
    assert_limit(50_000, "steps", &templates);
}

#[test]
fn giant_values_are_refused() {
    let texts = [
        "{{ 'a' * 10**12 }}",
        &growing("'a'", 99, "ns.x ~ ns.x"),
        &growing("'a'", 99, "ns.x + ns.x"),
        "{% set s = 'a' * 999999 %}{% for i in range(9999) %}{{ s }}{% endfor %}",
        &format!(
            "{{% for i in range(999999) %}}{}{{% endfor %}}",
            "a".repeat(9999)
        ),
        "{{ ('a' * 99999).replace('a', 'b' * 99999) }}",
        "{{ 'a'.center(10**12) }}",
        "{{ '%999999999999s' % 1 }}",
        "{{ '{:999999999999}'.format(1) }}",
        "{{ 'a' | indent(10**12) }}",
        "{{ [1] | tojson(10**12) }}",
    ];
    assert_limit(u64::MAX, "100 MB", &texts);
    let lists = [
        "{{ [1] * 10**12 }}",
        &growing("[1]", 99, "ns.x + ns.x"),
        "{{ [1] | batch(10**12, 0) }}",
    ];
    assert_limit(u64::MAX, "5000000 items", &lists);
    assert_limit(u64::MAX, "range", &["{{ range(10**12) }}"]);
    assert_limit(
        u64::MAX,
        "digits",
        &["{{ 10**10**10 }}", "{{ '%.99999f' % 1 }}"],
    );
    assert_limit(
        u64::MAX,
        "1000 MB",
        &[&growing("[]", 999, "[ns.x, 'a' * 20000000]")],
    );
}

#[test]
fn text_that_is_dropped_again_does_not_count() {
    let template = growing("''", 150, "'a' * 10000000") + "{{ ns.x | length }}";
    assert_eq!(render("", &[], &template).unwrap(), "10000000");
}

#[test]
fn a_list_that_holds_itself_cannot_be_walked() {
    let start = "{% set l = [] %}{% do l.append({'l': l}) %}";
    for end in [
        "l",
        "l == l",
        "l < l",
        "l | tojson",
        "l | pprint",
        "l in [l]",
        "'%s' % l",
    ] {
        assert_limit(
            u64::MAX,
            "200 levels",
            &[&format!("{start}{{{{ {end} }}}}")],
        );
    }
    let list = crate::template::list([]);
    render("", &[("l", list.clone())], "{% do l.append(l) %}").unwrap();
    assert_eq!(to_str(&list), "[...]");
    assert!(to_json(&list).is_err());
}

#[test]
fn deep_values_are_dropped_on_a_small_stack() {
    for next in [
        "[ns.x]",
        "(ns.x,)",
        "{1: ns.x}",
        "namespace(a=ns.x)",
        "loop.changed(ns.x) and cycler(ns.x)",
    ] {
        let template = growing("1", 20_000, next) + "done";
        assert_eq!(render("", &[], &template).unwrap(), "done");
    }
}

#[test]
fn deep_syntax_is_refused() {
    let expression = |before: &str, after: &str| {
        format!(
            "{{{{ {}1{} }}}}",
            before.repeat(50_000),
            after.repeat(50_000)
        )
    };
    for (before, after) in [
        ("(", ")"),
        ("not ", ""),
        ("-", ""),
        ("", " + 1"),
        ("", "|abs"),
        ("1 if 0 else ", ""),
    ] {
        assert_limit(u64::MAX, "words", &[&expression(before, after)]);
    }
    assert_limit(
        u64::MAX,
        "nested too deeply",
        &[&"{% for a in b %}".repeat(5_000)],
    );
    let branches = format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(50_000));
    assert_limit(u64::MAX, "branches", &[&branches]);
}

#[test]
fn the_longest_chains_fit_the_stack_under_the_deepest_calls() {
    let macros = format!(
        "{{% macro deep(n) %}}{{{{ deep(n - 1) if n else chain() }}}}{{% endmacro %}}\
         {{% macro chain() %}}{{% if 0 %}}{}{{% else %}}{{{{ {}1 }}}}{{% endif %}}{{% endmacro %}}",
        "{% elif 0 %}".repeat(1_990),
        "-".repeat(1_990),
    );
    assert_eq!(
        on_large_stack(|| render(&macros, &[], "{{ deep(245) }}")).unwrap(),
        "1"
    );
}

#[test]
fn circles_are_freed_when_the_render_ends() {
    for template in [
        "{% set l = [witness] %}{% do l.append(l) %}",
        "{% set d = {'w': witness} %}{% do d.update(d=[(d,)]) %}{{ 1 / 0 }}",
        "{% set ns = namespace(w=witness) %}{% set ns.own = ns %}",
        "{% set w = witness %}{% macro f() %}{{ w }}{{ f }}{% endmacro %}",
    ] {
        let witness = Arc::new(vec![1]);
        let others = [("witness", Value::from_dyn_object(Arc::clone(&witness)))];
        drop(render("", &others, template));
        drop(others);
        assert_eq!(Arc::strong_count(&witness), 1, "{template}");
    }
}

#[test]
fn a_circle_that_the_host_can_reach_is_kept() {
    let others = [("cache", crate::template::dict([]))];
    let keep = "{% set l = [7] %}{% do l.append(l), cache.update(l=[l]) %}";
    render("", &others, keep).unwrap();
    assert_eq!(
        render("", &others, "{{ cache.l[0][1][1][0] }}").unwrap(),
        "7"
    );
}

#[test]
fn a_long_render_can_be_cancelled() {
    let others = [(INTERRUPTED, Value::from(true))];
    let template = "{% for i in range(999999) %}{% endfor %}";
    assert_eq!(failure(render("", &others, template)).code, Code::Cancelled);
}
