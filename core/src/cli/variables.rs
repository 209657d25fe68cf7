//! The `DBT_*` variables that stand in for flags.

use std::collections::BTreeMap;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::host::Host;

/// The older names that dbt still reads.
const FORMER_NAMES: [(&str, &str); 3] = [
    ("defer", "DBT_DEFER_TO_STATE"),
    ("favor-state", "DBT_FAVOR_STATE_MODE"),
    ("state", "DBT_ARTIFACT_STATE_PATH"),
];

pub(super) struct Variables(Host);

impl Variables {
    pub(super) fn capture() -> Self {
        Self(Host::capture(&BTreeMap::new()))
    }

    /// An empty variable counts as unset.
    pub(super) fn named(&self, name: &str) -> Option<&str> {
        self.0.var(name).filter(|value| !value.is_empty())
    }

    /// The name and value of the variable for `flag`, as in `DBT_ENGINE_FAIL_FAST` or `DBT_FAIL_FAST`.
    pub(super) fn find(&self, flag: &str) -> Option<(String, &str)> {
        let stem = flag.to_uppercase().replace('-', "_");
        let names = ["DBT_ENGINE_", "DBT_"].map(|prefix| format!("{prefix}{stem}"));
        let former = FORMER_NAMES.iter().filter(|(own, _)| *own == flag);
        names
            .into_iter()
            .chain(former.map(|(_, name)| (*name).to_owned()))
            .find_map(|name| self.named(&name).map(|value| (name, value)))
    }

    pub(super) fn text(&self, flag: &str) -> Option<&str> {
        self.find(flag).map(|(_, value)| value)
    }

    pub(super) fn switch(&self, flag: &str) -> Result<Option<bool>> {
        let Some((name, value)) = self.find(flag) else {
            return Ok(None);
        };
        match value.trim().to_lowercase().as_str() {
            "1" | "true" | "t" | "yes" | "y" | "on" => Ok(Some(true)),
            "0" | "false" | "f" | "no" | "n" | "off" => Ok(Some(false)),
            _ => {
                let problem = Diagnostic::new(Code::InvalidOption, format!("{name} is '{value}'"));
                Err(problem.with_hint("set it to true or false").into())
            }
        }
    }

    /// What `--flag` or `--no-flag` says, else what the variable does.
    pub(super) fn either(&self, flag: &str, on: bool, off: bool) -> Result<Option<bool>> {
        if on || off {
            return Ok(Some(on));
        }
        self.switch(flag)
    }

    /// For a switch that is off by default.
    pub(super) fn is_on(&self, flag: &str, on: bool, off: bool) -> Result<bool> {
        Ok(self.either(flag, on, off)? == Some(true))
    }
}
