//! What one row of the result stands for, and the windows that look across its time buckets.

use recursive::recursive;

use super::{Trace, Tracer};
use crate::sql::live::Live;
use crate::sql::tree::{
    Body, Distinct, ExprId, JoinKind, Joined, Kind, Query, RelationId, Select, SetOperator,
    SourceId,
};

/// A window that sees rows of other times than its own row's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Crossing {
    pub line: u32,
    pub function: String,
    /// Whether it is ordered by that time, as a running total or `lag` is.
    pub is_running: bool,
}

impl Query {
    /// The positions of output columns that are unique together, because of GROUP BY or DISTINCT.
    /// Empty for a single row. None if there is no such clause, or the output lacks some of them.
    pub(crate) fn grain(&self) -> Option<Vec<usize>> {
        let mut grain = self.grain_of(self.root)?;
        grain.sort_unstable();
        grain.dedup();
        Some(grain)
    }

    #[recursive]
    fn grain_of(&self, id: RelationId) -> Option<Vec<usize>> {
        let relation = &self[id];
        let whole_row = || {
            relation
                .rest
                .is_empty()
                .then(|| (0..relation.declared).collect())
        };
        match &relation.body {
            Body::Set(set) if set.distinct => whole_row(),
            Body::Set(set) if set.operator != SetOperator::Union => self.grain_of(set.branches[0]),
            Body::Select(select) => match &select.distinct {
                Some(Distinct::Rows) => self.grain_before_distinct(id, select).or_else(whole_row),
                Some(Distinct::On(_)) if !select.found.expansions.is_empty() => None,
                Some(Distinct::On(keys)) => self.outputs_for(id, keys),
                None => self.grain_before_distinct(id, select),
            },
            _ => None,
        }
    }

    fn grain_before_distinct(&self, id: RelationId, select: &Select) -> Option<Vec<usize>> {
        if !select.found.expansions.is_empty() {
            return None;
        }
        if let Some(grouping) = &select.grouping {
            return self
                .outputs_for(id, &grouping.keys)
                .filter(|_| grouping.subtotals.is_empty());
        }
        let source = only_source(select.from.as_ref()?)?;
        let grain = self.grain_of(self[source].relation)?.into_iter();
        grain
            .map(|wanted| {
                self.column_exprs(id).position(|expr| {
                    matches!(self[expr].kind, Kind::Column { source: s, index, .. } if (s, index) == (source, wanted))
                })
            })
            .collect()
    }

    fn outputs_for(&self, id: RelationId, keys: &[ExprId]) -> Option<Vec<usize>> {
        let varying = keys
            .iter()
            .filter(|&&key| !matches!(self[key].kind, Kind::Literal));
        let position = |&key| {
            self.column_exprs(id)
                .position(|expr| self.same_value(expr, key))
        };
        varying.map(position).collect()
    }

    /// The windows over the rows that an output column of time comes from, which are not
    /// partitioned by anything made from that time. Computed on a slice of time, they go wrong.
    pub(crate) fn crossings(&self, time_column: &str) -> Vec<Crossing> {
        let Some(index) = self.output_named(time_column) else {
            return Vec::new();
        };
        let mut tracer = Tracer::new(self);
        let time = tracer.trace([self[self.root].columns[index].expr]);
        let shares = |trace: &Trace| trace.columns.keys().any(|c| time.columns.contains_key(c));
        let live = Live::of(self);
        let mut has_time = vec![false; self.relations.len()];
        let mut crossings = Vec::new();
        for id in live.relations() {
            has_time[id.0] = match self[id].body {
                Body::Table(input) => time.columns.keys().any(|&(own, _)| own == input),
                _ => self.parents(id).iter().any(|parent| has_time[parent.0]),
            };
            let select = self[id].select().filter(|_| has_time[id.0]);
            for id in select
                .iter()
                .flat_map(|select| live.among(&select.found.windows))
            {
                let (Some(call), Some(window)) = (self[id].aggregate(), self[id].window()) else {
                    continue;
                };
                let mut trace = |range| {
                    tracer.trace(<[ExprId]>::to_vec(
                        self[id].args.get(range).unwrap_or_default(),
                    ))
                };
                let partition = trace(window.partition.clone());
                if !shares(&partition) && !partition.is_unknown {
                    crossings.push(Crossing {
                        line: self[id].line,
                        function: call.name.clone(),
                        is_running: shares(&trace(window.order.clone())),
                    });
                }
            }
        }
        crossings
    }
}

/// The source whose rows a FROM clause gives at most once each.
fn only_source(mut from: &Joined) -> Option<SourceId> {
    loop {
        from = match from {
            Joined::Source(source) => return Some(*source),
            Joined::Join(join) if matches!(join.kind, JoinKind::Semi | JoinKind::Anti) => {
                &join.left
            }
            Joined::Join(_) => return None,
        };
    }
}
