//! Which warnings a call treats as errors, and which it keeps quiet about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Kinds of warning, by dbt's names for them, such as `NoNodesForSelectionCriteria`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum WarningNames {
    /// One name, or `all` or `*` for every warning.
    One(String),
    /// Several names.
    Many(Vec<String>),
}

impl Default for WarningNames {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl WarningNames {
    fn has(&self, name: &str) -> bool {
        match self {
            Self::One(own) => own == name,
            Self::Many(names) => names.iter().any(|own| own == name),
        }
    }

    fn is_all(&self) -> bool {
        self.has("all") || self.has("*")
    }
}

/// What becomes of a warning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    Error,
    Warn,
    Silence,
}

/// dbt's `warn_error_options`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WarningPolicy {
    #[serde(alias = "include")]
    error: WarningNames,
    #[serde(alias = "exclude")]
    warn: WarningNames,
    silence: WarningNames,
}

impl WarningPolicy {
    /// Makes an error of every warning that is not silenced or named as a warning.
    pub(crate) fn strict(self) -> Self {
        Self {
            error: WarningNames::One("all".to_owned()),
            ..self
        }
    }

    pub(crate) fn treatment(&self, name: &str) -> Treatment {
        if self.silence.has(name) {
            Treatment::Silence
        } else if !self.warn.has(name) && (self.error.has(name) || self.error.is_all()) {
            Treatment::Error
        } else {
            Treatment::Warn
        }
    }

    pub(crate) fn is_error(&self, name: &str) -> bool {
        self.treatment(name) == Treatment::Error
    }
}
