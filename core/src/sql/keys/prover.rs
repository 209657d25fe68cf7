//! Pushes a key from a relation's output down through its operators.

mod joins;
mod named;

use std::rc::Rc;

use foldhash::HashMap;
use recursive::recursive;

use super::Obstacle;
use super::changes::Changes;
use super::term::Term;
use super::types::{Type, Types};
use crate::sql::tree::{Body, Distinct, ExprId, Query, Relation, RelationId, Select, SetOperation};
use crate::sql::{Flavour, TableId};
use joins::{Equality, Known};
pub(super) use named::NamedKey;

/// The most steps in all the proofs about one query.
const MAX_STEPS: usize = 1_000_000;

/// The expression that gives the key, for each changing input that is read.
pub(super) type Reads<'q> = Vec<(TableId, Term<'q>)>;
type Proof<'q> = Result<Reads<'q>, Failure>;

#[derive(Clone)]
pub(super) struct Failure {
    pub obstacle: Obstacle,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The column is plainly no key, such as a sum.
    Computed,
    /// An operator is not shown to keep keys apart.
    Operator,
    /// An input gives the key otherwise than the user has said.
    OtherKey,
}

fn fail<T>(line: u32, reason: impl Into<String>) -> Result<T, Failure> {
    Err(Failure {
        obstacle: Obstacle::new(line, reason),
        cause: Cause::Operator,
    })
}

pub(super) struct Prover<'q> {
    query: &'q Query,
    changes: &'q Changes<'q>,
    /// How the user says that inputs give the key.
    named: Vec<NamedKey<'q>>,
    types: Types<'q>,
    proofs: HashMap<(RelationId, Term<'q>), Proof<'q>>,
    equalities: HashMap<ExprId, Rc<[Equality<'q>]>>,
    steps: usize,
}

impl<'q> Prover<'q> {
    pub fn new(changes: &'q Changes<'q>, named: Vec<NamedKey<'q>>) -> Self {
        Self {
            query: changes.query,
            changes,
            named,
            types: Types::new(changes.query),
            proofs: HashMap::default(),
            equalities: HashMap::default(),
            steps: 0,
        }
    }

    /// Proves that a column of the query is a key.
    pub fn prove(&mut self, column: usize) -> Proof<'q> {
        self.push(self.query.root, Term::Output(column))
    }

    pub fn output_type(&mut self, column: usize) -> Type {
        self.types
            .of(self.query[self.query.root].columns[column].expr)
    }

    fn step(&mut self, line: u32) -> Result<(), Failure> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return fail(line, "the query is too large to prove");
        }
        Ok(())
    }

    fn term(&mut self, id: ExprId) -> Option<Term<'q>> {
        let keeps_own_type = self.query.flavour == Flavour::DuckDb;
        Term::of(self.query, id, &mut |kept, other| {
            let (kept, other) = (self.types.of(kept), self.types.of(other));
            keeps_own_type || !kept.is_known() || !other.is_known() || kept.compares_with(&other)
        })
    }

    #[recursive]
    fn push(&mut self, id: RelationId, key: Term<'q>) -> Proof<'q> {
        if !self.changes.reach(id) {
            return Ok(Reads::new());
        }
        let goal = (id, key);
        if let Some(proof) = self.proofs.get(&goal) {
            return proof.clone();
        }
        let (relation, key) = (&self.query[id], &goal.1);
        self.step(relation.line)?;
        let proof = match &relation.body {
            Body::Table(input) => self.table(relation, *input, key),
            Body::Select(select) => self.select(relation, select, key),
            Body::Set(set) => self.set(relation, set, key),
            Body::Generated(_) | Body::Recursion(_) => fail(
                relation.line,
                "VALUES or a table function reads a changing input",
            ),
        };
        self.proofs.insert(goal, proof.clone());
        proof
    }

    fn table(&mut self, relation: &'q Relation, input: usize, key: &Term<'q>) -> Proof<'q> {
        // DuckDB evaluates a correlated filter once for 0.0 and -0.0, which a function may tell apart.
        let is_float = |column: &Term| matches!(column, Term::Output(i) if self.types.of(relation.columns[*i].expr).is_float());
        if !key.is_column() && key.columns().into_iter().any(is_float) {
            return fail(
                relation.line,
                "the key is computed from a floating-point column",
            );
        }
        let stored = key.map_columns(&mut |column| match column {
            Term::Output(index) => relation.columns[*index].name.as_deref().map(Term::Stored),
            _ => None,
        });
        let table = self.query.inputs[input].table;
        let (Some(table), Some(key)) = (table, stored.filter(|key| !key.is_null())) else {
            return fail(relation.line, "the key is always NULL for one input");
        };
        Ok(vec![(table, self.as_named(relation, input, key)?)])
    }

    /// A key over a SELECT's output, as a term over its sources.
    fn inside(&mut self, relation: &'q Relation, key: &Term<'q>) -> Option<Term<'q>> {
        key.map_columns(&mut |column| match column {
            Term::Output(index) => self.term(relation.columns[*index].expr),
            _ => None,
        })
    }

    /// A key over a set operation's output, as a term over the output of one branch.
    fn in_branch(
        &self,
        relation: &Relation,
        set: &SetOperation,
        number: usize,
        key: &Term<'q>,
    ) -> Option<Term<'q>> {
        key.map_columns(&mut |column| {
            let Term::Output(index) = column else {
                return None;
            };
            let part = *self.query[relation.columns[*index].expr].args.get(number)?;
            let mut columns = self.query[set.branches[number]].columns.iter();
            columns
                .position(|column| column.expr == part)
                .map(Term::Output)
        })
    }

    fn select(&mut self, relation: &'q Relation, select: &'q Select, key: &Term<'q>) -> Proof<'q> {
        let Some(key) = self.inside(relation, key) else {
            return Err(Failure {
                obstacle: Obstacle::new(
                    relation.line,
                    "the key is computed from more than its own row",
                ),
                cause: Cause::Computed,
            });
        };
        self.check_operators(relation, select, &key)?;
        self.confine(relation, select, Known::only(key))
    }

    /// Every operator that looks at several rows must keep those of different keys apart.
    fn check_operators(
        &mut self,
        relation: &'q Relation,
        select: &'q Select,
        key: &Term<'q>,
    ) -> Result<(), Failure> {
        let query = self.query;
        if let Some(limit) = select.limit {
            return fail(query[limit].line, "LIMIT picks among all rows");
        }
        if let Some(grouping) = &select.grouping
            && grouping.subtotals.is_empty()
            && !self.separates(&grouping.keys, key)
        {
            return fail(grouping.line, "GROUP BY does not include the key");
        }
        for id in self.changes.live.among(&select.found.windows) {
            let partition = query[id].window().map(|window| window.partition.clone());
            if !self.separates(&query[id].args[partition.unwrap_or_default()], key) {
                return fail(query[id].line, "a window is not partitioned by the key");
            }
        }
        let compared = match &select.distinct {
            None => return Ok(()),
            Some(Distinct::On(keys)) => keys.clone(),
            Some(Distinct::Rows) => relation.columns.iter().map(|column| column.expr).collect(),
        };
        if !self.separates(&compared, key) {
            return fail(relation.line, "DISTINCT does not include the key");
        }
        Ok(())
    }

    /// Whether rows that agree on `exprs` have the same key.
    fn separates(&mut self, exprs: &[ExprId], key: &Term<'q>) -> bool {
        let mut given = Vec::new();
        for &expr in exprs {
            match self.term(expr) {
                Some(term) if term == *key => return true,
                Some(term) if key.contains(&term) && !self.types.of(expr).has_equal_twins() => {
                    given.push(term);
                }
                _ => {}
            }
        }
        key.follows_from(&given)
    }

    fn set(&mut self, relation: &'q Relation, set: &'q SetOperation, key: &Term<'q>) -> Proof<'q> {
        let mut reads = Reads::new();
        for (number, &branch) in set.branches.iter().enumerate() {
            if !self.changes.reach(branch) {
                continue;
            }
            let line = self.query[branch].line;
            let Some(own) = self.in_branch(relation, set, number, key) else {
                return fail(line, "a branch of a set operation lacks the key");
            };
            if !self.keeps_types(relation, key, &self.query[branch], &own) {
                let reason =
                    "the key is not known to have one type in all branches of a set operation";
                return fail(line, reason);
            }
            let more = self.push(branch, own)?;
            self.merge(&mut reads, more, line)?;
        }
        Ok(reads)
    }

    /// Whether a branch's values become the set operation's without a conversion that could show.
    fn keeps_types(&mut self, whole: &Relation, key: &Term, branch: &Relation, own: &Term) -> bool {
        key.columns().into_iter().zip(own.columns()).all(|pair| {
            let (Term::Output(to), Term::Output(from)) = pair else {
                return false;
            };
            let to = self.types.of(whole.columns[*to].expr);
            let from = self.types.of(branch.columns[*from].expr);
            if key.is_column() {
                to.compares_with(&from)
            } else {
                to.stands_for(&from)
            }
        })
    }

    /// An input is filtered in the same way wherever it is read.
    fn merge(&self, reads: &mut Reads<'q>, more: Reads<'q>, line: u32) -> Result<(), Failure> {
        for (table, key) in more {
            match reads.iter().find(|(seen, _)| *seen == table) {
                None => reads.push((table, key)),
                Some((_, first)) if *first == key => {}
                Some((_, first)) => {
                    let (first, second) =
                        (first.sql(self.query.flavour), key.sql(self.query.flavour));
                    let reason = format!("one input is read by two keys, {first} and {second}");
                    return fail(line, reason);
                }
            }
        }
        Ok(())
    }
}
