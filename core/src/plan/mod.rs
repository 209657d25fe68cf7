//! Decides what to do with a node. It is pure: `run` observes the warehouse, and acts.

pub(crate) mod arrivals;
pub(crate) mod batches;
mod decision;
pub(crate) mod overrides;
pub(crate) mod rebuild;
mod support;
pub(crate) mod window;

use crate::diagnostic::Result;
use crate::manifest::{Kind, Materialization, Node, Strategy};
use crate::warehouse::{Dialect, RelationKind};

pub(crate) use decision::moment;
pub use decision::{Action, Cause, Decision};
pub(crate) use support::{check_replaceable, has_known_edits, strategy_macro, unsupported};

/// What the warehouse and the caller contribute to the decision.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Situation {
    /// What stands under the node's name now.
    pub(crate) existing: Option<RelationKind>,
    /// Whether this node is to be rebuilt, with its own config taken into account.
    pub(crate) full_refresh: bool,
    /// The node's inputs are read with no rows.
    pub(crate) empty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    /// Makes the relation from the whole query.
    Build {
        kind: RelationKind,
        replaces: Option<RelationKind>,
    },
    /// Brings the query's rows into the table that is there.
    Increment,
    /// Brings the materialized view that is there up to date.
    Refresh,
    /// Writes the query's rows to files, and makes a view of them.
    Export {
        replaces: Option<RelationKind>,
    },
    /// Loads a seed's file. The table that is there stays if its columns still fit and `keeps_table`.
    Load {
        replaces: Option<RelationKind>,
        keeps_table: bool,
    },
    /// Builds a microbatch model window by window. With `keeps_table`, into the table that is there.
    Batches {
        replaces: Option<RelationKind>,
        keeps_table: bool,
    },
    Snapshot,
    Test,
    UnitTest,
}

pub(crate) fn step(node: &Node, situation: Situation) -> Result<Step> {
    step_as(node, node.config.materialized(), situation)
}

/// The step for a built-in materialization, whatever the node's config names.
pub(crate) fn step_as(
    node: &Node,
    materialization: Materialization<'_>,
    situation: Situation,
) -> Result<Step> {
    use Materialization as As;
    let replaces = situation.existing;
    let keeps = |kind| replaces == Some(kind) && !situation.full_refresh;
    let keeps_table = keeps(RelationKind::Table) || guards_rows(materialization, situation);
    let build = |kind| Step::Build { kind, replaces };
    let in_batches = node.config.strategy() == Some(Strategy::Microbatch);
    Ok(match (&node.kind, materialization) {
        (Kind::Model, As::View) => build(RelationKind::View),
        (Kind::Model, As::Incremental) if in_batches => Step::Batches {
            replaces,
            keeps_table,
        },
        (Kind::Model, As::Incremental | As::Episodes) if keeps_table => Step::Increment,
        (Kind::Model, As::Table | As::Incremental | As::Episodes) => build(RelationKind::Table),
        (Kind::Model, As::MaterializedView) if keeps(RelationKind::MaterializedView) => {
            Step::Refresh
        }
        (Kind::Model, As::MaterializedView) => build(RelationKind::MaterializedView),
        (Kind::Model, As::External) => Step::Export { replaces },
        (Kind::Seed, As::Seed) => Step::Load {
            replaces,
            keeps_table,
        },
        (Kind::Snapshot | Kind::Model, As::Snapshot) => Step::Snapshot,
        (Kind::SingularTest | Kind::GenericTest(_), As::Test) => Step::Test,
        (Kind::UnitTest(_), As::Unit) => Step::UnitTest,
        _ => return Err(support::unknown_materialization(node).into()),
    })
}

/// Whether no stored row may change: inputs with no rows must not erase what took many runs to gather.
pub(crate) fn guards_rows(materialization: Materialization<'_>, situation: Situation) -> bool {
    let accumulates = matches!(
        materialization,
        Materialization::Incremental | Materialization::Episodes | Materialization::Snapshot
    );
    accumulates && situation.empty && situation.existing == Some(RelationKind::Table)
}

/// Whether the node's relation is sure to be replaced whole, whatever stands there now.
pub(crate) fn is_always_replaced(node: &Node, full_refresh: bool) -> bool {
    match node.config.materialized() {
        Materialization::View | Materialization::Table | Materialization::External => {
            matches!(node.kind, Kind::Model)
        }
        Materialization::Incremental
        | Materialization::Episodes
        | Materialization::MaterializedView => node.config.full_refresh(full_refresh),
        _ => false,
    }
}

/// Whether the node's turn will mend a relation that no longer fits its parents.
pub(crate) fn is_made_to_fit(node: &Node, full_refresh: bool) -> bool {
    let policy = node.config.text("on_configuration_change");
    let follows_its_query = node.config.materialized() == Materialization::MaterializedView
        && !matches!(policy, Some("continue" | "fail"));
    follows_its_query || is_always_replaced(node, full_refresh)
}

/// Whether a test keeps its failing rows, given what the call asks for.
pub(crate) fn stores_failures(node: &Node, requested: bool) -> bool {
    node.is_test() && node.config.store_failures().unwrap_or(requested)
}

/// The key that may not repeat in the model's rows. `merge` with a repeated key would keep one row
/// at random, and a full build would keep both. `delete+insert` replaces groups of rows on purpose.
pub(crate) fn distinct_key<'a>(node: &'a Node, dialect: &dyn Dialect) -> Vec<&'a str> {
    let config = &node.config;
    if config.materialized() != Materialization::Incremental {
        return Vec::new();
    }
    let joined_on = config.texts("merge_on_using_columns");
    match strategy(node, dialect) {
        Strategy::Merge if !joined_on.is_empty() => joined_on,
        Strategy::Merge => config.unique_key(),
        Strategy::Microbatch if dialect.capabilities().merges_batches => config.unique_key(),
        _ => Vec::new(),
    }
}

/// The model's own, or else the warehouse's default.
pub(crate) fn strategy<'a>(node: &'a Node, dialect: &dyn Dialect) -> Strategy<'a> {
    node.config
        .strategy()
        .unwrap_or(match dialect.capabilities().default_strategy {
            "append" => Strategy::Append,
            "merge" => Strategy::Merge,
            _ => Strategy::DeleteInsert,
        })
}
