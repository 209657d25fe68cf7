//! Carries a key across joins and into subqueries, along the equalities in their conditions.

use std::rc::Rc;

use recursive::recursive;

use super::{Failure, Proof, Prover, Reads, fail};
use crate::sql::keys::Obstacle;
use crate::sql::keys::term::Term;
use crate::sql::keys::types::Type;
use crate::sql::tree::{
    Body, ExprId, Join, JoinKind, Joined, Kind, Relation, RelationId, Select, SourceId, Test,
};

/// The most terms kept for one key. Dropping some can only lose a proof.
const MAX_TERMS: usize = 256;

/// Terms that equal the key on every row that matters.
#[derive(Clone, Default)]
pub(super) struct Known<'q> {
    terms: Vec<Term<'q>>,
    /// Why a term that looks like the key is not among them.
    doubt: Option<Obstacle>,
}

pub(super) struct Equality<'q> {
    sides: [Term<'q>; 2],
    types: [Type; 2],
    line: u32,
}

impl<'q> Known<'q> {
    pub fn only(key: Term<'q>) -> Self {
        Self {
            terms: vec![key],
            doubt: None,
        }
    }

    fn failure<T>(&self, line: u32, reason: &str) -> Result<T, Failure> {
        match &self.doubt {
            Some(doubt) => fail(doubt.line, &*doubt.reason),
            None => fail(line, reason),
        }
    }

    /// Forgets the terms that an outer join may turn into NULL.
    fn without(mut self, nullable: &Joined, line: u32) -> Self {
        let sources = nullable.sources();
        self.terms.retain(|term| !term.uses_any(&sources));
        if self.terms.is_empty() {
            let reason = "the key comes from a side of an outer join that may be NULL";
            self.doubt.get_or_insert(Obstacle::new(line, reason));
        }
        self
    }

    fn extend(&mut self, equalities: &[&Equality<'q>]) {
        let mut next = 0;
        while next < self.terms.len() && self.terms.len() < MAX_TERMS {
            let term = self.terms[next].clone();
            for equality in equalities {
                self.substitute(&term, equality, 0);
                self.substitute(&term, equality, 1);
            }
            next += 1;
        }
    }

    fn substitute(&mut self, term: &Term<'q>, equality: &Equality<'q>, side: usize) {
        let (old, new) = (&equality.sides[side], &equality.sides[1 - side]);
        if !term.contains(old) {
            return;
        }
        let [a, b] = &equality.types;
        if !a.compares_with(b) {
            self.doubt
                .get_or_insert_with(|| mistyped(equality.line, a, b));
        } else if (term == old || a.stands_for(b))
            && let Some(equal) = term.replace(old, new)
            && !self.terms.contains(&equal)
        {
            self.terms.push(equal);
        }
    }
}

fn mistyped(line: u32, a: &Type, b: &Type) -> Obstacle {
    let reason = match a.is_known() && b.is_known() {
        true => "the key is compared with a value of another type",
        false => "the key is compared with a value that is not known to have its type",
    };
    Obstacle::new(line, reason)
}

impl<'q> Prover<'q> {
    /// Proves that a SELECT reads only one key's rows, given that only those where `known` holds
    /// reach the operators after WHERE.
    pub(super) fn confine(
        &mut self,
        relation: &'q Relation,
        select: &'q Select,
        known: Known<'q>,
    ) -> Proof<'q> {
        if select.sample.is_some() {
            return fail(
                relation.line,
                "a changing input is sampled, or read as of another time",
            );
        }
        if let Some(grouping) = select.grouping.as_ref().filter(|g| !g.subtotals.is_empty()) {
            return fail(
                grouping.line,
                "ROLLUP, CUBE or GROUPING SETS adds subtotals",
            );
        }
        let mut known = self.assuming(known, select.filter.as_slice());
        let mut reads = match &select.from {
            Some(from) => self.joined(from, known.clone(), relation.line)?,
            None => Reads::new(),
        };
        if !select.found.subqueries.is_empty() {
            let conditions = select.from.iter().flat_map(holding).collect::<Vec<_>>();
            known = self.assuming(known, &conditions);
        }
        self.subqueries(&select.found.subqueries, &known, &mut reads)?;
        Ok(reads)
    }

    fn assuming(&mut self, mut known: Known<'q>, conditions: &[ExprId]) -> Known<'q> {
        let lists: Vec<_> = conditions.iter().map(|&c| self.equalities(c)).collect();
        let equalities: Vec<&Equality> = lists.iter().flat_map(|list| list.iter()).collect();
        known.extend(&equalities);
        self.steps += known.terms.len() * equalities.len() / 16;
        known
    }

    fn equalities(&mut self, condition: ExprId) -> Rc<[Equality<'q>]> {
        if let Some(equalities) = self.equalities.get(&condition) {
            return equalities.clone();
        }
        let conjuncts = self.query.conjuncts(condition).into_iter();
        let equalities: Rc<[_]> = conjuncts.filter_map(|id| self.equality(id)).collect();
        self.equalities.insert(condition, equalities.clone());
        equalities
    }

    fn equality(&mut self, id: ExprId) -> Option<Equality<'q>> {
        let expr = &self.query[id];
        let (Kind::Equal, &[a, b]) = (&expr.kind, &expr.args[..]) else {
            return None;
        };
        let sides = [self.term(a)?, self.term(b)?];
        sides
            .iter()
            .all(|side| !side.columns().is_empty())
            .then(|| Equality {
                sides,
                types: [self.types.of(a), self.types.of(b)],
                line: expr.line,
            })
    }

    #[recursive]
    fn joined(&mut self, node: &'q Joined, known: Known<'q>, line: u32) -> Proof<'q> {
        self.step(line)?;
        let join = match node {
            _ if !self.changes.reach_join(node) => return Ok(Reads::new()),
            Joined::Source(source) => return self.source(*source, &known),
            Joined::Join(join) => join,
        };
        let (left, right, matched) = match join.kind {
            JoinKind::Inner => {
                let conditions: Vec<ExprId> = holding(node).collect();
                let known = self.assuming(known, &conditions);
                (known.clone(), known.clone(), known)
            }
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti => {
                let (kept, matched) = self.outer(join, &join.left, &join.right, known);
                (kept, matched.clone(), matched)
            }
            JoinKind::Right => {
                let (kept, matched) = self.outer(join, &join.right, &join.left, known);
                (matched.clone(), kept, matched)
            }
            JoinKind::Full => {
                let [left, right] = self.full(join, &known)?;
                (left, right, Known::default())
            }
        };
        let mut reads = self.joined(&join.left, left, join.line)?;
        let more = self.joined(&join.right, right, join.line)?;
        self.merge(&mut reads, more, join.line)?;
        self.subqueries(&join.subqueries, &matched, &mut reads)?;
        Ok(reads)
    }

    /// What is known of the rows of the side that is kept whole, and of those that match them.
    fn outer(
        &mut self,
        join: &Join,
        kept: &Joined,
        optional: &Joined,
        known: Known<'q>,
    ) -> (Known<'q>, Known<'q>) {
        let known = known.without(optional, join.line);
        let conditions = holding(kept)
            .chain(holding(optional))
            .chain(join.on.iter().copied());
        let matched = self.assuming(known.clone(), &conditions.collect::<Vec<_>>());
        (known, matched)
    }

    /// A full join keeps keys apart only as `coalesce(a.k, b.k)`, on `a.k = b.k`.
    fn full(&mut self, join: &Join, known: &Known<'q>) -> Result<[Known<'q>; 2], Failure> {
        let (left, right) = (join.left.sources(), join.right.sources());
        let keys: Vec<_> = known.terms.iter().filter_map(Term::alternatives).collect();
        let lists: Vec<_> = join.on.iter().map(|&c| self.equalities(c)).collect();
        for equality in lists.iter().flat_map(|list| list.iter()) {
            let ([a, b], [type_a, type_b]) = (&equality.sides, &equality.types);
            let (a, b) = if a.uses_any(&left) { (a, b) } else { (b, a) };
            let (Some(of_a), Some(of_b)) = (a.alternatives(), b.alternatives()) else {
                continue;
            };
            let is_key = keys.contains(&[&of_a[..], &of_b].concat())
                || keys.contains(&[of_b, of_a].concat());
            if !is_key || !a.uses_only(&left) || !b.uses_only(&right) {
                continue;
            }
            if !type_a.compares_with(type_b) {
                let obstacle = mistyped(equality.line, type_a, type_b);
                return fail(obstacle.line, obstacle.reason);
            }
            return Ok([Known::only(a.clone()), Known::only(b.clone())]);
        }
        known.failure(
            join.line,
            "the key comes from one side of a full join, which may be NULL",
        )
    }

    fn source(&mut self, source: SourceId, known: &Known<'q>) -> Proof<'q> {
        let relation = self.query[source].relation;
        let keys = known
            .terms
            .iter()
            .filter_map(|term| term.over_output_of(source));
        let line = self.query[source].line;
        let proof = self.either(relation, keys.collect(), known);
        proof.unwrap_or_else(|| known.failure(line, "a changing input is not joined on the key"))
    }

    /// The first proof that holds: by one of the relation's own keys, or by its correlation.
    fn either(
        &mut self,
        relation: RelationId,
        keys: Vec<Term<'q>>,
        known: &Known<'q>,
    ) -> Option<Proof<'q>> {
        let mut first_failure = None;
        for key in keys {
            match self.push(relation, key) {
                Ok(reads) => return Some(Ok(reads)),
                failure => first_failure.get_or_insert(failure),
            };
        }
        match self.query[relation].reach {
            Some(_) => Some(self.correlated(relation, known)),
            None => first_failure,
        }
    }

    /// A subquery whose WHERE ties it to the key of the row outside may do anything with its rows.
    #[recursive]
    fn correlated(&mut self, id: RelationId, known: &Known<'q>) -> Proof<'q> {
        let relation = &self.query[id];
        self.step(relation.line)?;
        match &relation.body {
            _ if !self.changes.reach(id) => Ok(Reads::new()),
            Body::Select(select) => self.confine(relation, select, known.clone()),
            Body::Set(set) => {
                let mut reads = Reads::new();
                for &branch in &set.branches {
                    let more = self.correlated(branch, known)?;
                    self.merge(&mut reads, more, relation.line)?;
                }
                Ok(reads)
            }
            _ => fail(relation.line, "a subquery is not tied to the key"),
        }
    }

    fn subqueries(
        &mut self,
        subqueries: &[ExprId],
        known: &Known<'q>,
        reads: &mut Reads<'q>,
    ) -> Result<(), Failure> {
        for id in self.changes.subqueries(subqueries) {
            let expr = &self.query[id];
            let Kind::Subquery { relation, test } = expr.kind else {
                continue;
            };
            let mut known = known.clone();
            let keys = match test {
                Test::Membership => self.members(id, relation, &mut known),
                _ => Vec::new(),
            };
            let reason = match expr.form.contains("not in") {
                true => "NOT IN changes for every key when a NULL arrives",
                false => "a subquery is not tied to the key",
            };
            let proof = self.either(relation, keys, &known);
            let more = proof.unwrap_or_else(|| known.failure(expr.line, reason))?;
            self.merge(reads, more, expr.line)?;
        }
        Ok(())
    }

    /// The columns of an IN subquery that are compared with the key.
    fn members(
        &mut self,
        id: ExprId,
        relation: RelationId,
        known: &mut Known<'q>,
    ) -> Vec<Term<'q>> {
        let (expr, relation) = (&self.query[id], &self.query[relation]);
        if relation.declared != expr.args.len() || !relation.rest.is_empty() {
            return Vec::new();
        }
        let mut keys = Vec::new();
        for (index, (&value, column)) in expr.args.iter().zip(&relation.columns).enumerate() {
            if !self
                .term(value)
                .is_some_and(|term| known.terms.contains(&term))
            {
                continue;
            }
            let (a, b) = (self.types.of(value), self.types.of(column.expr));
            if a.compares_with(&b) {
                keys.push(Term::Output(index));
            } else {
                known.doubt = Some(mistyped(expr.line, &a, &b));
            }
        }
        keys
    }
}

/// The join conditions that hold on every row of a FROM clause.
fn holding(node: &Joined) -> impl Iterator<Item = ExprId> + use<> {
    let mut conditions = Vec::new();
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        let Joined::Join(join) = node else { continue };
        match join.kind {
            JoinKind::Inner => {
                conditions.extend(&join.on);
                pending.extend([&join.left, &join.right]);
            }
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti => pending.push(&join.left),
            JoinKind::Right => pending.push(&join.right),
            JoinKind::Full => {}
        }
    }
    conditions.into_iter()
}
