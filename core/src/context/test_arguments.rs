//! Renders the arguments of a generic test.

use serde_json::Value as Json;

use super::Renderer;
use crate::diagnostic::Result;
use crate::manifest::GenericTest;
use crate::template::{self, Value};

pub(super) fn render(renderer: &Renderer, test: &GenericTest) -> Result<Vec<(String, Value)>> {
    let argument = |(name, value): (&String, &Json)| match name.as_str() {
        "column_name" => Ok((name.clone(), template::from_json(value))),
        _ => Ok((name.clone(), rendered(renderer, value)?)),
    };
    test.arguments.iter().map(argument).collect()
}

fn rendered(renderer: &Renderer, value: &Json) -> Result<Value> {
    match value {
        Json::String(text) if is_bare_call(text) => {
            renderer.render_native(&format!("{{{{ {text} }}}}"))
        }
        Json::String(text) if template::has_jinja(text) => renderer.render_native(text),
        Json::Array(items) => {
            let items: Result<Vec<Value>> =
                items.iter().map(|item| rendered(renderer, item)).collect();
            Ok(template::list(items?))
        }
        Json::Object(entries) => {
            let entry =
                |(key, item): (&String, _)| Ok((key.as_str().into(), rendered(renderer, item)?));
            Ok(template::dict(
                entries.iter().map(entry).collect::<Result<Vec<_>>>()?,
            ))
        }
        plain => Ok(template::from_json(plain)),
    }
}

/// dbt lets these calls stand without braces, as in `to: ref('accounts')`.
fn is_bare_call(text: &str) -> bool {
    let text = text.trim();
    let function = text.split_once('(').map(|(name, _)| name.trim_end());
    matches!(
        function,
        Some("ref" | "indirect_ref" | "source" | "var" | "env_var" | "doc")
    ) && text.ends_with(')')
        && !text.contains('\n')
}
