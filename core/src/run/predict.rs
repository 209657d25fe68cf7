//! What a run would do with each node, found by asking what the run itself asks.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job::{self, Task};
use super::{PlannedParent, Run, custom, estimate, maintain, parents, thread_pool};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Kind, NodeIndex, ResourceType};
use crate::plan::{self, Action, Cause, Decision};
use crate::warehouse::Connection;

/// What `build` would do with one node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedNode {
    /// The node's `unique_id`.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// What the node is.
    #[serde(rename = "type")]
    pub resource_type: ResourceType,
    /// The table or view, as SQL.
    pub relation: Option<String>,
    /// The tables that it reads, and where each comes from.
    pub parents: Vec<PlannedParent>,
    /// What would be done, and why. A run's result carries the same.
    pub decision: Decision,
    /// The decision may change once the node's parents have been built.
    pub provisional: bool,
    /// What else is worth knowing, such as that the model's logic has changed.
    pub notes: Vec<String>,
    /// For a blue-green model: in how many runs in a row its twin has equalled the full build.
    pub twin_matches: Option<u64>,
    /// With `estimate`: the bytes that its query would read.
    pub estimated_bytes: Option<u64>,
    /// Why it would fail.
    pub error: Option<Diagnostic>,
}

impl Run<'_> {
    /// In the order of the graph. Nothing is changed in the warehouse.
    pub(crate) fn predict(&self, estimates: bool) -> Result<Vec<PlannedNode>> {
        let runtime = &self.compiler.runtime;
        let mut order = self.dag.order();
        let all = order.clone();
        order.retain(|index| runtime.selected.binary_search(index).is_ok());
        if !order.is_empty() {
            // A warehouse that cannot be reached, or has no dry runs, is one error.
            let probe =
                |it: &mut dyn Connection| estimates.then(|| it.estimate("select 1")).transpose();
            runtime.pool.session("", |session| session.with(probe))?;
        }
        let each = || {
            order
                .par_iter()
                .map(|&index| self.predict_node(index, estimates))
                .collect()
        };
        let mut planned: Vec<PlannedNode> = thread_pool(self.threads)?.install(each);
        runtime.invocation.stop.check()?;

        let mut will_change = vec![false; all.len()];
        let mut selected = order.iter().zip(&mut planned).peekable();
        for index in all {
            let parents = &runtime.manifest.parents[index];
            will_change[index] = parents.iter().any(|&parent| will_change[parent]);
            if let Some((_, node)) = selected.next_if(|(it, _)| **it == index) {
                let is_maintained = runtime.manifest.nodes[index].is_maintained();
                wait_for_parents(node, will_change[index] && is_maintained);
                will_change[index] |=
                    !matches!(node.decision.action, Action::Nothing | Action::Test);
            }
        }
        Ok(planned)
    }

    fn predict_node(&self, index: NodeIndex, estimates: bool) -> PlannedNode {
        let (runtime, mut found, mut estimated_bytes) = (&self.compiler.runtime, None, None);
        let node = &runtime.manifest.nodes[index];
        let result = runtime.pool.session(node.id.as_str(), |session| {
            session.rehearse();
            job::with_task(self, node, session, |task| {
                let (decision, mut notes) = decide(task)?;
                match estimates.then(|| estimate::of(task, &decision)).transpose() {
                    Err(error) if error.code() == Code::Warehouse => {
                        notes.extend(
                            error
                                .into_iter()
                                .map(|it| format!("no estimate: {}", it.message)),
                        );
                    }
                    bytes => estimated_bytes = bytes?.flatten(),
                }
                found = Some((decision, notes));
                Ok(job::Done::built("", None))
            })
        });
        let failing = || {
            (
                Decision::new(Action::Fail, Cause::Routine, &result.message),
                Vec::new(),
            )
        };
        let (decision, notes) = found.unwrap_or_else(failing);
        PlannedNode {
            id: result.id,
            name: result.name,
            resource_type: result.resource_type,
            relation: result.relation,
            parents: parents::of(self.compiler, index),
            decision,
            provisional: false,
            notes,
            twin_matches: result.twin_matches,
            estimated_bytes,
            error: result.error,
        }
    }
}

fn decide(task: &Task<'_>) -> Result<(Decision, Vec<String>)> {
    let (node, macros) = (task.node, &task.compiler.runtime.manifest.macros);
    if matches!(node.kind, Kind::Exposure | Kind::SavedQuery) {
        return Ok((
            Decision::new(Action::Nothing, Cause::Routine, "it builds nothing"),
            Vec::new(),
        ));
    }
    Error::check(plan::unsupported(node, macros, task.session.dialect()))?;
    task.check_screening()?;
    if custom::find(node, macros).is_some() {
        return Ok((Decision::of_own_materialization(node), Vec::new()));
    }
    if node.is_maintained() {
        return maintain::predict(task);
    }
    let situation = task.situation()?;
    Ok((
        Decision::of_step(plan::step(node, situation)?, situation),
        Vec::new(),
    ))
}

/// A query may fail only because a parent is not there yet, or not as it will be.
fn wait_for_parents(node: &mut PlannedNode, depends_on_them: bool) {
    let is_certain = matches!(node.decision.cause, Cause::FirstBuild | Cause::FullRefresh);
    node.provisional = depends_on_them && !is_certain;
    if let Some(error) = node
        .error
        .take_if(|it| node.provisional && it.code == Code::Warehouse)
    {
        node.decision = Decision::new(
            Action::Increment,
            Cause::Routine,
            "decided once its parents are built",
        );
        node.notes.push(format!(
            "as things are, the warehouse says: {}",
            error.message
        ));
    }
}
