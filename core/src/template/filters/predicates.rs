//! The tests that follow `is`.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::Test;
use crate::template::arguments::Args;
use crate::template::fault::Outcome;
use crate::template::python::{self, BinaryOp, Comparison, Number, Type, string, type_of};

/// A test with no arguments.
macro_rules! plain {
    ($name:literal, $holds:expr) => {
        ($name, |input, args| {
            let holds: fn(&Value) -> bool = $holds;
            args.none($name).map(|()| holds(input))
        })
    };
}

macro_rules! comparing {
    ($name:literal, $how:ident) => {
        ($name, |input, args| {
            Comparison::$how.holds(input, args.exactly($name, ["other"])?[0])
        })
    };
}

pub(super) const TESTS: &[(&str, Test)] = &[
    plain!("none", Value::is_none),
    plain!("defined", |it| !python::is_undefined(it)),
    plain!("undefined", python::is_undefined),
    plain!("string", |it| type_of(it) == Type::Str),
    plain!("mapping", |it| it.kind() == ValueKind::Map),
    plain!("number", |it| Number::like(it).is_some()),
    plain!("integer", Value::is_integer),
    plain!("float", |it| type_of(it) == Type::Float),
    plain!("boolean", |it| type_of(it) == Type::Bool),
    plain!("true", |it| type_of(it) == Type::Bool && it.is_true()),
    plain!("false", |it| type_of(it) == Type::Bool && !it.is_true()),
    plain!("iterable", |it| is_sequence(it)
        || it.kind() == ValueKind::Iterable),
    plain!("sequence", is_sequence),
    plain!("callable", python::is_callable),
    plain!("escaped", Value::is_safe),
    plain!("filter", |it| it
        .as_str()
        .is_some_and(|it| super::filter(it).is_ok())),
    plain!("test", |it| it
        .as_str()
        .is_some_and(|it| super::test(it).is_ok())),
    comparing!("in", In),
    comparing!("equalto", Equal),
    comparing!("eq", Equal),
    comparing!("==", Equal),
    comparing!("ne", Unequal),
    comparing!("!=", Unequal),
    comparing!("lt", Less),
    comparing!("lessthan", Less),
    comparing!("<", Less),
    comparing!("le", AtMost),
    comparing!("<=", AtMost),
    comparing!("gt", Greater),
    comparing!("greaterthan", Greater),
    comparing!(">", Greater),
    comparing!("ge", AtLeast),
    comparing!(">=", AtLeast),
    ("sameas", same_as),
    ("divisibleby", divisible_by),
    ("even", |it, args| has_parity(it, args, "even", 0)),
    ("odd", |it, args| has_parity(it, args, "odd", 1)),
    ("lower", |it, args| has_case(it, args, "islower")),
    ("upper", |it, args| has_case(it, args, "isupper")),
];

/// To Jinja, anything with a length and subscripts.
fn is_sequence(value: &Value) -> bool {
    use ValueKind::{Bytes, Map, Seq, String};
    python::is_undefined(value) || matches!(value.kind(), String | Bytes | Seq | Map)
}

fn same_as(input: &Value, args: Args) -> Outcome<bool> {
    let [other] = args.exactly("sameas", ["other"])?;
    Ok(python::is_same(input, other))
}

fn leaves(input: &Value, divisor: &Value, remainder: i64) -> Outcome<bool> {
    let left = python::binary(BinaryOp::Rem, input, divisor)?;
    python::equal(&left, &remainder.into())
}

fn divisible_by(input: &Value, args: Args) -> Outcome<bool> {
    leaves(input, args.exactly("divisibleby", ["num"])?[0], 0)
}

fn has_parity(input: &Value, args: Args, name: &str, parity: i64) -> Outcome<bool> {
    args.none(name)?;
    leaves(input, &2.into(), parity)
}

fn has_case(input: &Value, args: Args, method: &str) -> Outcome<bool> {
    args.none(&method["is".len()..])?;
    Ok(string::classify(&python::text(input)?, method))
}
