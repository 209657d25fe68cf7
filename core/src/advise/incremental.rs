//! Whether a table could be incremental.

use itertools::Itertools;

use crate::lineage::Analysis;
use crate::manifest::{Kind, Materialization, Node, NodeIndex};

/// Whether `auto` finds a key if all the model's inputs but seeds can say what has changed.
pub(super) fn proof(analysis: &Analysis, index: NodeIndex) -> (bool, String) {
    let nodes = &analysis.manifest.nodes;
    let Some(statement) = analysis.get(index).and_then(|it| it.statement.as_ref()) else {
        return (
            false,
            "its SQL cannot be analysed, so it needs a window or changed_keys".to_owned(),
        );
    };
    let inputs = statement
        .query
        .inputs()
        .iter()
        .enumerate()
        .filter_map(|(position, it)| Some((it.table?, &nodes[statement.input(position)?])));
    let inputs = inputs
        .filter(|(_, node)| !matches!(node.kind, Kind::Seed))
        .collect_vec();
    match statement
        .query
        .infer(&inputs.iter().map(|it| it.0).unique().collect_vec())
    {
        Err(obstacle) => (
            false,
            format!(
                "`auto` cannot prove it (line {}: {}), so it needs a window or changed_keys",
                statement.line(&nodes[index], obstacle.line),
                obstacle.reason
            ),
        ),
        Ok(_) => {
            let is_silent = |it: &&std::sync::Arc<Node>| match it.kind {
                Kind::Source(_) => it.config.flag("append_only") != Some(true),
                _ => it.config.materialized() == Materialization::Table,
            };
            let silent = inputs
                .iter()
                .map(|it| it.1)
                .filter(is_silent)
                .map(|it| it.short_name())
                .unique()
                .join(", ");
            let condition = if silent.is_empty() {
                String::new()
            } else {
                format!(", once these are append_only or incremental: {silent}")
            };
            (
                true,
                format!("incremental_strategy='auto' can prove it{condition}"),
            )
        }
    }
}
