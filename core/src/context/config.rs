//! `config`: sets a node's config while it is parsed, and reads it when it runs.

use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Object, ObjectRepr, ValueKind};

use super::node::{ConfigCall, Context};
use crate::template::{self, Arguments, Fault, Value};

#[derive(Debug)]
pub(super) struct ConfigObject;

impl Object for ConfigObject {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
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
            "get" | "require" | "meta_get" | "meta_require" => read(&context, method, &arguments),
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

fn read(context: &Context, method: &str, arguments: &Arguments) -> Result<Value, Fault> {
    let [name, default, _] = arguments.bind(method, ["name", "default", "validator"], 1)?;
    if context.is_parsing() {
        return Ok(Value::from(""));
    }
    let name = template::to_str(&name.unwrap_or_default());
    let config = &context.node.config;
    let value = match method.starts_with("meta_") {
        true => config.get("meta").and_then(|meta| meta.get(&name)),
        false => config.get(&name),
    };
    match value {
        None if method.ends_with("require") => Err(template::fault(format!(
            "{} needs the config '{name}'",
            context.node.name
        ))),
        Some(value) if !value.is_null() => Ok(template::from_json(value)),
        _ => Ok(default
            .filter(|_| method.ends_with("get"))
            .unwrap_or(Value::from(()))),
    }
}
