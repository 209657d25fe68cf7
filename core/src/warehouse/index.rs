//! One entry of a model's `indexes`.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::diagnostic::{Code, Diagnostic, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Index {
    /// Each is SQL: a column or an expression.
    columns: Vec<String>,
    #[serde(default)]
    unique: bool,
    #[serde(rename = "type")]
    pub(super) method: Option<String>,
}

impl Index {
    pub(super) fn read(entry: &Json) -> Result<Self> {
        let problem = match Self::deserialize(entry) {
            Ok(index) if !index.columns.is_empty() => return Ok(index),
            Ok(_) => "it has no columns".to_owned(),
            Err(cause) => cause.to_string(),
        };
        let message = format!("an entry of 'indexes' is wrong: {problem}");
        Err(Diagnostic::new(Code::InvalidConfig, message)
            .with_hint("write it as {'columns': ['a', 'b'], 'unique': true}")
            .into())
    }

    /// The name is new each time, because the table that is being replaced still has its indexes.
    pub(super) fn create_on(&self, table: &impl std::fmt::Display) -> String {
        let unique = if self.unique { "unique " } else { "" };
        let name = uuid::Uuid::new_v4().simple();
        let method = self.method.as_ref().map(|name| format!(" using {name}"));
        format!(
            "create {unique}index \"{name}\" on {table}{} ({})",
            method.unwrap_or_default(),
            self.columns.join(", ")
        )
    }
}
