//! `config`: sets a node's config while it is parsed, and reads it when it runs.

use std::sync::{Arc, Weak};

use minijinja::State;
use minijinja::value::{Object, ObjectRepr, ValueKind};

use super::node::{ConfigCall, Context};
use crate::template::{self, Arguments, Fault, Value};

#[derive(Debug)]
pub(super) struct ConfigObject(pub(super) Weak<Context>);

impl Object for ConfigObject {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str()? == "model").then(|| Some(self.0.upgrade()?.model()))?
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Result<Value, Fault> {
        set(state, || entries("config", &Arguments::new(args)))
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        let arguments = Arguments::new(args);
        let context = Context::of(state)?;
        let config = &context.node.config;
        let persists = |what: &str| {
            config
                .get("persist_docs")
                .is_some_and(|docs| docs[what] == true)
        };
        match method {
            "get" | "require" | "meta_get" | "meta_require" => {
                read(state, &context, method, &arguments)
            }
            "set" => {
                let [name, value] = arguments.bind("config.set", ["name", "value"], 2)?;
                set(state, || {
                    Ok(vec![(
                        template::to_str(&name.unwrap_or_default()),
                        value.unwrap_or_default(),
                    )])
                })
            }
            "persist_relation_docs" => Ok(persists("relation").into()),
            "persist_column_docs" => Ok(persists("columns").into()),
            _ => Err(minijinja::ErrorKind::UnknownMethod.into()),
        }
    }
}

/// The arguments of a call that takes one dict or keywords.
pub(super) fn entries(
    function: &str,
    arguments: &Arguments,
) -> Result<Vec<(String, Value)>, Fault> {
    match (arguments.positional(), arguments.keywords()) {
        ([], keywords) => Ok(keywords.to_vec()),
        ([dict], []) if dict.kind() == ValueKind::Map => {
            let entry = |key: Value| Ok((template::to_str(&key), dict.get_item(&key)?));
            dict.try_iter()?.map(entry).collect()
        }
        _ => Err(template::fault(format!(
            "{function}() takes either keywords or one dict"
        ))),
    }
}

fn set(
    state: &State,
    entries: impl FnOnce() -> Result<Vec<(String, Value)>, Fault>,
) -> Result<Value, Fault> {
    let context = Context::of(state)?;
    if context.is_parsing() {
        let line = context.calling_line(state);
        for (key, value) in entries()? {
            let value = template::to_json(&value)?;
            context.note(|findings| findings.configs.push(ConfigCall { key, value, line }));
        }
    }
    Ok(Value::from(""))
}

fn read(
    state: &mut State,
    context: &Context,
    method: &str,
    arguments: &Arguments,
) -> Result<Value, Fault> {
    let is_required = method.ends_with("require");
    let [name, default, validator] = match is_required {
        true => {
            let [name, validator] = arguments.bind(method, ["name", "validator"], 1)?;
            [name, None, validator]
        }
        false => arguments.bind(method, ["name", "default", "validator"], 1)?,
    };
    if context.is_parsing() {
        return Ok(Value::from(""));
    }
    let name = template::to_str(&name.unwrap_or_default());
    let config = &context.node.config;
    let found = match name.as_str() {
        _ if method.starts_with("meta_") => config.get("meta").and_then(|meta| meta.get(&name)),
        "pre_hook" | "post_hook" => config.get(&name.replace('_', "-")),
        _ => config.get(&name),
    };
    if found.is_none() && is_required {
        let message = format!("{} needs the config '{name}'", context.node.name);
        return Err(template::fault(message));
    }
    let default = default.filter(|default| !default.is_none());
    let is_checked = is_required || default.is_some();
    let value: Value = found.map(template::from_json).or(default).into();
    if let Some(validator) = validator.filter(|it| is_checked && it.as_object().is_some()) {
        validator.call(state, std::slice::from_ref(&value))?;
    }
    Ok(value)
}

/// `validation.any(…)` makes a validator for `config.get`.
pub(super) fn validation() -> Value {
    let any = |_: &mut State, allowed: Arguments| {
        Ok(template::function("validator", move |_, arguments| {
            let [value] = arguments.bind("validator", ["value"], 1)?;
            let value = value.unwrap_or_default();
            if allowed.positional().contains(&value) {
                return Ok(Value::from(()));
            }
            let allowed: Vec<String> = allowed.positional().iter().map(template::repr).collect();
            let (value, allowed) = (template::repr(&value), allowed.join(", "));
            Err(template::fault(format!("{value} is not one of {allowed}")))
        }))
    };
    Value::from_pairs([("any", template::function("any", any))])
}
