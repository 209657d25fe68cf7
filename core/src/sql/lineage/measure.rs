//! Aggregates in one spelling over input columns, so that equal definitions can be found.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::fingerprint::Printer;
use crate::sql::tree::{
    self, Body, ExprId, JoinKind, Joined, Kind, Query, RelationId, Select, SetOperator,
};

/// The most nodes in the text of one expression.
const MAX_SIZE: usize = 200;

/// What an aggregate column computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Measure {
    /// Such as `sum`, or `count distinct`.
    pub function: String,
    /// `*` if there is none.
    pub argument: String,
    pub grouping: BTreeSet<String>,
    /// The tables whose rows it aggregates.
    pub tables: BTreeSet<String>,
    /// The conditions on those rows, from FILTER, WHERE and ON, in CTEs too.
    pub filter: BTreeSet<String>,
}

/// The caller's name for an input, by its position, or for one of its columns.
type Names<'a> = &'a dyn Fn(usize, Option<&str>) -> Option<String>;

impl Query {
    /// The name, line and measure of each output column that is one fully resolved aggregate, or
    /// is made from one and constants.
    pub(crate) fn measures(&self, names: Names<'_>) -> Vec<(&str, u32, Measure)> {
        let mut speller = Speller {
            query: self,
            names,
            printer: Printer::new(self),
        };
        let columns = self[self.root].declared_columns().iter();
        let measures = columns.filter_map(|column| {
            let id = self.only_aggregate(column.expr)?;
            Some((column.name.as_deref()?, self[id].line, speller.measure(id)?))
        });
        measures.collect()
    }

    fn only_aggregate(&self, mut id: ExprId) -> Option<ExprId> {
        loop {
            id = self.definition(id);
            if self[id].aggregate().is_some() {
                return Some(id);
            }
            let varying = self[id].args.iter().filter(|&&it| !self.is_literal(it));
            id = *varying.exactly_one().ok()?;
        }
    }

    /// The input whose rows it gives, each once.
    pub(crate) fn passed_input(&self) -> Option<usize> {
        let mut id = self.root;
        loop {
            let select = match &self[id].body {
                Body::Table(input) => return Some(*input),
                _ => self[id].select()?,
            };
            id = match (&select.from, select.filter) {
                (Some(Joined::Source(source)), None) if only_filters(select) => {
                    self[*source].relation
                }
                _ => return None,
            };
        }
    }
}

struct Speller<'q> {
    query: &'q Query,
    names: Names<'q>,
    printer: Printer<'q>,
}

impl Speller<'_> {
    fn measure(&mut self, id: ExprId) -> Option<Measure> {
        let (query, expr) = (self.query, &self.query[id]);
        let call = expr.aggregate().filter(|call| call.window.is_none())?;
        let mut selects = query
            .relations
            .iter()
            .filter_map(|relation| relation.select());
        let select = selects.find(|select| select.found.aggregates.contains(&id))?;
        let grouping = select.grouping.as_ref()?;

        let own = &expr.args[..expr.args.len() - call.filter.iter().len()];
        let mut argument = self.all(own)?.join(", ");
        if own.len() > call.arity {
            // ORDER BY or LIMIT inside the call is part of what it computes.
            argument = tree::fill(expr.form.split(" filter ").next()?, self.all(own)?);
        }
        let counts_rows = call.name == "count" && !call.distinct && argument == "1";
        let mut measure = Measure {
            function: call.name.clone() + if call.distinct { " distinct" } else { "" },
            argument: if own.is_empty() || counts_rows {
                "*".to_owned()
            } else {
                argument
            },
            grouping: self.all(&grouping.keys)?.into_iter().collect(),
            tables: BTreeSet::new(),
            filter: self.conditions(call.filter)?.into_iter().collect(),
        };
        measure.grouping.extend(self.all(&grouping.subtotals)?);
        self.add_rows(select, &mut measure)?;
        Some(measure)
    }

    /// Adds where the rows of a SELECT come from, before it groups them.
    fn add_rows(&mut self, first: &Select, measure: &mut Measure) -> Option<()> {
        let query = self.query;
        let mut seen = foldhash::HashSet::default();
        let mut pending = self.add_clauses(first, measure)?;
        while let Some(id) = pending.pop() {
            match &query[id].body {
                _ if !seen.insert(id) => {}
                Body::Table(input) => {
                    let name = (self.names)(*input, None);
                    measure
                        .tables
                        .insert(name.unwrap_or_else(|| query.input_name(*input)));
                }
                Body::Select(select) if only_filters(select) => {
                    pending.extend(self.add_clauses(select, measure)?);
                }
                body => {
                    let is_union = matches!(body, Body::Set(s) if s.operator == SetOperator::Union);
                    let what = if is_union { "union" } else { "subquery" };
                    measure
                        .tables
                        .insert(format!("{what} {:016x}", self.printer.rows(id).0));
                }
            }
        }
        Some(())
    }

    fn add_clauses(&mut self, select: &Select, measure: &mut Measure) -> Option<Vec<RelationId>> {
        measure.filter.extend(self.conditions(select.filter)?);
        let mut parents = Vec::new();
        for node in select.from.iter().flat_map(Joined::nodes) {
            match node {
                Joined::Source(source) => parents.push(self.query[*source].relation),
                Joined::Join(join) if join.kind == JoinKind::Inner => {
                    measure
                        .filter
                        .extend(self.conditions(join.on.iter().copied())?);
                }
                Joined::Join(join) => {
                    let on = self.conditions(join.on.iter().copied())?.join(" and ");
                    let kept = join.left.sources().into_iter();
                    let kept: Vec<_> = kept
                        .map(|s| self.printer.rows(self.query[s].relation).0)
                        .collect();
                    let kind = format!("{:?}", join.kind).to_lowercase();
                    measure
                        .filter
                        .insert(format!("{kind} join to {kept:x?} on {on}"));
                }
            }
        }
        Some(parents)
    }

    fn conditions(&mut self, conditions: impl IntoIterator<Item = ExprId>) -> Option<Vec<String>> {
        let conjuncts = conditions
            .into_iter()
            .flat_map(|id| self.query.conjuncts(id));
        self.all(&conjuncts.collect::<Vec<_>>())
    }

    fn all(&mut self, exprs: &[ExprId]) -> Option<Vec<String>> {
        exprs
            .iter()
            .map(|&id| self.text(id, &mut { MAX_SIZE }))
            .collect()
    }

    fn text(&mut self, id: ExprId, budget: &mut usize) -> Option<String> {
        *budget = budget.checked_sub(1)?;
        let query = self.query;
        let id = query.definition(id);
        let expr = &query[id];
        match &expr.kind {
            Kind::Unknown | Kind::Previous { .. } => return None,
            Kind::Stored { input, name, .. } => {
                let own = query.flavour.canonical_name(name);
                let own = || format!("{}.{own}", query.input_name(*input));
                return Some((self.names)(*input, Some(name)).unwrap_or_else(own));
            }
            Kind::Subquery { .. } => {
                return Some(format!("subquery {:016x}", self.printer.expr(id).0));
            }
            _ => {}
        }
        let mut args = Vec::new();
        for &arg in &expr.args {
            let text = self.text(arg, budget)?;
            let is_operator = tree::is_operator(&query[query.definition(arg)].form);
            args.push(if is_operator {
                format!("({text})")
            } else {
                text
            });
        }
        if matches!(expr.kind, Kind::Equal | Kind::And | Kind::Or) {
            args.sort();
        }
        Some(tree::fill(&expr.form, args))
    }
}

fn only_filters(select: &Select) -> bool {
    select.grouping.is_none()
        && select.qualify.is_none()
        && select.distinct.is_none()
        && select.limit.is_none()
        && select.sample.is_none()
        && select.found.expansions.is_empty()
}
