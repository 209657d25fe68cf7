//! The nodes for which weirline departs from dbt on purpose, because dbt gives wrong data.

use foldhash::HashSet;

use crate::manifest::{
    HardDeletes, Kind, Manifest, Materialization, Node, NodeIndex, Strategy, key_parts,
};

const NULL_KEYS: &str = "rows whose unique_key is NULL match each other, where dbt adds them again \
                         on every run (no not_null test rules that out)";
const REPEATED_KEYS: &str = "a merge whose query returns a unique_key twice is an error, where dbt \
                             may keep both rows (no unique test rules that out)";
const COLUMNS_FOLLOW: &str = "on_schema_change is not set, so the table follows the query's \
                              columns, where dbt ignores a new one";
const WHOLE_PARENT: &str = "a parent has no event_time, and each batch writes only its own window, \
                            where dbt writes all of that parent's rows again";
const RESTORED_ROWS: &str = "hard_deletes: new_record marks a deleted row once and reopens it when \
                             it returns, where dbt may add a version on every run";

/// Each node, test name and lower-case column that a generic test joins.
pub(super) struct Tested(HashSet<(NodeIndex, String, String)>);

impl Tested {
    pub(super) fn of(manifest: &Manifest) -> Self {
        let entry = |node: &Node| match &node.kind {
            Kind::GenericTest(test) => {
                let column = test.arguments.get("column_name")?.as_str()?.to_lowercase();
                Some((manifest.attached_node(node)?, test.name.clone(), column))
            }
            _ => None,
        };
        Self(manifest.nodes.iter().filter_map(|it| entry(it)).collect())
    }

    fn has(&self, index: NodeIndex, test: &str, column: &str) -> bool {
        self.0
            .contains(&(index, test.to_owned(), column.to_lowercase()))
    }
}

pub(super) fn differences(
    manifest: &Manifest,
    index: NodeIndex,
    tested: &Tested,
) -> Vec<&'static str> {
    let (node, config) = (&*manifest.nodes[index], &manifest.nodes[index].config);
    let is_snapshot = matches!(node.kind, Kind::Snapshot);
    let is_incremental = config.materialized() == Materialization::Incremental;
    if !is_snapshot && !is_incremental {
        return Vec::new();
    }
    let key: Vec<&str> = config
        .unique_key()
        .into_iter()
        .flat_map(key_parts)
        .collect();
    let strategy = config.strategy().filter(|_| is_incremental);
    let uses_key = !key.is_empty() && strategy != Some(Strategy::Append);
    let has_test = |name, column| tested.has(index, name, column);
    let is_unique = || key.iter().any(|column| has_test("unique", column));
    let checks = [
        (
            NULL_KEYS,
            uses_key && !key.iter().all(|column| has_test("not_null", column)),
        ),
        (
            REPEATED_KEYS,
            uses_key && strategy == Some(Strategy::Merge) && !is_unique(),
        ),
        (
            COLUMNS_FOLLOW,
            is_incremental && config.on_schema_change().is_none(),
        ),
        (
            WHOLE_PARENT,
            strategy == Some(Strategy::Microbatch) && reads_whole_parent(manifest, index),
        ),
        (
            RESTORED_ROWS,
            is_snapshot && config.snapshot().hard_deletes == HardDeletes::NewRecord,
        ),
    ];
    let found = checks.into_iter().filter(|(_, holds)| *holds);
    found.map(|(summary, _)| summary).collect()
}

fn reads_whole_parent(manifest: &Manifest, index: NodeIndex) -> bool {
    let lacks_time =
        |&parent: &NodeIndex| manifest.nodes[parent].config.text("event_time").is_none();
    manifest.parents[index].iter().any(lacks_time)
}
