//! The tables that a model with changed keys reads, as its own template would name them.

use std::sync::Arc;

use itertools::Itertools;

use crate::context::Renderer;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{ChangedKeys, ChangesFrom, HookTime, Kind, Node, NodeIndex, Target};
use crate::run::job::Job;

pub(super) struct Input<'a> {
    pub(super) index: NodeIndex,
    pub(super) node: &'a Node,
    /// What `ref` or `source` gives, which `--defer` or the project's own `ref` may have changed.
    pub(super) relation: String,
    /// What follows `from` in a query of its rows.
    pub(super) rows: String,
    pub(super) listed: Option<&'a ChangesFrom<'a>>,
}

impl Input<'_> {
    pub(super) fn name(&self) -> String {
        short_name(self.node)
    }

    /// Whether it is the table that the project says it is.
    pub(super) fn is_direct(&self) -> bool {
        self.relation == self.node.relation.to_string()
    }
}

/// As `changes_from` names it.
fn short_name(node: &Node) -> String {
    match &node.kind {
        Kind::Source(source) => format!("{}.{}", source.source_name, node.name),
        _ => node.name.to_string(),
    }
}

/// Each once. An ephemeral model that is not listed stands for its own inputs.
pub(super) fn of<'a>(job: &Job<'a>, config: &'a ChangedKeys<'a>) -> Result<Vec<Input<'a>>> {
    let manifest = &*job.compiler.runtime.manifest;
    let (mut inputs, mut readers, mut seen) = (Vec::new(), vec![job.node], Vec::new());
    while let Some(reader) = readers.pop() {
        for target in reader.references.iter().map(|it| &it.target) {
            let is_table = matches!(target, Target::Ref { .. } | Target::Source { .. });
            let index = manifest.resolve(target, reader.package());
            let Some(index) = index.filter(|it| is_table && !seen.contains(it)) else {
                continue;
            };
            seen.push(index);
            let node = &manifest.nodes[index];
            let listed = config.inputs.iter().find(|it| it.input == short_name(node));
            if node.is_ephemeral() && listed.is_none() {
                readers.push(node);
                continue;
            }
            let (relation, rows) = read(job, reader, target)?;
            if listed.is_some() || job.sql.contains(&relation) || !is_in_a_hook(reader, target) {
                inputs.push(Input {
                    index,
                    node,
                    relation,
                    rows,
                    listed,
                });
            }
        }
    }
    check_listed(job, config, &inputs)?;
    // A seed may fill the table of a source.
    inputs.sort_by_key(|it| it.listed.is_none());
    Ok(inputs
        .into_iter()
        .unique_by(|it| it.relation.clone())
        .collect())
}

fn read(job: &Job<'_>, reader: &Arc<Node>, target: &Target) -> Result<(String, String)> {
    let (compiler, session) = (job.compiler, job.session);
    let renderer = Renderer::for_execution(
        &compiler.runtime,
        reader,
        session,
        compiler.bindings.clone(),
    );
    let relation = renderer
        .render(&format!("{{{{ {target} }}}}"))?
        .trim()
        .to_owned();
    let query = compiler.complete(format!("select * from {relation}"), &renderer, session)?;
    Ok((relation, format!("(\n{query}\n) as input")))
}

fn is_in_a_hook(node: &Node, target: &Target) -> bool {
    let mut hooks = node
        .config
        .hooks(HookTime::Before)
        .chain(node.config.hooks(HookTime::After));
    hooks.any(|hook| hook.sql.contains(target.name()))
}

fn check_listed(job: &Job<'_>, config: &ChangedKeys<'_>, inputs: &[Input<'_>]) -> Result<()> {
    let names = inputs.iter().map(Input::name).collect_vec();
    let Some(unread) = config
        .inputs
        .iter()
        .find(|it| !names.iter().any(|name| name == it.input))
    else {
        return Ok(());
    };
    let message = format!(
        "changes_from names '{}', which the model does not read",
        unread.input
    );
    let hint = format!("it reads: {}", names.join(", "));
    let problem = Diagnostic::new(Code::InvalidConfig, message);
    let problem = problem.with_near_match(unread.input, names.iter().map(String::as_str), &hint);
    Err(job.node.place_at_config("changes_from", problem).into())
}
