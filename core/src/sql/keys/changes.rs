//! Which relations the changing inputs reach, and the operators there that no key survives.

use super::Obstacle;
use crate::sql::TableId;
use crate::sql::live::Live;
use crate::sql::tree::{Body, ExprId, JoinKind, Joined, Kind, Query, RelationId, SetOperator};

pub(super) struct Changes<'q> {
    pub query: &'q Query,
    pub live: Live,
    changing: Vec<bool>,
}

impl<'q> Changes<'q> {
    pub fn new(query: &'q Query, tables: &[TableId]) -> Self {
        let mut changes = Self {
            query,
            live: Live::of(query),
            changing: vec![false; query.relations.len()],
        };
        for id in changes.live.relations().collect::<Vec<_>>() {
            changes.changing[id.0] = match query[id].body {
                Body::Table(input) => query.inputs[input]
                    .table
                    .is_some_and(|t| tables.contains(&t)),
                _ => {
                    query
                        .parents(id)
                        .into_iter()
                        .any(|parent| changes.reach(parent))
                        || !changes.subqueries(&query.subqueries(id)).is_empty()
                }
            };
        }
        changes
    }

    pub fn reach(&self, relation: RelationId) -> bool {
        self.changing[relation.0]
    }

    pub fn reach_join(&self, node: &Joined) -> bool {
        node.nodes().any(|node| match node {
            Joined::Source(source) => self.reach(self.query[*source].relation),
            Joined::Join(join) => !self.subqueries(&join.subqueries).is_empty(),
        })
    }

    /// Those of the subqueries that matter to the result and can change.
    pub fn subqueries(&self, exprs: &[ExprId]) -> Vec<ExprId> {
        let mut exprs = self.live.among(exprs);
        exprs.retain(|&id| {
            matches!(self.query[id].kind, Kind::Subquery { relation, .. } if self.reach(relation))
        });
        exprs
    }

    fn relations(&self) -> impl Iterator<Item = RelationId> {
        self.live.relations().filter(|&id| self.reach(id))
    }

    /// An operator that certainly makes one key's rows depend on another's.
    pub fn mixing(&self) -> Option<Obstacle> {
        // A correlated subquery may see only one key's rows; the proof decides.
        let whole = self
            .relations()
            .filter(|&id| self.query[id].reach.is_none());
        whole.filter_map(|id| self.mixing_in(id)).next()
    }

    fn mixing_in(&self, id: RelationId) -> Option<Obstacle> {
        let query = self.query;
        let select = query[id].select()?;
        if let Some(grouping) = select.grouping.as_ref().filter(|g| g.keys.is_empty()) {
            let is_subtotal = |&id: &ExprId| {
                let form = &query[id].form;
                !form.starts_with("grouping sets") || form.contains("()")
            };
            if grouping.subtotals.is_empty() {
                return Some(Obstacle::new(
                    grouping.line,
                    "it takes a total over all rows",
                ));
            }
            if grouping.subtotals.iter().all(is_subtotal) {
                let reason = "ROLLUP, CUBE or GROUPING SETS adds a total over all rows";
                return Some(Obstacle::new(grouping.line, reason));
            }
        }
        let mut windows = self.live.among(&select.found.windows).into_iter();
        if let Some(id) =
            windows.find(|&w| query[w].window().is_some_and(|w| w.partition.is_empty()))
        {
            let reason = "a window without PARTITION BY runs over all rows";
            return Some(Obstacle::new(query[id].line, reason));
        }
        let limit = &query[select.limit?];
        Some(Obstacle::new(limit.line, "LIMIT picks among all rows"))
    }

    /// A recursive CTE that may read a changing input.
    pub fn recursion(&self) -> Option<Obstacle> {
        self.live
            .relations()
            .find_map(|id| match self.query[id].body {
                Body::Recursion(whole) if whole.is_none_or(|whole| self.reach(whole)) => {
                    Some(Obstacle::new(self.query[id].line, "a CTE is recursive"))
                }
                _ => None,
            })
    }

    /// Whether each changing row gives its output rows alone, whatever other rows there are.
    pub fn are_row_wise(&self) -> bool {
        self.relations().all(|id| self.is_row_wise(id))
    }

    fn is_row_wise(&self, id: RelationId) -> bool {
        let select = match &self.query[id].body {
            Body::Select(select) => select,
            Body::Set(set) => return set.operator == SetOperator::Union && !set.distinct,
            body => return matches!(body, Body::Table(_)),
        };
        let joins_only_constants = select.joins().into_iter().all(|join| {
            match (self.reach_join(&join.left), self.reach_join(&join.right)) {
                (false, false) => true,
                (true, true) => false,
                (true, false) => !matches!(join.kind, JoinKind::Right | JoinKind::Full),
                (false, true) => matches!(join.kind, JoinKind::Right | JoinKind::Inner),
            }
        });
        joins_only_constants
            && select.grouping.is_none()
            && select.distinct.is_none()
            && select.limit.is_none()
            && self.live.among(&select.found.windows).is_empty()
            && self.subqueries(&self.query.subqueries(id)).is_empty()
    }

    /// The changing tables that the result depends on, each with a line that names it.
    pub fn tables(&self) -> Vec<(TableId, u32)> {
        let mut tables: Vec<(TableId, u32)> = Vec::new();
        for id in self.relations() {
            if let Body::Table(input) = self.query[id].body
                && let Some(table) = self.query.inputs[input].table
                && !tables.iter().any(|&(seen, _)| seen == table)
            {
                tables.push((table, self.query[id].line));
            }
        }
        tables
    }
}
