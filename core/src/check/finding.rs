//! What `check` finds.

use md5::{Digest, Md5};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::RULES;
use super::subject::Survey;
use crate::diagnostic::Secrets;
use crate::manifest::{NodeIndex, Origin};

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckSeverity {
    /// It never fails the check.
    Info,
    /// It fails the check only under `warn_error`.
    Warn,
    /// It fails the check.
    Error,
}

/// One place that breaks one rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckFinding {
    /// The rule's name in weirline.yml.
    pub rule: String,
    /// The severity that the rule has in that folder.
    pub severity: CheckSeverity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// The file, from the project's folder.
    pub path: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The `unique_id` of the node concerned.
    pub node: Option<String>,
    /// Who answers for the node or the file.
    pub owner: Option<String>,
    /// Tells it from the other findings, and stays the same when its line moves.
    pub fingerprint: String,
}

/// What the rules found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckResult {
    /// Whether no finding fails the check.
    pub success: bool,
    /// In the order of their files and lines.
    pub findings: Vec<CheckFinding>,
    /// How many more were left out because `base` has them too.
    pub in_base: usize,
    /// The findings in the `format` that was asked for.
    pub report: Option<String>,
}

impl CheckFinding {
    pub(super) fn masked(self, secrets: &Secrets) -> Self {
        Self {
            message: secrets.mask_owned(self.message),
            hint: secrets.mask_owned(self.hint),
            owner: self.owner.map(|it| secrets.mask_owned(it)),
            ..self
        }
    }
}

/// What a rule says of one place.
pub(super) struct Fault {
    pub(super) node: Option<NodeIndex>,
    pub(super) path: String,
    pub(super) line: usize,
    /// With the rule and the node, what makes it the same finding in another commit.
    pub(super) about: String,
    pub(super) message: String,
    pub(super) hint: String,
    /// The file or folder whose settings apply, if it is not the node's or `path`.
    pub(super) folder: Option<String>,
    /// How far a measure is from its minimum.
    pub(super) shortfall: f64,
}

impl Fault {
    pub(super) fn new(path: &str, line: usize, message: String, hint: String) -> Self {
        Self {
            node: None,
            path: path.to_owned(),
            line,
            about: String::new(),
            message,
            hint,
            folder: None,
            shortfall: 0.0,
        }
    }

    pub(super) fn about(self, about: &str) -> Self {
        let about = about.to_owned();
        Self { about, ..self }
    }

    pub(super) fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub(super) fn at(self, origin: &Origin) -> Self {
        let path = origin.path.to_string();
        Self { path, ..self }.on_line(origin.line)
    }
}

pub(super) struct Found {
    pub(super) finding: CheckFinding,
    pub(super) shortfall: f64,
}

impl Found {
    /// `None` where the rule at `position` is off.
    pub(super) fn new(survey: &Survey<'_>, position: usize, fault: Fault) -> Option<Self> {
        let node = fault.node.map(|index| &*survey.manifest.nodes[index]);
        let governed = node.map(|it| &*it.origin.path).or(fault.folder.as_deref());
        let governed = governed.unwrap_or(&fault.path);
        let (rule, id) = (RULES[position].name, node.map(|it| it.id.to_string()));
        let finding = CheckFinding {
            rule: rule.to_owned(),
            severity: survey.standards.of(governed, position).severity?,
            owner: match node {
                Some(node) => survey.owners.of(node),
                None => survey.owners.of_file(governed),
            },
            fingerprint: [rule, id.as_deref().unwrap_or_default(), &fault.about].join("\0"),
            node: id,
            message: fault.message,
            hint: fault.hint,
            path: fault.path,
            line: fault.line,
        };
        let shortfall = fault.shortfall;
        Some(Self { finding, shortfall })
    }

    pub(super) fn place(&self) -> (&str, usize, &str, &str) {
        let it = &self.finding;
        (&it.path, it.line, &it.rule, &it.message)
    }

    /// Makes the fingerprint, from what it is about and how many like it come before.
    pub(super) fn number(&mut self, count: usize) {
        let digest = Md5::digest(format!("{}\0{count}", self.finding.fingerprint));
        self.finding.fingerprint = format!("{:032x}", u128::from_be_bytes(digest.into()));
    }
}
