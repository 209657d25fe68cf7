//! The nodes for which weirline departs from dbt on purpose, because dbt gives wrong data.

use arrow_array::cast::AsArray;
use foldhash::HashSet;

use crate::context::read_seed;
use crate::diagnostic::Result;
use crate::manifest::{
    HardDeletes, Kind, Manifest, Materialization, Node, NodeIndex, Strategy, key_parts,
};
use crate::warehouse::SeedType;

const NULL_KEYS: &str = "rows whose unique_key is NULL match each other, where dbt adds them again \
                         on every run (no not_null test rules that out)";
const REPEATED_KEYS: &str = "a merge whose query returns a unique_key twice is an error, where dbt \
                             may keep both rows (no unique test rules that out)";
const COLUMNS_CHANGE: &str = "on_schema_change is not set, so a new or missing column rebuilds the \
                              table unless history would be lost, where dbt leaves out a new one";
const WHOLE_PARENT: &str = "a parent has no event_time, and each batch writes only its own window, \
                            where dbt writes all of that parent's rows again";
const RESTORED_ROWS: &str = "hard_deletes: new_record marks a deleted row once and reopens it when \
                             it returns, where dbt may add a version on every run";
const DIGITS_KEPT: &str = "a column such as 01234 stays text, or a very long number stays exact, \
                           where dbt makes it an integer or a double (column_types settles it)";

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
            COLUMNS_CHANGE,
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

/// The error is that of a file which would not load.
pub(super) fn seed_difference(node: &Node) -> Result<Option<&'static str>> {
    let (seed, declared) = (read_seed(node)?, node.config.column_types());
    let is_number = |text: &str| {
        let has_digit = text.contains(|it: char| it.is_ascii_digit());
        has_digit && text.trim().replace('_', "").parse::<f64>().is_ok()
    };
    let mut columns = seed.columns.iter().zip(seed.rows.columns());
    let keeps_digits = columns.any(|(column, values)| {
        let mut present = values.as_string::<i32>().iter().flatten();
        matches!(column.inferred, SeedType::Text)
            && !declared.contains_key(&column.name)
            && present.next().is_some_and(is_number)
            && present.all(is_number)
    });
    Ok(keeps_digits.then_some(DIGITS_KEPT))
}

fn reads_whole_parent(manifest: &Manifest, index: NodeIndex) -> bool {
    let lacks_time =
        |&parent: &NodeIndex| manifest.nodes[parent].config.text("event_time").is_none();
    manifest.parents[index].iter().any(lacks_time)
}
