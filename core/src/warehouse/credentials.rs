//! Finds the passwords and tokens in a profile.

use regex::{Regex, regex};
use serde_json::Value;

use super::keys::Object;
use crate::diagnostic::Secrets;

/// `name=value` in a connection string or a URL's query, or the password before a URL's host.
fn credential_pattern() -> &'static Regex {
    regex!(r"([A-Za-z_]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S+))|://[^\s/:@]*:(\S+)@")
}

fn is_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_harmless = name.contains("secret_directory") || name.ends_with("secrets");
    let holds_one = ["connection_string", "extra_http_headers", "key_id"];
    !is_harmless && (Secrets::is_secret_name(&name) || holds_one.iter().any(|n| name.ends_with(n)))
}

fn credentials_in(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(parts) = credential_pattern().captures_at(text, start) {
        let Some(value) = parts.iter().skip(2).flatten().next() else {
            break;
        };
        let is_credential = parts.get(1).is_none_or(|name| is_secret(name.as_str()));
        if is_credential {
            // `&` and `;` end a value in some syntaxes and belong to it in others.
            found.push(value.as_str());
            found.extend(value.as_str().split(['&', ';']).next());
        }
        start = value.start();
    }
    found.retain(|value| !value.is_empty());
    found
}

pub(super) fn register_secrets(object: &Object, secrets: &Secrets) {
    for (name, value) in object {
        register(value, is_secret(name), secrets);
    }
}

fn register(value: &Value, is_hidden: bool, secrets: &Secrets) {
    match value {
        Value::Object(object) if !is_hidden => register_secrets(object, secrets),
        Value::Object(object) => object.values().for_each(|v| register(v, true, secrets)),
        Value::Array(items) => items.iter().for_each(|v| register(v, is_hidden, secrets)),
        Value::Number(number) if is_hidden => secrets.add(&number.to_string()),
        Value::String(text) => {
            let whole = is_hidden.then_some(text.as_str());
            for credential in credentials_in(text).into_iter().chain(whole) {
                secrets.add(credential);
                // A driver that misreads a connection string echoes the piece it stopped at.
                let pieces = credential.split([' ', '@', '/', ':', '\'', '#', '?']);
                pieces.filter(|p| p.len() >= 6).for_each(|p| secrets.add(p));
            }
        }
        _ => {}
    }
}

pub(super) fn without_secrets(value: &Value) -> Value {
    match value {
        Value::Object(object) => object
            .iter()
            .filter(|(name, _)| !is_secret(name))
            .map(|(name, value)| (name.clone(), without_secrets(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_secrets).collect(),
        Value::String(text) => credentials_in(text)
            .into_iter()
            .fold(text.clone(), |text, found| text.replace(found, "*****"))
            .into(),
        other => other.clone(),
    }
}
