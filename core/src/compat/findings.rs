//! What `compat` found, grouped so that a large project gives a short report.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Secrets};
use crate::manifest::Node;

/// How many nodes of a finding keep their detail.
const DETAILS: usize = 20;

/// What a finding means for a move from dbt.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The project does not load, or these nodes would not run.
    Blocked,
    /// The nodes, their parents, relations or configs are not those of dbt's manifest.
    Graph,
    /// The compiled SQL is not that of dbt's manifest.
    Sql,
    /// With some data, weirline would give other rows or columns than dbt, on purpose.
    Behaviour,
    /// The SQL could not be rendered or compared.
    NotCompared,
}

/// One thing that holds for a number of nodes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// What it means.
    pub kind: FindingKind,
    /// What was found.
    pub summary: String,
    /// The ids of the nodes. Where no node is concerned, the places in files.
    pub subjects: Vec<String>,
    /// For the first subjects: a place and a hint, or how they differ. `-` is dbt and `+` weirline.
    pub details: BTreeMap<String, String>,
}

/// What would stop a project or differ, if weirline ran it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CompatResult {
    /// There is no finding of the kinds `blocked`, `graph` or `sql`.
    pub success: bool,
    /// How many nodes were looked at.
    pub nodes: usize,
    /// How many of them had their SQL compared with dbt's.
    pub compared: usize,
    /// The gravest first.
    pub findings: Vec<Finding>,
}

impl CompatResult {
    pub(crate) fn mask(&mut self, secrets: &Secrets) {
        for finding in &mut self.findings {
            for text in finding.details.values_mut().chain([&mut finding.summary]) {
                *text = secrets.mask(text);
            }
        }
    }
}

/// By kind and summary, each subject with its detail.
#[derive(Default)]
pub(super) struct Findings(BTreeMap<(FindingKind, String), BTreeMap<String, Option<String>>>);

impl Findings {
    pub(super) fn add(
        &mut self,
        kind: FindingKind,
        summary: &str,
        subject: &str,
        detail: Option<String>,
    ) {
        let subjects = self.0.entry((kind, summary.to_owned())).or_default();
        subjects.insert(subject.to_owned(), detail);
    }

    pub(super) fn blocks(&mut self, node: &Node, problem: Diagnostic) {
        let detail = place(&problem);
        self.add(
            FindingKind::Blocked,
            &problem.message,
            node.id.as_str(),
            detail,
        );
    }

    pub(super) fn blocked_by(&mut self, problem: Diagnostic) {
        let subject = place(&problem).unwrap_or_else(|| "the target".to_owned());
        self.add(
            FindingKind::Blocked,
            &problem.message,
            &subject,
            problem.hint,
        );
    }

    pub(super) fn into_result(self, nodes: usize, compared: usize) -> CompatResult {
        let mut findings = Vec::new();
        for ((kind, summary), subjects) in self.0 {
            let detailed = subjects.iter().take(DETAILS);
            let details = detailed.filter_map(|(id, it)| Some((id.clone(), it.clone()?)));
            findings.push(Finding {
                kind,
                summary,
                details: details.collect(),
                subjects: subjects.into_keys().collect(),
            });
        }
        CompatResult {
            success: findings.iter().all(|it| it.kind >= FindingKind::Behaviour),
            nodes,
            compared,
            findings,
        }
    }
}

fn place(problem: &Diagnostic) -> Option<String> {
    let path = problem.path.as_ref()?;
    Some(
        problem
            .line
            .map_or_else(|| path.clone(), |line| format!("{path}:{line}")),
    )
}
