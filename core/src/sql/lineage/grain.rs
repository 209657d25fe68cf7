//! What one row of the result stands for.

use recursive::recursive;

use crate::sql::tree::{
    Body, Distinct, ExprId, JoinKind, Joined, Kind, Query, RelationId, Select, SetOperator,
    SourceId,
};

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
