//! Where each output column comes from, and which input columns decide the rows.

mod crossing;
mod fingerprint;
mod grain;
mod measure;

use std::collections::{BTreeMap, BTreeSet};

use super::live::{Live, Role};
use super::tree::{ExprId, Kind, Query, Rest, SetOperator};
pub(crate) use crossing::{Crossing, Period};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use measure::Measure;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Lineage {
    /// In order, unless there are unlisted ones among them.
    pub columns: Vec<OutputColumn>,
    pub unlisted: Unlisted,
    /// The input columns that decide which rows there are.
    pub uses: Vec<(InputColumn, Role)>,
    /// Whether the rows also depend on something that could not be resolved.
    pub has_unknown_uses: bool,
    /// The input columns that the query names, used or not, each with the first line that does.
    /// It fails without them; a column that only `*` reads is not among them.
    pub named: Vec<(InputColumn, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OutputColumn {
    /// None where the warehouse makes a name up.
    pub name: Option<String>,
    pub origins: Vec<Origin>,
    /// Whether it also comes from something that could not be resolved.
    pub is_unknown: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub column: InputColumn,
    /// False if the value is transformed on any of its ways to the output.
    pub copied: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InputColumn {
    /// A position in [`Query::inputs`].
    pub input: usize,
    pub name: String,
}

/// The output's columns that cannot be listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unlisted {
    None,
    /// `*` copies the columns of an input that the catalog does not describe.
    Copies {
        input: usize,
        except: Vec<String>,
    },
    Unknown,
}

impl Query {
    pub(crate) fn lineage(&self) -> Lineage {
        let mut tracer = Tracer::new(self);
        let columns = self[self.root].declared_columns().iter().map(|column| {
            let trace = tracer.trace([column.expr]);
            OutputColumn {
                name: column.name.as_deref().map(str::to_owned),
                is_unknown: trace.is_unknown,
                origins: trace.origins().collect(),
            }
        });
        let mut lineage = Lineage {
            columns: columns.collect(),
            unlisted: self.unlisted(),
            uses: Vec::new(),
            has_unknown_uses: false,
            named: self.named(),
        };
        let live = Live::of(self);
        let logic: Vec<_> = live.relations().flat_map(|id| self.row_logic(id)).collect();
        for role in [Role::Filter, Role::Join, Role::Group, Role::Order] {
            let exprs = logic.iter().filter(|(own, _)| *own == role);
            let trace = tracer.trace(exprs.map(|&(_, expr)| expr));
            lineage.has_unknown_uses |= trace.is_unknown;
            lineage
                .uses
                .extend(trace.origins().map(|origin| (origin.column, role)));
        }
        lineage.has_unknown_uses |= live.relations().any(|id| self.compares_unlisted(id));
        lineage
    }

    fn unlisted(&self) -> Unlisted {
        let mut relation = self.root;
        let mut left_out = BTreeSet::new();
        loop {
            match &self[relation].rest[..] {
                [] => return Unlisted::None,
                [Rest::Stored(input)] => {
                    let (input, except) = (*input, left_out.into_iter().collect());
                    return Unlisted::Copies { input, except };
                }
                [Rest::Star { source, except }] => {
                    left_out.extend(except.iter().map(|name| name.to_string()));
                    relation = self[*source].relation;
                }
                _ => return Unlisted::Unknown,
            }
        }
    }

    fn named(&self) -> Vec<(InputColumn, u32)> {
        let mut seen = vec![false; self.exprs.len()];
        let mut named = Vec::new();
        let mut pending = Vec::new();
        for &(mention, line) in &self.mentions {
            pending.push(mention);
            while let Some(id) = pending.pop() {
                match &self[id].kind {
                    _ if std::mem::replace(&mut seen[id.0], true) => {}
                    Kind::Stored { input, name, .. } => {
                        let (input, name) = (*input, name.to_string());
                        named.push((InputColumn { input, name }, line));
                    }
                    Kind::Column { .. } | Kind::Branches(_) => self.operands(id, &mut pending),
                    _ => {}
                }
            }
        }
        named.sort();
        named
    }
}

/// Follows expressions back to the inputs.
struct Tracer<'q> {
    query: &'q Query,
    /// The last trace that reached each expression: as a transformation, and as a copy.
    seen: Vec<[u32; 2]>,
    traces: u32,
}

#[derive(Default)]
struct Trace<'q> {
    /// Whether each input column is only copied.
    columns: BTreeMap<(usize, &'q str), bool>,
    is_unknown: bool,
}

impl Trace<'_> {
    fn origins(&self) -> impl Iterator<Item = Origin> {
        self.columns.iter().map(|(&(input, name), &copied)| {
            let name = name.to_owned();
            let column = InputColumn { input, name };
            Origin { column, copied }
        })
    }
}

impl<'q> Tracer<'q> {
    fn new(query: &'q Query) -> Self {
        Self {
            query,
            seen: vec![[0; 2]; query.exprs.len()],
            traces: 0,
        }
    }

    fn trace(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Trace<'q> {
        self.traces += 1;
        let mut trace = Trace::default();
        let mut pending: Vec<(ExprId, bool)> = exprs.into_iter().map(|id| (id, true)).collect();
        let mut operands = Vec::new();
        while let Some((id, copied)) = pending.pop() {
            let seen = &mut self.seen[id.0][usize::from(copied)];
            if std::mem::replace(seen, self.traces) == self.traces {
                continue;
            }
            if let Kind::Stored { input, name, .. } = &self.query[id].kind {
                *trace.columns.entry((*input, name)).or_insert(true) &= copied;
            }
            trace.is_unknown |= self.is_unknown(id);
            let copies = self.step(id, &mut operands);
            pending.extend(
                operands
                    .drain(..)
                    .map(|operand| (operand, copied && copies)),
            );
        }
        trace
    }

    fn is_unknown(&self, id: ExprId) -> bool {
        match self.query[id].kind {
            Kind::Subquery { relation, test } => {
                test != super::tree::Test::Exists && !self.query[relation].rest.is_empty()
            }
            ref kind => matches!(kind, Kind::Unknown),
        }
    }

    /// Adds what an expression's value comes from, and says whether it is a copy of that.
    fn step(&self, id: ExprId, operands: &mut Vec<ExprId>) -> bool {
        let (query, expr) = (self.query, &self.query[id]);
        let only = match &expr.kind {
            // The other branches of EXCEPT only remove rows.
            Kind::Shared | Kind::Branches(SetOperator::Except) => Some(expr.args[0]),
            Kind::Field(name) => self.member(expr.args[0], name, MAX_STRUCT_DEPTH),
            _ => None,
        };
        match only {
            Some(only) => operands.push(only),
            None => query.operands(id, operands),
        }
        only.is_some()
            || matches!(
                expr.kind,
                Kind::Column { .. } | Kind::Branches(_) | Kind::Previous { .. }
            )
    }

    /// The value of a field, where the query has built the struct itself.
    fn member(&self, value: ExprId, field: &str, depth: usize) -> Option<ExprId> {
        let query = self.query;
        let mut value = &query[query.definition(value)];
        if let Kind::Field(outer) = &value.kind {
            let inner = self.member(value.args[0], outer, depth.checked_sub(1)?)?;
            value = &query[query.definition(inner)];
        }
        let Kind::Struct(names) = &value.kind else {
            return None;
        };
        let is_field = |name: &str| query.flavour.same_name(name, field);
        let index = names
            .iter()
            .position(|name| name.as_deref().is_some_and(is_field))?;
        Some(value.args[index])
    }
}

/// Past this many fields in a row, a field counts as made from its whole struct.
const MAX_STRUCT_DEPTH: usize = 16;
