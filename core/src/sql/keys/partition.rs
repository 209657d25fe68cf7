//! Checks a key that the user has named.

use super::Obstacle;
use super::changes::Changes;
use super::prover::{Cause, NamedKey, Prover};
use crate::sql::{Query, TableId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Partition {
    /// With every read of the listed inputs and the output filtered to some keys, the query gives
    /// exactly the full result's rows for those keys.
    Independent,
    Unproven(Obstacle),
    /// One key's rows certainly depend on another's, or the output's key is not the input's.
    Mixed(Obstacle),
}

impl Query {
    /// Whether the keys in the output columns `key` are independent of each other. Each input is
    /// listed with what gives each part of the key: a column, or an expression over its columns.
    /// Other tables are taken not to change.
    pub(crate) fn partition(&self, key: &[String], inputs: &[(TableId, Vec<String>)]) -> Partition {
        let tables: Vec<TableId> = inputs.iter().map(|(table, _)| *table).collect();
        let changes = Changes::new(self, &tables);
        if let Some(obstacle) = changes.mixing() {
            return Partition::Mixed(obstacle);
        }
        if key.is_empty() || inputs.iter().any(|(_, parts)| parts.len() != key.len()) {
            let reason = "each input needs one column for each part of the key";
            return Partition::Unproven(Obstacle::new(self[self.root].line, reason));
        }
        let mut verdict = changes
            .recursion()
            .map_or(Partition::Independent, Partition::Unproven);
        for (part, name) in key.iter().enumerate() {
            let named = inputs.iter().map(|(table, parts)| (*table, &*parts[part]));
            match self.partition_by(&changes, name, named.collect()) {
                mixed @ Partition::Mixed(_) => return mixed,
                other if verdict == Partition::Independent => verdict = other,
                _ => {}
            }
        }
        verdict
    }

    fn partition_by(
        &self,
        changes: &Changes,
        name: &str,
        inputs: Vec<(TableId, &str)>,
    ) -> Partition {
        let Some(column) = self.output_named(name) else {
            let reason = format!("`{name}` is not among the known columns");
            return Partition::Unproven(Obstacle::new(self[self.root].line, reason));
        };
        let read = |text| {
            Self::read(
                &format!("select {text}\nfrom input"),
                self.flavour,
                &mut |_| None,
            )
        };
        let expressions: Vec<_> = inputs.iter().map(|(_, text)| read(text).ok()).collect();
        let named = inputs.iter().zip(&expressions);
        let named = named.map(|(&(table, text), query)| NamedKey::new(table, text, query.as_ref()));
        let mut prover = Prover::new(changes, named.collect());
        match prover.prove(column) {
            Ok(_) => Partition::Independent,
            Err(failure) if failure.cause == Cause::OtherKey => Partition::Mixed(failure.obstacle),
            Err(failure) => match prover.other_key(column) {
                Some(obstacle) => Partition::Mixed(obstacle),
                None => Partition::Unproven(failure.obstacle),
            },
        }
    }
}
