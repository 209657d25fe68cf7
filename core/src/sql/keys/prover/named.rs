//! Compares the key that reaches an input with the one that the user has named for it.

use super::{Cause, Failure, Prover};
use crate::sql::TableId;
use crate::sql::keys::Obstacle;
use crate::sql::keys::term::Term;
use crate::sql::keys::types::Type;
use crate::sql::tree::{Body, Query, Relation, RelationId};

/// What the user says gives the key in one input.
pub(in crate::sql::keys) struct NamedKey<'q> {
    table: TableId,
    text: &'q str,
    /// The text as an expression; it may also be a column's name that would need quotes.
    term: Option<Term<'q>>,
}

impl<'q> NamedKey<'q> {
    /// `query` selects just the text, from one table whose columns are not known.
    pub fn new(table: TableId, text: &'q str, query: Option<&'q Query>) -> Self {
        let term = query.and_then(|query| {
            let column = query[query.root].columns.first()?;
            Term::of(query, column.expr, &mut |_, _| false)?.map_columns(&mut |column| {
                let Term::Column(source, index) = column else {
                    return None;
                };
                let name = &query[query[*source].relation].columns[*index].name;
                name.as_deref().map(Term::Stored)
            })
        });
        Self { table, text, term }
    }
}

impl<'q> Prover<'q> {
    /// The key without the casts that change nothing, if it is the one that the user has named.
    pub(super) fn as_named(
        &mut self,
        relation: &Relation,
        input: usize,
        key: Term<'q>,
    ) -> Result<Term<'q>, Failure> {
        let (input, flavour) = (&self.query.inputs[input], self.query.flavour);
        let plain = self.uncast(relation, &key).map(|(column, _)| column);
        let Some(named) = self
            .named
            .iter()
            .find(|named| Some(named.table) == input.table)
        else {
            return Ok(key);
        };
        let is_named = |term: &Term| {
            term.is_like(&Term::Stored(named.text), flavour)
                || named
                    .term
                    .as_ref()
                    .is_some_and(|named| term.is_like(named, flavour))
        };
        if is_named(&key) || plain.as_ref().is_some_and(is_named) {
            return Ok(plain.unwrap_or(key));
        }
        let (found, table) = (key.sql(flavour), input.name.join("."));
        let reason = format!("the key is {found} of {table}, not its `{}`", named.text);
        Err(Failure {
            obstacle: Obstacle::new(relation.line, reason),
            cause: Cause::OtherKey,
        })
    }

    /// The column that a term is, with its type, if its casts keep every value.
    fn uncast(&mut self, relation: &Relation, key: &Term<'q>) -> Option<(Term<'q>, Type)> {
        if let Term::Stored(name) = key {
            let mut columns = relation.columns.iter();
            let column = columns.find(|column| column.name.as_deref() == Some(name))?;
            return Some((key.clone(), self.types.of(column.expr)));
        }
        let (operand, target) = key.as_cast()?;
        let (column, from) = self.uncast(relation, operand)?;
        let to = Type::parse(target, self.query.flavour);
        let may_cut = to == Type::Text && target.contains('(');
        (from.compares_with(&to) && !may_cut).then_some((column, to))
    }

    /// Follows an output column's own value down, whatever operators lie on the way, to an input
    /// where it is not the named key.
    pub fn other_key(&mut self, column: usize) -> Option<Obstacle> {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![(self.query.root, Term::Output(column))];
        while let Some((id, key)) = pending.pop() {
            let relation = &self.query[id];
            match &relation.body {
                _ if !self.changes.reach(id) || !seen.insert(id) => {}
                Body::Table(input) => match self.table(relation, *input, &key) {
                    Err(failure) if failure.cause == Cause::OtherKey => {
                        return Some(failure.obstacle);
                    }
                    _ => {}
                },
                Body::Select(_) => pending.extend(self.in_source(relation, &key)),
                Body::Set(set) => {
                    let branches = set.branches.iter().enumerate();
                    pending.extend(branches.filter_map(|(number, &branch)| {
                        Some((branch, self.in_branch(relation, set, number, &key)?))
                    }));
                }
                Body::Generated(_) | Body::Recursion(_) => {}
            }
        }
        None
    }

    /// The one source that a SELECT makes a key from, and the key over that source's output.
    fn in_source(
        &mut self,
        relation: &'q Relation,
        key: &Term<'q>,
    ) -> Option<(RelationId, Term<'q>)> {
        let key = self.inside(relation, key)?;
        let &&Term::Column(source, _) = key.columns().first()? else {
            return None;
        };
        Some((self.query[source].relation, key.over_output_of(source)?))
    }
}
