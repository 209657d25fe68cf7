//! Warns of keys that would be ignored, and look like slips for ones that matter.
//!
//! Other unknown keys pass in silence, since packages and adapters bring their own.

use super::Problems;
use super::reader::Reader;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Origin, PLACED_CONFIGS};
use crate::yaml::Yaml;

/// With `PLACED_CONFIGS`, those whose loss would change a table or a verdict.
const CONFIGS: [&str; 33] = [
    "materialized",
    "enabled",
    "tags",
    "schema",
    "database",
    "alias",
    "incremental_strategy",
    "incremental_predicates",
    "on_schema_change",
    "merge_update_columns",
    "merge_exclude_columns",
    "pre_hook",
    "post_hook",
    "pre-hook",
    "post-hook",
    "grants",
    "contract",
    "persist_docs",
    "column_types",
    "quote_columns",
    "partition_by",
    "cluster_by",
    "indexes",
    "severity",
    "store_failures",
    "error_if",
    "warn_if",
    "strategy",
    "updated_at",
    "check_cols",
    "hard_deletes",
    "append_only",
    "access",
];

pub(super) const OF_ENTRY: [&str; 8] = [
    "columns",
    "config",
    "description",
    "data_tests",
    "tests",
    "constraints",
    "versions",
    "freshness",
];

/// The key that `key` is one slip away from, unless it is a known one itself.
fn meant<'a>(key: &str, mut known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    if known.clone().any(|it| it == key) {
        return None;
    }
    known.find(|it| it.len().abs_diff(key.len()) <= 1 && strsim::osa_distance(it, key) == 1)
}

fn warning(key: &str, what: &str, meant: &str) -> Diagnostic {
    let message = format!("unknown {what} '{key}'");
    Diagnostic::new(Code::InvalidConfig, message).with_hint(format!("did you mean '{meant}'?"))
}

pub(super) fn check_config(key: &str, origin: &Origin, line: usize, problems: &mut Problems) {
    if let Some(meant) = meant(key, CONFIGS.iter().chain(&PLACED_CONFIGS).copied()) {
        let mut problem = warning(key, "config", meant);
        problem.message += " (one of your own belongs under `meta`)";
        problems.warnings.push(origin.place(problem, line));
    }
}

impl Reader<'_> {
    /// A package's slips are not the user's to mend.
    pub(super) fn check_spelling<'a>(
        &mut self,
        mapping: &Yaml,
        known: impl IntoIterator<Item = &'a str, IntoIter: Clone>,
    ) {
        if !self.origin.package.prefix.is_empty() {
            return;
        }
        let known = known.into_iter();
        for entry in mapping.entries().iter().filter(|it| it.key != "version") {
            if let Some(meant) = meant(&entry.key, known.clone()) {
                let problem = warning(&entry.key, "key", meant);
                (self.problems.warnings).push(self.origin.place(problem, entry.line));
            }
        }
    }
}
