//! `exceptions`: how a template fails or warns on purpose.

use minijinja::State;

use super::base::Base;
use super::node::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::template::{self, Arguments, Fault, Value};

const RAISERS: [&str; 6] = [
    "raise_compiler_error",
    "raise_database_error",
    "raise_dependency_error",
    "raise_fail_fast_error",
    "raise_not_implemented",
    "CompilationError",
];

pub(super) fn module() -> Value {
    let raisers = RAISERS.map(|name| (name, template::function(name, raise)));
    let others = [
        ("warn", template::function("warn", warn)),
        (
            "relation_wrong_type",
            template::function("relation_wrong_type", relation_wrong_type),
        ),
    ];
    Value::from_pairs(raisers.into_iter().chain(others))
}

fn message(function: &str, arguments: &Arguments) -> Result<String, Fault> {
    let [message, _] = arguments.bind(function, ["msg", "node"], 1)?;
    Ok(template::to_str(&message.unwrap_or_default())
        .trim()
        .to_owned())
}

fn raise(_: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    Err(template::fault(message(
        "raise_compiler_error",
        &arguments,
    )?))
}

fn relation_wrong_type(_: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let names = ["relation", "expected_type", "model"];
    let [relation, expected, _] = arguments.bind("relation_wrong_type", names, 2)?;
    let [relation, expected] =
        [relation, expected].map(|value| template::to_str(&value.unwrap_or_default()));
    Err(template::fault(format!(
        "{relation} exists, and is not a {expected}: drop it, or use --full-refresh"
    )))
}

fn warn(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let mut warning = Diagnostic::new(Code::TemplateError, message("warn", &arguments)?);
    if let Ok(context) = Context::of(state) {
        warning = context
            .node
            .origin
            .place(warning, context.calling_line(state));
        warning.node = Some(context.node.id.to_string());
    }
    let invocation = &Base::of(state)?.invocation;
    let warned = invocation.warn_or_fail("JinjaLogWarning", warning);
    warned.map_err(template::raise)?;
    Ok(Value::from(""))
}
