//! Reads the keys of one output of a profile.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::credentials::without_secrets;
use crate::diagnostic::{Code, Diagnostic, Result, near_match};

pub(super) type Object = Map<String, Value>;

/// Another name for a key, and the key.
pub(super) type Alias = (&'static str, &'static str);

pub(super) fn invalid(key: &str, problem: &str) -> Diagnostic {
    let message = format!("the target's '{key}' is wrong: {problem}");
    Diagnostic::new(Code::InvalidProfile, message)
}

pub(super) fn key<T: DeserializeOwned>(output: &Object, name: &str) -> Result<Option<T>> {
    let value = output.get(name).unwrap_or(&Value::Null);
    Option::<T>::deserialize(value).map_err(|cause| {
        // Serde quotes the value that it found, which may be a secret in the wrong place.
        let cause = cause.to_string();
        let expected = cause.rfind("expected ").unwrap_or(0);
        invalid(name, &cause[expected..]).into()
    })
}

pub(super) fn required<T: DeserializeOwned>(output: &Object, name: &str) -> Result<T> {
    let missing = || Diagnostic::new(Code::InvalidProfile, format!("the target has no '{name}'"));
    Ok(key(output, name)?.ok_or_else(missing)?)
}

/// The output with each key under its own name.
pub(super) fn without_aliases(output: &Object, aliases: &[Alias]) -> Result<Object> {
    let mut output = output.clone();
    for (alias, name) in aliases {
        let Some(value) = output.shift_remove(*alias) else {
            continue;
        };
        if output.insert((*name).to_owned(), value).is_some() {
            let problem = invalid(
                alias,
                &format!("it is another name for {name}, which is also set"),
            );
            return Err(problem.with_hint("keep one of the two").into());
        }
    }
    Ok(output)
}

/// What `target` shows: each of the keys that `shown` lists between spaces, also by its aliases.
pub(super) fn target_fields(output: &Object, shown: &str, aliases: &[Alias]) -> Object {
    let mut fields = Object::new();
    for name in shown.split_whitespace() {
        let value = output.get(name).map(without_secrets).unwrap_or_default();
        for (alias, _) in aliases.iter().filter(|(_, key)| *key == name) {
            fields.insert((*alias).to_owned(), value.clone());
        }
        fields.insert(name.to_owned(), value);
    }
    fields
}

/// Refuses a key that is not `known`, and looks like one of the `guarded` that is absent.
pub(super) fn check_spelling(output: &Object, guarded: &[&str], known: &[&str]) -> Result<()> {
    let absent = guarded
        .iter()
        .copied()
        .filter(|key| !output.contains_key(*key));
    for name in output.keys().filter(|name| !known.contains(&name.as_str())) {
        if let Some(meant) = near_match(name, absent.clone()) {
            let problem = invalid(name, "there is no such key");
            return Err(problem.with_hint(format!("did you mean '{meant}'?")).into());
        }
    }
    Ok(())
}
