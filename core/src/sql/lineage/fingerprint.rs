//! Hashes of what a query computes, blind to comments, layout, case and the names of aliases.

use std::hash::{DefaultHasher, Hash, Hasher};

use recursive::recursive;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::sql::tree::{
    Body, Distinct, ExprId, Joined, Kind, Query, RelationId, Rest, Select, Test,
};
use crate::sql::{Flavour, grammar};

/// Equal for equal logic. It may differ between builds of the program, so it is not for storing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(pub(super) u64);

impl Fingerprint {
    pub(crate) fn of(value: impl Hash) -> Self {
        print(value)
    }

    /// Of any SQL, readable or not, blind only to comments and layout.
    pub(crate) fn of_words(text: &str, flavour: Flavour) -> Self {
        let mut tokenizer = Tokenizer::new(grammar::dialect(flavour), text).with_unescape(false);
        let Ok(mut tokens) = tokenizer.tokenize() else {
            return print(text);
        };
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        print(tokens)
    }
}

/// Two versions of a query give a column the same values if `rows` and its fingerprint are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprints {
    /// FROM, WHERE, GROUP BY, DISTINCT, ORDER BY and the like, and the columns that are unlisted.
    pub rows: Fingerprint,
    /// The definition of each output column, without its name.
    pub columns: Vec<Fingerprint>,
}

impl Query {
    pub(crate) fn fingerprints(&self) -> Fingerprints {
        let mut printer = Printer::new(self);
        let columns = self.column_exprs(self.root);
        Fingerprints {
            columns: columns.map(|id| printer.expr(id)).collect(),
            rows: printer.whole(self.root),
        }
    }

    pub(super) fn input_name(&self, input: usize) -> String {
        self.flavour
            .canonical_name(&self.inputs[input].name.join("."))
    }
}

pub(super) struct Printer<'q> {
    query: &'q Query,
    exprs: Vec<Option<Fingerprint>>,
    relations: Vec<Option<Fingerprint>>,
    /// Whether each source is one of several, so that its position tells it from the others.
    is_joined: Vec<bool>,
}

fn print(value: impl Hash) -> Fingerprint {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    Fingerprint(hasher.finish())
}

impl<'q> Printer<'q> {
    pub fn new(query: &'q Query) -> Self {
        let mut is_joined = vec![false; query.sources.len()];
        for select in query
            .relations
            .iter()
            .filter_map(|relation| relation.select())
        {
            if let Some(Joined::Join(_)) = select.from {
                select
                    .sources()
                    .into_iter()
                    .for_each(|source| is_joined[source.0] = true);
            }
        }
        Self {
            query,
            exprs: vec![None; query.exprs.len()],
            relations: vec![None; query.relations.len()],
            is_joined,
        }
    }

    /// A table that the catalog knows stays the same under another name.
    fn input(&self, input: usize) -> Fingerprint {
        let known = self.query.inputs[input].table;
        known.map_or_else(|| print(self.query.input_name(input)), print)
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Vec<Fingerprint> {
        exprs.into_iter().map(|id| self.expr(id)).collect()
    }

    #[recursive]
    pub fn expr(&mut self, id: ExprId) -> Fingerprint {
        if let Some(known) = self.exprs[id.0] {
            return known;
        }
        let (query, expr) = (self.query, &self.query[id]);
        let args = self.all(expr.args.iter().copied());
        let found = match &expr.kind {
            Kind::Stored { input, name, .. } => {
                print((self.input(*input), query.flavour.canonical_name(name)))
            }
            &Kind::Column { source, index, up } => {
                let definition = self.expr(query.source_column(source, index));
                match self.is_joined[source.0] || up > 0 {
                    true => print((definition, query[source].ordinal, up)),
                    false => definition,
                }
            }
            Kind::Previous { index, .. } => print(index),
            &Kind::Subquery { relation, test } => {
                let columns = self.all(
                    query
                        .column_exprs(relation)
                        .filter(|_| test != Test::Exists),
                );
                print((&expr.form, args, columns, self.whole(relation)))
            }
            _ => print((&expr.form, args)),
        };
        self.exprs[id.0] = Some(found);
        found
    }

    /// The rows, and the columns that cannot be listed.
    fn whole(&mut self, id: RelationId) -> Fingerprint {
        let rows = self.rows(id);
        let mut pending = vec![id];
        let mut seen = foldhash::HashSet::default();
        let mut unlisted = Vec::new();
        while let Some(id) = pending.pop() {
            let rests = &self.query[id].rest;
            for rest in rests {
                let position = match rest {
                    Rest::Star { source, .. } if self.is_joined[source.0] => {
                        Some(self.query[*source].ordinal)
                    }
                    _ => None,
                };
                unlisted.extend(position.map(print));
                match rest {
                    Rest::Star { source, except } => {
                        let names = except.iter().map(|n| self.query.flavour.canonical_name(n));
                        unlisted.extend(names.map(print));
                        let parent = self.query[*source].relation;
                        pending.extend(seen.insert(parent).then_some(parent));
                    }
                    Rest::Fields(value) => unlisted.push(self.expr(*value)),
                    Rest::Stored(input) => unlisted.push(self.input(*input)),
                    Rest::Unknown => unlisted.push(print("unknown")),
                }
            }
        }
        if unlisted.is_empty() {
            rows
        } else {
            print((rows, unlisted))
        }
    }

    #[recursive]
    pub fn rows(&mut self, id: RelationId) -> Fingerprint {
        if let Some(known) = self.relations[id.0] {
            return known;
        }
        let query = self.query;
        let logic = query.row_logic(id).into_iter();
        let mut logic: Vec<_> = logic.map(|(_, expr)| self.expr(expr)).collect();
        if query[id].is_blurred() || query.compares_unlisted(id) {
            logic.extend(
                query
                    .parents(id)
                    .into_iter()
                    .map(|parent| self.whole(parent)),
            );
            logic.push(print(format!("{:?}", self.exclusions(id))));
        }
        let found = match &query[id].body {
            Body::Table(input) => self.input(*input),
            Body::Select(select) => self.select(select, &logic),
            Body::Set(set) => {
                let branches: Vec<_> = set.branches.iter().map(|&b| self.rows(b)).collect();
                // A recursive CTE's next rows can depend on any of its columns.
                let is_own =
                    |body: &Body| matches!(body, Body::Recursion(Some(whole)) if *whole == id);
                if query
                    .relations
                    .iter()
                    .any(|relation| is_own(&relation.body))
                {
                    logic.extend(self.all(query.column_exprs(id)));
                }
                print((set.operator, set.distinct, branches, logic))
            }
            Body::Generated(generator) => print((&generator.name, logic)),
            Body::Recursion(_) => print("recursion"),
        };
        self.relations[id.0] = Some(found);
        found
    }

    fn exclusions(&self, id: RelationId) -> Vec<(usize, Vec<String>)> {
        let stars = self.query[id].rest.iter().filter_map(|rest| match rest {
            Rest::Star { source, except } => {
                let names = except
                    .iter()
                    .map(|name| self.query.flavour.canonical_name(name));
                Some((self.query[*source].ordinal, names.collect()))
            }
            _ => None,
        });
        stars.collect()
    }

    fn select(&mut self, select: &Select, logic: &[Fingerprint]) -> Fingerprint {
        let nodes = select.from.iter().flat_map(Joined::nodes);
        let from: Vec<Fingerprint> = nodes
            .map(|node| match node {
                Joined::Source(source) => self.rows(self.query[*source].relation),
                Joined::Join(join) => print((join.kind, join.on.len())),
            })
            .collect();
        let is_plain = logic.is_empty()
            && select.grouping.is_none()
            && select.distinct.is_none()
            && select.sample.is_none();
        if let (true, [only]) = (is_plain, &from[..]) {
            return *only;
        }
        // `logic` lists the clauses' expressions in a fixed order; this says where each belongs.
        let layout = (
            [select.filter, select.having, select.qualify, select.limit].map(|c| c.is_some()),
            select
                .grouping
                .as_ref()
                .map(|g| (g.keys.len(), g.subtotals.len())),
            select.distinct.as_ref().map(|distinct| match distinct {
                Distinct::Rows => None,
                Distinct::On(keys) => Some(keys.len()),
            }),
            select
                .order
                .iter()
                .map(|&(_, direction)| direction)
                .collect::<Vec<_>>(),
        );
        print((from, logic, layout, &select.sample))
    }
}
