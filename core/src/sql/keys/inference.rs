//! Finds the key by which a query's result can be maintained.

use super::changes::Changes;
use super::prover::{Cause, Failure, Prover, Reads};
use super::term::Term;
use super::{Obstacle, repeatable};
use crate::sql::{Query, TableId};

/// How to keep a result exact: find the keys of the changed input rows, delete the result's rows
/// with those keys, and add those of the query over the inputs' rows with those keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Derivation {
    pub shape: Shape,
    /// Never empty. Any of its non-empty subsets is an exact key too, only coarser.
    pub key: Vec<KeyPart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Rows are grouped, ranked or joined with each other. The key is the finest there is.
    Keyed,
    /// Rows are only mapped and filtered, so no key is needed. The parts are all that the output
    /// carries from every changing input, for the caller to choose among.
    RowWise,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KeyPart {
    /// The output's column.
    pub column: String,
    /// One for each changing input that the result depends on, in order of their ids.
    pub inputs: Vec<KeySource>,
}

/// How one input gives one part of the key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KeySource {
    pub table: TableId,
    /// Over the input's own columns, quoted, without a table's name. It can fail on rows that the
    /// query would have filtered out, as a cast can. An integer may be narrower than the output's.
    pub sql: String,
    /// Empty for a constant, such as the label of a branch of a union.
    pub columns: Vec<String>,
    /// Whether it is just that column.
    pub copied: bool,
}

struct Proven<'q> {
    name: &'q str,
    reads: Reads<'q>,
}

impl Query {
    /// What could make it give other rows although its inputs are the same.
    pub(crate) fn unrepeatable(&self) -> Option<Obstacle> {
        repeatable::unrepeatable(self, &Changes::new(self, &[]).live)
    }

    /// How to maintain the result when only the `changing` tables change.
    pub(crate) fn infer(&self, changing: &[TableId]) -> Result<Derivation, Obstacle> {
        let changes = Changes::new(self, changing);
        let obstacle = changes.mixing();
        if let Some(obstacle) = obstacle.or_else(|| repeatable::unrepeatable(self, &changes.live)) {
            return Err(obstacle);
        }
        let tables = changes.tables();
        if tables.is_empty() {
            let reason = "it reads no input whose changes are tracked";
            return Err(Obstacle::new(self[self.root].line, reason));
        }
        let (mut parts, obstacle) = self.prove_columns(&changes);
        let varies = |table: TableId| {
            let mut reads = parts.iter().flat_map(|part| &part.reads);
            reads.any(|(id, term)| *id == table && !term.columns().is_empty())
        };
        if let Some(&(_, line)) = tables.iter().find(|(table, _)| !varies(*table)) {
            let reason = "no column of the output carries a key of this input";
            return Err(obstacle.unwrap_or_else(|| Obstacle::new(line, reason)));
        }
        parts.retain(|part| !part.is_constant());
        let shape = if changes.are_row_wise() {
            Shape::RowWise
        } else {
            Shape::Keyed
        };
        if shape == Shape::Keyed {
            drop_redundant(&mut parts);
        }
        let key = parts.iter().map(|part| self.key_part(part)).collect();
        Ok(Derivation { shape, key })
    }

    /// The columns that are keys, and what stopped the most promising of the others.
    fn prove_columns<'q>(&'q self, changes: &'q Changes) -> (Vec<Proven<'q>>, Option<Obstacle>) {
        let mut prover = Prover::new(changes, Vec::new());
        let mut parts = Vec::new();
        let mut first_obstacle = None;
        for (index, column) in self[self.root].declared_columns().iter().enumerate() {
            let name = column.name.as_deref();
            let Some(name) = name.filter(|name| self.output_named(name) == Some(index)) else {
                continue;
            };
            match prover.prove(index) {
                Ok(mut reads) if prover.output_type(index).has_equality() => {
                    reads.sort_by_key(|(table, _)| *table);
                    parts.push(Proven { name, reads });
                }
                Err(Failure {
                    obstacle,
                    cause: Cause::Operator,
                }) => {
                    let reason = format!("no column is a key; with `{name}`, {}", obstacle.reason);
                    first_obstacle.get_or_insert(Obstacle::new(obstacle.line, reason));
                }
                _ => {}
            }
        }
        (parts, first_obstacle)
    }

    fn key_part(&self, part: &Proven) -> KeyPart {
        let inputs = part.reads.iter().map(|(table, term)| {
            let mut columns: Vec<String> = Vec::new();
            for column in term.columns() {
                match column {
                    Term::Stored(name) if !columns.iter().any(|seen| seen == name) => {
                        columns.push((*name).to_owned());
                    }
                    _ => {}
                }
            }
            KeySource {
                table: *table,
                sql: term.sql(self.flavour),
                columns,
                copied: term.is_column(),
            }
        });
        KeyPart {
            column: part.name.to_owned(),
            inputs: inputs.collect(),
        }
    }
}

impl Proven<'_> {
    /// Whether all rows have the same value.
    fn is_constant(&self) -> bool {
        let first = &self.reads[0].1;
        first.columns().is_empty() && self.reads.iter().all(|(_, term)| term == first)
    }
}

/// Drops the parts that follow from the others, trying the last first.
fn drop_redundant(parts: &mut Vec<Proven>) {
    for index in (0..parts.len()).rev() {
        let part = parts.remove(index);
        let follows = part.reads.iter().enumerate().all(|(input, (_, term))| {
            let others: Vec<Term> = parts
                .iter()
                .map(|other| other.reads[input].1.clone())
                .collect();
            !term.columns().is_empty() && term.follows_from(&others)
        });
        if !follows {
            parts.insert(index, part);
        }
    }
}
