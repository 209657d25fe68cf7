//! Decides what to do with a node. It is pure: `run` observes the warehouse, and acts.

pub(crate) mod batches;
mod support;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Kind, Materialization, Node, Strategy};
use crate::warehouse::RelationKind;

pub(crate) use support::unsupported;

/// What the warehouse and the caller contribute to the decision.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Situation {
    /// What stands under the node's name now.
    pub(crate) existing: Option<RelationKind>,
    pub(crate) full_refresh: bool,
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
    Snapshot {
        exists: bool,
    },
    Test,
    UnitTest,
}

pub(crate) fn step(node: &Node, situation: Situation) -> Result<Step> {
    let replaces = situation.existing;
    let keeps_table =
        replaces == Some(RelationKind::Table) && !node.config.full_refresh(situation.full_refresh);
    match node.config.text("materialized") {
        Some("snapshot") => {
            return Ok(Step::Snapshot {
                exists: replaces.is_some(),
            });
        }
        Some("unit") => return Ok(Step::UnitTest),
        Some("incremental") if node.config.text("incremental_strategy") == Some("microbatch") => {
            return Ok(Step::Batches {
                replaces,
                keeps_table,
            });
        }
        _ => {}
    }
    Ok(match (&node.kind, node.config.materialized()) {
        (Kind::Model, Materialization::View) => Step::Build {
            kind: RelationKind::View,
            replaces,
        },
        (Kind::Model, Materialization::Incremental) if keeps_table => Step::Increment,
        (Kind::Model, Materialization::Table | Materialization::Incremental) => Step::Build {
            kind: RelationKind::Table,
            replaces,
        },
        (Kind::Seed, Materialization::Seed) => Step::Load {
            replaces,
            keeps_table,
        },
        (Kind::SingularTest | Kind::GenericTest(_), Materialization::Test) => Step::Test,
        _ => return Err(unknown_materialization(node).into()),
    })
}

/// The key that may not repeat in the model's rows. `merge` with a repeated key would keep one row
/// at random, and a full build would keep both. `delete+insert` replaces groups of rows on purpose.
pub(crate) fn distinct_key(node: &Node) -> Vec<&str> {
    let merges = node.config.materialized() == Materialization::Incremental
        && node.config.strategy() == Some(Strategy::Merge);
    if merges {
        node.config.unique_key()
    } else {
        Vec::new()
    }
}

fn unknown_materialization(node: &Node) -> Diagnostic {
    let name = node.config.text("materialized").unwrap_or_default();
    let message = format!(
        "there is no materialization '{name}' for a {}",
        node.resource_type().name()
    );
    let known = ["view", "table", "incremental", "ephemeral"]
        .into_iter()
        .filter(|known| *known != name);
    let problem = Diagnostic::new(Code::InvalidConfig, message);
    node.place(problem.with_near_match(
        name,
        known,
        "a model can be a view, a table, incremental or ephemeral",
    ))
}
