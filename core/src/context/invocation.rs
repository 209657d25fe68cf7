//! One call of the engine, as templates see it.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Treatment, WarningPolicy};
use crate::diagnostic::{Diagnostic, Result};
use crate::manifest::Settings;
use crate::warehouse::Stop;

/// How much a log line matters.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    /// SQL statements, and `log()` without `info`. Reported only when the call asks for `debug`.
    Debug,
    /// `print()`, `log(…, info=true)` and the engine's notices.
    Info,
}

/// What a template or the loader has to tell the caller.
pub(crate) enum Report {
    Log {
        level: LogLevel,
        message: String,
        node: Option<String>,
    },
    Warning(Diagnostic),
}

/// What the caller asked for: `flags.WHICH`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verb {
    Build,
    Clean,
    Clone,
    Compile,
    Debug,
    Deps,
    Freshness,
    Generate,
    List,
    Parse,
    Run,
    RunOperation,
    Seed,
    Show,
    Snapshot,
    Test,
}

#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) id: String,
    /// Logical time.
    pub(crate) now: Timestamp,
    pub(crate) started_at: Timestamp,
    pub(crate) full_refresh: bool,
    pub(crate) debug: bool,
    /// The call's options under dbt's names: `invocation_args_dict`, and in capitals `flags`.
    pub(crate) arguments: Settings,
    pub(crate) stop: Arc<Stop>,
    pub(crate) python: Option<Arc<dyn super::PythonRunner>>,
    pub(crate) warnings: WarningPolicy,
    pub(crate) reporter: Arc<dyn Fn(Report) + Send + Sync>,
}

impl Invocation {
    /// Logical time, moved on by as much as the call has taken.
    pub(crate) fn clock(&self) -> Timestamp {
        let elapsed = crate::host::wall_clock().duration_since(self.started_at);
        self.now.checked_add(elapsed).unwrap_or(self.now)
    }

    pub(crate) fn log(&self, level: LogLevel, message: String, node: Option<&str>) {
        if self.debug || level > LogLevel::Debug {
            (self.reporter)(Report::Log {
                level,
                message,
                node: node.map(str::to_owned),
            });
        }
    }

    pub(crate) fn warn(&self, diagnostic: Diagnostic) {
        (self.reporter)(Report::Warning(diagnostic));
    }

    /// Warns, unless the call silences warnings of this `name` or makes errors of them.
    pub(crate) fn warn_or_fail(&self, name: &str, diagnostic: Diagnostic) -> Result<()> {
        match self.warnings.treatment(name) {
            Treatment::Error => return Err(diagnostic.into()),
            Treatment::Warn => self.warn(diagnostic),
            Treatment::Silence => {}
        }
        Ok(())
    }
}
