//! Asks a snapshot's strategy macro, built in or the project's own, how to tell rows' versions apart.

use std::sync::Arc;

use minijinja::value::ValueKind;

use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{HardDeletes, MacroDefinition, SnapshotColumns};
use crate::run::job::Job;
use crate::template::{self, Value};

/// The aliases of a stored version and of the query's row. They are dbt's, as macros may spell them out.
pub(super) const OLD: &str = "snapshotted_data";
pub(super) const NEW: &str = "source_data";

/// Every text here is SQL.
pub(super) struct Strategy<'a> {
    pub(super) key: Vec<String>,
    pub(super) updated_at: String,
    pub(super) scd_id: String,
    /// A condition on `OLD` and `NEW`.
    pub(super) row_changed: String,
    pub(super) hard_deletes: HardDeletes,
    pub(super) names: SnapshotColumns<'a>,
    /// What `valid_to` holds in an open version, if not NULL.
    pub(super) open_end: Option<&'a str>,
    /// The time of this run.
    pub(super) now: String,
    /// The `scd_id` of the version that records a deletion, from the version that it ends.
    pub(super) deletion_id: String,
}

impl<'a> Strategy<'a> {
    pub(super) fn of(job: &Job<'a>, table_exists: bool) -> Result<Self> {
        set_clock(job);
        let config = job.node.config.snapshot();
        let definition = find(job)?;
        let model = job.renderer.node();
        let settings = model.get_attr("config").unwrap_or_default();
        let arguments = [model, OLD.into(), NEW.into(), settings, table_exists.into()];
        let answer = Answer {
            value: job
                .renderer
                .call_with_keywords(definition, &arguments, Vec::new())?,
            definition,
        };
        let now = job.sql_from("snapshot_get_time", &[])?.trim().to_owned();
        let hashed = template::list([config.columns.scd_id, &now].map(Value::from));
        Ok(Self {
            key: answer.key()?,
            updated_at: answer.sql("updated_at")?,
            scd_id: answer.sql("scd_id")?,
            row_changed: answer.sql("row_changed")?,
            hard_deletes: answer.hard_deletes()?.unwrap_or(config.hard_deletes),
            names: config.columns,
            open_end: config.dbt_valid_to_current,
            deletion_id: job.sql_from("snapshot_hash_arguments", &[hashed])?,
            now,
        })
    }
}

/// Gives `snapshot_get_time` the call's clock, unless the project has a clock of its own.
fn set_clock(job: &Job<'_>) {
    let runtime = &job.compiler.runtime;
    let macros = &runtime.manifest.macros;
    if macros
        .override_of(job.node.package(), "current_timestamp")
        .is_some()
    {
        return;
    }
    let clock = job.session.dialect().instant(runtime.invocation.clock());
    job.renderer.define("weirline_snapshot_clock", clock.into());
}

fn find<'a>(job: &Job<'a>) -> Result<&'a Arc<MacroDefinition>> {
    let macros = &job.compiler.runtime.manifest.macros;
    let written = job.node.config.text("strategy").unwrap_or_default();
    let (package, short) = match written.split_once('.') {
        Some((package, short)) => (Some(package), short),
        None => (None, written),
    };
    let name = format!("snapshot_{short}_strategy");
    let found = match package {
        Some(package) => macros.in_package(package, &name),
        None => macros.find(job.node.package(), &name),
    };
    found.ok_or_else(|| {
        let message = format!("there is no snapshot strategy '{written}'");
        let hint = format!("use timestamp or check, or define the macro {name}");
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        job.node
            .place(problem.with_near_match(written, ["timestamp", "check"], &hint))
            .into()
    })
}

/// What a strategy macro returned.
struct Answer<'a> {
    value: Value,
    definition: &'a MacroDefinition,
}

impl Answer<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        let found = self.value.get_item(&name.into()).ok()?;
        (!template::is_undefined(&found) && found.is_true()).then_some(found)
    }

    fn sql(&self, name: &str) -> Result<String> {
        let found = self.get(name).ok_or_else(|| self.lacks(name))?;
        Ok(template::to_str(&found).trim().to_owned())
    }

    fn key(&self) -> Result<Vec<String>> {
        let parts = self
            .get("unique_key")
            .filter(|key| key.kind() != ValueKind::String)
            .and_then(|key| key.try_iter().ok());
        match parts {
            Some(parts) => Ok(parts.map(|part| template::to_str(&part)).collect()),
            None => Ok(vec![self.sql("unique_key")?]),
        }
    }

    fn hard_deletes(&self) -> Result<Option<HardDeletes>> {
        let Some(written) = self.get("hard_deletes") else {
            let older_spelling = self.get("invalidate_hard_deletes");
            return Ok(older_spelling.map(|_| HardDeletes::Invalidate));
        };
        match written.as_str() {
            Some("ignore") => Ok(Some(HardDeletes::Ignore)),
            Some("invalidate") => Ok(Some(HardDeletes::Invalidate)),
            Some("new_record") => Ok(Some(HardDeletes::NewRecord)),
            _ => Err(self.lacks("hard_deletes of ignore, invalidate or new_record")),
        }
    }

    fn lacks(&self, what: &str) -> Error {
        let MacroDefinition { name, origin, .. } = self.definition;
        let problem = Diagnostic::new(
            Code::InvalidConfig,
            format!("the macro {name} returns no {what}"),
        )
        .with_hint("a strategy returns a dict with unique_key, updated_at, row_changed and scd_id");
        origin.place(problem, origin.line).into()
    }
}
