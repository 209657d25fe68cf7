//! What the working tree changes against a commit, and what that reaches.
//!
//! ```text
//! both sides ──render──▶ edits ──read──▶ each node's own delta ──spread──▶ what is affected
//! ```

mod authorship;
mod broken;
mod delta;
mod edit;
mod git;
mod report;
mod result;
mod spread;
mod templates;

use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use authorship::Authorship;
pub(crate) use git::Commit;
pub use result::{BrokenRead, ChangeKind, DataDiff, ImpactResult, ImpactedNode};

use crate::context::{Invocation, VarScopes};
use crate::diagnostic::Result;
use crate::lineage::{self, Analysis};
use crate::manifest::{Kind, Node, NodeIndex, Owners};
use crate::parse::Loaded;
use crate::warehouse::Warehouse;
use delta::Delta;
use edit::Edit;

/// One side of the comparison.
struct Side<'a> {
    loaded: &'a Loaded,
    analysis: Analysis,
}

/// Indexes are those of the working tree, `head`, unless they are said to be of `base`.
struct Comparison<'a> {
    base: Side<'a>,
    head: Side<'a>,
    /// All that differs in each node, by its own edit or through its parents.
    deltas: Vec<Delta>,
    pass: Pass,
    /// The names of the vars whose values differ.
    changed_vars: Vec<String>,
}

/// Which targets the project is compared on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    /// Only this one, so what a template does on another is not seen.
    Alone,
    /// This one, which is production or is followed by it.
    Own,
    /// Production, after the caller's own. What cannot be rendered here was judged there.
    Production,
}

/// Whether any of the project's own files speaks of the target.
pub(crate) fn depends_on_target(loaded: &Loaded) -> bool {
    let mut macros = loaded.manifest.macros.all();
    let files = loaded.manifest.nodes.iter().flat_map(|it| {
        let properties = it.properties.iter().map(|it| &it.origin);
        properties.chain([&it.origin])
    });
    let mut files = files.unique_by(|it| &it.path);
    let project = std::fs::read_to_string(loaded.folder().join("dbt_project.yml"));
    macros.any(|it| !it.is_built_in() && templates::reads_target(it.sql()))
        || files.any(|it| templates::reads_target(&it.text))
        || project.is_ok_and(|it| templates::reads_target(&it))
}

pub(crate) fn compare(
    [base, head]: [&Loaded; 2],
    invocation: &Invocation,
    warehouse: &Warehouse,
    pass: Pass,
) -> Result<ImpactResult> {
    let side = |loaded| Side {
        analysis: Analysis::through(loaded, invocation, warehouse),
        loaded,
    };
    let nodes = &head.manifest.nodes;
    let mut comparison = Comparison {
        base: side(base),
        head: side(head),
        deltas: vec![Delta::default(); nodes.len()],
        pass,
        changed_vars: vars(base).differing(vars(head)),
    };
    let edit = |index| invocation.stop.check().map(|()| comparison.edit(index));
    let edits = (0..nodes.len()).into_par_iter().map(edit);
    let edits: Vec<Option<Edit>> = edits.collect::<Result<_>>()?;

    let matters = |&index: &NodeIndex| edits[index].as_ref().is_some_and(Edit::may_matter);
    let edited = Vec::from_iter((0..nodes.len()).filter(matters));
    let reached = lineage::with_descendants(head, &edited);
    comparison.read(&reached)?;

    let owners = Owners::new(&head.manifest);
    let mut result = ImpactResult::default();
    let mut is_reached = vec![false; nodes.len()];
    reached.iter().for_each(|&index| is_reached[index] = true);
    for index in head.dag.order() {
        let describe = |delta: &Delta| ImpactedNode::new(&nodes[index], &owners, delta);
        let (own, inherited) = match is_reached[index] {
            true => comparison.settle(index, edits[index].as_ref()),
            false => Default::default(),
        };
        if let Some(edit) = &edits[index] {
            result
                .changed
                .extend(comparison.judge(index, edit, &own, describe(&own)));
        }
        if !inherited.is_empty() && lineage::has_columns(&nodes[index]) {
            result.affected.push(describe(&inherited));
        }
    }
    result.changed.extend(deleted(base, head));
    result.changed.extend(comparison.changed_run_hooks(&owners));
    result.tests = comparison.edited_tests();
    result.broken = comparison.broken_reads(&owners)?;
    result.success = result.broken.is_empty();
    Ok(result)
}

impl Comparison<'_> {
    fn node(&self, index: NodeIndex) -> &Node {
        &self.head.loaded.manifest.nodes[index]
    }

    /// The same node's index in `base`.
    fn earlier(&self, index: NodeIndex) -> Option<NodeIndex> {
        let id = self.node(index).id.as_str();
        self.base.loaded.manifest.find(id)
    }

    fn read(&mut self, nodes: &[NodeIndex]) -> Result<()> {
        let earlier = Vec::from_iter(nodes.iter().filter_map(|&it| self.earlier(it)));
        let (base, head) = (&mut self.base.analysis, &mut self.head.analysis);
        let (before, after) = rayon::join(|| base.read(&earlier), || head.read(nodes));
        before.and(after)
    }

    /// What its own edit changes in a node, and what its parents do. They must be settled already.
    fn settle(&mut self, index: NodeIndex, edit: Option<&Edit>) -> (Delta, Delta) {
        let (found, mut inherited) = (self.difference(index), self.inherited(index));
        let own = match edit {
            Some(edit) if edit.may_matter() => {
                let known = self.merged(found, &edit.delta);
                self.merged(known, &self.unread_difference(index, edit))
            }
            // The same SQL can mean something else over other columns.
            _ => {
                inherited = self.merged(found, &inherited);
                Delta::default()
            }
        };
        self.deltas[index] = self.merged(own.clone(), &inherited);
        (own, inherited)
    }

    fn judge(
        &self,
        index: NodeIndex,
        edit: &Edit,
        own: &Delta,
        described: ImpactedNode,
    ) -> Option<ImpactedNode> {
        let kind = match own {
            _ if own.is_breaking() || own.is_reordered || own.is_moved => ChangeKind::Breaking,
            _ if !own.is_empty() || edit.needs_build => ChangeKind::Additive,
            _ => ChangeKind::Cosmetic,
        };
        let parents = &self.head.loaded.manifest.parents[index];
        let follows_parent = edit.is_indirect && parents.iter().any(|&it| self.deltas[it].is_moved);
        (kind != ChangeKind::Cosmetic || !follows_parent).then(|| ImpactedNode {
            change: Some(kind),
            causes: edit.causes.clone(),
            ..described
        })
    }
}

fn vars(loaded: &Loaded) -> &VarScopes {
    &loaded.environment.foundation.vars
}

/// Whether it is a table or stands for one.
fn holds_data(node: &Node) -> bool {
    node.is_refable() || matches!(node.kind, Kind::Source(_))
}

fn deleted(base: &Loaded, head: &Loaded) -> Vec<ImpactedNode> {
    let owners = Owners::new(&base.manifest);
    let is_gone = |it: &&Node| holds_data(it) && head.manifest.find(it.id.as_str()).is_none();
    let nodes = base.manifest.nodes.iter().map(|it| &**it);
    let describe = |node| ImpactedNode {
        change: Some(ChangeKind::Breaking),
        causes: vec!["it is deleted or disabled".to_owned()],
        ..ImpactedNode::new(node, &owners, &Delta::default())
    };
    nodes.filter(is_gone).map(describe).collect()
}
