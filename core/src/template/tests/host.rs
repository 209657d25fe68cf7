//! Values and functions that the host brings.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{self, AtomicUsize};

use minijinja::ErrorKind;
use minijinja::value::Object;
use serde_json::json;

use super::{failure, globals_of, model, render};
use crate::template::{
    Arguments, BinaryOp, Engine, Fault, Operand, Undefined, Value, call_site, dict, downcast,
    dumps, from_json, function, globals, is_undefined, lenient, operand, return_function, set,
    to_json, to_str, with_macro_stack,
};

/// A mapping that prints as text, as a relation does, and adds as a date does.
#[derive(Debug)]
struct Day(i64);

impl Object for Day {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str()? == "number").then(|| self.0.into())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "day {}", self.0)
    }
}

impl Operand for Day {
    fn binary(
        self: &Arc<Self>,
        op: BinaryOp,
        other: &Value,
        _: bool,
    ) -> Option<Result<Value, Fault>> {
        let days = other.as_i64().filter(|_| op == BinaryOp::Add)?;
        Some(Ok(operand(Self(self.0 + days))))
    }

    fn compare(self: &Arc<Self>, other: &Value) -> Option<Ordering> {
        Some(self.0.cmp(&downcast::<Self>(other)?.0))
    }

    fn repr(self: &Arc<Self>) -> Option<String> {
        Some(format!("Day({})", self.0))
    }
}

#[test]
fn operands_take_part_in_operators() {
    let template = "{{ d + 1 }}|{{ [2 + d, d] | sort }}|{{ d < d + 1 }}|{{ d == d + 0 }}|\
                    {{ d is mapping }}|{{ d.get('number') }}|{{ {d: 1}[d + 0] }}";
    let others = [("d", operand(Day(1)))];
    assert_eq!(
        render("", &others, template).unwrap(),
        "day 2|[Day(1), Day(3)]|True|True|True|1|1"
    );
    let refused = failure(render("", &others, "{{ d * 2 }}"));
    assert_eq!(
        refused.message,
        "'*' is not supported between 'Day' and 'int'"
    );
    assert_eq!(to_json(&others[0].1).unwrap(), json!("day 1"));
}

#[test]
fn the_hosts_collections_have_the_methods_that_read() {
    let row = BTreeMap::from([("items", Value::from(vec![1, 2]))]);
    let others = [("row", Value::from(row))];
    let template = "{{ row.items() | list }}{{ row.get('a', 0) }}{{ row['items'].index(2) }}\
                    {% set own = row.copy() %}{% do own.update(a=row['items'] + [3]) %}{{ own }}";
    let expected = "[('items', [1, 2])]01{'items': [1, 2], 'a': [1, 2, 3]}";
    assert_eq!(render("", &others, template).unwrap(), expected);
    let refused = failure(render("", &others, "{{ row.update(a=1) }}"));
    assert_eq!(refused.message, "'dict' object has no attribute 'update'");
}

#[test]
fn a_member_that_fails_is_called_once() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let member = function("get", move |_, _| {
        counter.fetch_add(1, atomic::Ordering::Relaxed);
        Err(ErrorKind::UnknownMethod.into())
    });
    let package = Value::from(BTreeMap::from([("get", member)]));
    failure(render(
        "",
        &[("package", package)],
        "{{ package.get('get') }}",
    ));
    assert_eq!(calls.load(atomic::Ordering::Relaxed), 1);
}

#[test]
fn sets_keep_their_order() {
    let others = [
        ("a", set([3, 1, 2].map(Value::from))),
        ("b", set([2.0, 5.0].map(Value::from))),
    ];
    let template = "{{ a - b }}{{ a.union(b) }}{{ a.intersection([2, 3]) }}{{ b.issubset(a) }}\
                    {% do a.add(1), a.discard(3), a.update([7], [8]), b.remove(5) %}\
                    {{ a }}{{ b < a }}{{ 7 in a }}{{ b - a }}{{ a.symmetric_difference([1, 9]) }}";
    let expected = "{3, 1}{3, 1, 2, 5.0}{3, 2}False{1, 2, 7, 8}TrueTrueset(){2, 7, 8, 9}";
    assert_eq!(render("", &others, template).unwrap(), expected);
}

#[test]
fn json_goes_in_and_out() {
    let source = json!({"b": [1, 2.5, null], "a": {"é": true}});
    let value = from_json(&source);
    assert_eq!(to_json(&value).unwrap(), source);
    assert_eq!(
        dumps(&value, true, None).unwrap(),
        r#"{"a": {"\u00e9": true}, "b": [1, 2.5, null]}"#
    );
    render("", &[("v", value.clone())], "{% do v.b.append(nope) %}").unwrap();
    assert_eq!(to_json(&value).unwrap()["b"], json!([1, 2.5, null, null]));
    assert_eq!(
        to_str(&value),
        "{'b': [1, 2.5, None, Undefined], 'a': {'é': True}}"
    );
}

#[test]
fn native_functions_see_the_render_around_them() {
    let probe = function("probe", |state, _| {
        let this = globals(state).get_attr("this")?;
        let stack = state.lookup("stack").unwrap_or_default();
        Ok(format!("{:?} {stack} {this}", call_site(state)).into())
    });
    let stack = with_macro_stack(|running| {
        let names: Vec<&str> = running.iter().map(|(_, name)| *name).collect();
        format!("{names:?}").into()
    });
    let macros = "{% macro a() %}{{ b() }}{% endmacro %}{% macro b() %}{{ probe() }}{% endmacro %}\
                  {% macro wrap() %}{{ caller() }}{% endmacro %}";
    let template = "\n{{ a() }}{% call wrap() %}\n{{ probe() }}{% endcall %}";
    let expected =
        "\nSome((\"model.sql\", 2)) [\"a\", \"b\"] T\nSome((\"model.sql\", 3)) [\"wrap\"] T";
    assert_eq!(
        render(macros, &[("probe", probe), ("stack", stack)], template).unwrap(),
        expected
    );
}

#[test]
fn the_host_calls_macros_and_functions() {
    let macros = "{% macro f(a, b=2) %}text{{ leave([a, b, this]) }}{% endmacro %}";
    let forward = function("forward", |state, args| {
        let [callee, a] = args
            .bind("forward", ["callee", "a"], 2)?
            .map(Option::unwrap);
        callee.call(state, &[a])
    });
    let globals = globals_of(macros, &[("leave", return_function())]).unwrap();
    let f = globals.get_attr("f").unwrap();
    let call = |callee: &Value, first: Value, keyword: &str| {
        let keywords = vec![(keyword.to_owned(), 5.into())];
        Engine::new().call(callee, &globals, &[first], keywords, Undefined::Strict)
    };
    assert_eq!(to_str(&call(&f, 1.into(), "b").unwrap()), "[1, 5, 'T']");
    assert_eq!(
        to_str(&call(&forward, f.clone(), "a").unwrap()),
        "[5, 2, 'T']"
    );
    let refused = failure(call(&forward, f, "c")).message;
    assert_eq!(refused, "forward() got an unexpected keyword argument 'c'");
}

#[test]
fn keywords_are_split_from_minijinjas_arguments() {
    let keywords: minijinja::value::Kwargs = [("b", Value::from(2))].into_iter().collect();
    let arguments = Arguments::new(&[1.into(), keywords.into()]);
    assert_eq!(arguments.positional(), [1.into()]);
    assert_eq!(arguments.keywords(), [("b".to_owned(), 2.into())]);
}

#[test]
fn a_lenient_value_stays_lenient_in_a_strict_render() {
    let globals = dict([("table".into(), lenient("table"))]);
    let value = Engine::new().render_native(
        model("{{ table.rows[0].get(1) }}"),
        &globals,
        Undefined::Strict,
    );
    assert!(is_undefined(&value.unwrap()));
}

#[test]
fn a_template_can_define_macros() {
    let template = "{% macro even(n) %}{{ word if n == 0 else odd(n - 1) }}{% endmacro %}\
                    {% macro odd(n) %}{{ return('odd' if n == 0 else even(n - 1)) }}{% endmacro %}\
                    {% set word = 'even' %}{{ even(4) }} {{ even(3) }}\
                    {% for i in [1, 2] %}{% macro each(n) %} {{ i }}{{ each(0) if n }}{% endmacro %}\
                    {{ each(1) }}{% endfor %}";
    assert_eq!(render("", &[], template).unwrap(), "even odd 1 1 2 2");
}
