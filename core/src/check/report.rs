//! Findings as GitHub and GitLab show them beside a change.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{CheckFinding, CheckSeverity};
use crate::manifest::Repository;

/// A format that a code host reads. Its paths are from the repository's root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckFormat {
    /// Workflow commands, which GitHub Actions turns into annotations when a step prints them.
    Github,
    /// A Code Quality report.
    Gitlab,
}

impl CheckFormat {
    pub(crate) fn write(self, findings: &[CheckFinding], project: &Path) -> String {
        let repository = Repository::around(project);
        let mut placed = findings.iter().map(|it| (it, repository.path(&it.path)));
        match self {
            Self::Github => placed.by_ref().map(annotation).join("\n"),
            Self::Gitlab => Json::from_iter(placed.map(code_quality)).to_string(),
        }
    }
}

fn annotation((finding, path): (&CheckFinding, String)) -> String {
    let command = match finding.severity {
        CheckSeverity::Info => "notice",
        CheckSeverity::Warn => "warning",
        CheckSeverity::Error => "error",
    };
    let path = escaped(&path).replace(':', "%3A").replace(',', "%2C");
    let (line, rule) = (finding.line, &finding.rule);
    let text = escaped(&description(finding, "\n"));
    format!("::{command} file={path},line={line},title={rule}::{text}")
}

fn escaped(text: &str) -> String {
    let text = text.replace('%', "%25");
    text.replace('\r', "%0D").replace('\n', "%0A")
}

fn code_quality((finding, path): (&CheckFinding, String)) -> Json {
    json!({
        "description": description(finding, ". "),
        "check_name": finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": match finding.severity {
            CheckSeverity::Info => "info",
            CheckSeverity::Warn => "minor",
            CheckSeverity::Error => "major",
        },
        "location": { "path": path, "lines": { "begin": finding.line } },
    })
}

fn description(finding: &CheckFinding, separator: &str) -> String {
    let owner = finding.owner.iter().map(|it| format!("Owner: {it}"));
    let parts = [finding.message.clone(), format!("Hint: {}", finding.hint)];
    parts.into_iter().chain(owner).join(separator)
}
