//! `exceptions`: how a template fails or warns on purpose.

use minijinja::State;

use super::base::Base;
use super::node::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::template::{self, Arguments, Fault, Value};

const RAISERS: [&str; 7] = [
    "raise_cache_inconsistent",
    "raise_compiler_error",
    "raise_database_error",
    "raise_dependency_error",
    "raise_fail_fast_error",
    "raise_not_implemented",
    "CompilationError",
];

/// Those that word their own message: `{n}` stands for the argument at that position.
const WORDED: [(&str, &str); 6] = [
    (
        "relation_wrong_type",
        "{0} exists, and is not a {1}: drop it, or use --full-refresh",
    ),
    (
        "missing_config",
        "the config '{1}' is needed, and is not set",
    ),
    ("missing_relation", "{0} does not exist"),
    (
        "missing_materialization",
        "the node's materialization does not exist for {1}",
    ),
    (
        "column_type_missing",
        "a contract needs a data_type for each column, and these have none: {0}",
    ),
    (
        "raise_contract_error",
        "the query's columns break the contract\ncontract: {0}\nquery: {1}",
    ),
];

pub(super) fn module() -> Value {
    let raisers = RAISERS.map(|name| (name, template::function(name, raise)));
    let worded = WORDED.map(|(name, wording)| {
        let raise = move |_: &mut State, arguments| Err(template::fault(word(wording, &arguments)));
        (name, template::function(name, raise))
    });
    let warn = ("warn", template::function("warn", warn));
    Value::from_pairs(raisers.into_iter().chain(worded).chain([warn]))
}

fn word(wording: &str, arguments: &Arguments) -> String {
    let keywords = arguments.keywords().iter().map(|(_, value)| value);
    let given = arguments.positional().iter().chain(keywords).enumerate();
    given.fold(wording.to_owned(), |text, (position, value)| {
        text.replace(&format!("{{{position}}}"), &template::to_str(value))
    })
}

/// Calls a function, and words its failure. A cancelled render or a broken limit stays what it is.
pub(super) fn try_or_compiler_error(
    state: &mut State,
    arguments: Arguments,
) -> Result<Value, Fault> {
    let packed = arguments.packed();
    let [message, function, given @ ..] = &packed[..] else {
        return Err(template::fault(
            "try_or_compiler_error() takes a message, a function and its arguments",
        ));
    };
    function
        .call(state, given)
        .map_err(|fault| match template::to_error(&fault).code() {
            Code::Cancelled | Code::LimitExceeded => fault,
            _ => template::fault(template::to_str(message)),
        })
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
