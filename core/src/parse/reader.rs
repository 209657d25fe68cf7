//! Typed values out of a YAML file, with their Jinja rendered and every mistake noted.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Problems;
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Origin, Reference, Settings, Target};
use crate::template::{self, Source};
use crate::yaml::{Yaml, YamlValue};

pub(super) struct Reader<'a> {
    pub(super) origin: &'a Origin,
    pub(super) base: Arc<Base>,
    /// The code of the mistakes in this file.
    pub(super) code: Code,
    pub(super) problems: &'a mut Problems,
}

impl Reader<'_> {
    pub(super) fn error(
        &mut self,
        line: usize,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        let problem = Diagnostic::new(self.code, message).with_hint(hint);
        self.problems.errors.push(self.origin.place(problem, line));
    }

    fn mistyped(&mut self, key: &str, found: &Yaml, expected: &str, example: &str) {
        let message = format!("'{key}' must be {expected}, and is {}", found.kind());
        self.error(
            found.line,
            message,
            format!("for example: {key}: {example}"),
        );
    }

    /// The whole value, rendered. A part that fails to render becomes null.
    pub(super) fn json(&mut self, yaml: &Yaml) -> Json {
        self.json_except(yaml, &[])
    }

    /// Leaves what stands under the keys `late` as written, at any depth.
    pub(super) fn json_except(&mut self, yaml: &Yaml, late: &[&str]) -> Json {
        match &yaml.value {
            YamlValue::Text(text) if template::has_jinja(text) => {
                self.render(text, yaml.line).unwrap_or_default()
            }
            // dbt renders every value, and Jinja drops a last line break.
            YamlValue::Text(text) => text.strip_suffix('\n').unwrap_or(text).into(),
            YamlValue::List(items) => items
                .iter()
                .map(|item| self.json_except(item, late))
                .collect(),
            YamlValue::Map(entries) => entries
                .iter()
                .map(|entry| match late.contains(&entry.key.as_str()) {
                    true => (entry.key.clone(), entry.value.to_json()),
                    false => (entry.key.clone(), self.json_except(&entry.value, late)),
                })
                .collect(),
            _ => yaml.to_json(),
        }
    }

    fn render(&mut self, text: &str, first_line: usize) -> Option<Json> {
        let rendered = self.base.render_native(Source {
            path: &self.origin.path,
            text,
            first_line,
        });
        // The engine saw only the value, and a reader needs the file's whole line.
        let whole_line = |diagnostic: Diagnostic| {
            let line = diagnostic.line.unwrap_or(first_line);
            self.origin.place(
                Diagnostic {
                    column: None,
                    ..diagnostic
                },
                line,
            )
        };
        self.problems
            .keep(rendered.map_err(|error| error.map(whole_line)))
    }

    /// Numbers and booleans count as text, since YAML makes them of names such as `2024`.
    pub(super) fn text_of(&mut self, key: &str, yaml: &Yaml) -> Option<String> {
        let plain = yaml
            .as_str()
            .filter(|text| key == "description" && !template::has_jinja(text));
        match plain.map_or_else(|| self.json(yaml), Json::from) {
            Json::String(text) => Some(text),
            Json::Null => None,
            Json::Array(_) | Json::Object(_) => {
                self.mistyped(key, yaml, "text", "\"…\" (Jinja needs quotes around it)");
                None
            }
            scalar => Some(scalar.to_string()),
        }
    }

    pub(super) fn text(&mut self, parent: &Yaml, key: &str) -> Option<String> {
        self.text_of(key, parent.get(key)?)
    }

    /// The `name` that every entry of a list needs.
    pub(super) fn name(&mut self, entry: &Yaml, list: &str) -> Option<String> {
        if entry.get("name").is_none() {
            self.error(
                entry.line,
                format!("an entry of '{list}' has no name"),
                "start each entry with `- name: …`",
            );
        }
        self.text(entry, "name")
    }

    /// The entries of a list that have a name, with it.
    pub(super) fn named<'y>(&mut self, parent: &'y Yaml, key: &str) -> Vec<(String, &'y Yaml)> {
        let entries = self.list(parent, key).iter();
        entries
            .filter_map(|entry| Some((self.name(entry, key)?, entry)))
            .collect()
    }

    pub(super) fn required(&mut self, parent: &Yaml, key: &str) -> Option<String> {
        if parent.get(key).is_none() {
            self.error(
                parent.line,
                format!("this entry has no '{key}'"),
                format!("add `{key}: …`"),
            );
        }
        self.text(parent, key)
    }

    pub(super) fn flag(&mut self, parent: &Yaml, key: &str) -> Option<bool> {
        let yaml = parent.get(key)?;
        let value = self.json(yaml);
        if !value.is_boolean() && !value.is_null() {
            self.mistyped(key, yaml, "true or false", "true");
        }
        value.as_bool()
    }

    /// One text, or a list of them.
    pub(super) fn texts(&mut self, parent: &Yaml, key: &str) -> Option<Vec<String>> {
        let yaml = parent.get(key)?;
        let items = match &yaml.value {
            YamlValue::List(items) => items,
            _ => std::slice::from_ref(yaml),
        };
        Some(
            items
                .iter()
                .filter_map(|item| self.text_of(key, item))
                .collect(),
        )
    }

    /// The items of a list, not yet rendered.
    pub(super) fn list<'y>(&mut self, parent: &'y Yaml, key: &str) -> &'y [Yaml] {
        let Some(yaml) = parent.get(key) else {
            return &[];
        };
        if !matches!(yaml.value, YamlValue::List(_)) {
            self.mistyped(key, yaml, "a list", "[…], or lines that start with `- `");
        }
        yaml.items()
    }

    /// A mapping, not yet rendered.
    pub(super) fn section<'y>(&mut self, parent: &'y Yaml, key: &str) -> Option<&'y Yaml> {
        let yaml = parent.get(key)?;
        if !matches!(yaml.value, YamlValue::Map(_)) {
            self.mistyped(key, yaml, "a mapping", "{name: value}");
            return None;
        }
        Some(yaml)
    }

    /// A key that must be there, with one of `allowed` in any case.
    pub(super) fn one_of(
        &mut self,
        parent: &Yaml,
        key: &str,
        allowed: &[&'static str],
    ) -> Option<&'static str> {
        let written = self.required(parent, key)?;
        let chosen = allowed.iter().find(|it| it.eq_ignore_ascii_case(&written));
        if chosen.is_none() {
            let problem = Diagnostic::new(self.code, format!("'{key}' cannot be '{written}'"));
            let listed = format!("it can be: {}", allowed.join(", "));
            let problem = problem.with_near_match(&written, allowed.iter().copied(), &listed);
            self.problems
                .errors
                .push(self.origin.place(problem, parent.get(key)?.line));
        }
        chosen.copied()
    }

    /// A call written as plain text, such as `ref('orders', v=2)`.
    pub(super) fn target(&mut self, key: &str, yaml: &Yaml) -> Option<Target> {
        let text = self.text_of(key, yaml)?;
        let target = super::call_text::target(&text);
        if target.is_none() {
            let message = format!("'{key}' must be a call of ref or source, and is '{text}'");
            self.error(
                yaml.line,
                message,
                "for example: ref('orders'), or source('shop', 'orders')",
            );
        }
        target
    }

    pub(super) fn reference(&mut self, key: &str, yaml: &Yaml) -> Option<Reference> {
        let (target, line) = (self.target(key, yaml)?, yaml.line);
        Some(Reference { target, line })
    }

    /// The mapping `defaults`, with the values that `parent` has for its keys.
    pub(super) fn shaped(&mut self, parent: &Yaml, mut defaults: Json) -> Json {
        for (key, value) in defaults.as_object_mut().into_iter().flatten() {
            if let Some(written) = parent.get(key) {
                *value = self.json(written);
            }
        }
        defaults
    }

    pub(super) fn mapping(&mut self, parent: &Yaml, key: &str) -> Settings {
        match self.section(parent, key).map(|yaml| self.json(yaml)) {
            Some(Json::Object(entries)) => entries,
            _ => Settings::new(),
        }
    }
}
